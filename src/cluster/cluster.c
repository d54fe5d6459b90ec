#include "cluster/cluster.h"

#include "base/clock.h"
#include "base/text.h"
#include "cluster/backends.h"

static const struct backend *const BACKENDS[] = {&LOCAL_BACKEND, &SSH_BACKEND, &SLURM_BACKEND};

const struct backend *cluster_find_backend(const char *name, struct error *error)
{
    const char *known[COUNT_OF(BACKENDS) + 1] = {0};

    for (size_t i = 0; i < COUNT_OF(BACKENDS); i++) {
        if (text_equal(BACKENDS[i]->name, name))
            return BACKENDS[i];
        known[i] = BACKENDS[i]->name;
    }
    text_unknown(error, "back end", name, known);
    return NULL;
}

const struct backend *cluster_command_backend(void)
{
    return &COMMAND_BACKEND;
}

int cluster_open(struct cluster *cluster, struct error *error)
{
    if (!cluster->backend->create)
        return 0;
    cluster->state = cluster->backend->create(cluster, error);
    return cluster->state ? 0 : -1;
}

void cluster_close(struct cluster *cluster)
{
    if (cluster->state && cluster->backend->destroy)
        cluster->backend->destroy(cluster);
    cluster->state = NULL;
}

int cluster_list(struct cluster *cluster, struct inventory *inventory, struct error *error)
{
    return cluster->backend->list ? cluster->backend->list(cluster, inventory, error) : 0;
}

int cluster_reach(struct cluster *cluster, struct error *error)
{
    return cluster->backend->reach ? cluster->backend->reach(cluster, error) : 0;
}

bool cluster_must_stop(const struct cluster *cluster)
{
    return (cluster->loop && loop_interrupted(cluster->loop)) || clock_now() >= cluster->deadline;
}

void cluster_announce(const struct cluster *cluster, const char *format, ...)
{
    va_list arguments;

    if (!cluster->announce)
        return;
    va_start(arguments, format);
    cluster->announce(cluster->announce_context,
                      pool_vprintf(cluster->run->pool, format, arguments));
    va_end(arguments);
}
