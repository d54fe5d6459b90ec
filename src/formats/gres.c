#include "formats/gres.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/scontrol.h"

#include <string.h>

/* What is in brackets says which ones they are, and may hold commas and colons. */
static const char *without_brackets(struct pool *pool, const char *list)
{
    char *plain = pool_strdup(pool, list);
    size_t length = 0;
    bool inside = false;

    for (const char *at = list; *at; at++) {
        inside = inside || *at == '(';
        if (!inside)
            plain[length++] = *at;
        inside = inside && *at != ')';
    }
    plain[length] = '\0';
    return plain;
}

/* Each resource is NAME[:TYPE][:no_consume][:COUNT]. */
struct gres_gpus gres_read_gpus(struct pool *pool, const char *list)
{
    struct gres_gpus gpus = {0};
    struct strings types = {0};
    struct error unused;

    if (!list || !strstr(list, "gpu"))
        return gpus;

    struct strings resources = strings_split(pool, without_brackets(pool, list), ",");
    for (size_t i = 0; i < resources.count; i++) {
        struct strings parts = strings_split(pool, resources.items[i], ":");
        size_t count;
        if (parts.count == 0 || !text_equal(parts.items[0], "gpu"))
            continue;

        bool is_counted = units_parse_count(parts.items[parts.count - 1], &count, &unused) == 0;
        const char *type = parts.count > (is_counted ? 2 : 1) ? parts.items[1] : NULL;
        gpus.count += is_counted ? count : 1;
        if (type && !text_equal(type, "no_consume") && strings_find(&types, type) == NO_INDEX)
            strings_add(pool, &types, type);
    }
    gpus.types = types.count > 0 ? strings_join(pool, &types, " + ") : NULL;
    return gpus;
}

static size_t gres_count_gpus(struct pool *pool, const char *list)
{
    return gres_read_gpus(pool, list).count;
}

static void add_node(struct pool *pool, struct gres_table *table, const char *node, size_t gpus)
{
    if (dictionary_add(pool, &table->nodes, node) == table->gpus.count)
        indexes_add(pool, &table->gpus, gpus);
}

struct gres_table gres_read_nodes(struct pool *pool, const char *text)
{
    struct pool *scratch = pool_create();
    struct strings lines = strings_split(scratch, text, "\n");
    struct gres_table table = {0};

    for (size_t i = 0; i < lines.count; i++) {
        const char *name = scontrol_field(scratch, lines.items[i], "NodeName");
        size_t gpus = gres_count_gpus(scratch, scontrol_field(scratch, lines.items[i], "Gres"));
        if (name)
            add_node(pool, &table, name, gpus);
    }
    pool_destroy(scratch);
    return table;
}

/* Each set of like nodes is " Nodes=n[1-2] CPU_IDs=0-95 Mem=0 GRES=gpu:8(IDX:0-7)". */
struct gres_table gres_read_job(struct pool *pool, const char *text)
{
    struct gres_table table = {0};
    struct error unused;

    for (const char *at = strstr(text, " Nodes="); at; at = strstr(at + 1, " Nodes=")) {
        const char *list = scontrol_field(pool, at, "Nodes");
        size_t gpus = gres_count_gpus(pool, scontrol_field(pool, at, "GRES"));
        struct strings nodes = {0};
        if (!list || hostlist_expand(pool, list, &nodes, &unused) < 0)
            continue;
        for (size_t i = 0; i < nodes.count; i++)
            add_node(pool, &table, nodes.items[i], gpus);
    }
    return table;
}

size_t gres_gpus_of(const struct gres_table *table, const char *node)
{
    size_t index = dictionary_find(&table->nodes, node);

    return index == NO_INDEX ? 0 : table->gpus.items[index];
}
