/*
 * The next round. Nodes in doubt run with partners that have nothing against them, beside control
 * groups that show what sound nodes reach at that moment.
 */
#include "judge/planner.h"

#include <math.h>

enum {
    LEAST_CONTROLS = 8,
    TRIALS_TO_KNOW_STRAYS = 100,
};

/* Plans exactly this group, unless one of its nodes is taken or out of play. */
static void add_fixed(struct planner *planner, const struct indexes *nodes)
{
    struct indexes group = {0};

    for (size_t i = 0; i < nodes->count; i++) {
        if (!roster_has(planner->roster, nodes->items[i]))
            return;
    }
    for (size_t i = 0; i < nodes->count; i++)
        roster_take(planner->roster, nodes->items[i]);
    indexes_add_all(planner->pool, &group, nodes);
    planner_add_trial(planner, group, PURPOSE_RETEST);
}

/* A bad trial of nodes that are fine with others may be a fault between just those nodes. */
static bool deserves_repeat(const struct hearing *hearing, const struct observation *bad)
{
    const struct indexes *nodes = &bad->trial->nodes;
    const struct part *member = &hearing->parts.items[nodes->items[0]];

    /* Out of a full round across leaves, a figure would have nothing to be compared with. */
    if (nodes->count == 1 || !is_small(bad->trial) || (bad->across && bad->symptom == SYMPTOM_SLOW))
        return false;
    for (size_t i = 0; i < nodes->count; i++) {
        if (hearing->seats[nodes->items[i]].good == 0)
            return false;
    }
    for (size_t i = 0; i < member->observations.count; i++) {
        const struct trial *other = observation_of(hearing, member, i)->trial;
        if (other != bad->trial && indexes_equal(&other->nodes, nodes))
            return false;
    }
    return true;
}

static void plan_repeats(struct planner *planner)
{
    const struct hearing *hearing = planner->hearing;

    for (size_t i = 0; i < hearing->parts.count; i++) {
        const struct part *part = &hearing->parts.items[i];
        /* Every third round its nodes run apart, which is the other half of the proof. */
        if (part->role == ROLE_COMBINATION && part->standing == STANDING_OPEN &&
            part->nodes.count == planner->group_size && part->least_size == 0 &&
            hearing->rounds % 3 != 0)
            add_fixed(planner, &part->nodes);
    }
    for (size_t i = 0; !hearing->too_many_strays && i < hearing->observations.count; i++) {
        const struct observation *observation = &hearing->observations.items[i];
        if (infer_points_at(hearing, observation, NULL) && deserves_repeat(hearing, observation))
            add_fixed(planner, &observation->trial->nodes);
    }
    for (size_t i = 0; i < hearing->fast_retests.count; i++)
        add_fixed(planner, &hearing->fast_retests.items[i].nodes);
}

static void plan_within(struct planner *planner)
{
    for (size_t leaf = 0; leaf < planner->hearing->leaves.count; leaf++) {
        while (planner_count_wanting(planner, leaf) > 0 &&
               roster_size(planner->roster, leaf) >= planner->group_size) {
            struct indexes group = {0};
            planner_fill_from(planner, leaf, &group, planner->group_size);
            planner_add_trial(planner, group, PURPOSE_SCREEN);
        }
    }
}

/* For groups too large for any two leaves, and nodes that nothing else would reach. */
static void plan_anywhere(struct planner *planner)
{
    const struct hearing *hearing = planner->hearing;
    size_t left = 0;

    for (size_t leaf = 0; leaf < hearing->leaves.count; leaf++)
        left += seats_uplink_is_usable(hearing, leaf) ? roster_size(planner->roster, leaf) : 0;
    for (size_t leaf = 0; leaf < hearing->leaves.count; leaf++) {
        while (seats_uplink_is_usable(hearing, leaf) && planner_count_wanting(planner, leaf) > 0 &&
               left >= planner->group_size) {
            struct indexes group = {0};
            size_t other = random_below(&planner->random, hearing->leaves.count);
            planner_fill_from(planner, leaf, &group, (planner->group_size + 1) / 2);
            for (; group.count < planner->group_size; other = (other + 1) % hearing->leaves.count) {
                if (seats_uplink_is_usable(hearing, other))
                    planner_fill_from(planner, other, &group, planner->group_size);
            }
            left -= group.count;
            planner_add_trial(planner, group, PURPOSE_SCREEN);
        }
    }
}

/* As many as there are retests, until they have shown how often trials go astray. */
static void plan_controls(struct planner *planner)
{
    const struct hearing *hearing = planner->hearing;
    size_t *retests = POOL_ARRAY(hearing->pool, size_t, hearing->hardware.names.count);
    size_t *controls = POOL_ARRAY(hearing->pool, size_t, hearing->hardware.names.count);

    for (size_t i = 0; i < planner->round.count; i++) {
        const struct trial *trial = &planner->round.items[i];
        size_t hardware = hearing->seats[trial->nodes.items[0]].hardware;
        ++*(trial->purpose == PURPOSE_RETEST ? &retests[hardware] : &controls[hardware]);
    }
    for (size_t hardware = 0; hardware < hearing->hardware.names.count; hardware++) {
        bool strays_known = hearing->failures.trials >= TRIALS_TO_KNOW_STRAYS;
        size_t wanted = retests[hardware] > LEAST_CONTROLS && !strays_known ? retests[hardware]
                                                                            : LEAST_CONTROLS;
        size_t leaf = random_below(&planner->random, hearing->leaves.count);
        if (retests[hardware] + controls[hardware] == 0)
            continue;

        for (size_t barren = 0; controls[hardware] < wanted && barren < hearing->leaves.count;) {
            struct indexes group = {0};
            leaf = (leaf + 1) % hearing->leaves.count;
            size_t first = roster_size(planner->roster, leaf) >= planner->group_size
                               ? roster_take_neediest(planner->roster, leaf, hardware)
                               : NO_INDEX;
            barren = first == NO_INDEX ? barren + 1 : 0;
            if (first == NO_INDEX)
                continue;
            indexes_add(planner->pool, &group, first);
            planner_fill_from(planner, leaf, &group, planner->group_size);
            planner_add_trial(planner, group, PURPOSE_SCREEN);
            controls[hardware]++;
        }
    }
}

/* Where only one group fits, there is no control beside a retest, so the nodes sit out in turn. */
static bool plan_rotation(struct planner *planner)
{
    const struct hearing *hearing = planner->hearing;
    struct indexes nodes = {0};
    struct indexes group = {0};
    bool doubt = false;

    for (size_t node = 0; node < hearing->node_count && nodes.count < 2 * planner->group_size;
         node++) {
        if (roster_has(planner->roster, node)) {
            indexes_add(hearing->pool, &nodes, node);
            doubt |= hearing->seats[node].doubted;
        }
    }
    if (!doubt || nodes.count <= planner->group_size || nodes.count >= 2 * planner->group_size)
        return false;

    for (size_t i = 0; i < planner->group_size; i++)
        indexes_add(planner->pool, &group, nodes.items[(hearing->rounds + i) % nodes.count]);
    LIST_ADD(planner->pool, &planner->round, trial_planned(PURPOSE_SCREEN, group));
    return true;
}

static struct trials plan_small_groups(struct planner *planner)
{
    bool crosses = crossing_is_due(planner);

    if (plan_rotation(planner))
        return planner->round;

    plan_repeats(planner);
    if (crosses)
        crossing_plan(planner);
    plan_within(planner);
    if (planner->round.count == 0 && crossing_can_help(planner))
        crossing_plan(planner);
    if (planner->round.count == 0)
        plan_anywhere(planner);
    plan_controls(planner);
    return planner->round;
}

static size_t round_limit(const struct hearing *hearing)
{
    const struct inquiry *inquiry = hearing->inquiry;

    if (inquiry->max_rounds)
        return inquiry->max_rounds;
    return 2 * hearing->sweeps + 30 + (size_t)(6 * log2((double)hearing->node_count + 1));
}

static struct trials copy_round(struct pool *pool, const struct trials *round)
{
    struct trials copy = {0};

    for (size_t i = 0; i < round->count; i++) {
        struct indexes nodes = {0};
        indexes_add_all(pool, &nodes, &round->items[i].nodes);
        LIST_ADD(pool, &copy, trial_planned(round->items[i].purpose, nodes));
    }
    return copy;
}

struct trials plan_next_round(const struct hearing *hearing, struct pool *pool)
{
    struct planner planner = {
        .hearing = hearing,
        .pool = pool,
        .random = random_stream(hearing->inquiry->seed, hearing->inquiry->trials->count),
        .group_size = hearing->test->group_size,
        .load = POOL_ARRAY(hearing->pool, size_t, hearing->leaves.count),
    };
    bool searching = search_is_current(hearing) && hearing->search.phase != SEARCH_STUCK;
    struct trials round = {0};

    planner.crossings = crossing_count(hearing, &planner.crossings_in_a_row);
    planner.roster = roster_create(hearing, hearing->pool, &planner.random);
    if (searching)
        round = search_plan(hearing, pool, &planner.random);
    if (round.count == 0)
        round = plan_small_groups(&planner);
    if (round.count == 0)
        round = copy_round(pool, &hearing->cross_examination);
    if (round.count == 0 && hearing->shared.count == 0)
        round = search_plan(hearing, pool, &planner.random);

    for (size_t i = 0; hearing->inquiry->jobs > 0 && i < round.count; i++)
        round.items[i].wave = i / hearing->inquiry->jobs;
    return round;
}

struct trials judge_plan(const struct hearing *hearing, struct pool *pool)
{
    return hearing->rounds < round_limit(hearing) ? plan_next_round(hearing, pool)
                                                  : (struct trials){0};
}
