#include "model/overview.h"

static size_t count_at(const json_t *facts, const char *group, const char *key)
{
    return json_get_count(json_object_get(facts, group), key, 0);
}

struct surveyed_node surveyed_node_read(struct pool *pool, const char *name, const char *facts)
{
    json_t *parsed = json_loads(facts, 0, NULL);
    struct surveyed_node node = {
        .name = name,
        .traits = traits_from_facts(pool, parsed),
        .cores = count_at(parsed, "processors", "cores"),
        .threads = count_at(parsed, "processors", "threads"),
        .memory = count_at(parsed, "memory", "total_bytes"),
        .gpus = json_array_size(json_object_get(parsed, "gpus")),
    };

    json_decref(parsed);
    return node;
}

bool overview_is_complete(const struct overview *overview)
{
    return overview->listing.gaps.count == 0 && overview->unreached.count == 0;
}
