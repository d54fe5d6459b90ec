#include "base/stats.h"

#include <math.h>
#include <stdlib.h>

void samples_add(struct pool *pool, struct samples *samples, double value)
{
    LIST_ADD(pool, samples, value);
}

static int compare_values(const void *left_item, const void *right_item)
{
    double left = *(const double *)left_item;
    double right = *(const double *)right_item;

    return (left > right) - (left < right);
}

void samples_sort(struct samples *samples)
{
    if (samples->count > 1)
        qsort(samples->items, samples->count, sizeof *samples->items, compare_values);
}

double samples_quantile(const struct samples *sorted, double share)
{
    if (sorted->count == 0)
        return NAN;

    double position = share * (double)(sorted->count - 1);
    size_t below = (size_t)position;
    if (below + 1 >= sorted->count)
        return sorted->items[below];

    double step = sorted->items[below + 1] - sorted->items[below];
    return sorted->items[below] + (position - (double)below) * step;
}

double samples_median(struct samples *samples)
{
    samples_sort(samples);
    return samples_quantile(samples, 0.5);
}

double stats_normal_below(double z)
{
    /* Most calls from the judge are this far out, and erfc is its costliest step. */
    if (fabs(z) > 8)
        return z > 0 ? 1 : 0;
    return 0.5 * erfc(-z / M_SQRT2);
}

double stats_binomial_tail(size_t events, size_t tries, double probability)
{
    double n = (double)tries;
    double log_term = n * log1p(-probability);
    double below = 0;

    for (size_t i = 0; i < events && i <= tries; i++) {
        double k = (double)i;
        below += exp(log_term);
        log_term += log((n - k) / (k + 1) * probability / (1 - probability));
    }
    return fmax(0, 1 - below);
}

double stats_log_add(double a, double b)
{
    double larger = fmax(a, b);
    double smaller = fmin(a, b);

    if (isinf(smaller) || larger - smaller > 40)
        return larger;
    return larger + log1p(exp(smaller - larger));
}
