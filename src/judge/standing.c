/*
 * Which parts are cleared, in doubt or proved faulty. A probability alone convicts no one, since it
 * is only as good as its model: the plain rules of evidence here must hold as well.
 */
#include "judge/record.h"

static const double PROVED = 0.999;
static const double CLEARED = 0.01;

enum {
    ROUNDS_AGAINST_A_NODE = 3,
    ROUNDS_AGAINST_A_LEAF = 2,
    /* At first, many dead nodes on one leaf look just like that. */
    ROUNDS_AGAINST_A_FLAKY_LEAF = 6,
    ROUNDS_TO_CALL_A_TIE = 4,
    ROUNDS_TO_GIVE_UP = 12,
    MOST_RETESTS = 40,
    RETESTS_TO_CLEAR = 10,
    LEAST_LIKE_NODES = 3,
    /* One lucky pass is not innocence. */
    GOOD_TRIALS_OWED = 2,
    LONG_GOOD_RECORD = 5,
};

static void count_trials(struct hearing *hearing)
{
    for (size_t i = 0; i < hearing->observations.count; i++) {
        const struct observation *observation = &hearing->observations.items[i];
        const struct trial *trial = observation->trial;
        bool unexplained = infer_points_at(hearing, observation, NULL);

        for (size_t j = 0; is_small(trial) && j < trial->nodes.count; j++) {
            struct seat *seat = &hearing->seats[trial->nodes.items[j]];
            seat->compared |= observation->compared;
            if (unexplained) {
                seat->owed = seat->good < LONG_GOOD_RECORD ? GOOD_TRIALS_OWED : 1;
            } else if (!is_bad(observation) && !observation->device) {
                seat->good++;
                seat->owed -= seat->owed > 0;
            }
        }
    }
}

static bool works_elsewhere(const struct hearing *hearing, const struct part *part)
{
    for (size_t node = 0; node < hearing->node_count; node++) {
        if (hearing->seats[node].good > 0 && (node != part->index || part->role != ROLE_NODE))
            return true;
    }
    return false;
}

static bool is_confirmed(const struct hearing *hearing, const struct part *part,
                         const struct record *record)
{
    const struct search *search = &hearing->search;
    size_t fresh = 0;

    for (size_t i = 0; i < part->nodes.count; i++) {
        if (hearing->seats[part->nodes.items[i]].good == 0)
            return false; /* it has yet to pass apart */
    }

    /* The trials that led the search here cannot also be its proof. */
    for (size_t i = 0; i < record->against.count; i++) {
        enum purpose purpose = hearing->observations.items[record->against.items[i]].trial->purpose;
        fresh += purpose != PURPOSE_SEARCH && purpose != PURPOSE_TOGETHER;
    }

    bool is_latest =
        search->corners.count > 0 &&
        indexes_equal(&search->corners.items[search->corners.count - 1].nodes, &part->nodes);
    bool others_pass = !is_latest || part->least_size == 0 ||
                       search->confirmation.controls_passed > search->confirmation.controls_failed;
    return fresh >= ROUNDS_AGAINST_A_NODE && others_pass;
}

static bool has_repeated_evidence(const struct hearing *hearing, const struct part *part,
                                  const struct record *record)
{
    /* A gap within the tolerance is never a fault, however steady. */
    if (is_steadily_slow(part->state) && !(record->median_gap > 1))
        return false;
    if (part->role == ROLE_UPLINK || part->role == ROLE_SWITCH)
        return record->rounds >=
                   (is_steady(part->state) ? ROUNDS_AGAINST_A_LEAF : ROUNDS_AGAINST_A_FLAKY_LEAF) &&
               record->against.count >= ROUNDS_AGAINST_A_NODE && record->spread > 0.5;
    if (part->role == ROLE_COMBINATION || part->role == ROLE_AT_SCALE)
        return is_confirmed(hearing, part, record);

    size_t group_size = hearing->test->group_size;
    return record->rounds >= ROUNDS_AGAINST_A_NODE &&
           (group_size == 1 || record->partners >= group_size);
}

/* A reason why no number of trials could prove this part faulty; or NULL. */
static const char *find_caveat(const struct hearing *hearing, const struct part *part,
                               const struct record *record)
{
    if (record->symptom == SYMPTOM_SLOW && record->like_nodes < LEAST_LIKE_NODES)
        return "two nodes are too few to tell which is the odd one";
    if (!record->self_evident && !works_elsewhere(hearing, part))
        return "no other node has passed this test, so it may be the test";
    return NULL;
}

/* Whether every trial of one has been a trial of the other. */
static bool are_inseparable(const struct hearing *hearing, const struct part *part)
{
    for (size_t i = 0; i < part->rivals.count; i++) {
        if (indexes_equal(&hearing->parts.items[part->rivals.items[i]].observations,
                          &part->observations))
            return true;
    }
    return false;
}

static void decide(struct hearing *hearing, struct part *part)
{
    struct record record = record_of(hearing, hearing->pool, part);
    bool proved = part->state != STATE_SOUND && part->confidence >= PROVED &&
                  has_repeated_evidence(hearing, part, &record);

    if (proved) {
        part->caveat = find_caveat(hearing, part, &record);
        part->standing = part->caveat ? STANDING_SUSPECT : STANDING_RIPE;
    } else if ((record.rounds >= ROUNDS_TO_CALL_A_TIE && are_inseparable(hearing, part)) ||
               (record.rounds >= ROUNDS_TO_GIVE_UP && record.against.count == record.trials &&
                part->role < ROLE_COMBINATION)) {
        part->standing = STANDING_SUSPECT;
    } else if (part->role <= ROLE_DEVICE && record.bad_rounds == 0 &&
               record.retests >= RETESTS_TO_CLEAR) {
        part->standing =
            STANDING_CLEAR; /* whatever it does in large groups is left to the search */
    } else if (part->role <= ROLE_DEVICE && record.retests >= MOST_RETESTS + hearing->sweeps) {
        part->caveat = "retests neither proved nor cleared it";
        part->standing = STANDING_SUSPECT;
    } else {
        part->standing = STANDING_OPEN;
    }
}

void standing_decide(struct hearing *hearing)
{
    count_trials(hearing);
    for (size_t i = 0; i < hearing->parts.count; i++) {
        struct part *part = &hearing->parts.items[i];
        if (part->implicated && part->probability > CLEARED)
            decide(hearing, part);
    }
}

void standing_mark_seats(struct hearing *hearing)
{
    for (size_t i = 0; i < hearing->parts.count; i++) {
        const struct part *part = &hearing->parts.items[i];
        /* Among many strays, there is always some part that looks a little odd. */
        bool open = part->standing == STANDING_OPEN &&
                    (!hearing->too_many_strays || part->probability > 0.5);
        if (part->standing == STANDING_CLEAR || part->role == ROLE_UPLINK)
            continue;

        struct indexes nodes = parts_nodes(hearing, hearing->pool, part);
        for (size_t j = 0; j < nodes.count; j++) {
            struct seat *seat = &hearing->seats[nodes.items[j]];
            seat->doubted |= open && part->role <= ROLE_DEVICE;
            seat->set_aside |= part->standing != STANDING_OPEN && part->role != ROLE_DEVICE;
            seat->flawed |= part->standing != STANDING_OPEN;
        }
    }
    for (size_t node = 0; node < hearing->node_count; node++) {
        struct seat *seat = &hearing->seats[node];
        seat->doubted |= seat->owed > 0 && !hearing->too_many_strays;
        /* With one GPU proved faulty, a node stays only as long as its others are in doubt. */
        seat->set_aside |= seat->flawed && !seat->doubted;
    }
}
