/* How a method of diagnosis did over many simulated runs. */
#ifndef MUSTER_MODEL_SCORE_H
#define MUSTER_MODEL_SCORE_H

#include "base/stats.h"
#include "model/run.h"

struct score {
    const char *method;
    bool is_model; /* of someone else's method */
    size_t runs;
    size_t planted;
    size_t found;         /* proved faulty, and as the right part */
    size_t accusing_runs; /* that called some sound part faulty */
    size_t verdicts[VERDICT_INCOMPLETE + 1];
    struct samples rounds;
    struct samples trials;
    double longest_planning; /* seconds, before any one round */
};

struct scores {
    struct score *items;
    size_t count;
    size_t capacity;
};

#endif
