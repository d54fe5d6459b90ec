/* Threads that work side by side, optionally one pinned to each CPU. */
#ifndef MUSTER_NODE_BENCH_TEAM_H
#define MUSTER_NODE_BENCH_TEAM_H

#include "node/bench/bench.h"
#include "node/system/cpus.h"

struct team {
    size_t size;
    const struct cpus *pinned_to; /* or NULL */
    void (*work)(void *context, size_t member);
    void *context;
};

/* Starts all members at once and waits for them. Fails, with no work done, if one cannot start. */
int team_run(const struct team *team, struct bench_result *result);

#endif
