/* The fields that shape a test's pods. Off Kubernetes, their rules warn of them or refuse them. */
#include "base/text.h"
#include "catalog/manifest/loader.h"
#include "catalog/pod_keys.h"

#define USUAL_QUEUE "default-queue"
#define USUAL_QUEUE_LABEL "kai.scheduler/queue"
#define MULTUS_NETWORKS "k8s.v1.cni.cncf.io/networks"
#define INFINIBAND_DEVICES "/dev/infiniband"

const struct field_rule GANG_FIELDS[] = {{"schedulerName"}, {"queue"}, {"queueLabelKey"}, {0}};
const struct field_rule METADATA_FIELDS[] = {{"labels"}, {0}};

static const struct field_rule ATTACHMENT_FIELDS[] = {{"network"}, {"resourceName"}, {0}};
static const struct field_rule SECRET_FIELDS[] = {{"name"}, {0}};
static const struct field_rule RESOURCE_FIELDS[] = {{"limits"}, {"requests"}, {"claims"}, {0}};

const struct field_rule POD_FIELDS[] = {
    {"mlnxPerNode", FIELD_FOR_PODS, "a job has all of its nodes' adapters"},
    {"nicResourceName", FIELD_FOR_PODS, KUBERNETES_ONLY},
    {"networkAttachments", FIELD_FOR_PODS, KUBERNETES_ONLY, .each = ATTACHMENT_FIELDS},
    {"rdmaDeviceAccess", FIELD_FOR_PODS, KUBERNETES_ONLY},
    {"imagePullSecrets", FIELD_FOR_PODS, "the nodes' container runtime uses its own credentials",
     .each = SECRET_FIELDS},
    {"gangScheduler", FIELD_FOR_PODS, KUBERNETES_ONLY, GANG_FIELDS},
    {"workloadMetadata", FIELD_FOR_PODS, KUBERNETES_ONLY, METADATA_FIELDS},
    {"resources", FIELD_FOR_PODS, "a job has its nodes to itself", RESOURCE_FIELDS},
    {"measurementTimeout", FIELD_IGNORED, "the figures are in as soon as the job ends"},
    {0},
};

static void amend(const struct loader *loader, struct test *test, json_t *patch)
{
    if (loader->manifests->runs_pods)
        pod_amend(loader->pool, &test->workload.pod.overlay, patch);
    else
        json_decref(patch);
}

void pod_take(const struct loader *loader, struct test *test, const char *part, const char *key,
              const struct yaml_value *value)
{
    if (value)
        amend(loader, test, json_pack("{s:{s:o}}", part, key, pod_keys_json(value)));
}

/* What the catalog asks for could be more than these limits allow, so it gives way altogether. */
void pod_take_resources(const struct loader *loader, struct test *test,
                        const struct yaml_value *resources)
{
    if (resources)
        amend(loader, test, json_pack("{s:{s:n}}", "container", "resources"));
    pod_take(loader, test, "container", "resources", resources);
}

void pod_take_variable(const struct loader *loader, struct test *test,
                       const struct yaml_value *variable)
{
    amend(loader, test, json_pack("{s:{s:[o]}}", "container", "env", pod_keys_json(variable)));
}

int read_gang_scheduler(struct loader *loader, const struct yaml_value *map, struct test *test)
{
    const struct yaml_value *gang = yaml_get(map, "gangScheduler");
    const char *scheduler = NULL;
    const char *queue = USUAL_QUEUE;
    const char *label = USUAL_QUEUE_LABEL;

    if (!gang || !loader->manifests->runs_pods)
        return 0;
    if (loader_require(loader, gang, "schedulerName") < 0 ||
        yaml_get_text(gang, "schedulerName", &scheduler, loader->error) < 0 ||
        yaml_get_text(gang, "queue", &queue, loader->error) < 0 ||
        yaml_get_text(gang, "queueLabelKey", &label, loader->error) < 0)
        return -1;
    amend(loader, test,
          json_pack("{s:{s:{s:o}}, s:{s:o}}", "metadata", "labels", label, json_text(queue), "spec",
                    "schedulerName", json_text(scheduler)));
    return 0;
}

/* Multus gives networks only to a pod that has a namespace of its own. Each takes one device. */
static int read_attachments(struct loader *loader, const struct yaml_value *attachments,
                            struct test *test)
{
    struct strings networks = {0};
    struct strings resources = {0};

    for (size_t i = 0; i < attachments->members.count; i++) {
        const struct yaml_value *attachment = attachments->members.items[i];
        const char *network = NULL;
        const char *resource = NULL;
        if (loader_require(loader, attachment, "network") < 0 ||
            loader_require(loader, attachment, "resourceName") < 0 ||
            yaml_get_text(attachment, "network", &network, loader->error) < 0 ||
            yaml_get_text(attachment, "resourceName", &resource, loader->error) < 0)
            return -1;
        strings_add(loader->pool, &networks, network);
        strings_add(loader->pool, &resources, resource);
    }

    json_t *limits = json_object();
    for (size_t i = 0; i < resources.count; i++) {
        size_t so_far = json_get_count(limits, resources.items[i], 0);
        json_object_set_new(limits, resources.items[i], json_count(so_far + 1));
    }
    amend(loader, test,
          json_pack("{s:{s:{s:o}}, s:{s:b}, s:{s:{s:o}}}", "metadata", "annotations",
                    MULTUS_NETWORKS, json_text(strings_join(loader->pool, &networks, ",")), "spec",
                    "hostNetwork", false, "container", "resources", "limits", limits));
    return 0;
}

static void mount_adapters(const struct loader *loader, struct test *test)
{
    amend(loader, test,
          json_pack("{s:{s:[{s:s, s:{s:s}}]}, s:{s:{s:b}, s:[{s:s, s:s}]}}", "spec", "volumes",
                    "name", "infiniband", "hostPath", "path", INFINIBAND_DEVICES, "container",
                    "securityContext", "privileged", true, "volumeMounts", "name", "infiniband",
                    "mountPath", INFINIBAND_DEVICES));
}

static int read_adapters(struct loader *loader, const struct yaml_value *map, struct test *test)
{
    static const char *const accesses[] = {"devicePlugin", "hostPath", NULL};
    const struct yaml_value *attachments = loader_at(loader, map, "networkAttachments");
    bool is_attached = attachments->members.count > 0;
    struct pod_wishes *pod = &test->workload.pod;
    int is_mounted = 0;

    if (yaml_get_whole(map, "mlnxPerNode", &pod->adapters, loader->error) < 0 ||
        yaml_get_text(map, "nicResourceName", &pod->adapter_resource, loader->error) < 0 ||
        yaml_get_choice(map, "rdmaDeviceAccess", accesses, &is_mounted, loader->error) < 0)
        return -1;
    if (is_attached && (is_mounted || yaml_get(map, "nicResourceName")))
        return yaml_fail(attachments, loader->error,
                         "networkAttachments name their own devices, so leave out "
                         "nicResourceName and rdmaDeviceAccess");
    pod->counts_adapters |= is_attached || is_mounted || yaml_get(map, "mlnxPerNode");
    if (is_attached || is_mounted)
        pod->adapters = 0;
    if (is_mounted)
        mount_adapters(loader, test);
    return is_attached ? read_attachments(loader, attachments, test) : 0;
}

int read_pod_fields(struct loader *loader, const struct yaml_value *map, struct test *test)
{
    if (!loader->manifests->runs_pods)
        return 0;
    pod_take(loader, test, "spec", "imagePullSecrets", yaml_get(map, "imagePullSecrets"));
    pod_take(loader, test, "metadata", "labels",
             yaml_get(loader_at(loader, map, "workloadMetadata"), "labels"));
    return read_gang_scheduler(loader, map, test) < 0 ? -1 : read_adapters(loader, map, test);
}

int read_storage(struct loader *loader, const struct yaml_value *map, struct test *test)
{
    struct pod_wishes *pod = &test->workload.pod;

    if (!loader->manifests->runs_pods)
        return 0;
    if (yaml_get_text(map, "pvcName", &pod->claim, loader->error) < 0 ||
        yaml_get_text(map, "storageSize", &pod->storage_size, loader->error) < 0)
        return -1;
    return yaml_get_text(map, "storageClassName", &pod->storage_class, loader->error);
}

/* A trial has one kind of pod, so the override holds whichever of Kubeflow's jobs it names. */
void pod_take_override(const struct loader *loader, struct test *test,
                       const struct yaml_value *override)
{
    const struct yaml_value *containers = loader_at(loader, override, "spec.containers");
    json_t *spec = pod_keys_json(loader_at(loader, override, "spec"));

    json_object_del(spec, "containers");
    amend(loader, test,
          json_pack("{s:o, s:o}", "metadata",
                    pod_keys_json(loader_at(loader, override, "metadata")), "spec", spec));
    for (size_t i = 0; i < containers->members.count; i++) {
        json_t *container = pod_keys_json(containers->members.items[i]);
        json_object_del(container, "name");
        amend(loader, test, json_pack("{s:o}", "container", container));
    }
}
