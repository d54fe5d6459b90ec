#include "formats/topology_conf.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/topology_switches.h"
#include "formats/topology_yaml.h"

#include <string.h>
#include <strings.h>

enum key {
    KEY_SWITCH_NAME,
    KEY_BLOCK_NAME,
    KEY_NODES,
    KEY_SWITCHES,
    KEYS_USED,
};

static const char *const KEYS[] = {
    [KEY_SWITCH_NAME] = "SwitchName",
    [KEY_BLOCK_NAME] = "BlockName",
    [KEY_NODES] = "Nodes",
    [KEY_SWITCHES] = "Switches",
    "LinkSpeed",
    "Level",
    "BlockSizes",
    "BlockSize",
    "BlockIndex",
    "AggregatedBlock",
    NULL,
};

/* Cuts the next KEY=VALUE off the line. Slurm allows spaces around '=', and quotes. */
static int next_pair(char **line, const char **key, const char **value, struct error *error)
{
    char *start = *line;
    size_t key_length = strcspn(start, "= \t");
    char *equals = start + key_length + strspn(start + key_length, " \t");

    if (*equals != '=')
        return error_set(error, "expected KEY=VALUE, such as SwitchName=s1, at '%.40s'", start);

    char *text = equals + 1 + strspn(equals + 1, " \t");
    bool quoted = *text == '"';
    text += quoted;

    char *end = text + strcspn(text, quoted ? "\"" : " \t");
    *line = *end ? end + 1 + strspn(end + 1, " \t") : end;
    start[key_length] = '\0';
    *end = '\0';
    *key = start;
    *value = text;
    return 0;
}

static int read_pairs(char *line, const char *values[KEYS_USED], struct error *error)
{
    while (*line) {
        const char *key = "";
        const char *value = "";
        if (next_pair(&line, &key, &value, error) < 0)
            return -1;

        size_t which = 0;
        while (KEYS[which] && strcasecmp(KEYS[which], key) != 0)
            which++;
        if (!KEYS[which])
            return text_unknown(error, "key", key, KEYS);
        if (which < KEYS_USED && values[which])
            return error_set(error, "%s is given twice", KEYS[which]);
        if (which < KEYS_USED)
            values[which] = strcmp(value, "(null)") == 0 ? "" : value;
    }
    return 0;
}

static int read_entry(struct switch_builder *builder, char *line, struct error *error)
{
    const char *values[KEYS_USED] = {0};
    bool aggregate = strcasestr(line, "AggregatedBlock=") != NULL;

    if (read_pairs(line, values, error) < 0)
        return -1;

    const char *name = values[KEY_SWITCH_NAME] ? values[KEY_SWITCH_NAME] : values[KEY_BLOCK_NAME];
    if (!name && !aggregate && (values[KEY_NODES] || values[KEY_SWITCHES]))
        return error_set(error, "the line has no SwitchName or BlockName");
    if (!name)
        return 0;
    if (*name == '\0' || strchr(name, '='))
        return error_set(error, "the switch or block has no name");
    if (values[KEY_SWITCH_NAME] && !values[KEY_NODES] && !values[KEY_SWITCHES])
        return error_set(error, "the switch '%.80s' has no Nodes or Switches", name);
    return switch_builder_add(builder, name, values[KEY_NODES], values[KEY_SWITCHES], error);
}

/* "$ scontrol show topology" or "[me@head ~]# cat topology.conf", pasted with the output. */
static bool is_prompt(const char *line)
{
    return !strchr(line, '=') && (strstr(line, "topo") || line[strcspn(line, "$@")] != '\0');
}

int topology_conf_read(struct pool *pool, const char *file, char *text, struct topology *topology,
                       struct error *error)
{
    struct switch_builder builder = {.pool = pool, .topology = topology};
    struct buffer entry = {.pool = pool};
    size_t number = 0;

    for (char *line; (line = text_next_line(&text));) {
        number++;
        line[strcspn(line, "#")] = '\0';
        line = text_trim(line);
        if (entry.length == 0 && is_prompt(line))
            continue;

        bool continued = text_ends_with(line, "\\");
        buffer_add_bytes(&entry, line, strlen(line) - continued);
        if (continued && text && *text)
            continue;
        if (read_entry(&builder, entry.data, error) < 0)
            return error_prefix(error, "%s:%zu", file, number);
        buffer_keep_tail(&entry, 0);
    }
    return 0;
}

int topology_conf_load(struct pool *pool, const char *path, struct topology *topology,
                       struct error *error)
{
    char *text = file_read_text(pool, path, error);

    if (text && topology_is_yaml(text))
        return topology_yaml_read(pool, path, text, topology, error);
    if (!text || topology_conf_read(pool, path, text, topology, error) < 0)
        return -1;
    if (topology->leaves.count == 0)
        return error_set(error, "%s has no line such as 'SwitchName=leaf1 Nodes=n[1-8]'", path);
    return 0;
}
