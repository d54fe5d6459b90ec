#ifndef MUSTER_NODE_FACTS_H
#define MUSTER_NODE_FACTS_H

#include "base/json.h"
#include "node/system/root.h"

/* What the machine is. "hardware" holds the descriptions by which like nodes are matched. */
json_t *facts_gather(const struct root *root, const char *scratch_directory);
/* Adds "load", from the first quiet moment within `patience` seconds, or else from the last. */
void facts_add_load(const struct root *root, json_t *facts, double patience);

#endif
