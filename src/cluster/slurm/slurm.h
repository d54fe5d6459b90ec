/* Shared by the files of the Slurm back end. */
#ifndef MUSTER_CLUSTER_SLURM_SLURM_H
#define MUSTER_CLUSTER_SLURM_SLURM_H

#include "cluster/remote/crew.h"
#include "formats/scontrol.h"

struct slurm {
    struct crew crew;
    struct slurm_listing listing;
    struct dictionary listed;   /* numbers the nodes of the listing */
    struct dictionary reserved; /* the nodes of --reservation */
    const char *enclosing_job;  /* the allocation that Muster was started in, or NULL */
    const char **job_of_node;
    LIST(struct capture *) holders; /* each salloc, which holds its job until its input ends */
};

int slurm_read_nodes(struct slurm *slurm, struct error *error);
const struct slurm_node *slurm_find_node(const struct slurm *slurm, const char *name);
int slurm_list(struct cluster *cluster, struct inventory *inventory, struct error *error);

/* Gives each node a job, or marks it unavailable, within the wait that the user allowed. */
int slurm_allocate(struct slurm *slurm, struct error *error);
void slurm_release(struct slurm *slurm);

#endif
