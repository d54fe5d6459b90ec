#include "service/setup/installation.h"

#include "base/clock.h"
#include "base/text.h"
#include "service/controller/kinds.h"
#include "service/setup/objects.h"

#define ESTABLISHING_SECONDS 60.0
#define POLL_SECONDS 0.1
#define RBAC "rbac.authorization.k8s.io/v1"

/* In the order in which they can be removed. LogProfiles go with their CRD. */
static const char *const INSTALLED_KINDS[][2] = {
    {"apps/v1", "Deployment"},
    {"apps/v1", "DaemonSet"},
    {"apiextensions.k8s.io/v1", "CustomResourceDefinition"},
    {"v1", "Service"},
    {"v1", "ConfigMap"},
    {"v1", "Secret"},
    {RBAC, "RoleBinding"},
    {RBAC, "ClusterRoleBinding"},
    {RBAC, "Role"},
    {RBAC, "ClusterRole"},
    {"v1", "PersistentVolumeClaim"},
    {"v1", "ServiceAccount"},
    {"v1", "Namespace"},
};

int visit_begin(struct visit *visit, const struct kube_access *access, struct error *error)
{
    visit->loop = loop_create(error);
    visit->kube = visit->loop ? kube_open(visit->loop, access, error) : NULL;
    return visit->kube ? 0 : -1;
}

void visit_end(struct visit *visit)
{
    kube_close(visit->kube);
    loop_destroy(visit->loop);
    visit->kube = NULL;
    visit->loop = NULL;
}

void visit_announce(const struct visit *visit, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    visit->announce(pool_vprintf(visit->pool, format, arguments));
    va_end(arguments);
}

bool installation_owns(const json_t *object)
{
    return json_object_get(kube_field(object, "metadata.labels"), SETUP_LABEL);
}

struct listing_of_kind {
    const char *const *kind;
    json_t *objects;
};

/* The items of a list do not say what they are. */
static void take_object(void *context, json_t *object)
{
    const struct listing_of_kind *listing = context;

    json_object_set_new(object, "apiVersion", json_string(listing->kind[0]));
    json_object_set_new(object, "kind", json_string(listing->kind[1]));
    json_array_append(listing->objects, object);
}

int installation_find(const struct visit *visit, struct installation *found, struct error *error)
{
    struct pool *pool = visit->pool;

    *found = (struct installation){.objects = json_array()};
    for (size_t i = 0; i < COUNT_OF(INSTALLED_KINDS); i++) {
        struct listing_of_kind listing = {INSTALLED_KINDS[i], found->objects};
        const char *path = pool_printf(pool, "%s?labelSelector=%s",
                                       objects_path(pool, listing.kind[0], listing.kind[1], NULL),
                                       kube_escape(pool, SETUP_LABEL));
        if (kube_list(visit->kube, path, take_object, &listing, NULL, error) < 0)
            return -1;
    }

    const json_t *definition = objects_find(found->objects, "CustomResourceDefinition", NULL);
    const json_t *account = objects_find(found->objects, "ServiceAccount", NULL);
    found->group = pool_strdup(pool, kube_text(definition, "spec.group"));
    found->namespace = pool_strdup(pool, kube_text(account, "metadata.namespace"));
    return 0;
}

static int check_same_place(const struct installation *found, const struct blueprint *blueprint,
                            struct error *error)
{
    if (found->group && !text_equal(found->group, blueprint->controller.group))
        return error_set(error,
                         "Muster serves %s here; give --group %s, or `muster setup reset` first",
                         found->group, found->group);
    if (found->namespace && !text_equal(found->namespace, blueprint->namespace))
        return error_set(
            error, "Muster is installed in %s; give --namespace %s, or `muster setup reset` first",
            found->namespace, found->namespace);
    return 0;
}

static int check_run_namespaces(const struct visit *visit, const struct blueprint *blueprint,
                                struct error *error)
{
    for (size_t i = 0; i < blueprint->run_namespaces.count; i++) {
        const char *name = blueprint->run_namespaces.items[i];
        json_t *namespace;
        if (object_fetch(visit->kube, pool_printf(visit->pool, "/api/v1/namespaces/%s", name),
                         &namespace, error) < 0)
            return -1;

        bool exists = namespace;
        json_decref(namespace);
        if (!exists && !text_equal(name, blueprint->namespace))
            return error_set(error, "there is no namespace %s; create it first", name);
    }
    return 0;
}

static int refuse_foreign(const struct visit *visit, const json_t *object, struct error *error)
{
    const char *title = object_title(visit->pool, object);
    bool is_usual = text_equal(kube_text(object, "spec.group"), CRE_GROUPS[0]);

    if (!object_is(object, "CustomResourceDefinition", NULL))
        return error_set(error, "%s is there already, and Muster did not install it", title);
    return error_set(error,
                     "%s is there already, and Muster did not install it, so nothing was changed. "
                     "Remove its owner, or serve the other group with --group %s",
                     title, CRE_GROUPS[is_usual]);
}

/* Returns 1 if it is to be applied, 0 if what is there is to stay as it is, or -1. */
static int judge(const struct visit *visit, const struct blueprint *blueprint, const json_t *wanted,
                 const json_t *present, struct error *error)
{
    if (!present)
        return 1;
    if (kube_field(present, "metadata.deletionTimestamp"))
        return error_set(error, "%s is being deleted; try again once it is gone",
                         object_title(visit->pool, wanted));
    /* The site's own namespace, or its own profile of a built-in one's name, will do. */
    if (object_is(wanted, "Namespace", NULL) || object_is(wanted, "LogProfile", NULL))
        return installation_owns(present);
    if (!installation_owns(present))
        return refuse_foreign(visit, wanted, error);
    if (object_is(wanted, "PersistentVolumeClaim", NULL))
        return blueprint->storage_class || blueprint->storage_size;
    return 1;
}

static int choose_changes(const struct visit *visit, const struct blueprint *blueprint,
                          const json_t *wanted, json_t *changes, struct error *error)
{
    for (size_t i = 0; i < json_array_size(wanted); i++) {
        json_t *object = json_array_get(wanted, i);
        json_t *present;
        if (object_fetch(visit->kube, object_path(visit->pool, object), &present, error) < 0)
            return -1;

        int is_due = judge(visit, blueprint, object, present, error);
        json_decref(present);
        if (is_due < 0)
            return -1;
        if (is_due)
            json_array_append(changes, object);
    }
    return 0;
}

/* A new CRD takes a moment to be served. */
static int await_kind(const struct visit *visit, const json_t *object, struct error *error)
{
    const char *path =
        objects_path(visit->pool, kube_text(object, "apiVersion"), kube_text(object, "kind"), NULL);
    double deadline = clock_now() + ESTABLISHING_SECONDS;
    long status;

    while (kube_tell(visit->kube, &(struct kube_request){.path = path}, &status, error) < 0) {
        if (status != KUBE_NOT_FOUND || clock_now() > deadline || loop_interrupted(visit->loop))
            return -1;
        loop_turn(visit->loop, POLL_SECONDS);
    }
    return 0;
}

static int apply_all(const struct visit *visit, const json_t *changes, struct error *error)
{
    for (size_t i = 0; i < json_array_size(changes); i++) {
        json_t *object = json_array_get(changes, i);
        if (loop_interrupted(visit->loop))
            return error_set(error, "interrupted; run it again to finish");
        if ((object_is(object, "LogProfile", NULL) && await_kind(visit, object, error) < 0) ||
            object_apply(visit->kube, object, error) < 0)
            return -1;
    }
    visit_announce(visit, "applied %zu objects", json_array_size(changes));
    return 0;
}

/* What an earlier `init` asked for and this one does not. Only `reset` removes the store. */
static int prune(const struct visit *visit, const json_t *present, const json_t *wanted,
                 struct error *error)
{
    for (size_t i = 0; i < json_array_size(present); i++) {
        const json_t *object = json_array_get(present, i);
        if (objects_find_like(wanted, object) || object_is(object, "PersistentVolumeClaim", NULL) ||
            object_is(object, "Namespace", NULL))
            continue;
        if (object_delete(visit->kube, object, error) < 0)
            return -1;
        visit_announce(visit, "removed %s", object_title(visit->pool, object));
    }
    return 0;
}

int installation_apply(const struct visit *visit, struct blueprint *blueprint, struct error *error)
{
    json_t *wanted = blueprint_objects(visit->pool, blueprint, error);
    json_t *changes = json_array();
    struct installation found = {0};
    bool failed = !wanted || installation_find(visit, &found, error) < 0 ||
                  check_same_place(&found, blueprint, error) < 0 ||
                  check_run_namespaces(visit, blueprint, error) < 0 ||
                  choose_changes(visit, blueprint, wanted, changes, error) < 0 ||
                  apply_all(visit, changes, error) < 0 ||
                  prune(visit, found.objects, wanted, error) < 0;

    json_decref(wanted);
    json_decref(changes);
    json_decref(found.objects);
    return failed ? -1 : 0;
}

int installation_provide(const struct visit *visit, struct blueprint *blueprint, bool *is_new,
                         struct checkup *checkup, struct error *error)
{
    static const double patience_seconds = 300;
    struct installation before;
    int result = installation_find(visit, &before, error);

    /* Not if an earlier `reset --keep-store` left its volume. */
    *is_new = result == 0 && json_array_size(before.objects) == 0;
    json_decref(before.objects);
    if (result < 0 || installation_apply(visit, blueprint, error) < 0)
        return -1;
    return installation_check(visit, patience_seconds, checkup, error);
}
