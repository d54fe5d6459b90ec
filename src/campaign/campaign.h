/*
 * The one loop that does all testing:
 *
 *   plan a round -> launch its trials -> read their output -> record -> judge -> plan the next
 */
#ifndef MUSTER_CAMPAIGN_CAMPAIGN_H
#define MUSTER_CAMPAIGN_CAMPAIGN_H

#include "cluster/cluster.h"
#include "store/store.h"

struct progress {
    const struct stage *stage;
    size_t round;
    const struct trials *planned; /* the round's trials, as they were planned */
    size_t ended;
    size_t failed;
    double seconds;          /* since the round began */
    double planning_seconds; /* that the judge took before it */
};

/* Any member may be NULL. */
struct campaign_events {
    /* At least once a second while a round runs. The trials counted as ended are in the store. */
    void (*round_advanced)(void *context, const struct progress *progress);
    void (*round_ended)(void *context, const struct progress *progress);
    void (*stage_ended)(void *context, const struct stage *stage);
};

struct campaign {
    struct run *run;
    struct cluster *cluster; /* open */
    struct store *store;     /* holding the run; NULL to record nothing */
    struct campaign_events events;
    void *context;
};

/* Takes the run, new or resumed, to its verdict, its deadline or an interruption. */
int campaign_conduct(const struct campaign *campaign, struct error *error);

#endif
