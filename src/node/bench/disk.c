/* Direct I/O throughput and fsync latency, on a file with no name, which cannot be left behind. */
#include "base/clock.h"
#include "base/random.h"
#include "base/stats.h"
#include "base/units.h"
#include "node/bench/team.h"
#include "node/system/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    QUEUE_DEPTH = 8,
    BLOCK_BYTES = 1 << 20,
    BLOCK_WORDS = BLOCK_BYTES / sizeof(uint64_t),
    SECTOR_BYTES = 4096,
    SECTOR_WORDS = SECTOR_BYTES / sizeof(uint64_t),
    LEAST_BLOCKS = 16,
    LEAST_SYNCS = 5,
};

#define DEFAULT_SIZE (2 * GIB)
/* Of the whole time: writing, reading, and syncing. */
static const double WRITE_SHARE = 0.45;
static const double READ_SHARE = 0.4;
static const double SYNC_SHARE = 0.15;

struct disk_bench {
    const char *directory;
    int file;
    size_t blocks;  /* that the file may hold */
    size_t written; /* blocks that it does hold */
    uint64_t seed;
    const uint64_t *pattern;
    uint64_t *buffers;
    double deadline;
    atomic_size_t next;
    atomic_size_t done;
    /* When the first thread stopped, and the blocks done by then. */
    atomic_bool draining;
    double full_until;
    size_t done_while_full;
    atomic_int failure;
    atomic_size_t wrong_sector;
};

/* The first word of each sector says where it belongs, which catches a misdirected write. */
static uint64_t stamp(const struct disk_bench *bench, size_t block, size_t word)
{
    return random_mix(bench->seed + block * BLOCK_WORDS + word);
}

static bool transferred(struct disk_bench *bench, ssize_t length, int short_means)
{
    if (length != BLOCK_BYTES)
        bench->failure = length < 0 ? errno : short_means;
    bench->done += length == BLOCK_BYTES;
    return length == BLOCK_BYTES;
}

/* Only the time with a full queue is measured: the last few requests can take far longer. */
static void leave_queue(struct disk_bench *bench)
{
    if (!atomic_exchange(&bench->draining, true)) {
        bench->done_while_full = bench->done;
        bench->full_until = clock_now();
    }
}

/* A long trial goes round the file again. */
static void write_blocks(void *context, size_t member)
{
    struct disk_bench *bench = context;
    uint64_t *buffer = bench->buffers + member * BLOCK_WORDS;

    memcpy(buffer, bench->pattern, BLOCK_BYTES);
    do {
        size_t block = bench->next++ % bench->blocks;
        for (size_t word = 0; word < BLOCK_WORDS; word += SECTOR_WORDS)
            buffer[word] = stamp(bench, block, word);
        transferred(bench, pwrite(bench->file, buffer, BLOCK_BYTES, (off_t)(block * BLOCK_BYTES)),
                    ENOSPC);
    } while (!bench->failure && clock_now() < bench->deadline);
    leave_queue(bench);
}

static void read_blocks(void *context, size_t member)
{
    struct disk_bench *bench = context;
    uint64_t *buffer = bench->buffers + member * BLOCK_WORDS;

    do {
        size_t block = bench->next++ % bench->written;
        if (!transferred(
                bench, pread(bench->file, buffer, BLOCK_BYTES, (off_t)(block * BLOCK_BYTES)), EIO))
            return;
        for (size_t word = 0; word < BLOCK_WORDS; word += SECTOR_WORDS) {
            if (buffer[word] != stamp(bench, block, word) ||
                memcmp(&buffer[word + 1], &bench->pattern[word + 1],
                       SECTOR_BYTES - sizeof *buffer) != 0)
                bench->wrong_sector = (block * BLOCK_WORDS + word) / SECTOR_WORDS;
        }
    } while (bench->wrong_sector == NO_INDEX &&
             (clock_now() < bench->deadline || bench->next < bench->written));
    leave_queue(bench);
}

static int report_failure(const struct disk_bench *bench, int cause, struct bench_result *result)
{
    bool not_the_disk = cause == ENOSPC || cause == EDQUOT || cause == EINVAL || cause == EFBIG;

    return bench_fail(result, not_the_disk ? BENCH_CANNOT_RUN : BENCH_FAILED,
                      "direct I/O in %s: %s", bench->directory, strerror(cause));
}

static int measure_throughput(struct disk_bench *bench, const char *metric,
                              void (*work)(void *, size_t), double seconds,
                              struct bench_result *result)
{
    double started = clock_now();

    bench->next = 0;
    bench->done = 0;
    bench->draining = false;
    bench->deadline = started + seconds;
    if (team_run(&(struct team){QUEUE_DEPTH, NULL, work, bench}, result) < 0)
        return -1;

    double elapsed = bench->full_until - started;
    if (bench->failure || fdatasync(bench->file) < 0)
        return report_failure(bench, bench->failure ? bench->failure : errno, result);
    if (bench->wrong_sector != NO_INDEX)
        return bench_fail(result, BENCH_WRONG, "a file in %s read back changed at byte %zu",
                          bench->directory, bench->wrong_sector * SECTOR_BYTES);
    bench_add_figure(result, metric, (double)bench->done_while_full * BLOCK_BYTES / elapsed / 1e6,
                     "MB/s");
    return 0;
}

static void measure_sync(struct disk_bench *bench, double seconds, struct bench_result *result)
{
    double deadline = clock_now() + seconds;
    struct samples latencies = {0};

    while (latencies.count < LEAST_SYNCS || clock_now() < deadline) {
        off_t offset = (off_t)(latencies.count % (BLOCK_BYTES / SECTOR_BYTES) * SECTOR_BYTES);
        if (pwrite(bench->file, bench->buffers, SECTOR_BYTES, offset) < 0) {
            report_failure(bench, errno, result);
            return;
        }

        double started = clock_now();
        if (fsync(bench->file) < 0) {
            report_failure(bench, errno, result);
            return;
        }
        samples_add(result->pool, &latencies, clock_now() - started);
    }
    bench_add_figure(result, "fsync_latency", 1e3 * samples_median(&latencies), "ms");
}

static int open_file(struct disk_bench *bench, size_t wanted, struct bench_result *result)
{
    char *path = pool_printf(result->pool, "%s/muster-disk-XXXXXX", bench->directory);
    struct statvfs space;

    bench->file = mkostemp(path, O_CLOEXEC);
    if (bench->file < 0)
        return bench_fail(result, errno == EIO ? BENCH_FAILED : BENCH_CANNOT_RUN,
                          "cannot create a file in %s: %s", bench->directory, strerror(errno));
    unlink(path);
    if (fcntl(bench->file, F_SETFL, O_DIRECT) < 0 || fstatvfs(bench->file, &space) < 0)
        return report_failure(bench, errno, result);

    double free_bytes = (double)space.f_bavail * (double)space.f_frsize;
    bench->blocks = (size_t)(fmin((double)wanted, free_bytes / 4) / BLOCK_BYTES);
    if (bench->blocks < LEAST_BLOCKS)
        return bench_fail(result, BENCH_CANNOT_RUN,
                          "%s has %.0f MiB free; the test takes at most a "
                          "quarter of that, and needs %d MiB",
                          bench->directory, free_bytes / (double)MIB, LEAST_BLOCKS);
    /* Writes that extend a file go one at a time. Where this is not supported, they have to. */
    fallocate(bench->file, 0, 0, (off_t)(bench->blocks * BLOCK_BYTES));
    return 0;
}

static void measure(struct disk_bench *bench, double seconds, struct bench_result *result)
{
    char *memory = pool_alloc(result->pool, QUEUE_DEPTH + 2, BLOCK_BYTES);
    uint64_t *pattern = (void *)(memory + -(uintptr_t)memory % SECTOR_BYTES);
    struct random random = {bench->seed};

    random_fill(&random, pattern, BLOCK_WORDS);
    bench->pattern = pattern;
    bench->buffers = pattern + BLOCK_WORDS;

    if (measure_throughput(bench, "write", write_blocks, WRITE_SHARE * seconds, result) < 0)
        return;
    bench->written = bench->next < bench->blocks ? bench->next : bench->blocks;
    bench_remark(result, "%zu MiB in %s, %d direct requests of 1 MiB at a time", bench->written,
                 bench->directory, QUEUE_DEPTH);
    if (measure_throughput(bench, "read", read_blocks, READ_SHARE * seconds, result) == 0)
        measure_sync(bench, SYNC_SHARE * seconds, result);
}

void bench_disk(const struct root *root, const struct bench_settings *settings,
                struct bench_result *result)
{
    struct disk_bench bench = {.file = -1, .seed = random_secret(), .wrong_sector = NO_INDEX};
    struct scratch scratch;
    struct error error;

    if (scratch_find(root, settings->scratch, &scratch, &error) < 0) {
        bench_fail(result, scratch.diskless ? BENCH_ABSENT : BENCH_CANNOT_RUN, "%s", error.message);
        return;
    }
    bench.directory = scratch.directory;
    if (open_file(&bench, settings->size ? settings->size : DEFAULT_SIZE, result) == 0)
        measure(&bench, settings->seconds, result);
    if (bench.file >= 0)
        close(bench.file);
}
