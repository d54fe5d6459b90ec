/* The GPUs among the generic resources that `scontrol --oneliner` shows. */
#ifndef MUSTER_FORMATS_GRES_H
#define MUSTER_FORMATS_GRES_H

#include "base/lists.h"

/* A zeroed one has no GPUs anywhere. */
struct gres_table {
    struct dictionary nodes;
    struct indexes gpus;
};

struct gres_gpus {
    size_t count;
    const char *types; /* "a100 + v100", or NULL */
};

/* From "gpu:a100:4(S:0,1),nic:2". NULL has none. */
struct gres_gpus gres_read_gpus(struct pool *pool, const char *list);
/* What each node has, from `show node`. */
struct gres_table gres_read_nodes(struct pool *pool, const char *text);
/* What a job holds on each of its nodes, from `--details show job`. */
struct gres_table gres_read_job(struct pool *pool, const char *text);
size_t gres_gpus_of(const struct gres_table *table, const char *node);

#endif
