/* How much CPU others are using, so that their work is not mistaken for a slow node. */
#ifndef MUSTER_NODE_SYSTEM_LOAD_H
#define MUSTER_NODE_SYSTEM_LOAD_H

#include "node/system/root.h"

struct process_ticks {
    size_t pid;
    size_t parent;
    const char *name;
    double own;
    double reaped; /* used by children that have ended */
    bool ours;     /* this process, or one that started it */
};

struct load_sample {
    double time;
    LIST(struct process_ticks) processes; /* by id, without kernel threads */
    double machine;                       /* ticks of user work on the whole machine */
    bool sees_everyone;                   /* not so under hidepid */
};

struct load {
    double cores;
    double share; /* of the CPU that this process could have */
    const char *description;
};

/* Take samples only while this process has no children: running ones would count as others. */
struct load_sample load_take_sample(const struct root *root);
struct load load_between(const struct root *root, const struct load_sample *before,
                         const struct load_sample *after);

#endif
