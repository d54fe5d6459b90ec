/*
 * Decides what the trials of one test show, and what to run next. It is a pure function of the
 * inquiry, so a run can be resumed, or simulated, from its trials alone. docs/diagnosis.md explains
 * the method.
 */
#ifndef MUSTER_JUDGE_JUDGE_H
#define MUSTER_JUDGE_JUDGE_H

#include "model/conclusion.h"
#include "model/test.h"
#include "model/trial.h"

struct inquiry {
    const struct test *test;
    const struct nodes *nodes;
    const struct trials *trials;
    /* What each node reached earlier, at [node * metric count + metric]. NULL or NaN if unknown. */
    const double *own_past;
    /* By node: proved faulty in an earlier pass, and so left out. May be NULL. */
    const bool *already_faulty;
    size_t sweeps;
    size_t largest_group;
    size_t max_rounds; /* 0 to choose by the size of the fleet */
    size_t jobs;       /* trials at once; 0 for no limit */
    uint64_t seed;
};

struct hearing;

/* The inquiry must stay unchanged while the hearing lasts. */
struct hearing *judge_hear(const struct inquiry *inquiry);
void judge_dismiss(struct hearing *hearing);

/* The next round: trials that share no node, in order of wave. None once there is nothing to gain.
 */
struct trials judge_plan(const struct hearing *hearing, struct pool *pool);
/* What can be said now. Parts still in doubt are suspects, and nodes not yet screened untested. */
struct conclusion judge_conclude(const struct hearing *hearing, struct pool *pool);

#endif
