#include "formats/topology_yaml.h"

#include "base/text.h"
#include "formats/topology_switches.h"
#include "formats/yaml.h"

#include <string.h>
#include <strings.h>

struct layout {
    const char *key;
    const char *list;
    const char *const *entry_keys; /* the first gives its name */
};

static const struct layout LAYOUTS[] = {
    {"tree", "switches", (const char *const[]){"switch", "nodes", "children", NULL}},
    {"block", "blocks", (const char *const[]){"block", "nodes", NULL}},
};

bool topology_is_yaml(const char *text)
{
    text += strspn(text, " \t\n");
    while (*text == '#') {
        text += strcspn(text, "\n");
        text += strspn(text, " \t\n");
    }
    return *text == '-';
}

static const struct layout *layout_of(const struct yaml_value *definition)
{
    for (size_t i = 0; i < COUNT_OF(LAYOUTS); i++) {
        if (yaml_get(definition, LAYOUTS[i].key))
            return &LAYOUTS[i];
    }
    return NULL;
}

static bool is_default(const struct yaml_value *definition)
{
    const struct yaml_value *value = yaml_get(definition, "cluster_default");

    return value && value->kind == YAML_TEXT && strcasecmp(value->text, "true") == 0;
}

static const struct yaml_value *choose(const struct yaml_value *definitions)
{
    const struct yaml_value *chosen = NULL;

    for (size_t i = 0; definitions->kind == YAML_LIST && i < definitions->members.count; i++) {
        const struct yaml_value *each = definitions->members.items[i];
        if (!layout_of(each))
            continue;
        if (is_default(each))
            return each;
        if (!chosen)
            chosen = each;
    }
    return chosen;
}

static int read_entry(struct switch_builder *builder, const struct layout *layout,
                      const struct yaml_value *entry, struct error *error)
{
    const char *name = NULL;
    const char *nodes = NULL;
    const char *children = NULL;

    if (yaml_check_keys(entry, layout->entry_keys, error) < 0 ||
        yaml_get_text(entry, layout->entry_keys[0], &name, error) < 0 ||
        yaml_get_text(entry, "nodes", &nodes, error) < 0 ||
        yaml_get_text(entry, "children", &children, error) < 0)
        return -1;
    if (!name || *name == '\0')
        return yaml_fail(entry, error, "the %s has no name", layout->entry_keys[0]);
    if (switch_builder_add(builder, name, nodes, children, error) < 0)
        return yaml_locate(entry, error);
    return 0;
}

int topology_yaml_read(struct pool *pool, const char *file, const char *text,
                       struct topology *topology, struct error *error)
{
    struct switch_builder builder = {.pool = pool, .topology = topology};
    struct yaml_values documents = {0};

    if (yaml_read(pool, file, text, &documents, error) < 0)
        return -1;

    const struct yaml_value *chosen = documents.count > 0 ? choose(documents.items[0]) : NULL;
    if (!chosen)
        return error_set(error, "%s has no topology with a 'tree' or 'block'", file);

    const struct layout *layout = layout_of(chosen);
    const struct yaml_value *entries = yaml_get(yaml_get(chosen, layout->key), layout->list);
    if (!entries || entries->kind != YAML_LIST)
        return yaml_fail(chosen, error, "its '%s' has no list of '%s'", layout->key, layout->list);
    for (size_t i = 0; i < entries->members.count; i++) {
        if (read_entry(&builder, layout, entries->members.items[i], error) < 0)
            return -1;
    }
    if (topology->leaves.count == 0)
        return yaml_fail(chosen, error, "none of its %s has 'nodes'", layout->list);
    return 0;
}
