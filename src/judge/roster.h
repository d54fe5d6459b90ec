/* The nodes not yet placed in the round being planned, sorted by how much they need a trial. */
#ifndef MUSTER_JUDGE_ROSTER_H
#define MUSTER_JUDGE_ROSTER_H

#include "judge/hearing.h"

enum need {
    NEED_RETEST,
    NEED_SCREENING,
    NEED_NOTHING,
    NEED_COUNT,
};

struct roster;

struct roster *roster_create(const struct hearing *hearing, struct pool *pool,
                             struct random *random);

/* How many nodes are left on the leaf: all, or those with one need. */
size_t roster_size(const struct roster *roster, size_t leaf);
size_t roster_count(const struct roster *roster, size_t leaf, enum need need);
bool roster_has(const struct roster *roster, size_t node);

/* Each of these takes nodes off the roster. The last two give NO_INDEX if there is none. */
void roster_take(struct roster *roster, size_t node);
/* The leaf's neediest node. With `hardware` other than NO_INDEX, only a node of that kind. */
size_t roster_take_neediest(struct roster *roster, size_t leaf, size_t hardware);
/* The best partner there for the node: like hardware, nothing against it, and new to it. */
size_t roster_take_partner(struct roster *roster, size_t leaf, size_t node);

#endif
