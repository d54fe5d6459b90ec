/* Mounts that answer from memory are measured at each collection, and the rest by a worker. */
#include "base/text.h"
#include "node/agent/collectors/collectors.h"
#include "node/agent/collectors/slow_volumes.h"
#include "node/agent/worker.h"

static const struct metric READ_ONLY = {"node_filesystem_readonly", METRIC_GAUGE,
                                        "1 if the file system cannot be written."};

struct state {
    struct volumes volumes;
    struct slow_volumes slow; /* only the worker's child touches it */
    struct collector_context slow_context;
    struct worker *worker; /* NULL until there is a mount that may hang */
};

static const struct option_row *options(struct collector_context *context)
{
    struct state *state = context->state;

    return COLLECTOR_OPTIONS(
        context, {"--exclude-mount", 0, "PATTERN", "Leave out mount points, such as '/home/*'",
                  .texts = &state->volumes.excluded, .mistaken_for = "--collector.filesystem.*"});
}

static int update(struct state *state, struct host *host, struct error *error)
{
    if (volumes_update(&state->volumes, host, error) < 0)
        return -1;
    if (!state->worker && state->volumes.may_hang > 0 && host->root.live)
        state->worker = worker_start(&SLOW_VOLUMES_COLLECTOR, &state->slow_context);
    return 0;
}

static int configure(struct collector_context *context, struct error *error)
{
    struct state *state = context->state;

    state->slow.volumes.excluded = state->volumes.excluded;
    state->slow_context = *context;
    state->slow_context.state = &state->slow;
    context->refresh = 0;
    update(state, context->host, error); /* for a head start; a failure will come again */
    return 0;
}

static bool starting(const struct collector_context *context)
{
    const struct state *state = context->state;

    return state->worker && worker_starting(state->worker);
}

static void take_figure(struct volumes *volumes, const struct batch *batch,
                        const struct family *family, enum figure figure)
{
    for (uint32_t at = family->first; at; at = batch->points.items[at].next) {
        const struct point *point = &batch->points.items[at];
        size_t index = dictionary_find(&volumes->by_labels, batch->text.data + point->labels.at);
        if (index != NO_INDEX && volumes->list.items[index].may_hang)
            volumes->list.items[index].figures.of[figure] = point->value;
    }
}

/* The worker's table may be older than ours, so its figures are matched to our mounts. */
static void take_slow_figures(struct state *state, struct batch *batch)
{
    struct error error;
    const struct batch *slow = worker_latest(state->worker, &error).batch;

    if (!slow) {
        if (!worker_starting(state->worker))
            batch_note(batch, "no sizes of mounts that may hang: %s", error.message);
        return;
    }
    buffer_add(&batch->notes, buffer_text(&slow->notes));
    for (size_t i = 0; i < slow->families.count; i++) {
        const struct family *family = &slow->families.items[i];
        for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
            if (text_equal(family->metric->name, FIGURE_METRICS[figure].name))
                take_figure(&state->volumes, slow, family, figure);
        }
    }
}

static int collect(struct collector_context *context, struct batch *batch, struct error *error)
{
    struct state *state = context->state;
    struct volumes *volumes = &state->volumes;
    bool live = context->host->root.live;

    if (update(state, context->host, error) < 0)
        return -1;
    for (size_t i = 0; i < volumes->list.count; i++) {
        struct volume *volume = &volumes->list.items[i];
        volume->figures =
            live && !volume->may_hang ? figures_measure(volume->point) : figures_unknown();
    }
    if (state->worker)
        take_slow_figures(state, batch);
    if (!live)
        batch_note(batch, "a recorded machine's file systems have no sizes");

    for (size_t i = 0; i < volumes->list.count; i++) {
        const struct volume *volume = &volumes->list.items[i];
        batch_add(batch, &READ_ONLY, volume_add(batch, volume), volume->read_only ? 1 : 0);
    }
    return 0;
}

static void stop(struct collector_context *context)
{
    struct state *state = context->state;

    if (state->worker)
        worker_stop(state->worker);
    volumes_release(&state->volumes);
}

const struct collector FILESYSTEM_COLLECTOR = {
    .name = "filesystem",
    .summary = "Room in file systems, and mounts that do not answer",
    .of_host = true,
    .state_size = sizeof(struct state),
    .refresh = 5,
    .options = options,
    .configure = configure,
    .starting = starting,
    .collect = collect,
    .stop = stop,
};
