/*
 * Until it is ended, prints the slowest CPU's speed as a share of the fastest one's, ten times a
 * second. Another guest on the same core slows a virtual CPU, and no counter of the kernel shows
 * it.
 */
#include "base/clock.h"
#include "node/bench/kernels.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>

enum {
    REPEATS = 1 << 14,
    TIMINGS = 3,
};

static const double PAUSE_SECONDS = 0.1;

/* The best of a few, since a CPU that has just woken is slow. */
static double time_on(size_t cpu, const struct kernels *kernels)
{
    double sums[MOST_SUMS] = {0};
    double best = INFINITY;
    cpu_set_t only;

    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
    for (int i = 0; i < TIMINGS; i++) {
        double before = clock_thread();
        kernels->accumulate(sums, 3, 5, REPEATS);
        best = fmin(best, clock_thread() - before);
    }
    return best;
}

int main(void)
{
    struct error error;
    const struct kernels *kernels = kernels_choose(NULL, &error);
    cpu_set_t allowed;

    if (!kernels || sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        return 1;
    for (;;) {
        double shortest = INFINITY;
        double longest = 0;
        for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
            if (!CPU_ISSET(cpu, &allowed))
                continue;
            double seconds = time_on(cpu, kernels);
            shortest = fmin(shortest, seconds);
            longest = fmax(longest, seconds);
        }
        if (printf("%.2f\n", shortest / longest) < 0 || fflush(stdout) != 0)
            return 1;
        clock_sleep(PAUSE_SECONDS);
    }
}
