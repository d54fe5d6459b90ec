/* What sound groups reach, from samples of which many may be faulty. */
#ifndef MUSTER_JUDGE_BASELINE_H
#define MUSTER_JUDGE_BASELINE_H

#include "base/stats.h"

/* Samples are scores: logarithms of figures, signed so that higher is better. */
struct baseline {
    double centre;
    double noise;      /* a standard deviation */
    size_t first_kept; /* the samples before this one were set aside as too far behind */
};

/* Sorts the samples, of which there must be some. Sound while over a quarter of them are. */
struct baseline baseline_find(struct samples *scores, double tolerance, double start_at_least);
/* Where that search starts: well up among the samples, which it sorts. -INFINITY if there are none.
 */
double baseline_start(struct samples *scores);

#endif
