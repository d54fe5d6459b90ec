/* Handing a manifest to the controller, and waiting for its answer. Every call blocks. */
#ifndef MUSTER_SERVICE_SETUP_SUBMISSION_H
#define MUSTER_SERVICE_SETUP_SUBMISSION_H

#include "service/setup/installation.h"

struct submission {
    json_t *objects;  /* one resource that asks for a run, and any LogProfiles and ConfigMaps */
    const char *name; /* in place of the resource's own; or NULL */
    const char *group;
    const char *namespace;          /* that the user asked for, or NULL */
    double timeout;                 /* of the run, or 0 */
    double queue_wait;              /* or 0 */
    const char *quarantine;         /* the annotation's value, or NULL */
    struct pull_secret pull_secret; /* settled */

    json_t *resource; /* as the API last had it; the caller releases it */
};

/* The group that Muster's controller serves; NULL if there is none, or the user may not know. */
int submission_find_group(const struct visit *visit, const char **group, struct error *error);

/* For a first object that was made of flags: gives it numbers in place of text, and a name. */
void submission_finish_made_resource(struct pool *pool, struct submission *submission);
/* Checks the objects, and puts them in their namespace, which it returns. Sends nothing. */
const char *submission_prepare(const struct visit *visit, struct submission *submission,
                               struct error *error);
int submission_create(const struct visit *visit, struct submission *submission,
                      struct error *error);
/* Until it has ended, announcing how it goes. */
int submission_follow(const struct visit *visit, struct submission *submission,
                      struct error *error);
/* Returns once it and its pods are gone. */
int submission_delete(const struct visit *visit, const struct submission *submission,
                      struct error *error);

/* One of the CRE_REPORT_ texts of a resource that has a verdict. */
const char *submission_report(const struct visit *visit, const json_t *resource, const char *key,
                              struct error *error);
/* Stores the secret under a new name. The caller releases the object. */
json_t *submission_add_secret(const struct visit *visit, const struct pull_secret *secret,
                              const char *namespace, struct error *error);

#endif
