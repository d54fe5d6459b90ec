#include "node/agent/collectors/collectors.h"
#include "node/agent/fields.h"
#include "node/agent/scan.h"

struct state {
    struct source source;
    struct fields fields;
};

static const struct option_row *options(struct collector_context *context)
{
    struct state *state = context->state;

    state->source.path = "proc/vmstat";
    state->fields = (struct fields){context->pool, "node_vmstat", "/proc/vmstat", METRIC_UNTYPED};
    STRINGS_ADD(context->pool, &state->fields.wanted, "oom_kill*", "pgpg*", "pswp*", "pg*fault*");
    return COLLECTOR_OPTIONS(
        context, {"--vmstat-field", 0, "PATTERN", "More of /proc/vmstat, such as 'numa_*'",
                  .texts = &state->fields.wanted, .mistaken_for = "--collector.vmstat.*"});
}

static int collect(struct collector_context *context, struct batch *batch, struct error *error)
{
    struct state *state = context->state;
    char *text = source_text(context->host, &state->source, error);

    if (!text)
        return -1;
    fields_rewind(&state->fields);
    for (char *line; (line = scan_line(&text));) {
        const char *key = scan_word(&line);
        fields_add(&state->fields, batch, "", key, "", scan_number(&line));
    }
    return 0;
}

const struct collector VMSTAT_COLLECTOR = {
    .name = "vmstat",
    .summary = "Paging, swapping and out-of-memory kills",
    .of_host = true,
    .state_size = sizeof(struct state),
    .options = options,
    .collect = collect,
};
