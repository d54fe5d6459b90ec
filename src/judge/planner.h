/* A round of small groups while it is being planned. */
#ifndef MUSTER_JUDGE_PLANNER_H
#define MUSTER_JUDGE_PLANNER_H

#include "judge/roster.h"

struct planner {
    const struct hearing *hearing;
    struct pool *pool; /* of the result */
    struct random random;
    struct roster *roster;
    size_t group_size;
    size_t *load;     /* by leaf: trials planned on its uplink */
    size_t crossings; /* earlier rounds across leaves */
    size_t crossings_in_a_row;
    struct trials round;
};

/* A group with a node in doubt is a retest, whatever the purpose. */
void planner_add_trial(struct planner *planner, struct indexes group, enum purpose purpose);
/* Fills the group up to `size` from the leaf, as far as it can. */
void planner_fill_from(struct planner *planner, size_t leaf, struct indexes *group, size_t size);
/* The nodes left on the leaf that need a trial. */
size_t planner_count_wanting(const struct planner *planner, size_t leaf);

/* Counts the rounds that crossed leaves in full: all, and those in a row up to now. */
size_t crossing_count(const struct hearing *hearing, size_t *in_a_row);
bool crossing_is_due(const struct planner *planner);
/* Whether some node that needs a trial could get one across leaves. */
bool crossing_can_help(const struct planner *planner);
void crossing_plan(struct planner *planner);

#endif
