/* Host lists in Slurm's syntax: n[01-04,07],rack[1-2]-gpu[0-3]. */
#ifndef MUSTER_BASE_HOSTLIST_H
#define MUSTER_BASE_HOSTLIST_H

#include "base/lists.h"

enum {
    HOSTLIST_MAX_HOSTS = 1 << 20
};

/*
 * Appends the names in Slurm's order, repeats included. A name holds only letters, digits, '.',
 * '_' and '-', and cannot start with '-', so no command can mistake one for an option.
 */
int hostlist_expand(struct pool *pool, const char *expression, struct strings *hosts,
                    struct error *error);

/* The distinct names, sorted, with runs of their last number folded into ranges. */
const char *hostlist_fold(struct pool *pool, const struct strings *hosts);

/* Whether it is an IPv4 or IPv6 address, and not a name. */
bool host_is_address(const char *host);

#endif
