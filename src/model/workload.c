#include "model/workload.h"

#include "base/text.h"

#include <string.h>

const char *const RANK_BASIS_NAMES[] = {
    [RANKS_STATED] = "stated", [RANKS_PER_GPU] = "gpus", [RANKS_PER_CORE] = "cores", NULL};

const char *const SCALE_NAMES[] = {[SCALE_SMALL] = "diagnose",
                                   [SCALE_NODE] = "intra-node",
                                   [SCALE_LEAF] = "intra-rack",
                                   [SCALE_FULL] = "full-scale",
                                   NULL};

/* What the node can give it. */
static size_t workload_ranks_on(const struct workload *workload, const struct node *node)
{
    const size_t by_basis[] = {[RANKS_STATED] = workload->ranks,
                               [RANKS_PER_GPU] = node->gpus,
                               [RANKS_PER_CORE] = node->cores};

    return by_basis[workload->rank_basis] > 0 ? by_basis[workload->rank_basis] : 1;
}

size_t workload_ranks_in(const struct workload *workload, const struct nodes *nodes,
                         const struct indexes *group)
{
    size_t fewest = SIZE_MAX;

    for (size_t i = 0; i < group->count; i++) {
        size_t ranks = workload_ranks_on(workload, &nodes->items[group->items[i]]);
        fewest = ranks < fewest ? ranks : fewest;
    }
    return fewest;
}

const char *assignment_name(struct pool *pool, const char *assignment)
{
    return pool_strndup(pool, assignment, strcspn(assignment, "="));
}

static bool assigns(const char *assignment, const char *name)
{
    return text_starts_with(assignment, name) && assignment[strlen(name)] == '=';
}

const char *assignments_get(const struct strings *assignments, const char *name)
{
    for (size_t i = assignments->count; i-- > 0;) {
        if (assigns(assignments->items[i], name))
            return assignments->items[i] + strlen(name) + 1;
    }
    return NULL;
}

/* Into a new list, since copies of a test share theirs. */
void assignments_unset(struct pool *pool, struct strings *assignments, const char *name)
{
    struct strings changed = {0};

    for (size_t i = 0; i < assignments->count; i++) {
        if (!assigns(assignments->items[i], name))
            strings_add(pool, &changed, assignments->items[i]);
    }
    *assignments = changed;
}

void assignments_set(struct pool *pool, struct strings *assignments, const char *name,
                     const char *value)
{
    assignments_unset(pool, assignments, name);
    strings_add(pool, assignments, pool_printf(pool, "%s=%s", name, value));
}
