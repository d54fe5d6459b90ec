#ifndef MUSTER_FORMATS_TOPOLOGY_CONF_H
#define MUSTER_FORMATS_TOPOLOGY_CONF_H

#include "model/topology.h"

/*
 * Reads Slurm's topology.conf, tree or block, or the output of `scontrol show topology`. The text
 * is cut up in place.
 */
int topology_conf_read(struct pool *pool, const char *file, char *text, struct topology *topology,
                       struct error *error);
int topology_conf_load(struct pool *pool, const char *path, struct topology *topology,
                       struct error *error);

#endif
