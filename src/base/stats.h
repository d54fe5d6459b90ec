#ifndef MUSTER_BASE_STATS_H
#define MUSTER_BASE_STATS_H

#include "base/pool.h"

struct samples {
    double *items;
    size_t count;
    size_t capacity;
};

void samples_add(struct pool *pool, struct samples *samples, double value);
void samples_sort(struct samples *samples);
/* Interpolated. The samples must be sorted; NaN if there are none. */
double samples_quantile(const struct samples *sorted, double share);
/* Sorts the samples first. */
double samples_median(struct samples *samples);

/* The share of a standard normal distribution that lies below z. */
double stats_normal_below(double z);
/* The chance of at least `events` in `tries`, each with the given probability. */
double stats_binomial_tail(size_t events, size_t tries, double probability);
/* log(exp(a) + exp(b)), without overflow. */
double stats_log_add(double a, double b);

#endif
