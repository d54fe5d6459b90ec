#include "cluster/simulated/world.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

/* With nothing wrong, a group is slower for leaving its leaf, and for each doubling of its size. */
static const double SOUND_FIGURE = 100;
static const double ACROSS_LEAVES = 0.85;
static const double EACH_DOUBLING = 0.95;

int world_parse_planting(struct pool *pool, const char *text, struct planting *planting,
                         struct error *error)
{
    static const char *const kinds[] = {[PLANT_DEAD] = "dead",
                                        [PLANT_SLOW] = "slow",
                                        [PLANT_INTERMITTENT] = "intermittent",
                                        [PLANT_UPLINK] = "uplink",
                                        [PLANT_COMBINATION] = "combination",
                                        [PLANT_AT_SCALE] = "at-scale",
                                        [PLANT_EVERYWHERE] = "everywhere",
                                        NULL};
    static const double usual_amounts[] = {
        [PLANT_DEAD] = 1,      [PLANT_SLOW] = 0.1,      [PLANT_INTERMITTENT] = 0.5,
        [PLANT_UPLINK] = 0.4,  [PLANT_COMBINATION] = 2, [PLANT_AT_SCALE] = 16,
        [PLANT_EVERYWHERE] = 1};
    struct strings fields = strings_split(pool, text, ":");
    int kind = fields.count > 0 ? text_lookup(kinds, fields.items[0]) : -1;
    size_t nodes = 0;

    if (kind < 0)
        return text_unknown(error, "fault", fields.count > 0 ? fields.items[0] : text, kinds);
    if (fields.count > 3)
        return error_set(error, "expected KIND[:COUNT[:AMOUNT]], not '%.80s'", text);

    *planting = (struct planting){(enum planting_kind)kind, 1, usual_amounts[kind]};
    if (fields.count > 1 && units_parse_count(fields.items[1], &planting->count, error) < 0)
        return -1;
    if (fields.count < 3)
        return 0;
    if (kind != PLANT_COMBINATION && kind != PLANT_AT_SCALE)
        return units_parse_share(fields.items[2], &planting->amount, error);
    if (units_parse_count(fields.items[2], &nodes, error) < 0)
        return -1;
    planting->amount = (double)nodes;
    return nodes >= 2 ? 0
                      : error_set(error, "'%s' takes a number of nodes, 2 or more", kinds[kind]);
}

static struct indexes shuffled_range(struct world *world, size_t count)
{
    struct indexes range = {0};

    for (size_t i = 0; i < count; i++)
        indexes_add(world->pool, &range, i);
    random_shuffle(&world->random, &range);
    return range;
}

static int plant(struct world *world, const struct planting *planting, struct indexes *free_nodes,
                 struct indexes *free_leaves, struct error *error)
{
    struct planted_fault fault = {.kind = planting->kind, .amount = planting->amount};
    size_t needed = planting->kind == PLANT_COMBINATION ? (size_t)planting->amount : 1;

    if (planting->kind == PLANT_UPLINK) {
        if (free_leaves->count == 0 || world->leaves.names.count < 2)
            return error_set(error,
                             "there are too few leaves for that many faulty uplinks; raise --size");
        fault.leaf = free_leaves->items[--free_leaves->count];
        world->uplink_speed[fault.leaf] = 1 - planting->amount;
    } else if (planting->kind != PLANT_EVERYWHERE) {
        if (free_nodes->count < needed)
            return error_set(error, "there are too few nodes for that many faults; raise --size");
        while (fault.nodes.count < needed)
            indexes_add(world->pool, &fault.nodes, free_nodes->items[--free_nodes->count]);
        indexes_sort(&fault.nodes);
        if (planting->kind == PLANT_SLOW)
            world->speed[fault.nodes.items[0]] *= 1 - planting->amount;
        if (planting->kind == PLANT_DEAD || planting->kind == PLANT_INTERMITTENT)
            world->failure_chance[fault.nodes.items[0]] = planting->amount;
    }
    LIST_ADD(world->pool, &world->faults, fault);
    return 0;
}

struct world *world_create(struct pool *pool, const struct nodes *nodes,
                           const struct conditions *conditions, uint64_t seed, struct error *error)
{
    struct world *world = POOL_NEW(pool, struct world);

    *world = (struct world){
        .pool = pool,
        .conditions = conditions,
        .random = random_stream(seed, UINT64_MAX),
        .node_count = nodes->count,
        .leaf_of = POOL_ARRAY(pool, size_t, nodes->count),
        .load = POOL_ARRAY(pool, size_t, nodes->count),
        .speed = POOL_ARRAY(pool, double, nodes->count),
        .failure_chance = POOL_ARRAY(pool, double, nodes->count),
        .uplink_speed = POOL_ARRAY(pool, double, nodes->count),
    };
    for (size_t i = 0; i < nodes->count; i++) {
        size_t leaf =
            dictionary_add(pool, &world->leaves, nodes->items[i].leaf ? nodes->items[i].leaf : "");
        world->leaf_of[i] = leaf;
        world->uplink_speed[leaf] = 1;
        world->speed[i] = 1 - conditions->spread * random_uniform(&world->random);
    }

    struct indexes free_nodes = shuffled_range(world, nodes->count);
    struct indexes free_leaves = shuffled_range(world, world->leaves.names.count);
    for (size_t i = 0; i < conditions->plantings.count; i++) {
        for (size_t n = 0; n < conditions->plantings.items[i].count; n++) {
            if (plant(world, &conditions->plantings.items[i], &free_nodes, &free_leaves, error) < 0)
                return NULL;
        }
    }
    return world;
}

static bool trips_over(const struct planted_fault *fault, const struct indexes *group)
{
    if (fault->kind < PLANT_COMBINATION ||
        (fault->kind == PLANT_AT_SCALE && (double)group->count < fault->amount))
        return false;
    for (size_t i = 0; i < fault->nodes.count; i++) {
        if (!indexes_contain(group, fault->nodes.items[i]))
            return false;
    }
    return true;
}

/* Every uplink is built for an average leaf, and the trials on it share it. */
static double share_of_uplink(const struct world *world, size_t leaf)
{
    double oversubscription = (double)world->conditions->oversubscription;
    double capacity =
        (double)world->node_count / (double)world->leaves.names.count / oversubscription;

    return oversubscription > 1 ? fmin(1, capacity / (double)world->load[leaf]) : 1;
}

static struct world_result run_group(struct world *world, const struct indexes *group,
                                     const struct indexes *leaves)
{
    struct world_result result = {.failed =
                                      random_uniform(&world->random) < world->conditions->strays};
    double slowest_node = 1;
    double sound_path = 1;
    double path = 1;

    for (size_t i = 0; i < group->count; i++) {
        double chance = world->failure_chance[group->items[i]];
        slowest_node = fmin(slowest_node, world->speed[group->items[i]]);
        result.failed |= chance > 0 && random_uniform(&world->random) < chance;
    }
    for (size_t i = 0; leaves->count > 1 && i < leaves->count; i++) {
        double sound = ACROSS_LEAVES * share_of_uplink(world, leaves->items[i]);
        sound_path = fmin(sound_path, sound);
        path = fmin(path, sound * world->uplink_speed[leaves->items[i]]);
    }
    for (size_t i = 0; i < world->faults.count; i++)
        result.failed |= trips_over(&world->faults.items[i], group);

    double by_size = SOUND_FIGURE * pow(EACH_DOUBLING, log2((double)group->count / 2));
    double noise = 1 + world->conditions->noise * random_normal(&world->random);
    result.failed |= path == 0 || slowest_node == 0;
    result.sound_figure = by_size * sound_path;
    result.figure = by_size * path * slowest_node * fmax(noise, 0.01);
    return result;
}

struct world_result *world_run(struct world *world, const struct indexes *groups, size_t count)
{
    struct world_result *results = POOL_ARRAY(world->pool, struct world_result, count);
    struct indexes *leaves = POOL_ARRAY(world->pool, struct indexes, count);

    memset(world->load, 0, world->leaves.names.count * sizeof *world->load);
    for (size_t g = 0; g < count; g++) {
        for (size_t i = 0; i < groups[g].count; i++)
            indexes_add(world->pool, &leaves[g], world->leaf_of[groups[g].items[i]]);
        indexes_sort(&leaves[g]);
        for (size_t i = 0; leaves[g].count > 1 && i < leaves[g].count; i++)
            world->load[leaves[g].items[i]]++;
    }
    for (size_t g = 0; g < count; g++)
        results[g] = run_group(world, &groups[g], &leaves[g]);
    return results;
}
