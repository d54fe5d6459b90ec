/*
 * A watch's stream of events. The linker puts the input in the place of the connection. The list
 * before it is empty.
 */
#include "fuzz.h"

#include "cluster/kubernetes/api/pager.h"
#include "cluster/kubernetes/api/transfer.h"

static struct {
    const struct kube_pager_events *pager_events;
    struct kube_transfer_spec stream;
    void *watch;
} server;

struct kube_pager *__wrap_kube_pager_start(struct kube *kube, const char *path,
                                           const struct kube_pager_events *events, void *context);
struct kube_pager *__wrap_kube_pager_start(struct kube *kube, const char *path,
                                           const struct kube_pager_events *events, void *context)
{
    (void)kube;
    (void)path;
    server.pager_events = events;
    server.watch = context;
    return NULL;
}

struct kube_transfer *__wrap_kube_transfer_start(struct kube *kube,
                                                 const struct kube_transfer_spec *spec);
struct kube_transfer *__wrap_kube_transfer_start(struct kube *kube,
                                                 const struct kube_transfer_spec *spec)
{
    (void)kube;
    EXPECT(!strpbrk(spec->path, " \r\n#"));
    server.stream = *spec;
    return NULL;
}

void __wrap_kube_discard(struct kube *kube, void (*destroy)(void *thing), void *thing);
void __wrap_kube_discard(struct kube *kube, void (*destroy)(void *thing), void *thing)
{
    (void)kube;
    destroy(thing);
}

static void on_changed(void *present, json_t *object)
{
    EXPECT(kube_text(object, "metadata.uid") && kube_text(object, "metadata.name"));
    json_object_set_new(present, kube_text(object, "metadata.uid"), json_true());
}

static void on_deleted(void *present, json_t *object)
{
    EXPECT(kube_text(object, "metadata.uid"));
    json_object_del(present, kube_text(object, "metadata.uid"));
}

static void answer_with_an_empty_list(void)
{
    server.pager_events->ended(server.watch, &(struct kube_reply){.ok = true}, "1");
}

static bool run_watch(struct input *input)
{
    static const struct kube_watch_events events = {on_changed, on_deleted};
    struct kube kube = {input->pool, loop_create(&input->error)};
    json_t *present = json_object();

    EXPECT(kube.loop);
    server.stream.data = NULL;
    struct kube_watch *watch = kube_watch_start(&kube, "/api/v1/pods", &events, present);
    answer_with_an_empty_list();
    while (!server.stream.data)
        loop_turn(kube.loop, 1);
    server.stream.data(server.stream.context, input->text, input->length);

    bool has_objects = json_object_size(present) > 0;
    kube_watch_end(watch);
    loop_destroy(kube.loop);
    json_decref(present);
    return has_objects;
}

const struct target KUBERNETES_WATCH_TARGETS[] = {
    {"kube-watch", run_watch},
    {0},
};
