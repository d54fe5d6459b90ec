/* Finds the groups that went badly, and plans each pass over the nodes. */
#include "judge/packing.h"
#include "judge/readings.h"
#include "judge/scale_case.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* For overflow groups, repeats of slow ones, and trials that could not run. */
    ROUNDS_A_PASS = 4,
    EXTRA_ROUNDS = 16,
};

/* With too few like groups to know their noise, only a wide gap is worth a diagnosis. */
static const double LONE_GAP_IN_TOLERANCES = 3;

static bool can_run_on(struct pool *pool, const struct test *test, const struct nodes *nodes,
                       size_t like, size_t count)
{
    struct placement placement =
        test_placement(pool, test, nodes, &(struct indexes){.items = &like, .count = 1}, 0);
    const char *stated = test->grouping.rank_multiple;
    size_t multiple = stated ? strtoul(test_expand(pool, test, &placement, stated), NULL, 10) : 0;
    size_t ranks = count * placement.ranks;
    bool is_told_its_size = test->launch == LAUNCH_MPI || test->launch == LAUNCH_TORCH;

    return ranks >= test->grouping.least_ranks && (multiple == 0 || ranks % multiple == 0) &&
           (is_told_its_size || count >= test->group_size);
}

size_t scale_least_nodes(struct pool *pool, const struct test *test, const struct nodes *nodes,
                         size_t like)
{
    size_t count = test->group_size;

    while (count <= nodes->count && !can_run_on(pool, test, nodes, like, count))
        count++;
    return count;
}

/* The most of them, up to `most`, that it runs on; or 0. */
static size_t scale_fit(struct pool *pool, const struct test *test, const struct nodes *nodes,
                        size_t like, size_t most)
{
    while (most > 0 && !can_run_on(pool, test, nodes, like, most))
        most--;
    return most;
}

static bool are_like_groups(const struct hearing *hearing, const struct observation *one,
                            const struct observation *other)
{
    return one->across == other->across && other->trial->outcome == OUTCOME_PASSED &&
           one->trial->nodes.count == other->trial->nodes.count &&
           hearing->seats[one->trial->nodes.items[0]].hardware ==
               hearing->seats[other->trial->nodes.items[0]].hardware;
}

static void set_against(const struct hearing *hearing, struct observation *observation,
                        const struct trial *other)
{
    const struct trial *trial = observation->trial;

    for (size_t i = 0; i < trial->measurements.count; i++) {
        const struct measurement *own = &trial->measurements.items[i];
        const struct metric *metric = &hearing->test->metrics.items[own->metric];
        if (own->size_bytes || own->device || metric->comparison != COMPARE_PEERS)
            continue;

        for (size_t j = 0; j < other->measurements.count; j++) {
            const struct measurement *its = &other->measurements.items[j];
            double gap = readings_score(metric, its->value) - readings_score(metric, own->value);
            if (its->metric != own->metric || its->size_bytes || its->device ||
                gap <= fmax(LONE_GAP_IN_TOLERANCES * log1p(metric->tolerance), observation->gap))
                continue;
            observation->symptom = SYMPTOM_SLOW;
            observation->measurement = own;
            observation->reference = its->value;
            observation->gap = gap;
        }
    }
}

/* Two groups are too few for a median, yet one at half the other's speed is no pass. */
static void compare_lone_groups(struct hearing *hearing)
{
    struct observation *all = hearing->observations.items;

    for (struct observation *one = all; one < all + hearing->observations.count; one++) {
        if (one->compared || one->device || is_bad(one))
            continue;
        for (struct observation *other = all; other < all + hearing->observations.count; other++) {
            if (other->device || indexes_equal(&one->trial->nodes, &other->trial->nodes) ||
                !are_like_groups(hearing, one, other))
                continue;
            one->like_nodes = one->trial->nodes.count;
            set_against(hearing, one, other->trial);
        }
    }
}

static struct setback *setback_of(const struct scale_case *scale_case, const struct trial *trial)
{
    for (size_t i = 0; i < scale_case->setbacks.count; i++) {
        if (indexes_equal(scale_case->setbacks.items[i].nodes, &trial->nodes))
            return &scale_case->setbacks.items[i];
    }
    return NULL;
}

/* `worst` is NO_INDEX if the trial told nothing. */
static void note_trial(struct scale_case *scale_case, const struct trial *trial, size_t worst)
{
    const struct hearing *hearing = scale_case->hearing;
    const struct observation *observation =
        worst == NO_INDEX ? NULL : &hearing->observations.items[worst];

    if (observation && is_bad(observation) && !setback_of(scale_case, trial))
        LIST_ADD(hearing->pool, &scale_case->setbacks, {&trial->nodes});
    for (size_t i = 0; observation && trial->purpose == PURPOSE_SCREEN && i < trial->nodes.count;
         i++)
        scale_case->runs[trial->nodes.items[i]]++;

    struct setback *setback = setback_of(scale_case, trial);
    if (!setback || trial->outcome == OUTCOME_CANCELLED)
        return;
    setback->tries++;
    if (observation && is_bad(observation)) {
        indexes_add(hearing->pool, &setback->observations, worst);
        if (observation->symptom > setback->symptom)
            setback->symptom = observation->symptom;
    } else if (observation) {
        setback->went_well_since = true;
    }
}

static void find_setbacks(struct scale_case *scale_case)
{
    const struct hearing *hearing = scale_case->hearing;
    const struct observation *all = hearing->observations.items;
    const struct trials *trials = hearing->inquiry->trials;
    size_t next = 0;

    for (const struct trial *trial = trials->items; trial < LIST_END(trials); trial++) {
        size_t worst = NO_INDEX;
        for (; next < hearing->observations.count && all[next].trial == trial; next++)
            worst = worst == NO_INDEX || all[next].symptom > all[worst].symptom ? next : worst;
        note_trial(scale_case, trial, worst);
    }
    for (size_t i = 0; i < scale_case->setbacks.count; i++) {
        const struct setback *setback = &scale_case->setbacks.items[i];
        for (size_t j = 0; !has_blown_over(setback) && j < setback->nodes->count; j++)
            scale_case->in_setback[setback->nodes->items[j]] = true;
    }
}

struct scale_case *scale_hear(struct pool *pool, const struct inquiry *inquiry)
{
    struct scale_case *scale_case = POOL_NEW(pool, struct scale_case);

    scale_case->hearing = hearing_observe(pool, inquiry);
    scale_case->runs = POOL_ARRAY(pool, size_t, inquiry->nodes->count);
    scale_case->in_setback = POOL_ARRAY(pool, bool, inquiry->nodes->count);
    compare_lone_groups(scale_case->hearing);
    find_setbacks(scale_case);
    return scale_case;
}

static bool all_in_play(const struct hearing *hearing, const struct indexes *nodes,
                        const bool *taken)
{
    for (size_t i = 0; i < nodes->count; i++) {
        if (!is_in_play(&hearing->seats[nodes->items[i]]) || taken[nodes->items[i]])
            return false;
    }
    return true;
}

/* A poor figure is taken again before it counts. A failure goes straight to the diagnosis. */
static void plan_repeats(const struct scale_case *scale_case, struct pool *pool,
                         struct trials *round)
{
    const struct hearing *hearing = scale_case->hearing;
    bool *taken = POOL_ARRAY(hearing->pool, bool, hearing->node_count);

    for (size_t i = 0; i < scale_case->setbacks.count; i++) {
        const struct setback *setback = &scale_case->setbacks.items[i];
        struct indexes group = {0};
        if (setback->symptom >= SYMPTOM_FAILED || setback->tries > 1 ||
            !all_in_play(hearing, setback->nodes, taken))
            continue;

        indexes_add_all(pool, &group, setback->nodes);
        for (size_t j = 0; j < group.count; j++)
            taken[group.items[j]] = true;
        LIST_ADD(pool, round, trial_planned(PURPOSE_RETEST, group));
    }
}

static size_t largest_leaf(const struct hearing *hearing)
{
    size_t largest = 0;

    for (size_t i = 0; i < hearing->leaves.count; i++) {
        if (hearing->leaves.items[i].nodes.count > largest)
            largest = hearing->leaves.items[i].nodes.count;
    }
    return largest;
}

/* Returns the pass, from 1, that the nodes of one kind are in. */
static size_t sort_nodes(const struct scale_case *scale_case, const struct indexes *nodes,
                         struct packing *packing)
{
    struct pool *scratch = scale_case->hearing->pool;
    size_t passes_done = scale_case->hearing->test->grouping.repeats;

    for (size_t i = 0; i < nodes->count; i++) {
        size_t node = nodes->items[i];
        if (scale_case->in_setback[node])
            indexes_add(scratch, &packing->spare, node);
        else if (scale_case->runs[node] < passes_done)
            passes_done = scale_case->runs[node];
    }

    bool is_over = passes_done == scale_case->hearing->test->grouping.repeats;
    for (size_t i = 0; i < nodes->count; i++) {
        size_t node = nodes->items[i];
        bool wants = !is_over && scale_case->runs[node] == passes_done;
        if (!scale_case->in_setback[node])
            indexes_add(scratch, wants ? &packing->wanting : &packing->spare, node);
    }
    return passes_done + 1;
}

/* A node alone crosses no network, so that will do only if the test is for no other node. */
static bool needs_company(const struct hearing *hearing)
{
    size_t meant = 0;

    for (size_t node = 0; node < hearing->node_count; node++)
        meant += hearing->seats[node].excused != CAUSE_ABSENT;
    return hearing->test->group_size > 1 && meant > 1;
}

static void plan_kind(const struct scale_case *scale_case, const struct indexes *nodes,
                      struct pool *pool, struct trials *round)
{
    const struct hearing *hearing = scale_case->hearing;
    const struct inquiry *inquiry = hearing->inquiry;
    const struct grouping *grouping = &hearing->test->grouping;
    struct packing packing = {.hearing = hearing, .pool = pool};
    size_t pass = sort_nodes(scale_case, nodes, &packing);
    size_t most =
        grouping->nodes && grouping->nodes < nodes->count ? grouping->nodes : nodes->count;

    if (grouping->scale == SCALE_LEAF) {
        packing_plan_leaves(&packing, round);
        return;
    }
    packing.size = scale_fit(hearing->pool, hearing->test, inquiry->nodes, nodes->items[0], most);
    /* Repeats meet new partners: on their own leaf if it has any, and otherwise anywhere. */
    if (pass > 1) {
        struct random random = random_stream(inquiry->seed, pass);
        random_shuffle(&random, &packing.wanting);
        packing.ignores_leaves = largest_leaf(hearing) <= packing.size;
    }
    if (packing.size > (needs_company(hearing) ? 1 : 0))
        packing_plan(&packing, round);
}

static void plan_pass(const struct scale_case *scale_case, struct pool *pool, struct trials *round)
{
    const struct hearing *hearing = scale_case->hearing;
    struct indexes *kinds =
        POOL_ARRAY(hearing->pool, struct indexes, hearing->hardware.names.count);

    for (size_t node = 0; node < hearing->node_count; node++) {
        if (is_in_play(&hearing->seats[node]))
            indexes_add(hearing->pool, &kinds[hearing->seats[node].hardware], node);
    }
    for (size_t kind = 0; kind < hearing->hardware.names.count; kind++) {
        if (kinds[kind].count > 0)
            plan_kind(scale_case, &kinds[kind], pool, round);
    }
}

struct trials scale_plan(const struct scale_case *scale_case, struct pool *pool)
{
    const struct hearing *hearing = scale_case->hearing;
    const struct inquiry *inquiry = hearing->inquiry;
    size_t most_rounds = inquiry->max_rounds
                             ? inquiry->max_rounds
                             : ROUNDS_A_PASS * hearing->test->grouping.repeats + EXTRA_ROUNDS;
    struct trials round = {0};

    if (hearing->rounds >= most_rounds)
        return round;
    plan_repeats(scale_case, pool, &round);
    if (round.count == 0)
        plan_pass(scale_case, pool, &round);
    for (size_t i = 0; inquiry->jobs > 0 && i < round.count; i++)
        round.items[i].wave = i / inquiry->jobs;
    return round;
}
