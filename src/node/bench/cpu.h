#ifndef MUSTER_NODE_BENCH_CPU_H
#define MUSTER_NODE_BENCH_CPU_H

#include "node/bench/bench.h"
#include "node/bench/kernels.h"
#include "node/system/cpus.h"

/* bench_cpu, on the given CPUs and kernels. */
void bench_cpu_with(const struct cpus *cpus, const struct kernels *kernels, double seconds,
                    struct bench_result *result);

#endif
