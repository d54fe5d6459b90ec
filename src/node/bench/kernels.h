/* The inner loops of the CPU and memory benchmarks, once for each instruction set. */
#ifndef MUSTER_NODE_BENCH_KERNELS_H
#define MUSTER_NODE_BENCH_KERNELS_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    MOST_SUMS = 24 * 8
};

struct kernels {
    const char *name;
    bool (*supported)(void);
    size_t sum_count; /* independent sums, enough to keep every FMA unit full */
    /* Adds `left * right` to each of the sums, `repeats` times. */
    void (*accumulate)(double *sums, double left, double right, size_t repeats);
    /* out = first + scale * second, past the caches where it can. All are aligned to 64 bytes. */
    void (*triad)(double *out, const double *first, const double *second, double scale,
                  size_t count);
};

/* The named set, or with NULL the widest that this CPU runs. */
const struct kernels *kernels_choose(const char *name, struct error *error);

#endif
