/*
 * Taking nodes out of service and putting them back. A back end only reads and writes: who owns a
 * drain, and what the budget allows, is for quarantine/ to say, and nothing else calls the writes.
 * All that it needs is in the reason, so a back end must give that back exactly as it was written.
 */
#ifndef MUSTER_CLUSTER_SERVICE_H
#define MUSTER_CLUSTER_SERVICE_H

#include "cluster/cluster.h"
#include "model/quarantine.h"

struct store;

struct service {
    struct cluster *cluster; /* from cluster_connect. What is read lives in its run's pool */
    const char *holder;      /* names the lock's taker: the same for all commands of one store */
    /* Only for back ends with no scheduler, whose list is kept in the store. */
    struct store *store;
    struct site_commands commands;
    struct strings named; /* nodes of the fleet that the store may not have seen */
};

struct fence {
    const struct service_node *node;
    struct strings peers; /* idle nodes that the retest needs too */
    double seconds;       /* the longest that the retest can take */

    /* Set by the back end, if a run needs them to land on the node. */
    const char *reservation;    /* becomes the run's settings.reservation */
    struct strings environment; /* NAME=VALUE, for a user's own command that starts jobs */
};

/*
 * A write gets the node as it was just read. Where there are versions, it fails if the node has
 * changed since. After any write, failed or not, the caller reads again to see what is so.
 */
struct service_operations {
    bool is_only_a_list; /* of Muster's own, which no user's job heeds */

    /* Fails rather than give part of the fleet. */
    int (*read)(const struct service *service, struct service_state *state, struct error *error);
    /* No new job lands on it. Running jobs finish. */
    int (*take_out)(const struct service *service, const struct service_node *node,
                    const char *reason, struct error *error);
    /* Changes only the reason of a node that is out. */
    int (*rewrite)(const struct service *service, const struct service_node *node,
                   const char *reason, struct error *error);
    /* Also clears the reason. */
    int (*put_back)(const struct service *service, const struct service_node *node,
                    struct error *error);

    /*
     * Optional, as a pair: for where Muster's own trials cannot run on a node that is out. Lets
     * them in, with no moment at which a user's job could land, even if Muster is then killed. The
     * node reads as fenced from the first step on, and may read as no longer out.
     */
    int (*fence)(const struct service *service, struct fence *fence, struct error *error);
    /*
     * Removes whatever is there of the node's fence, which may be nothing. If the node is to stay
     * out and does not read as out, the caller has called take_out first.
     */
    int (*unfence)(const struct service *service, const char *node, struct error *error);

    /*
     * Optional, as a pair: one lock for the whole fleet, which lapses by itself. Returns 1 if it
     * was taken, and 0 if another has it. Without one, an arbiter that finds after its write that a
     * race has broken the budget takes that write back.
     */
    int (*lock)(const struct service *service, double seconds, struct error *error);
    int (*unlock)(const struct service *service, struct error *error);
};

#endif
