#include "campaign/targets.h"

#include "base/file.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "formats/hostfile.h"
#include "formats/topology_conf.h"

#include <ctype.h>
#include <string.h>

bool targets_name_nodes(const struct targets *targets)
{
    return targets->nodes.count > 0 || targets->host_files.count > 0;
}

static int read_file(struct pool *pool, const char *path, struct strings *hosts,
                     struct error *error)
{
    char *text = file_read_text(pool, path, error);

    return text ? hostfile_read(pool, path, text, hosts, error) : -1;
}

/* No host name has a slash, so that too means a file, as it does to srun. */
static int read_lists(struct pool *pool, const struct strings *lists, struct strings *hosts,
                      struct error *error)
{
    for (size_t i = 0; i < lists->count; i++) {
        const char *list = lists->items[i];
        bool is_file = list[0] == '^' || (strchr(list, '/') && !strchr(list, '['));
        if (list[strspn(list, "0123456789")] == '\0')
            return error_set(error, "'%.20s' is a count; give the nodes' names, such as 'n[01-64]'",
                             list);
        if ((is_file ? read_file(pool, list + (list[0] == '^'), hosts, error)
                     : hostlist_expand(pool, list, hosts, error)) < 0)
            return -1;
    }
    return 0;
}

int targets_read(struct pool *pool, struct targets *targets, struct error *error)
{
    struct strings excluded = {0};

    if (read_lists(pool, &targets->nodes, &targets->named, error) < 0 ||
        read_lists(pool, &targets->excluded, &excluded, error) < 0)
        return -1;
    for (size_t i = 0; i < targets->host_files.count; i++) {
        if (read_file(pool, targets->host_files.items[i], &targets->named, error) < 0)
            return -1;
    }
    if (targets_name_nodes(targets) && targets->named.count == 0)
        return error_set(error, "the host list names no node");

    for (size_t i = 0; i < excluded.count; i++)
        dictionary_add(pool, &targets->left_out, excluded.items[i]);
    return targets->topology_file
               ? topology_conf_load(pool, targets->topology_file, &targets->topology, error)
               : 0;
}

static int check_known(struct pool *pool, const struct strings *names, const struct strings *known,
                       struct error *error)
{
    struct dictionary index = {0};

    for (size_t i = 0; i < known->count; i++)
        dictionary_add(pool, &index, known->items[i]);
    for (size_t i = 0; known->count > 0 && i < names->count; i++) {
        if (dictionary_find(&index, names->items[i]) == NO_INDEX)
            return text_unknown(error, "node", names->items[i], known->items);
    }
    return 0;
}

/* What "N03.example.org" and "n3" have in common. An address has no domain. */
static const char *loose_name(struct pool *pool, const char *name)
{
    size_t length = isdigit((unsigned char)name[0]) ? strlen(name) : strcspn(name, ".");
    char *loose = pool_alloc(pool, length + 1, 1);
    size_t kept = 0;

    for (size_t i = 0; i < length; i++) {
        bool is_in_number = kept > 0 && isdigit((unsigned char)loose[kept - 1]);
        if (name[i] != '0' || is_in_number || !isdigit((unsigned char)name[i + 1]))
            loose[kept++] = (char)tolower((unsigned char)name[i]);
    }
    return loose;
}

static bool are_in_other_domains(const char *one, const char *other)
{
    const char *domain = strchr(one, '.');
    const char *other_domain = strchr(other, '.');

    return domain && other_domain && !text_equal(domain, other_domain);
}

/* A site's usual exclusions may name other nodes. But a slip would load one that was to be spared.
 */
static int check_exclusions(struct pool *pool, const struct strings *excluded,
                            const struct strings *offered, const struct strings *chosen,
                            const struct strings *known, struct error *error)
{
    struct dictionary real = {0};
    struct dictionary loose = {0};
    struct strings unmatched = {0}; /* in the order of `loose` */

    for (size_t i = 0; i < offered->count; i++)
        dictionary_add(pool, &real, offered->items[i]);
    for (size_t i = 0; i < known->count; i++)
        dictionary_add(pool, &real, known->items[i]);
    for (size_t i = 0; i < excluded->count; i++) {
        const char *name = excluded->items[i];
        if (dictionary_find(&real, name) == NO_INDEX &&
            dictionary_add(pool, &loose, loose_name(pool, name)) == unmatched.count)
            strings_add(pool, &unmatched, name);
    }
    for (size_t i = 0; unmatched.count > 0 && i < chosen->count; i++) {
        const char *node = chosen->items[i];
        size_t like = dictionary_find(&loose, loose_name(pool, node));
        if (like != NO_INDEX && !are_in_other_domains(node, unmatched.items[like]))
            return error_set(error, "--exclude: there is no node '%s'; did you mean '%s'?",
                             unmatched.items[like], node);
    }
    return 0;
}

static void give_labels(const struct inventory *inventory, struct run *run)
{
    struct dictionary known = {0};

    for (size_t i = 0; i < inventory->known.count; i++)
        dictionary_add(run->pool, &known, inventory->known.items[i]);
    for (struct node *node = run->nodes.items; node < LIST_END(&run->nodes); node++) {
        size_t index = dictionary_find(&known, node->name);
        node->labels = inventory->labels[index];
        node->has_whole_labels = inventory->taints != NULL;
        if (inventory->taints)
            node->taints = inventory->taints[index];
    }
}

int targets_select(const struct targets *targets, const struct inventory *inventory,
                   struct run *run, struct error *error)
{
    const struct strings *offered =
        targets_name_nodes(targets) ? &targets->named : &inventory->defaults;
    const struct topology *topology =
        targets->topology_file ? &targets->topology : &inventory->topology;
    struct strings chosen = {0};
    size_t placed = 0;

    if (offered->count == 0)
        return error_set(error, "there is no node to test; name some with -w HOSTLIST");
    for (size_t i = 0; i < offered->count; i++) {
        if (dictionary_find(&targets->left_out, offered->items[i]) == NO_INDEX)
            strings_add(run->pool, &chosen, offered->items[i]);
    }
    if (chosen.count == 0)
        return error_set(error, "--exclude leaves no node to test");
    if (check_known(run->pool, &chosen, &inventory->known, error) < 0)
        return -1;
    if (targets->left_out.names.count > 0 &&
        check_exclusions(run->pool, &targets->left_out.names, offered, &chosen, &inventory->known,
                         error) < 0)
        return -1;

    run_set_nodes(run, &chosen);
    if (inventory->labels)
        give_labels(inventory, run);
    for (size_t i = 0; i < run->nodes.count; i++) {
        struct node *node = &run->nodes.items[i];
        node->leaf = topology_leaf_of(topology, node->name);
        node->pod = topology_parent_of(topology, node->leaf);
        placed += node->leaf != NULL;
    }
    if (targets->topology_file && placed == 0)
        return error_set(error, "%s places none of the nodes, such as %s", targets->topology_file,
                         run->nodes.items[0].name);
    return 0;
}
