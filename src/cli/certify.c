#include "catalog/catalog.h"
#include "cli/commands.h"
#include "cli/running.h"

enum {
    DEFAULT_QUEUE_WAIT = 30
};

struct choice {
    struct strings tests;
    struct strings catalogs;
    struct strings thresholds;
};

static bool has_test(const struct tests *tests, const struct test *test)
{
    for (size_t i = 0; i < tests->count; i++) {
        if (tests->items[i] == test)
            return true;
    }
    return false;
}

static int add_tests(const struct catalog *catalog, const struct strings *names,
                     struct tests *tests, struct error *error)
{
    for (size_t i = 0; i < names->count; i++) {
        struct test *test = catalog_find_test(catalog, names->items[i], error);
        if (!test)
            return -1;
        if (!has_test(tests, test))
            LIST_ADD(catalog->pool, tests, test);
    }
    return 0;
}

static int choose_tests(struct pool *pool, const struct choice *choice, struct order *order,
                        struct error *error)
{
    struct catalog catalog;

    if (catalog_load(pool, &choice->catalogs, &catalog, error) < 0)
        return -1;
    if (!order->suite && choice->tests.count == 0)
        order->suite = "quick";
    if (order->suite) {
        const struct suite *suite = catalog_find_suite(&catalog, order->suite, error);
        if (!suite || add_tests(&catalog, &suite->tests, &order->tests, error) < 0)
            return -1;
        if (order->duration == 0)
            order->duration = suite->duration;
    }
    if (add_tests(&catalog, &choice->tests, &order->tests, error) < 0)
        return -1;

    for (size_t i = 0; i < choice->catalogs.count; i++)
        STRINGS_ADD(pool, &order->settings.test_options, "--catalog", choice->catalogs.items[i]);
    for (size_t i = 0; i < choice->thresholds.count; i++) {
        const struct test *test =
            catalog_set_threshold(&catalog, choice->thresholds.items[i], error);
        if (!test)
            return error_prefix(error, "--threshold");
        if (!has_test(&order->tests, test))
            return error_set(error, "--threshold: %s is not among the tests of this run",
                             test->name);
        STRINGS_ADD(pool, &order->settings.test_options, "--threshold",
                    choice->thresholds.items[i]);
    }
    return 0;
}

enum exit_status command_certify(struct invocation *invocation)
{
    struct running running = {
        .order = {.command = "certify", .settings.queue_wait = DEFAULT_QUEUE_WAIT}};
    struct order *order = &running.order;
    struct settings *settings = &order->settings;
    struct choice choice = {0};
    const struct option_row options[] = {
        {"--suite", 0, "NAME", "A suite of tests (default: quick)", .text = &order->suite},
        {"--test", 0, "NAME", "A test, such as compute/cpu; may be repeated",
         .texts = &choice.tests},
        {"--duration", 0, "DURATION", "Repeat the tests in passes that fill this time",
         .seconds = &order->duration},
        {"--threshold", 0, "RULE", "Such as 'communication/tcp:bandwidth>=9000'",
         .texts = &choice.thresholds},
        {"--catalog", 0, "PATH", "A file or directory of the site's tests",
         .texts = &choice.catalogs},
        {.table = running_option_rows(invocation->pool, &running)},
        {"--account", 'A', "NAME", "Slurm: the account", .text = &settings->account},
        {"--queue-wait", 0, "DURATION", "Slurm: how long to wait for busy nodes (default 30s)",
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
        {0},
    };
    struct command_line line = {
        .usage = "muster certify [OPTIONS]",
        .summary = "Run tests, diagnose what fails, and give a verdict. With no nodes named, the "
                   "target\nis this machine.",
        .example = "muster certify --via slurm -p gpu --suite burn-in --duration 8h",
        .options = options,
    };

    if (!program_parse(invocation, &line))
        return invocation->status;
    if (running_check(invocation, &running, &invocation->error) < 0 ||
        (!order->resume && choose_tests(invocation->pool, &choice, order, &invocation->error) < 0))
        return EXIT_ERROR;
    return running_carry_out(invocation, &running);
}
