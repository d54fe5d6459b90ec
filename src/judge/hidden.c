/*
 * Without a topology, the nodes behind a bad uplink look bad with nearly every partner. What gives
 * them away is that they do well with each other. So before several such nodes are accused, they
 * are tried with their neighbours by name, who most likely share their switch.
 */
#include "judge/record.h"

enum {
    TRIALS_EACH = 2,
    /* Two intermittent nodes also pass together now and then. */
    PASSES_TO_SHOW_A_PATH = 3,
};

static size_t count_passes(const struct hearing *hearing, const struct trial *group, bool *ever_bad)
{
    const struct part *member = &hearing->parts.items[group->nodes.items[0]];
    size_t passes = 0;

    for (size_t i = 0; i < member->observations.count; i++) {
        const struct observation *observation = observation_of(hearing, member, i);
        if (observation->trial->purpose == PURPOSE_CROSS &&
            indexes_equal(&observation->trial->nodes, &group->nodes)) {
            passes += !is_bad(observation);
            *ever_bad |= is_bad(observation);
        }
    }
    return passes;
}

static bool all_can_run(const struct hearing *hearing, const struct indexes *nodes)
{
    for (size_t i = 0; i < nodes->count; i++) {
        if (hearing->seats[nodes->items[i]].excused != CAUSE_NONE)
            return false;
    }
    return true;
}

static bool fails_outright(const struct hearing *hearing, size_t node)
{
    return record_of(hearing, hearing->pool, &hearing->parts.items[node]).symptom > SYMPTOM_SLOW;
}

/* Notes whether a slow path, and a failing one, has been shown. Plans a repeat that may show one.
 */
static void review_passes(struct hearing *hearing, bool shown[2])
{
    const struct trial *promising[2] = {NULL, NULL};

    for (size_t i = 0; i < hearing->observations.count; i++) {
        const struct trial *trial = hearing->observations.items[i].trial;
        bool ever_bad = false;
        size_t passes =
            trial->purpose == PURPOSE_CROSS ? count_passes(hearing, trial, &ever_bad) : 0;
        if (passes == 0 || ever_bad)
            continue;

        bool failing = fails_outright(hearing, trial->nodes.items[0]);
        shown[failing] |= passes >= PASSES_TO_SHOW_A_PATH;
        if (all_can_run(hearing, &trial->nodes))
            promising[failing] = trial;
    }
    for (int failing = 0; failing < 2 && hearing->cross_examination.count == 0; failing++) {
        if (promising[failing] && !shown[failing])
            LIST_ADD(hearing->pool, &hearing->cross_examination,
                     trial_planned(PURPOSE_CROSS, promising[failing]->nodes));
    }
}

static size_t count_examinations(const struct hearing *hearing, size_t node)
{
    const struct part *part = &hearing->parts.items[node];
    size_t count = 0;

    for (size_t i = 0; i < part->observations.count; i++)
        count += observation_of(hearing, part, i)->trial->purpose == PURPOSE_CROSS;
    return count;
}

/* Each round starts one place further on, so that a node meets the neighbours on both sides. */
static void plan_examination(struct hearing *hearing, const struct indexes *accused)
{
    size_t group_size = hearing->test->group_size;
    bool wanted = false;

    for (size_t i = 0; i < accused->count; i++)
        wanted = wanted || count_examinations(hearing, accused->items[i]) < TRIALS_EACH;

    for (size_t first = 0; wanted && first + group_size <= accused->count; first += group_size) {
        struct indexes group = {0};
        for (size_t i = 0; i < group_size; i++)
            indexes_add(hearing->pool, &group,
                        accused->items[(hearing->rounds + first + i) % accused->count]);
        LIST_ADD(hearing->pool, &hearing->cross_examination, trial_planned(PURPOSE_CROSS, group));
    }
}

static bool is_unplaced(const struct hearing *hearing, const struct part *part)
{
    return hearing->test->group_size > 1 && part->role == ROLE_NODE &&
           !hearing->leaves.items[hearing->seats[part->index].leaf].name;
}

void hidden_cross_examine(struct hearing *hearing)
{
    /* Both are by whether the nodes fail outright, or are slow. */
    bool shown[2] = {false, false};
    struct indexes accused[2] = {{0}};

    review_passes(hearing, shown);

    for (size_t node = 0; node < hearing->node_count; node++) {
        struct part *part = &hearing->parts.items[node];
        bool likely = part->standing == STANDING_RIPE ||
                      (part->standing == STANDING_OPEN && part->probability > 0.5);
        if (!likely || !is_unplaced(hearing, part))
            continue;
        bool failing = fails_outright(hearing, node);
        if (shown[failing]) {
            part->standing = STANDING_SUSPECT;
            part->caveat = "some suspects do well with each other, so they may only share a bad "
                           "switch; --topology would tell";
        } else if (hearing->seats[node].excused == CAUSE_NONE) {
            indexes_add(hearing->pool, &accused[failing], node);
        }
    }
    if (hearing->cross_examination.count == 0) {
        plan_examination(hearing, &accused[false]);
        plan_examination(hearing, &accused[true]);
    }

    for (size_t i = 0; i < hearing->parts.count; i++) {
        struct part *part = &hearing->parts.items[i];
        bool waits = hearing->cross_examination.count > 0 && is_unplaced(hearing, part);
        if (part->standing == STANDING_RIPE && !waits)
            part->standing = STANDING_FAULTY;
    }
}
