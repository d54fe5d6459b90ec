/* Which nodes a run is about. */
#ifndef MUSTER_CAMPAIGN_TARGETS_H
#define MUSTER_CAMPAIGN_TARGETS_H

#include "cluster/cluster.h"

struct targets {
    struct strings nodes; /* host lists, or ^FILE as pdsh has it */
    struct strings host_files;
    struct strings excluded;
    const char *topology_file;

    /* Filled in by targets_read. */
    struct strings named;
    struct dictionary left_out;
    struct topology topology;
};

bool targets_name_nodes(const struct targets *targets);
/* Reads the lists and files, so that a slip in them shows before anything is started. */
int targets_read(struct pool *pool, struct targets *targets, struct error *error);
/* Gives the run its nodes and their leaves. */
int targets_select(const struct targets *targets, const struct inventory *inventory,
                   struct run *run, struct error *error);

#endif
