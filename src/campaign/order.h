/* A run from start to end: its nodes found, its record kept, and nothing left running. */
#ifndef MUSTER_CAMPAIGN_ORDER_H
#define MUSTER_CAMPAIGN_ORDER_H

#include "campaign/campaign.h"
#include "campaign/stages.h"
#include "campaign/targets.h"

struct order {
    const char *command;
    const char *state;        /* the store's directory, or NULL */
    const char *resume;       /* a run to go on with. Of the rest, only a timeout then counts */
    struct settings settings; /* those left at zero get their defaults */
    struct targets targets;
    const char *suite;
    struct tests tests;
    double duration;
    /* Runs the trials instead of the `via` back end, which then only lists the nodes. May be NULL.
     */
    const struct backend *launcher;

    struct campaign_events events;
    void (*announce)(void *context, const char *activity);
    void *context;

    bool interrupted; /* set by order_carry_out, also when it fails */
};

/* Returns the run as the store now has it, so its report is the one that `muster report` gives. */
struct run *order_carry_out(struct pool *pool, struct order *order, struct error *error);

#endif
