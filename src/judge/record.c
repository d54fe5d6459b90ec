#include "judge/record.h"

enum symptom record_commonest(const struct hearing *hearing, const struct indexes *observations)
{
    size_t counts[SYMPTOM_COUNT] = {0};
    enum symptom commonest = SYMPTOM_NONE;

    for (size_t i = 0; i < observations->count; i++) {
        enum symptom symptom = hearing->observations.items[observations->items[i]].symptom;
        if (++counts[symptom] >= counts[commonest])
            commonest = symptom;
    }
    return commonest;
}

static void add_vouched_partners(const struct hearing *hearing, struct pool *pool,
                                 const struct part *part, const struct trial *trial,
                                 struct indexes *partners)
{
    for (size_t i = 0; i < trial->nodes.count; i++) {
        size_t node = trial->nodes.items[i];
        if (node != part->index && hearing->seats[node].good > 0)
            indexes_add(pool, partners, node);
    }
}

static void add_own_nodes(const struct hearing *hearing, struct pool *pool, size_t leaf,
                          const struct trial *trial, struct indexes *nodes)
{
    for (size_t i = 0; i < trial->nodes.count; i++) {
        if (hearing->seats[trial->nodes.items[i]].leaf == leaf)
            indexes_add(pool, nodes, trial->nodes.items[i]);
    }
}

/* The share of a leaf's nodes in the trials that count which were in those against it. */
static double spread_over_leaf(const struct hearing *hearing, struct pool *pool,
                               const struct part *part)
{
    struct indexes ran = {0};
    struct indexes ran_badly = {0};

    for (size_t i = 0; i < part->observations.count; i++) {
        const struct observation *observation = observation_of(hearing, part, i);
        bool against = infer_points_at(hearing, observation, part);
        if (is_small(observation->trial) && (against || !is_bad(observation)))
            add_own_nodes(hearing, pool, part->index, observation->trial, &ran);
        if (is_small(observation->trial) && against)
            add_own_nodes(hearing, pool, part->index, observation->trial, &ran_badly);
    }
    indexes_sort(&ran);
    indexes_sort(&ran_badly);
    return ran.count > 0 ? (double)ran_badly.count / (double)ran.count : 0;
}

struct record record_of(const struct hearing *hearing, struct pool *pool, const struct part *part)
{
    struct record record = {0};
    struct indexes partners = {0};
    struct samples gaps = {0};
    size_t last_round = 0;
    size_t last_bad_round = 0;

    for (size_t i = 0; i < part->observations.count; i++) {
        const struct observation *observation = observation_of(hearing, part, i);
        const struct trial *trial = observation->trial;
        bool against = infer_points_at(hearing, observation, part);

        record.retests += trial->purpose == PURPOSE_RETEST;
        if (is_small(trial) && is_bad(observation) && trial->round != last_bad_round) {
            record.bad_rounds++;
            last_bad_round = trial->round;
        }
        if ((!is_small(trial) && part->role < ROLE_COMBINATION) ||
            (is_bad(observation) && !against))
            continue;
        record.trials++;
        if (observation->compared)
            samples_add(pool, &gaps, observation->gap / observation->tolerance);
        if (!against)
            continue;

        indexes_add(pool, &record.against, part->observations.items[i]);
        record.rounds += trial->round != last_round;
        last_round = trial->round;
        record.self_evident |= compare_is_self_evident(hearing, observation);
        if (observation->like_nodes > record.like_nodes)
            record.like_nodes = observation->like_nodes;
        if (part->role <= ROLE_DEVICE)
            add_vouched_partners(hearing, pool, part, trial, &partners);
    }
    if (part->role == ROLE_UPLINK || part->role == ROLE_SWITCH)
        record.spread = spread_over_leaf(hearing, pool, part);
    indexes_sort(&partners);
    record.partners = partners.count;
    record.symptom = record_commonest(hearing, &record.against);
    record.median_gap = samples_median(&gaps);
    return record;
}
