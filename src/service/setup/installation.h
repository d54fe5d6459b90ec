/* Installing, checking and removing the controller. Every call blocks. */
#ifndef MUSTER_SERVICE_SETUP_INSTALLATION_H
#define MUSTER_SERVICE_SETUP_INSTALLATION_H

#include "service/setup/blueprint.h"

/* A connection to the cluster, with a loop of its own. */
struct visit {
    struct pool *pool;
    struct loop *loop;
    struct kube *kube;
    void (*announce)(const char *line); /* the text came in part from outside */
};

/* The caller fills in `pool` and `announce`. End it even after a failure. */
int visit_begin(struct visit *visit, const struct kube_access *access, struct error *error);
void visit_end(struct visit *visit);
void visit_announce(const struct visit *visit, const char *format, ...) PRINTF_LIKE(2);

/* What is there of an installation, whole or not. */
struct installation {
    json_t *objects;
    const char *group;     /* NULL if it has no CRD */
    const char *namespace; /* NULL if it has no service account */
};

/* The caller releases `objects`, even after a failure. */
int installation_find(const struct visit *visit, struct installation *found, struct error *error);
bool installation_owns(const json_t *object);

/* Makes the cluster as the blueprint has it. It changes nothing if it would touch another's. */
int installation_apply(const struct visit *visit, struct blueprint *blueprint, struct error *error);

struct removal {
    bool is_dry;
    bool is_forced; /* although runs are in progress */
    bool keeps_store;
    struct strings removed; /* the titles of what went, or would */
};

int installation_remove(const struct visit *visit, struct removal *removal, struct error *error);

struct installed_part {
    const char *name;
    bool is_sound;
    bool is_stuck; /* waiting will not mend it */
    const char *detail;
};

struct checkup {
    LIST(struct installed_part) parts;
    bool is_ready;
};

/* Checks until all is ready, something stays stuck, or this long has passed; with 0, once. */
int installation_check(const struct visit *visit, double seconds, struct checkup *checkup,
                       struct error *error);
/* Applies, and waits. `*is_new` says, even after a failure, that nothing was there before. */
int installation_provide(const struct visit *visit, struct blueprint *blueprint, bool *is_new,
                         struct checkup *checkup, struct error *error);

#endif
