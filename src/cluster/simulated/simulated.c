/* Trials in a world. They print and exit as real commands would, so the whole loop is rehearsed. */
#include "cluster/simulated/world.h"

#include <stdio.h>
#include <sys/wait.h>

static bool has_rank_per_node(const struct test *test)
{
    (void)test;
    return false;
}

static void launch(struct cluster *cluster, struct flight *flight)
{
    struct world *world = cluster->state;

    LIST_ADD(world->pool, &world->launched, flight);
}

static void land(struct flight *flight, const struct world_result *result)
{
    char line[64];
    int length = result->failed ? snprintf(line, sizeof line, "simulated failure\n")
                                : snprintf(line, sizeof line, "figure %.3f\n", result->figure);

    flight->output(flight, 0, result->failed ? STREAM_ERR : STREAM_OUT, line, (size_t)length);
    flight->ended(flight, 0, &(struct ending){.wait_status = W_EXITCODE(result->failed, 0)});
}

static int run_launched(struct cluster *cluster, double seconds, struct error *error)
{
    struct world *world = cluster->state;
    size_t count = world->launched.count;
    struct indexes *groups = POOL_ARRAY(world->pool, struct indexes, count);

    (void)seconds;
    (void)error;
    for (size_t i = 0; i < count; i++)
        groups[i] = world->launched.items[i]->trial->nodes;

    const struct world_result *results = world_run(world, groups, count);
    world->launched.count = 0;
    for (size_t i = 0; i < count; i++)
        land(world->launched.items[i], &results[i]);
    return 0;
}

const struct backend SIMULATED_BACKEND = {
    .name = "simulated",
    .has_rank_per_node = has_rank_per_node,
    .launch = launch,
    .wait = run_launched,
};
