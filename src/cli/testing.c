#include "cli/testing.h"

#include "base/text.h"
#include "cli/progress.h"
#include "model/launch.h"

#include <string.h>

enum {
    DEFAULT_QUEUE_WAIT = 30
};

struct testing testing_defaults(const char *command)
{
    return (struct testing){
        .running.order = {.command = command, .settings.queue_wait = DEFAULT_QUEUE_WAIT},
        .choice.checks_health = text_equal(command, "certify"),
    };
}

const struct option_row *testing_option_rows(struct pool *pool, struct testing *testing)
{
    struct order *order = &testing->running.order;
    struct settings *settings = &order->settings;
    struct choice *choice = &testing->choice;
    const struct option_row rows[] = {
        {"--file", 'f', "MANIFEST", "A file of CRE manifests; may be repeated",
         .texts = &choice->manifest_paths},
        {"--dry-run", 0, NULL,
         "Only print the groups and commands; with --quarantine, test but drain nothing",
         .flag = &order->is_dry},
        {"--set", 0, "TEST:OPTION=VALUE", "One of a test's options", .texts = &choice->assignments},
        {"--nodes-per-job", 0, "N", "Run tests of groups in jobs of this size",
         .count = &choice->nodes_per_job},
        {"--test-scale", 0, "SCALE", "Their scale: intra-node, intra-rack or full-scale",
         .text = &choice->scale},
        {"--test", 0, "NAME", "A test, such as compute/cpu; may be repeated",
         .texts = &choice->tests},
        {"--threshold", 0, "RULE", "Such as 'communication/tcp:bandwidth>=9000'",
         .texts = &choice->thresholds},
        {"--catalog", 0, "PATH", "A file or directory of the site's tests; may be repeated",
         .texts = &choice->catalogs},
        {"--health-config", 0, "FILE", "Expectations and waivers for health/node",
         .text = &choice->health_config, .mistaken_for = "--config"},
        {.table = reframe_option_rows(pool, &choice->reframe)},
        {.table = running_option_rows(pool, &testing->running)},
        {"--account", 'A', "NAME", "The account that the scheduler charges",
         .text = &settings->account},
        {"--queue-wait", 0, "DURATION", "How long to wait for busy nodes (default 30s)",
         .seconds = &settings->queue_wait},
        {"--connect-timeout", 0, "DURATION", "How long a node has to answer (default 20s)",
         .seconds = &settings->connect_timeout},
        {"--fan-out", 0, "N", "Connections being made at once (default 64)",
         .count = &settings->fan_out},
        {"--node-binary", 0, "FILE", "The muster-node to copy to the nodes",
         .text = &settings->node_binary},
        {"--scratch", 0, "DIR", "Where the disk test writes (default: a local disk)",
         .text = &settings->scratch},
        {"--interface", 0, "NAME", "The network to test, such as ib0",
         .text = &settings->interface},
        {"--ports", 0, "FROM-TO", "Ports that trials may listen on (default 20000-29999)",
         .text = &settings->ports},
        {"--container", 0, "RUNTIME",
         "pyxis, apptainer, podman or docker (default: what a node has)",
         .text = &settings->container},
        {"--no-container", 0, NULL, "Run workloads on the host, whatever their image",
         .flag = &testing->no_container},
        {"--shared", 0, "DIR", "Where all nodes see checkpoints (default: the home directory)",
         .text = &settings->shared},
        {"--gpu-arch", 0, "NAME", "For overrides and a dry run, such as h100",
         .text = &order->architecture},
        {"--platform", 0, "NAME", "Such as aws (default: by the nodes, or else onprem)",
         .text = &choice->platform},
        {0},
    };

    return pool_copy(pool, rows, COUNT_OF(rows), sizeof *rows);
}

static int settle_container(struct testing *testing, struct error *error)
{
    struct settings *settings = &testing->running.order.settings;

    if (testing->no_container && settings->container)
        return error_set(error, "--no-container and --container contradict each other");
    if (testing->no_container)
        settings->container = RUNTIME_NAMES[RUNTIME_NONE];
    if (settings->container && text_lookup(RUNTIME_NAMES, settings->container) < 0)
        return text_unknown(error, "container runtime", settings->container, RUNTIME_NAMES);
    return 0;
}

static void show_warnings(struct pool *pool, const struct strings *warnings,
                          const struct strings *shown)
{
    for (size_t i = 0; i < warnings->count; i++) {
        if (strings_find(shown, warnings->items[i]) == NO_INDEX)
            fprintf(stderr, "warning: %s\n",
                    text_printable(pool, warnings->items[i], strlen(warnings->items[i])));
    }
}

static int choose(struct pool *pool, struct testing *testing, struct error *error)
{
    struct order *order = &testing->running.order;
    struct choice *choice = &testing->choice;
    struct display display;

    if (settle_container(testing, error) < 0 || choice_read(pool, choice, order, error) < 0)
        return -1;

    struct strings early = choice->manifests.warnings;
    show_warnings(pool, &early, &(struct strings){0});
    bool may_ask_nodes = choice->manifest_paths.count > 0 || choice->reframe.paths.count > 0;
    display_start(&display, testing->running.quiet || !may_ask_nodes);
    order->announce = display_announce;
    order->context = &display;
    int result = choice_settle(pool, choice, order, error);
    display_finish(&display);
    order->announce = NULL;
    order->context = NULL;
    show_warnings(pool, &choice->manifests.warnings, &early);
    return result;
}

enum exit_status testing_carry_out(struct invocation *invocation, struct testing *testing)
{
    struct running *running = &testing->running;

    if (running_check(invocation, running, &invocation->error) < 0 ||
        (!running->order.resume && choose(invocation->pool, testing, &invocation->error) < 0))
        return running->order.interrupted ? EXIT_INTERRUPTED : EXIT_ERROR;
    return running_carry_out(invocation, running);
}
