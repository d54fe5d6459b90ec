/* A host's hardware in Slurm's words. */
#include "provision/steps/steps.h"

#include "base/text.h"
#include "base/units.h"

#include <ctype.h>
#include <string.h>

/* Slurm drains a node that has less than is stated, and a new kernel may keep a little more. */
static const double USABLE_MEMORY = 0.95;
enum {
    MEMORY_STEP_MIB = 64
};

static const char *describe_cpus(struct pool *pool, const json_t *cpu)
{
    size_t sockets = json_get_count(cpu, "sockets", 0);
    size_t cores = json_get_count(cpu, "cores", 0);
    size_t threads = json_get_count(cpu, "threads", 1);

    /* A CPU with cores of two kinds has no shape that Slurm can state. */
    if (sockets == 0 || cores == 0 || cores % sockets != 0 || threads % cores != 0)
        return pool_printf(pool, "CPUs=%zu", threads);
    return pool_printf(pool, "CPUs=%zu Sockets=%zu CoresPerSocket=%zu ThreadsPerCore=%zu", threads,
                       sockets, cores / sockets, threads / cores);
}

/* NULL unless all are of one known model: only then is each device file's type certain. */
static const char *gpu_type(struct pool *pool, const json_t *gpus)
{
    const char *model = json_get_text(json_array_get(gpus, 0), "model");

    for (size_t i = 1; i < json_array_size(gpus); i++) {
        if (!text_equal(model, json_get_text(json_array_get(gpus, i), "model")))
            return NULL;
    }

    char *type = pool_strdup(pool, gpu_architecture(pool, model));
    for (char *at = type; at && *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '_';
    return type && *type ? type : NULL;
}

/* The files are named, since distributions build Slurm without the NVML that AutoDetect needs. */
static const char *describe_gpus(struct host *host, const json_t *gpus)
{
    struct pool *pool = host->pool;
    struct strings files = strings_split(pool, host_says(host, "gpu_files"), " ");
    const char *type = gpu_type(pool, gpus);
    struct buffer gres = {.pool = pool};

    strings_sort(&files);
    for (size_t i = 0; i < files.count; i++)
        buffer_printf(&gres, "Name=gpu%s%s File=%s\n", type ? " Type=" : "", type ? type : "",
                      files.items[i]);
    host->gres = buffer_text(&gres);
    if (json_array_size(gpus) > files.count && host_is(host, ROLE_WORKER))
        worksite_note(
            host->site,
            "%s has %zu GPUs but device files for %zu. Install NVIDIA's driver, and apply "
            "again",
            host->stated.label, json_array_size(gpus), files.count);
    if (files.count == 0)
        return "";
    return pool_printf(pool, " Gres=gpu:%s%s%zu", type ? type : "", type ? ":" : "", files.count);
}

void hardware_read(struct host *host, const json_t *facts)
{
    double bytes = json_get_number(json_object_get(facts, "memory"), "total_bytes", 0);
    size_t steps = (size_t)(bytes * USABLE_MEMORY) / MIB / MEMORY_STEP_MIB;

    host->hardware = pool_printf(host->pool, "%s RealMemory=%zu%s",
                                 describe_cpus(host->pool, json_object_get(facts, "processors")),
                                 steps > 0 ? steps * MEMORY_STEP_MIB : 1,
                                 describe_gpus(host, json_object_get(facts, "gpus")));
}

/* Once slurm.conf agrees that a GPU or a DIMM is gone, Slurm no longer minds. */
void hardware_note_change(const struct host *host, const char *before)
{
    if (before && host_is(host, ROLE_WORKER) && !text_equal(before, host->hardware))
        worksite_note(host->site,
                      "the hardware of %s has changed from '%s' to '%s', and slurm.conf follows. "
                      "Check that no part has failed",
                      host->stated.label, before, host->hardware);
}
