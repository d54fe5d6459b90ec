/* What a test needs, beyond its command, to run a real program across nodes. */
#ifndef MUSTER_MODEL_WORKLOAD_H
#define MUSTER_MODEL_WORKLOAD_H

#include "model/node.h"
#include "model/pod.h"

enum rank_basis {
    RANKS_STATED,
    RANKS_PER_GPU, /* one on a node that has none */
    RANKS_PER_CORE,
};

struct workload {
    enum rank_basis rank_basis;
    size_t ranks; /* a node, if stated */

    const char *image;     /* NULL to run on the host */
    struct strings mounts; /* HOST:INSIDE or HOST:INSIDE:ro */
    struct strings files;  /* NAME=TEXT, put in {config} on each node */
    const char *mpirun;    /* NULL to choose a launcher */
    struct strings mpi_arguments;

    struct strings requirements; /* besides the command's program: others, and "python:MODULE" */
    const char *how_to_get;      /* said when one is missing; or NULL */

    const char *profile;   /* a LogProfile: a built-in one's name, or its spec as JSON; or NULL */
    const char *reference; /* the name, among the files, of a log that the answers must match */
    size_t max_restarts;
    double stall_factor;  /* of the usual time between steps; 0 to watch for no stall */
    double stall_slack;   /* seconds on top of either limit */
    double startup_stall; /* seconds until the first step */

    struct pod_wishes pod;
};

enum scale {
    SCALE_SMALL, /* the judge chooses groups of the test's own size */
    SCALE_NODE,
    SCALE_LEAF,
    SCALE_FULL,
};

/* The groups in which a workload runs before any diagnosis. */
struct grouping {
    enum scale scale;
    size_t nodes; /* a group, at full scale; 0 for all */
    size_t repeats;
    size_t at_once; /* 0 for no limit */
    size_t least_ranks;
    const char *rank_multiple; /* a number or an option, such as "{tensorParallel}"; or NULL */
};

extern const char *const RANK_BASIS_NAMES[];
extern const char *const SCALE_NAMES[];

/* The fewest that any of the nodes can, since launchers want the same on each. */
size_t workload_ranks_in(const struct workload *workload, const struct nodes *nodes,
                         const struct indexes *group);

const char *assignment_name(struct pool *pool, const char *assignment);
/* Lists of NAME=VALUE. The last of a name stands. */
const char *assignments_get(const struct strings *assignments, const char *name);
void assignments_set(struct pool *pool, struct strings *assignments, const char *name,
                     const char *value);
void assignments_unset(struct pool *pool, struct strings *assignments, const char *name);

#endif
