/*
 * One run at a time on a machine. The lock is an abstract socket: every user sees it, and it
 * cannot outlive its holder.
 */
#ifndef MUSTER_NODE_SESSION_CLAIM_H
#define MUSTER_NODE_SESSION_CLAIM_H

#include "base/loop.h"
#include "base/pool.h"

struct claim {
    const char *run;
    struct event *listener;
};

/* NULL once the machine is this run's; otherwise, who holds it. */
const char *claim_take(struct claim *claim, struct pool *pool, struct loop *loop, const char *run);
void claim_release(struct claim *claim);

#endif
