/* The working state behind judge/scale.h. */
#ifndef MUSTER_JUDGE_SCALE_CASE_H
#define MUSTER_JUDGE_SCALE_CASE_H

#include "judge/hearing.h"
#include "judge/scale.h"

/* A group that has gone badly. */
struct setback {
    const struct indexes *nodes;
    struct indexes observations; /* the worst of each bad trial */
    enum symptom symptom;        /* the worst of those */
    bool went_well_since;
    size_t tries; /* from its first bad one on, void ones too */
};

struct scale_case {
    struct hearing *hearing; /* taken only as far as the observations */
    size_t *runs;            /* by node: its trials that told something */
    bool *in_setback;        /* by node */
    LIST(struct setback) setbacks;
};

/* Whether it is over, as a stray. A failure of so large a job never is. */
static inline bool has_blown_over(const struct setback *setback)
{
    return setback->went_well_since && setback->symptom < SYMPTOM_FAILED &&
           setback->observations.count == 1;
}

/* The fewest nodes like this one that the workload runs on. */
size_t scale_least_nodes(struct pool *pool, const struct test *test, const struct nodes *nodes,
                         size_t like);

#endif
