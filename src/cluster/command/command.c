/* The user's own launcher, run on this machine for each group. The nodes are never contacted. */
#include "cluster/backends.h"
#include "cluster/remote/ranks.h"

#include "base/shell.h"

static void *create(struct cluster *cluster, struct error *error)
{
    struct crew *crew = POOL_NEW(cluster->run->pool, struct crew);

    return crew_open(crew, cluster, NULL, error) < 0 ? NULL : crew;
}

static bool has_rank_per_node(const struct test *test)
{
    (void)test;
    return false;
}

static const char *reproduce(const struct cluster *cluster, const struct test *test,
                             const struct strings *nodes)
{
    struct pool *pool = cluster->run->pool;

    return pool_printf(pool, "MUSTER_NODES=%s MUSTER_ROUND=1 %s",
                       shell_quote(pool, strings_join(pool, nodes, ",")),
                       shell_join(pool, test_command(pool, test, nodes, 0).items));
}

const struct backend COMMAND_BACKEND = {
    .name = "command",
    .create = create,
    .has_rank_per_node = has_rank_per_node,
    .launch = ranks_launch_here,
    .cancel = ranks_cancel,
    .release = ranks_release,
    .wait = crew_wait,
    .reproduce = reproduce,
    .destroy = crew_destroy,
};
