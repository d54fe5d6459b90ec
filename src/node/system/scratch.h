/* Where the disk test may write. */
#ifndef MUSTER_NODE_SYSTEM_SCRATCH_H
#define MUSTER_NODE_SYSTEM_SCRATCH_H

#include "node/system/root.h"

struct scratch {
    const char *directory;
    const char *filesystem;
    const char *model; /* of the drive; NULL if unknown */
    bool diskless;     /* on failure: no local disk is mounted at all */
};

/* Describes the stated directory or, with NULL, finds a writable one on local storage. */
int scratch_find(const struct root *root, const char *stated, struct scratch *scratch,
                 struct error *error);

#endif
