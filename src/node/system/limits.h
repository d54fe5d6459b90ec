/* What this process's cgroups (v1 or v2) and the machine leave for it. */
#ifndef MUSTER_NODE_SYSTEM_LIMITS_H
#define MUSTER_NODE_SYSTEM_LIMITS_H

#include "node/system/root.h"

struct limits {
    double cores;            /* the CPU quota; infinite without one */
    double memory_limit;     /* bytes; infinite without one */
    double memory_available; /* bytes that can be taken without swapping or being killed */
    double memory_total;
};

struct limits limits_read(const struct root *root);

#endif
