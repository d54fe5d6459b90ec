#include "formats/topology_switches.h"

#include "base/hostlist.h"
#include "base/text.h"

int switch_builder_add(struct switch_builder *builder, const char *name, const char *nodes,
                       const char *children, struct error *error)
{
    size_t known = builder->switches.names.count;
    struct strings members = {0};

    if (dictionary_add(builder->pool, &builder->switches, name) < known)
        return error_set(error, "'%.80s' is defined twice", name);

    /* scontrol lists the nodes under upper switches too. */
    bool is_upper = children && *children;
    const char *below = is_upper ? children : nodes;
    if (!below || *below == '\0')
        return 0;
    if (hostlist_expand(builder->pool, below, &members, error) < 0)
        return -1;

    builder->names += members.count;
    if (builder->names > HOSTLIST_MAX_HOSTS)
        return error_set(error, "the file names more than %d hosts", HOSTLIST_MAX_HOSTS);
    name = text_excerpt(builder->pool, name, 128);
    if (is_upper)
        topology_add_upper(builder->pool, builder->topology, name, &members);
    else
        topology_add_leaf(builder->pool, builder->topology, name, &members);
    return 0;
}
