/*
 * Models of two common methods, written from their descriptions, for `muster simulate` to compare
 * with. Both are told what each group would reach if it were sound, which no real tool knows.
 */
#ifndef MUSTER_CAMPAIGN_BASELINES_H
#define MUSTER_CAMPAIGN_BASELINES_H

#include "cluster/simulated/world.h"

struct baseline_answer {
    struct indexes accused; /* nodes */
    size_t rounds;
    size_t trials;
};

/* Runs all the nodes, halves each group that fails, and tries the last suspects with sound nodes.
 */
struct baseline_answer baseline_bisect(struct world *world, size_t group_size);
/* Runs small groups once, and each node of a failed one once more with nodes that passed. */
struct baseline_answer baseline_pair_and_retest(struct world *world, size_t group_size);

#endif
