/*
 * A pattern test, then STREAM's triad on the same memory. Each pinned thread is the first to touch
 * its own share, which puts that share on its NUMA node.
 */
#include "base/clock.h"
#include "base/random.h"
#include "base/units.h"
#include "node/bench/kernels.h"
#include "node/bench/team.h"
#include "node/system/limits.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>

enum {
    ARRAYS = 3,
    CHUNK_WORDS = 32768,
    /* Keeps the three streams from competing for the same cache sets. */
    STAGGER_WORDS = 520,
    /* STREAM's rule is four times the caches for each array. */
    WANTED_CACHE_MULTIPLE = 4 * ARRAYS,
    LEAST_CACHE_MULTIPLE = 2,
    SCALE = 3,
};

#define LEAST_WANTED (384 * MIB)
#define ASSUMED_CACHE (32 * MIB)

struct share {
    uint64_t *words;
    double bytes_per_second;
    const uint64_t *wrong_at;
    uint64_t found;
    uint64_t expected;
};

struct memory_bench {
    const struct kernels *kernels;
    size_t array_words;
    size_t share_words;
    uint64_t seed;
    double started;
    double seconds;
    struct share *shares;
};

static void check_word(struct share *share, const uint64_t *at, uint64_t expected)
{
    uint64_t found = *at;

    if (found != expected && !share->wrong_at) {
        share->wrong_at = at;
        share->found = found;
        share->expected = expected;
    }
}

/* Depends on the address, so a cell that answers for another is caught too. */
static uint64_t pattern(uint64_t seed, const uint64_t *at)
{
    return random_mix(seed + (uintptr_t)at);
}

/* Every bit holds both values, and is read back only after the caches have been overrun. */
static void test_pattern(void *context, size_t member)
{
    const struct memory_bench *bench = context;
    struct share *share = &bench->shares[member];
    uint64_t *end = share->words + bench->share_words;
    uint64_t seed = bench->seed;

    for (uint64_t *at = share->words; at < end; at++)
        *at = pattern(seed, at);
    __asm__ volatile("" ::: "memory");
    for (uint64_t *at = share->words; at < end; at++) {
        check_word(share, at, pattern(seed, at));
        *at = ~pattern(seed, at);
    }
    __asm__ volatile("" ::: "memory");
    for (const uint64_t *at = share->words; at < end; at++)
        check_word(share, at, ~pattern(seed, at));
}

static uint64_t *array_of(const struct memory_bench *bench, size_t member, size_t which)
{
    return bench->shares[member].words + which * (bench->array_words + STAGGER_WORDS);
}

static uint64_t bits_of(size_t whole)
{
    double number = (double)(int64_t)whole;
    uint64_t bits;

    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static void run_chunk(const struct memory_bench *bench, size_t member, size_t offset)
{
    bench->kernels->triad((void *)(array_of(bench, member, 0) + offset),
                          (void *)(array_of(bench, member, 1) + offset),
                          (void *)(array_of(bench, member, 2) + offset), SCALE, CHUNK_WORDS);
}

/* One whole pass, so that there is an answer to check however short the timed part is. */
static void prepare_triad(void *context, size_t member)
{
    const struct memory_bench *bench = context;
    uint64_t *first = array_of(bench, member, 1);
    uint64_t *second = array_of(bench, member, 2);

    for (size_t i = 0; i < bench->array_words; i++) {
        first[i] = bits_of(i);
        second[i] = bits_of(2 * i + 1);
    }
    for (size_t offset = 0; offset < bench->array_words; offset += CHUNK_WORDS)
        run_chunk(bench, member, offset);
}

static void time_triad(void *context, size_t member)
{
    const struct memory_bench *bench = context;
    size_t words = 0;
    double elapsed;

    do {
        run_chunk(bench, member, words % bench->array_words);
        words += CHUNK_WORDS;
        elapsed = clock_now() - bench->started;
    } while (elapsed < bench->seconds);
    bench->shares[member].bytes_per_second = (double)(words * ARRAYS * sizeof(double)) / elapsed;
}

static void check_triad(void *context, size_t member)
{
    const struct memory_bench *bench = context;
    const uint64_t *out = array_of(bench, member, 0);

    for (size_t i = 0; i < bench->array_words; i++)
        check_word(&bench->shares[member], &out[i], bits_of(i + SCALE * (2 * i + 1)));
}

static int choose_size(const struct root *root, const struct cpus *cpus, size_t stated,
                       size_t *bytes, struct bench_result *result)
{
    size_t cache = cpus->cache_bytes ? cpus->cache_bytes : ASSUMED_CACHE;
    double room = 0.75 * limits_read(root).memory_available;
    double wanted = fmax((double)(WANTED_CACHE_MULTIPLE * cache), (double)LEAST_WANTED);

    *bytes = (size_t)fmin(stated ? (double)stated : wanted, room);
    if (*bytes >= LEAST_CACHE_MULTIPLE * cache || (stated && *bytes == stated))
        return 0;
    return bench_fail(result, BENCH_CANNOT_RUN,
                      "only %zu MiB of memory can be used, too little to get past %zu MiB of cache",
                      *bytes / MIB, cache / MIB);
}

static void run_phases(const struct cpus *cpus, struct memory_bench *bench,
                       struct bench_result *result)
{
    void (*const phases[])(void *, size_t) = {test_pattern, prepare_triad, time_triad, check_triad};
    double bytes_per_second = 0;

    for (size_t i = 0; i < COUNT_OF(phases); i++) {
        bench->started = clock_now();
        if (team_run(&(struct team){cpus->count, cpus, phases[i], bench}, result) < 0)
            return;
    }
    for (size_t i = 0; i < cpus->count; i++) {
        const struct share *share = &bench->shares[i];
        bytes_per_second += share->bytes_per_second;
        if (share->wrong_at) {
            bench_fail(result, BENCH_WRONG, "memory near cpu%zu held %016jx where %016jx belongs",
                       cpus->items[i].number, (uintmax_t)share->found, (uintmax_t)share->expected);
        }
    }
    bench_add_figure(result, "bandwidth", bytes_per_second / 1e9, "GB/s");
}

void bench_memory(const struct root *root, const struct bench_settings *settings,
                  struct bench_result *result)
{
    struct cpus cpus = cpus_allowed(root);
    struct error error;
    struct memory_bench bench = {
        .kernels = kernels_choose(settings->vector, &error),
        .seed = random_secret(),
        .seconds = settings->seconds,
        .shares = POOL_ARRAY(root->pool, struct share, cpus.count),
    };
    size_t bytes;

    if (!bench.kernels) {
        bench_fail(result, BENCH_CANNOT_RUN, "%s", error.message);
        return;
    }
    if (choose_size(root, &cpus, settings->size, &bytes, result) < 0)
        return;

    size_t chunks = bytes / cpus.count / ARRAYS / sizeof(double) / CHUNK_WORDS;
    bench.array_words = (chunks ? chunks : 1) * CHUNK_WORDS;
    bench.share_words = ARRAYS * (bench.array_words + STAGGER_WORDS);

    /* Shares start on huge-page boundaries, so that no page lies on two NUMA nodes. */
    size_t stride = (bench.share_words * sizeof(double) / (2 * MIB) + 1) * 2 * MIB;
    size_t mapped = stride * cpus.count + 2 * MIB;
    char *memory = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        bench_fail(result, BENCH_CANNOT_RUN, "cannot map %zu MiB: %s", mapped / MIB,
                   strerror(errno));
        return;
    }
    madvise(memory, mapped, MADV_HUGEPAGE);
    for (size_t i = 0; i < cpus.count; i++)
        bench.shares[i].words = (void *)(memory + -(uintptr_t)memory % (2 * MIB) + i * stride);

    bench_remark(result, "pattern test and triad with %s over %zu MiB on %zu CPUs",
                 bench.kernels->name, bytes / MIB, cpus.count);
    run_phases(&cpus, &bench, result);
    munmap(memory, mapped);
}
