/*
 * FMA throughput on every allowed CPU. The node's figure is by the wall clock. A core's is by the
 * CPU time that its threads were given, so a core that had to share is not called slow.
 */
#include "node/bench/cpu.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/stats.h"
#include "node/bench/team.h"

#include <math.h>

enum {
    WINDOWS = 8,
    /* With two 18-bit factors, this many products still sum exactly in a double. */
    REPEATS = 1 << 16,
    FACTOR_BITS = 18,
};

struct worker {
    double flops[WINDOWS];
    double cpu_seconds[WINDOWS];
    double ended;
    bool wrong;
    double expected;
    double found;
};

struct cpu_bench {
    const struct cpus *cpus;
    const struct kernels *kernels;
    double started;
    double seconds;
    uint64_t seed;
    struct worker *workers;
};

struct core {
    const struct cpu *first;
    size_t threads;
    double gflops;
};

/* Every sum is an integer below 2^53, so one wrong bit at any step shows at the end. */
static void run_block(const struct kernels *kernels, struct random *random, struct worker *worker)
{
    uint64_t left = random_next(random) >> (64 - FACTOR_BITS) | 1;
    uint64_t right = random_next(random) >> (64 - FACTOR_BITS) | 1;
    double sums[MOST_SUMS];

    for (size_t i = 0; i < kernels->sum_count; i++)
        sums[i] = (double)i;
    kernels->accumulate(sums, (double)left, (double)right, REPEATS);
    for (size_t i = 0; i < kernels->sum_count && !worker->wrong; i++) {
        double expected = (double)(i + left * right * REPEATS);
        if (sums[i] != expected) {
            worker->wrong = true;
            worker->expected = expected;
            worker->found = sums[i];
        }
    }
}

static void work(void *context, size_t member)
{
    const struct cpu_bench *bench = context;
    struct random random = random_stream(bench->seed, member);
    struct worker worker = {0};

    for (int window = 0; window < WINDOWS; window++) {
        double end = bench->started + bench->seconds * (window + 1) / WINDOWS;
        double cpu_before = clock_thread();
        do {
            run_block(bench->kernels, &random, &worker);
            worker.flops[window] += 2.0 * REPEATS * (double)bench->kernels->sum_count;
        } while (clock_now() < end && !worker.wrong);
        worker.cpu_seconds[window] = clock_thread() - cpu_before;
    }
    worker.ended = clock_now();
    bench->workers[member] = worker;
}

/* The upper quartile of its windows: a slow core is slow in all, a disturbed one only in some. */
static struct core measure_core(struct pool *pool, const struct cpu_bench *bench, size_t first)
{
    struct core core = {.first = &bench->cpus->items[first]};
    struct samples windows = {0};

    for (int window = 0; window < WINDOWS; window++)
        samples_add(pool, &windows, 0);
    for (size_t i = first; i < bench->cpus->count; i++) {
        if (bench->cpus->items[i].core != core.first->core)
            continue;
        core.threads++;
        for (int window = 0; window < WINDOWS; window++)
            windows.items[window] +=
                bench->workers[i].flops[window] / bench->workers[i].cpu_seconds[window];
    }
    samples_sort(&windows);
    core.gflops = samples_quantile(&windows, 0.75) / 1e9;
    return core;
}

/* Its speed as a share of the median of the other cores like it; NaN if there are none. */
static double share_of_like_cores(struct pool *pool, const struct core *cores, size_t count,
                                  const struct core *core)
{
    struct samples others = {0};

    for (const struct core *other = cores; other < cores + count; other++) {
        if (other != core && other->first->type == core->first->type &&
            other->threads == core->threads)
            samples_add(pool, &others, other->gflops);
    }
    return core->gflops / samples_median(&others);
}

static void report_slowest_core(const struct cpu_bench *bench, struct bench_result *result)
{
    struct core *cores = POOL_ARRAY(result->pool, struct core, bench->cpus->count);
    struct indexes seen = {0};
    const struct core *slowest = NULL;
    double least = INFINITY;

    for (size_t i = 0; i < bench->cpus->count; i++) {
        if (!indexes_contain(&seen, bench->cpus->items[i].core)) {
            cores[seen.count] = measure_core(result->pool, bench, i);
            indexes_add(result->pool, &seen, bench->cpus->items[i].core);
        }
    }
    for (const struct core *core = cores; core < cores + seen.count; core++) {
        double share = share_of_like_cores(result->pool, cores, seen.count, core);
        bench_remark(result, "cpu%zu: %.2f GFLOP/s", core->first->number, core->gflops);
        if (share < least) {
            least = share;
            slowest = core;
        }
    }
    if (slowest) {
        bench_add_figure(result, "slowest_core", 100 * least, "%")->device =
            pool_printf(result->pool, "cpu%zu", slowest->first->number);
    }
}

void bench_cpu_with(const struct cpus *cpus, const struct kernels *kernels, double seconds,
                    struct bench_result *result)
{
    struct cpu_bench bench = {
        .cpus = cpus,
        .kernels = kernels,
        .started = clock_now(),
        .seconds = seconds,
        .seed = random_secret(),
        .workers = POOL_ARRAY(result->pool, struct worker, cpus->count),
    };
    double gflops = 0;

    bench_remark(result, "double-precision multiply-add with %s on %zu CPUs", kernels->name,
                 cpus->count);
    if (team_run(&(struct team){cpus->count, cpus, work, &bench}, result) < 0)
        return;

    for (size_t i = 0; i < cpus->count; i++) {
        const struct worker *worker = &bench.workers[i];
        if (worker->wrong) {
            result->device = pool_printf(result->pool, "cpu%zu", cpus->items[i].number);
            bench_fail(result, BENCH_WRONG, "%s computed %.17g where the answer is %.17g",
                       result->device, worker->found, worker->expected);
            return;
        }
        for (int window = 0; window < WINDOWS; window++)
            gflops += worker->flops[window] / (worker->ended - bench.started) / 1e9;
    }
    bench_add_figure(result, "throughput", gflops, "GFLOP/s");
    report_slowest_core(&bench, result);
}

void bench_cpu(const struct root *root, const struct bench_settings *settings,
               struct bench_result *result)
{
    struct error error;
    struct cpus cpus = cpus_allowed(root);
    const struct kernels *kernels = kernels_choose(settings->vector, &error);

    if (kernels)
        bench_cpu_with(&cpus, kernels, settings->seconds, result);
    else
        bench_fail(result, BENCH_CANNOT_RUN, "%s", error.message);
}
