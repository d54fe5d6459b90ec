#include "model/topology.h"

#include <stdio.h>
#include <string.h>

void topology_add_leaf(struct pool *pool, struct topology *topology, const char *name,
                       const struct strings *hosts)
{
    size_t leaf = topology->leaves.count;

    LIST_ADD(pool, &topology->leaves, {.name = name, .hosts = *hosts});
    for (size_t i = 0; i < hosts->count; i++) {
        size_t host = dictionary_add(pool, &topology->hosts, hosts->items[i]);
        if (host == topology->leaf_of_host.count)
            indexes_add(pool, &topology->leaf_of_host, leaf);
        else if (topology->leaf_of_host.items[host] != leaf)
            strings_add(pool, &topology->on_several_leaves, hosts->items[i]);
    }
}

void topology_add_upper(struct pool *pool, struct topology *topology, const char *name,
                        const struct strings *children)
{
    topology->upper_switches++;
    for (size_t i = 0; i < children->count; i++) {
        size_t child = dictionary_add(pool, &topology->children, children->items[i]);
        if (child == topology->parent_of_child.count)
            strings_add(pool, &topology->parent_of_child, name);
    }
}

const char *topology_parent_of(const struct topology *topology, const char *name)
{
    size_t child = name ? dictionary_find(&topology->children, name) : NO_INDEX;

    return child == NO_INDEX ? NULL : topology->parent_of_child.items[child];
}

static size_t find_qualified(const struct strings *names, const char *short_name)
{
    size_t length = strlen(short_name);

    for (size_t i = 0; i < names->count; i++) {
        if (strncmp(names->items[i], short_name, length) == 0 && names->items[i][length] == '.')
            return i;
    }
    return NO_INDEX;
}

const char *topology_leaf_of(const struct topology *topology, const char *host)
{
    size_t found = dictionary_find(&topology->hosts, host);

    if (found == NO_INDEX && strchr(host, '.')) {
        char short_name[256];
        snprintf(short_name, sizeof short_name, "%.*s", (int)strcspn(host, "."), host);
        found = dictionary_find(&topology->hosts, short_name);
    } else if (found == NO_INDEX) {
        found = find_qualified(&topology->hosts.names, host);
    }
    if (found == NO_INDEX)
        return NULL;
    return topology->leaves.items[topology->leaf_of_host.items[found]].name;
}
