#include "base/hostlist.h"
#include "base/text.h"
#include "report/listings.h"
#include "report/table.h"

const char *listing_topology_text(struct pool *pool, const struct topology *topology)
{
    struct table table = {.pool = pool, .alignment = "llrl"};
    struct buffer out = {.pool = pool};
    size_t nodes = topology->hosts.names.count;

    buffer_printf(&out, "%zu node%s on %zu %s\n", nodes, text_plural(nodes), topology->leaves.count,
                  topology->leaves.count == 1 ? "leaf" : "leaves");
    for (size_t i = 0; i < topology->leaves.count; i++) {
        const struct leaf *leaf = &topology->leaves.items[i];
        const char *parent = topology_parent_of(topology, leaf->name);
        TABLE_ROW(&table, leaf->name, parent ? pool_printf(pool, "under %s", parent) : "",
                  pool_printf(pool, "%zu", leaf->hosts.count), hostlist_fold(pool, &leaf->hosts));
    }
    table_write(&table, "  ", &out);
    if (topology->on_several_leaves.count > 0)
        buffer_printf(&out, "On more than one leaf, and counted under the first: %s\n",
                      hostlist_fold(pool, &topology->on_several_leaves));
    return buffer_text(&out);
}

json_t *listing_topology_json(const struct topology *topology)
{
    json_t *leaves = json_array();

    for (size_t i = 0; i < topology->leaves.count; i++) {
        const struct leaf *leaf = &topology->leaves.items[i];
        json_array_append_new(leaves,
                              json_pack("{s:o, s:o, s:o}", "name", json_text(leaf->name), "parent",
                                        json_text(topology_parent_of(topology, leaf->name)),
                                        "nodes", json_texts(&leaf->hosts)));
    }
    return json_pack("{s:i, s:s, s:{s:o, s:o, s:o}, s:o, s:o}", "format", 1, "kind", "topology",
                     "summary", "nodes", json_count(topology->hosts.names.count), "leaves",
                     json_count(topology->leaves.count), "upper_switches",
                     json_count(topology->upper_switches), "leaves", leaves, "on_several_leaves",
                     json_texts(&topology->on_several_leaves));
}
