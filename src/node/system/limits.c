#include "node/system/limits.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* v1 writes "no limit" as a number just under 2^63. */
static const double NO_V1_LIMIT = 0x1p62;

/* Page cache gives way when asked, so only anonymous and shared memory count as taken. */
static double memory_taken(const struct root *root, const char *group)
{
    static const char *const keys[] = {"anon", "total_rss", "total_shmem"};
    const char *stat = root_text(root, "%s/memory.stat", group);
    double taken = 0;

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        taken += fmax(0, root_field_number(root, stat, keys[i]));
    if (root_field(root, stat, "anon"))
        taken += fmax(0, root_field_number(root, stat, "shmem"));
    return taken;
}

/* fmin ignores the NaN of a missing file or of "max". */
static void apply_group(const struct root *root, const char *group, struct limits *limits)
{
    static const char *const files[] = {"memory.max", "memory.high", "memory.limit_in_bytes"};

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        double limit = root_number(root, "%s/%s", group, files[i]);
        if (limit < NO_V1_LIMIT) {
            double room = fmax(0, limit - memory_taken(root, group));
            limits->memory_limit = fmin(limits->memory_limit, limit);
            limits->memory_available = fmin(limits->memory_available, room);
        }
    }

    double quota = root_number(root, "%s/cpu.cfs_quota_us", group);
    if (quota > 0)
        limits->cores =
            fmin(limits->cores, quota / root_number(root, "%s/cpu.cfs_period_us", group));

    const char *cpu_max = root_text(root, "%s/cpu.max", group);
    if (cpu_max && !text_starts_with(cpu_max, "max")) {
        char *period;
        quota = strtod(cpu_max, &period);
        limits->cores = fmin(limits->cores, quota / strtod(period, NULL));
    }
}

/* A line is "ID:CONTROLLERS:PATH", and a limit on any group above the path binds too. */
static void apply_hierarchy(const struct root *root, char *line, struct limits *limits)
{
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (!line || (*controllers && !strstr(controllers, "memory") && !strstr(controllers, "cpu")))
        return;

    for (char *slash = line; slash;) {
        apply_group(root, pool_printf(root->pool, "sys/fs/cgroup/%s%s", controllers, line), limits);
        slash = strrchr(line, '/');
        if (slash)
            *slash = '\0';
    }
}

struct limits limits_read(const struct root *root)
{
    const char *meminfo = root_text(root, "proc/meminfo");
    char *hierarchies = root_text(root, "proc/self/cgroup");
    struct limits limits = {
        .cores = INFINITY,
        .memory_limit = INFINITY,
        .memory_available = 1024 * root_field_number(root, meminfo, "MemAvailable"),
        .memory_total = 1024 * root_field_number(root, meminfo, "MemTotal"),
    };

    for (char *line; (line = text_next_line(&hierarchies));)
        apply_hierarchy(root, line, &limits);
    return limits;
}
