/* A model of a cluster with planted faults. The judge is told nothing of what is in here. */
#ifndef MUSTER_CLUSTER_SIMULATED_WORLD_H
#define MUSTER_CLUSTER_SIMULATED_WORLD_H

#include "base/random.h"
#include "cluster/cluster.h"

enum planting_kind {
    PLANT_DEAD,
    PLANT_SLOW,         /* by `amount` */
    PLANT_INTERMITTENT, /* fails that share of its trials */
    PLANT_UPLINK,       /* slow by `amount`; dead at 1 */
    PLANT_COMBINATION,  /* `amount` nodes that fail only together */
    PLANT_AT_SCALE,     /* fails in groups of `amount` or more */
    PLANT_EVERYWHERE,
};

struct planting {
    enum planting_kind kind;
    size_t count;
    double amount;
};

struct conditions {
    double noise;            /* the standard deviation of a figure, as a share of it */
    double strays;           /* the share of trials that fail for no reason */
    double spread;           /* sound nodes differ steadily by up to this */
    size_t oversubscription; /* nodes on a leaf for each full-speed trial that its uplink carries */
    LIST(struct planting) plantings;
};

struct planted_fault {
    enum planting_kind kind;
    double amount;
    size_t leaf;          /* of an uplink */
    struct indexes nodes; /* otherwise; sorted */
};

struct world {
    struct pool *pool;
    const struct conditions *conditions;
    struct random random;
    size_t node_count;
    struct dictionary leaves;
    size_t *leaf_of;
    size_t *load;           /* by leaf, among the groups now running */
    double *speed;          /* by node */
    double *failure_chance; /* by node */
    double *uplink_speed;   /* by leaf */
    LIST(struct planted_fault) faults;
    LIST(struct flight *) launched;
};

struct world_result {
    bool failed;
    double figure;
    double sound_figure; /* what it would be with no fault and no noise */
};

extern const struct backend SIMULATED_BACKEND; /* its state is a world */

/* Reads "KIND[:COUNT[:AMOUNT]]", such as "slow:5:10%". */
int world_parse_planting(struct pool *pool, const char *text, struct planting *planting,
                         struct error *error);
/* Takes the names and leaves from the nodes. */
struct world *world_create(struct pool *pool, const struct nodes *nodes,
                           const struct conditions *conditions, uint64_t seed, struct error *error);
/* Runs the groups at the same time. */
struct world_result *world_run(struct world *world, const struct indexes *groups, size_t count);

#endif
