#include "service/setup/submission.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "model/pod.h"
#include "service/controller/gzip.h"
#include "service/controller/kinds.h"
#include "service/setup/objects.h"

#include <math.h>

#define POLL_SECONDS 0.5
#define OUTAGE_SECONDS 600.0
#define UNANSWERED_SECONDS 120.0
#define DELETION_SECONDS 360.0

int submission_find_group(const struct visit *visit, const char **group, struct error *error)
{
    *group = NULL;
    for (const char *const *each = CRE_GROUPS; *each && !*group; each++) {
        struct kube_request request = {
            .path = pool_printf(visit->pool,
                                "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/%s.%s",
                                CRE_KINDS[CRE_CERTIFICATION].plural, *each)};
        long status;
        json_t *definition = kube_ask(visit->kube, &request, &status, error);
        if (!definition && status != KUBE_NOT_FOUND && status != KUBE_FORBIDDEN)
            return -1;
        if (installation_owns(definition))
            *group = *each;
        json_decref(definition);
    }
    return 0;
}

static bool is_cres(const json_t *object)
{
    return text_ends_with(kube_text(object, "apiVersion"), "cre.nvidia.com/" CRE_VERSION);
}

static bool asks_for_a_run(const json_t *object)
{
    return is_cres(object) && cre_kind_named(kube_text(object, "kind"));
}

static json_t *find_resource(const struct visit *visit, const json_t *objects, struct error *error)
{
    json_t *resource = NULL;
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(objects); i++) {
        json_t *object = json_array_get(objects, i);
        if (asks_for_a_run(object)) {
            resource = object;
            count++;
        } else if (!object_is(object, "ConfigMap", NULL) &&
                   !(is_cres(object) && object_is(object, "LogProfile", NULL))) {
            error_set(error, "%s is not for the controller; apply it with kubectl",
                      object_title(visit->pool, object));
            return NULL;
        }
    }
    if (count != 1)
        error_set(error, "the controller takes one Certification or WorkloadRun at a time, not %zu",
                  count);
    return count == 1 ? resource : NULL;
}

/* What `kubectl get -o yaml` adds is of another object's life. */
static void make_fresh(json_t *object, const char *namespace)
{
    const json_t *old = kube_field(object, "metadata");

    json_object_set_new(
        object, "metadata",
        json_pack("{s:O, s:o*, s:O*, s:O*}", "name", kube_field(old, "name"), "namespace",
                  object_is(object, "LogProfile", NULL) ? NULL : json_text(namespace), "labels",
                  kube_field(old, "labels"), "annotations", kube_field(old, "annotations")));
    json_object_del(object, "status");
    pod_drop_nulls(object);
}

static void annotate(json_t *resource, const char *key, json_t *value)
{
    json_object_set_new(object_map(resource, "metadata.annotations"), key, value);
}

void submission_finish_made_resource(struct pool *pool, struct submission *submission)
{
    json_t *spec = kube_field(json_array_get(submission->objects, 0), "spec");
    const char *key;
    json_t *value;

    json_object_foreach (spec, key, value) {
        const char *text = json_string_value(value);
        json_t *number = text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
        if (number)
            json_object_set_new(spec, key, number);
    }
    if (!submission->name)
        submission->name = clock_format(pool, clock_wall(), "muster-%Y%m%d-%H%M%S");
}

const char *submission_prepare(const struct visit *visit, struct submission *submission,
                               struct error *error)
{
    json_t *resource = find_resource(visit, submission->objects, error);
    if (!resource)
        return NULL;

    const char *namespace = pool_strdup(visit->pool, kube_text(resource, "metadata.namespace"));
    if (namespace && submission->namespace && !text_equal(namespace, submission->namespace)) {
        error_set(error, "the manifest is for the namespace %s, not %s", namespace,
                  submission->namespace);
        return NULL;
    }
    namespace = namespace ? namespace : kube_namespace(visit->kube);
    for (size_t i = 0; i < json_array_size(submission->objects); i++)
        make_fresh(json_array_get(submission->objects, i), namespace);

    if (submission->name)
        json_object_set_new(object_map(resource, "metadata"), "name", json_text(submission->name));
    if (submission->timeout > 0)
        annotate(resource, CRE_NOTE_TIMEOUT, json_sprintf("%.0fs", ceil(submission->timeout)));
    if (submission->queue_wait > 0)
        annotate(resource, CRE_NOTE_QUEUE_WAIT,
                 json_sprintf("%.0fs", ceil(submission->queue_wait)));
    if (submission->quarantine)
        annotate(resource, CRE_NOTE_QUARANTINE, json_string(submission->quarantine));
    return namespace;
}

json_t *submission_add_secret(const struct visit *visit, const struct pull_secret *secret,
                              const char *namespace, struct error *error)
{
    const char *name = pool_printf(visit->pool, "muster-pull-%08x", (unsigned)random_secret());
    json_t *object = pull_secret_object(visit->pool, secret, namespace, name);

    json_object_set_new(object_map(object, "metadata.labels"), "app.kubernetes.io/managed-by",
                        json_string("muster"));
    if (object_apply(visit->kube, object, error) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static int create(const struct visit *visit, struct submission *submission, json_t *resource,
                  struct error *error)
{
    const char *collection =
        objects_path(visit->pool, kube_text(resource, "apiVersion"), kube_text(resource, "kind"),
                     kube_text(resource, "metadata.namespace"));
    struct kube_request request = {
        KUBE_CREATE, pool_printf(visit->pool, "%s?fieldValidation=Strict", collection),
        json_incref(resource)};
    const char *title = object_title(visit->pool, resource);
    long status;

    submission->resource = kube_ask(visit->kube, &request, &status, error);
    if (status == KUBE_CONFLICT)
        return error_set(error, "%s exists already; delete it, or give this run another --name",
                         title);
    if (!submission->resource)
        return -1;
    visit_announce(visit, "created %s", title);
    return 0;
}

/* The secret must be there before the first pod, and can have an owner only after the resource. */
static int create_with_secret(const struct visit *visit, struct submission *submission,
                              json_t *resource, struct error *error)
{
    json_t *secret = submission_add_secret(visit, &submission->pull_secret,
                                           kube_text(resource, "metadata.namespace"), error);
    struct error ignored;

    if (!secret)
        return -1;
    annotate(resource, CRE_NOTE_PULL_SECRET, json_incref(kube_field(secret, "metadata.name")));

    int result = create(visit, submission, resource, error);
    if (result == 0) {
        json_object_set_new(object_map(secret, "metadata"), "ownerReferences",
                            cre_owners(submission->resource));
        result = object_apply(visit->kube, secret, error);
    } else {
        object_delete(visit->kube, secret, &ignored);
    }
    json_decref(secret);
    return result;
}

int submission_create(const struct visit *visit, struct submission *submission, struct error *error)
{
    json_t *resource = find_resource(visit, submission->objects, error);

    for (size_t i = 0; i < json_array_size(submission->objects); i++) {
        json_t *object = json_array_get(submission->objects, i);
        if (is_cres(object))
            json_object_set_new(object, "apiVersion",
                                json_sprintf("%s/" CRE_VERSION, submission->group));
        if (object != resource && object_apply(visit->kube, object, error) < 0)
            return -1;
    }
    if (submission->pull_secret.password)
        return create_with_secret(visit, submission, resource, error);
    return create(visit, submission, resource, error);
}

static int refresh(const struct visit *visit, struct submission *submission, const char *path,
                   struct error *error)
{
    struct kube_request request = {.path = path, .seconds = OUTAGE_SECONDS};
    long status;
    json_t *latest = kube_ask(visit->kube, &request, &status, error);

    if (!latest && status != KUBE_NOT_FOUND)
        return -1;
    if (!json_equal(kube_field(latest, "metadata.uid"),
                    kube_field(submission->resource, "metadata.uid"))) {
        json_decref(latest);
        return error_set(error, "%s was deleted before it had ended",
                         object_title(visit->pool, submission->resource));
    }

    const char *message = kube_text(latest, "status.message");
    if (message && !cre_has_ended(kube_field(latest, "status")) &&
        !text_equal(message, kube_text(submission->resource, "status.message")))
        visit->announce(message);
    json_decref(submission->resource);
    submission->resource = latest;
    return 0;
}

int submission_follow(const struct visit *visit, struct submission *submission, struct error *error)
{
    const char *path = object_path(visit->pool, submission->resource);
    double started = clock_now();

    while (!cre_has_ended(kube_field(submission->resource, "status"))) {
        if (!kube_field(submission->resource, "status") &&
            clock_now() - started > UNANSWERED_SECONDS)
            return error_set(error,
                             "the controller has not taken it up; see `muster setup status`");
        loop_turn(visit->loop, POLL_SECONDS);
        if (loop_interrupted(visit->loop))
            return error_set(error, "interrupted");
        if (refresh(visit, submission, path, error) < 0)
            return -1;
    }
    return 0;
}

int submission_delete(const struct visit *visit, const struct submission *submission,
                      struct error *error)
{
    const json_t *resource = submission->resource;

    if (object_delete(visit->kube, resource, error) < 0 ||
        object_await_gone(visit->kube, visit->loop, resource, DELETION_SECONDS, error) < 0)
        return -1;
    visit_announce(visit, "deleted %s", object_title(visit->pool, resource));
    return 0;
}

const char *submission_report(const struct visit *visit, const json_t *resource, const char *key,
                              struct error *error)
{
    struct pool *pool = visit->pool;
    const char *name = kube_text(resource, "status.reportRef.name");
    const char *maps =
        objects_path(pool, "v1", "ConfigMap", kube_text(resource, "metadata.namespace"));
    json_t *map = NULL;

    if (name && object_fetch(visit->kube, pool_printf(pool, "%s/%s", maps, kube_escape(pool, name)),
                             &map, error) < 0)
        return NULL;

    const char *text = pool_strdup(pool, json_get_text(kube_field(map, "data"), key));
    if (!text)
        text = gzip_unpack(pool, json_object_get(kube_field(map, "binaryData"), key));
    json_decref(map);
    if (!text)
        error_set(error,
                  "its %s is only in the controller's store; get it with `kubectl exec "
                  "-n " SETUP_NAMESPACE " deployment/" SETUP_CONTROLLER " -- muster report %s`",
                  key, kube_text(resource, "status.run"));
    return text;
}
