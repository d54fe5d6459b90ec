/* Diagnoses a model of a cluster again and again, and scores the answers against what was planted.
 */
#ifndef MUSTER_CAMPAIGN_REHEARSAL_H
#define MUSTER_CAMPAIGN_REHEARSAL_H

#include "cluster/simulated/world.h"
#include "model/score.h"

struct rehearsal {
    struct nodes nodes;
    struct conditions conditions;
    bool hides_topology;
    size_t group_size;
    size_t sweeps;
    size_t max_rounds;
    size_t jobs;
    size_t runs;
    size_t seed;
};

/* Nodes n1, n2... on leaves of equal size, or of sizes that differ up to fourfold. */
struct nodes rehearsal_make_nodes(struct pool *pool, size_t count, size_t leaves, bool uneven);
/* One run, by its number. */
struct run *rehearsal_run_one(struct pool *pool, const struct rehearsal *rehearsal, size_t number,
                              struct score *score, struct pool *score_pool, struct error *error);
/* Muster's score, and then the baselines'. */
int rehearsal_run_all(struct pool *pool, const struct rehearsal *rehearsal, struct scores *scores,
                      struct error *error);

#endif
