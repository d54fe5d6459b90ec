/* Slurm's topology.yaml, which may hold several topologies. */
#ifndef MUSTER_FORMATS_TOPOLOGY_YAML_H
#define MUSTER_FORMATS_TOPOLOGY_YAML_H

#include "model/topology.h"

/* Whether it starts as that does, and not as a topology.conf. */
bool topology_is_yaml(const char *text);
/* Takes the cluster's default if that is a tree or blocks; or else the first that is. */
int topology_yaml_read(struct pool *pool, const char *file, const char *text,
                       struct topology *topology, struct error *error);

#endif
