/* Builds a topology from its switches, however a file spells them. */
#ifndef MUSTER_FORMATS_TOPOLOGY_SWITCHES_H
#define MUSTER_FORMATS_TOPOLOGY_SWITCHES_H

#include "model/topology.h"

/* Start one with its pool and topology. */
struct switch_builder {
    struct pool *pool;
    struct topology *topology;
    struct dictionary switches;
    size_t names; /* under all of them so far */
};

/* `nodes` and `children` are host lists, and either may be NULL or empty. A block is a leaf. */
int switch_builder_add(struct switch_builder *builder, const char *name, const char *nodes,
                       const char *children, struct error *error);

#endif
