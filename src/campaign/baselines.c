#include "campaign/baselines.h"

/* The default tolerance, and a little for noise. */
static const double PASS_MARK = 0.94;

struct groups {
    struct indexes *items;
    size_t count;
    size_t capacity;
};

static bool *run_round(struct world *world, const struct groups *groups,
                       struct baseline_answer *answer)
{
    const struct world_result *results = world_run(world, groups->items, groups->count);
    bool *passed = POOL_ARRAY(world->pool, bool, groups->count);

    for (size_t i = 0; i < groups->count; i++)
        passed[i] = !results[i].failed && results[i].figure >= PASS_MARK * results[i].sound_figure;
    answer->rounds++;
    answer->trials += groups->count;
    return passed;
}

static struct indexes slice(const struct indexes *nodes, size_t from, size_t to)
{
    return (struct indexes){.items = nodes->items + from, .count = to - from};
}

static struct indexes all_nodes(struct world *world)
{
    struct indexes nodes = {0};

    for (size_t i = 0; i < world->node_count; i++)
        indexes_add(world->pool, &nodes, i);
    return nodes;
}

/* With no sound node to try them with, all the suspects are accused. */
static void confirm(struct world *world, const struct indexes *suspects, struct indexes *sound,
                    size_t group_size, struct baseline_answer *answer)
{
    if (sound->count + 1 < group_size) {
        answer->accused = *suspects;
        return;
    }

    random_shuffle(&world->random, sound);
    for (size_t next = 0; next < suspects->count;) {
        struct groups groups = {0};
        for (size_t used = 0; next < suspects->count && used + group_size - 1 <= sound->count;
             next++) {
            struct indexes group = {0};
            indexes_add(world->pool, &group, suspects->items[next]);
            while (group.count < group_size)
                indexes_add(world->pool, &group, sound->items[used++]);
            LIST_ADD(world->pool, &groups, group);
        }

        const bool *passed = run_round(world, &groups, answer);
        for (size_t i = 0; i < groups.count; i++) {
            if (!passed[i])
                indexes_add(world->pool, &answer->accused, groups.items[i].items[0]);
        }
    }
}

struct baseline_answer baseline_bisect(struct world *world, size_t group_size)
{
    struct baseline_answer answer = {0};
    struct indexes suspects = {0};
    struct indexes sound = {0};
    struct groups groups = {0};

    LIST_ADD(world->pool, &groups, all_nodes(world));
    while (groups.count > 0) {
        const bool *passed = run_round(world, &groups, &answer);
        struct groups halves = {0};
        for (size_t i = 0; i < groups.count; i++) {
            const struct indexes *group = &groups.items[i];
            if (passed[i] || group->count < 2 * group_size) {
                indexes_add_all(world->pool, passed[i] ? &sound : &suspects, group);
            } else {
                LIST_ADD(world->pool, &halves, slice(group, 0, group->count / 2));
                LIST_ADD(world->pool, &halves, slice(group, group->count / 2, group->count));
            }
        }
        groups = halves;
    }
    confirm(world, &suspects, &sound, group_size, &answer);
    return answer;
}

struct baseline_answer baseline_pair_and_retest(struct world *world, size_t group_size)
{
    struct baseline_answer answer = {0};
    struct indexes nodes = all_nodes(world);
    struct indexes suspects = {0};
    struct indexes sound = {0};
    struct groups groups = {0};

    random_shuffle(&world->random, &nodes);
    for (size_t from = 0; from + group_size <= nodes.count; from += group_size) {
        bool last = from + 2 * group_size > nodes.count;
        LIST_ADD(world->pool, &groups, slice(&nodes, from, last ? nodes.count : from + group_size));
    }

    const bool *passed = run_round(world, &groups, &answer);
    for (size_t i = 0; i < groups.count; i++)
        indexes_add_all(world->pool, passed[i] ? &sound : &suspects, &groups.items[i]);
    confirm(world, &suspects, &sound, group_size, &answer);
    return answer;
}
