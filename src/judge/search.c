/*
 * Faults that small groups cannot show: nodes that fail only together, or only at scale.
 *
 * The nodes that passed in small groups run once all together. If that fails twice, the failure is
 * cornered in ever fewer nodes. A corner is cut into quarters, and the three ways to pair them up
 * are tried in turn: one of them must keep any two nodes together, which plain bisection does not.
 * If none fails, the corner is run again in case it was reached by a stray failure; then the same
 * is tried with other nodes making up the size; and last, each quarter is left out.
 *
 * The search keeps no state: it is replayed from the trials.
 */
#include "judge/hearing.h"

enum step {
    STEP_FIRST_SPLIT,
    STEP_RERUN = 3,
    STEP_FIRST_OMISSION,
    STEP_END = 8,
};

enum {
    QUARTERS = 4,
    ALL_QUARTERS = 0xf,
    LARGEST_COMBINATION = 4,
    PASSES_TO_FORGIVE = 2,
    DOUBTS_TO_GIVE_UP = 2,
    MOST_CONFIRMING_ROUNDS = 24,
    MOST_RETREATS = 4,
};

static struct corner *innermost(const struct search *search)
{
    return &search->corners.items[search->corners.count - 1];
}

/* The quarters that a step runs together, as bits. A split also runs the other two. */
static unsigned quarters_of(int step)
{
    /* Nodes that one split kept together are likely in different halves now, so halves come last.
     */
    static const unsigned splits[STEP_RERUN] = {0x5, 0x9, 0x3};

    if (step < STEP_RERUN)
        return splits[step];
    return step == STEP_RERUN ? ALL_QUARTERS : ALL_QUARTERS & ~(1U << (step - STEP_FIRST_OMISSION));
}

static struct indexes take_quarters(struct pool *pool, const struct corner *corner,
                                    unsigned quarters)
{
    struct indexes nodes = {0};

    for (size_t i = 0; i < corner->nodes.count; i++) {
        if (quarters & 1U << (i * QUARTERS / corner->nodes.count))
            indexes_add(pool, &nodes, corner->nodes.items[i]);
    }
    return nodes;
}

static bool step_applies(const struct hearing *hearing, const struct corner *corner)
{
    size_t fleet = hearing->search.corners.items[0].nodes.count;
    size_t size = corner->padded ? corner->size : hearing->test->group_size;
    size_t taken = take_quarters(hearing->pool, corner, quarters_of(corner->step)).count;
    bool can_split = 2 * size <= fleet;

    if (corner->step == STEP_RERUN)
        return !corner->rerun;
    if (taken == 0 || taken == corner->nodes.count)
        return false;
    if (corner->step < STEP_RERUN)
        return can_split && (corner->nodes.count > 2 || corner->step == STEP_RERUN - 1);
    return corner->nodes.count >= QUARTERS || !can_split;
}

/* Moves on to the next step that could narrow the corner, or ends the narrowing. */
static void settle_step(struct hearing *hearing)
{
    struct search *search = &hearing->search;
    struct corner *corner = innermost(search);

    while (corner->nodes.count > 1 && corner->step < STEP_END && !step_applies(hearing, corner))
        corner->step++;
    if (corner->nodes.count > 1 && corner->step < STEP_END) {
        search->phase = SEARCH_NARROWING;
    } else if (corner->nodes.count <= LARGEST_COMBINATION && search->corners.count > 1) {
        search->phase = SEARCH_CONFIRMING;
        search->confirmation = (struct confirmation){0};
        LIST_ADD(hearing->pool, &search->found, *corner);
    } else {
        search->phase = SEARCH_STUCK;
    }
}

static void mark(bool *flags, const struct indexes *nodes)
{
    for (size_t i = 0; i < nodes->count; i++)
        flags[nodes->items[i]] = true;
}

static void replay_together(struct hearing *hearing, const struct trial *trial)
{
    struct search *search = &hearing->search;
    bool passed = trial->outcome == OUTCOME_PASSED;
    bool recheck = search->phase == SEARCH_RECHECKING &&
                   indexes_equal(&innermost(search)->nodes, &trial->nodes);

    if (recheck && !passed) {
        settle_step(hearing);
    } else if (passed && (!recheck || ++search->rechecks_passed >= PASSES_TO_FORGIVE)) {
        for (size_t i = 0; i < trial->nodes.count; i++)
            hearing->seats[trial->nodes.items[i]].passed_together = true;
        if (recheck)
            search->phase = SEARCH_IDLE;
    } else if (!passed) {
        *search = (struct search){
            .phase = SEARCH_RECHECKING,
            .found = search->found,
            .cleared = POOL_ARRAY(hearing->pool, bool, hearing->node_count),
        };
        LIST_ADD(
            hearing->pool, &search->corners,
            {.nodes = trial->nodes, .size = trial->nodes.count, .rerun = true, .failure = trial});
    }
}

/* The innermost corner was reached by a stray failure, or by a fault that comes and goes. */
static void retreat(struct hearing *hearing)
{
    struct search *search = &hearing->search;

    search->corners.count--;
    innermost(search)->step++;
    if (++search->retreats > MOST_RETREATS) {
        search->corners.count = 1;
        search->phase = SEARCH_STUCK;
    } else {
        settle_step(hearing);
    }
}

static void note_rerun(const struct hearing *hearing, struct corner *corner)
{
    corner->rerun = true;
    if (!corner->padded && corner->size > hearing->test->group_size) {
        corner->padded = true;
        corner->step = STEP_FIRST_SPLIT;
    }
}

static void replay_step(struct hearing *hearing, const struct trial *trials, size_t count)
{
    struct search *search = &hearing->search;
    struct corner *corner = innermost(search);
    const struct trial *failure = NULL;

    for (const struct trial *trial = trials; trial < trials + count; trial++) {
        if (trial->outcome == OUTCOME_PASSED)
            mark(search->cleared, &trial->nodes);
        else if (!failure)
            failure = trial;
    }

    if (corner->step == STEP_RERUN && !failure) {
        retreat(hearing);
        return;
    }
    if (corner->step == STEP_RERUN) {
        note_rerun(hearing, corner);
    } else if (!failure) {
        corner->step++;
    } else {
        struct corner inner = {
            .size = failure->nodes.count, .padded = corner->padded, .failure = failure};
        for (size_t i = 0; i < corner->nodes.count; i++) {
            if (indexes_search(&failure->nodes, corner->nodes.items[i]))
                indexes_add(hearing->pool, &inner.nodes, corner->nodes.items[i]);
        }
        LIST_ADD(hearing->pool, &search->corners, inner);
    }
    settle_step(hearing);
}

static void replay_confirmation(struct hearing *hearing, const struct trial *trials, size_t count)
{
    struct search *search = &hearing->search;
    struct confirmation *tally = &search->confirmation;
    const struct corner *corner = innermost(search);

    for (const struct trial *trial = trials; trial < trials + count; trial++) {
        bool passed = trial->outcome == OUTCOME_PASSED;
        if (indexes_search(&trial->nodes, corner->nodes.items[0]))
            tally->refuted += passed;
        else
            ++*(passed ? &tally->controls_passed : &tally->controls_failed);
    }

    bool any_will_do = corner->size > hearing->test->group_size &&
                       tally->controls_failed > tally->controls_passed + DOUBTS_TO_GIVE_UP;
    if (tally->refuted >= DOUBTS_TO_GIVE_UP)
        retreat(hearing);
    else if (++tally->rounds >= MOST_CONFIRMING_ROUNDS || any_will_do)
        search->phase = SEARCH_STUCK;
}

static void replay_round(struct hearing *hearing, const struct trial *trials, size_t count)
{
    enum search_phase phase = hearing->search.phase;

    for (size_t i = 0; i < count; i++) {
        if (!trial_is_evidence(&trials[i]))
            return; /* the round is planned again */
    }
    for (size_t i = 0; trials->purpose == PURPOSE_TOGETHER && i < count; i++)
        replay_together(hearing, &trials[i]);
    if (trials->purpose == PURPOSE_SEARCH && phase == SEARCH_NARROWING)
        replay_step(hearing, trials, count);
    if (trials->purpose == PURPOSE_CONFIRM && phase == SEARCH_CONFIRMING)
        replay_confirmation(hearing, trials, count);
}

void search_replay(struct hearing *hearing)
{
    const struct trials *trials = hearing->inquiry->trials;

    for (size_t first = 0, end = 0; first < trials->count; first = end) {
        while (end < trials->count && trials->items[end].round == trials->items[first].round)
            end++;
        if (!is_small(&trials->items[first]))
            replay_round(hearing, &trials->items[first], end - first);
    }
}

/* A node behind a bad uplink would fail any large group, and show nothing new. */
static bool may_join(const struct hearing *hearing, size_t node)
{
    const struct seat *seat = &hearing->seats[node];
    return is_in_play(seat) && !seat->flawed && seat->good > 0 &&
           seats_uplink_is_usable(hearing, seat->leaf);
}

bool search_is_current(const struct hearing *hearing)
{
    if (hearing->search.phase == SEARCH_IDLE)
        return false;

    const struct indexes *nodes = &hearing->search.corners.items[0].nodes;
    for (size_t i = 0; i < nodes->count; i++) {
        if (!may_join(hearing, nodes->items[i]))
            return false;
    }
    return true;
}

/* In as few groups as the test allows. */
static struct trials plan_together(const struct hearing *hearing, struct pool *pool)
{
    size_t largest = hearing->inquiry->largest_group;
    struct indexes nodes = {0};
    struct trials round = {0};

    for (size_t node = 0; node < hearing->node_count; node++) {
        if (may_join(hearing, node) && !hearing->seats[node].passed_together)
            indexes_add(hearing->pool, &nodes, node);
    }
    if (largest <= hearing->test->group_size || nodes.count <= hearing->test->group_size)
        return round;

    size_t groups = (nodes.count - 1) / largest + 1;
    for (size_t g = 0; g < groups; g++) {
        struct indexes group = {0};
        for (size_t i = g * nodes.count / groups; i < (g + 1) * nodes.count / groups; i++)
            indexes_add(pool, &group, nodes.items[i]);
        if (group.count >= hearing->test->group_size)
            LIST_ADD(pool, &round, trial_planned(PURPOSE_TOGETHER, group));
    }
    return round;
}

/* The nodes outside the corner, in the order to use them from the end: those cleared, first. */
static struct indexes find_spares(const struct hearing *hearing, struct random *random)
{
    const struct search *search = &hearing->search;
    const struct indexes *all = &search->corners.items[0].nodes;
    struct indexes cleared = {0};
    struct indexes spares = {0};

    for (size_t i = 0; i < all->count; i++) {
        if (!indexes_search(&innermost(search)->nodes, all->items[i]))
            indexes_add(hearing->pool, search->cleared[all->items[i]] ? &cleared : &spares,
                        all->items[i]);
    }
    random_shuffle(random, &spares);
    random_shuffle(random, &cleared);
    indexes_add_all(hearing->pool, &spares, &cleared);
    return spares;
}

static void add_group(const struct hearing *hearing, struct pool *pool, struct trials *round,
                      struct indexes group, size_t size, struct indexes *spares)
{
    enum purpose purpose =
        hearing->search.phase == SEARCH_CONFIRMING ? PURPOSE_CONFIRM : PURPOSE_SEARCH;

    while (group.count < size && spares->count > 0)
        indexes_add(pool, &group, spares->items[--spares->count]);
    if (group.count >= hearing->test->group_size)
        LIST_ADD(pool, round, trial_planned(purpose, group));
}

/* The corner with fresh company, beside a group of the same size without it; in turn, if need be.
 */
static void plan_confirmation(const struct hearing *hearing, struct pool *pool,
                              struct trials *round, struct indexes *spares)
{
    const struct search *search = &hearing->search;
    const struct corner *corner = innermost(search);
    bool both_fit = spares->count + corner->nodes.count >= 2 * corner->size;
    bool controls_turn = search->confirmation.rounds % 2 == 1 && spares->count >= corner->size;

    if (both_fit || !controls_turn)
        add_group(hearing, pool, round, take_quarters(pool, corner, ALL_QUARTERS), corner->size,
                  spares);
    if (both_fit || controls_turn)
        add_group(hearing, pool, round, (struct indexes){0}, corner->size, spares);
}

struct trials search_plan(const struct hearing *hearing, struct pool *pool, struct random *random)
{
    const struct search *search = &hearing->search;
    struct trials round = {0};

    if (!search_is_current(hearing))
        return plan_together(hearing, pool);

    const struct corner *corner = innermost(search);
    struct indexes spares = find_spares(hearing, random);
    bool keeps_size = corner->padded || corner->step == STEP_RERUN;
    size_t size = keeps_size ? corner->size : hearing->test->group_size;
    unsigned quarters = quarters_of(corner->step < STEP_END ? corner->step : STEP_RERUN);

    if (search->phase == SEARCH_RECHECKING) {
        LIST_ADD(pool, &round,
                 trial_planned(PURPOSE_TOGETHER, take_quarters(pool, corner, ALL_QUARTERS)));
    } else if (search->phase == SEARCH_CONFIRMING) {
        plan_confirmation(hearing, pool, &round, &spares);
    } else if (search->phase == SEARCH_NARROWING) {
        add_group(hearing, pool, &round, take_quarters(pool, corner, quarters), size, &spares);
        if (corner->step < STEP_RERUN)
            add_group(hearing, pool, &round, take_quarters(pool, corner, ~quarters), size, &spares);
    }
    return round;
}
