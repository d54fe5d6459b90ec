#include "cli/quarantine.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "cli/commands.h"
#include "quarantine/release.h"
#include "store/ledger.h"

#include <stdio.h>

static bool is_blank(struct pool *pool, const char *text)
{
    return !text || *text_trim(pool_strdup(pool, text)) == '\0';
}

static int add_run(struct plea *plea, const char *id, struct rulings *rulings, struct error *error)
{
    struct settings *settings = &plea->arbiter.settings;
    struct store *store = store_open(plea->arbiter.state, false, error);
    const struct run *run = store ? store_load_run(store, plea->pool, id, error) : NULL;

    store_close(store);
    if (!run)
        return -1;
    if (!settings->via && run->settings.directory)
        return error_set(error, "that run had a command of your own, so name the scheduler with "
                                "--via, or give --via ssh");
    if (!settings->via) {
        *settings = run->settings;
        settings->reservation = NULL;
    }
    return quarantine_accuse_run(plea->pool, &plea->arbiter, run, rulings, error);
}

static int add_by_hand(struct plea *plea, struct addition *addition, const struct strings *catalogs,
                       struct rulings *rulings, struct error *error)
{
    struct catalog catalog;

    if (plea->nodes.count == 0)
        return error_set(error, "name the nodes, or with --run a run that found some faulty");
    if (is_blank(plea->pool, addition->reason))
        return error_set(error, "say what is wrong, with --reason TEXT");
    if (addition->test && (catalog_load(plea->pool, catalogs, &catalog, error) < 0 ||
                           !catalog_find_test(&catalog, addition->test, error)))
        return -1;
    if (!plea->arbiter.settings.via)
        plea->arbiter.settings.via = "ssh";
    addition->nodes = plea->nodes;
    return quarantine_add(plea->pool, &plea->arbiter, addition, rulings, error);
}

static enum exit_status add_action(struct invocation *invocation)
{
    struct error *error = &invocation->error;
    struct addition addition = {0};
    struct strings catalogs = {0};
    struct rulings rulings = {0};
    struct plea plea = {0};
    const char *run = NULL;
    const struct option_row options[] = {
        {"--reason", 0, "TEXT", "What is wrong", .text = &addition.reason},
        {"--test", 0, "NAME", "What a release must pass (default: the quick suite)",
         .text = &addition.test},
        {"--catalog", 0, "PATH", "A file or directory of the site's tests; may be repeated",
         .texts = &catalogs},
        {"--force", 0, NULL, "Go beyond the budget: the nodes count as acknowledged",
         .flag = &addition.is_forced},
        {"--run", 0, "RUN", "Instead, the nodes that this run proved faulty", .text = &run},
        {0},
    };
    struct command_line line = {
        .usage = "muster quarantine add NODES --reason TEXT | --run RUN [OPTIONS]",
        .summary = "Take nodes out of service, within the budget. Running jobs finish.",
        .example = "muster quarantine add n17 --via slurm --reason 'fan 2 rattles'",
        .options = options,
    };
    int result;

    if (!plea_parse(&plea, invocation, &line))
        return invocation->status;
    if (run && (plea.nodes.count > 0 || addition.reason || addition.test || addition.is_forced))
        result = error_set(error, "--run gives the nodes, reasons and tests, and cannot be forced");
    else if (run)
        result = add_run(&plea, run, &rulings, error);
    else
        result = add_by_hand(&plea, &addition, &catalogs, &rulings, error);
    return plea_print(&plea, &rulings, result, error);
}

static int release_all(struct plea *plea, struct release *release, struct rulings *rulings,
                       struct error *error)
{
    for (size_t i = 0; i < plea->nodes.count && !release->interrupted; i++) {
        const char *node = plea->nodes.items[i];
        struct arbiter arbiter;
        struct ruling ruling;

        if (plea_arbiter_for(plea, node, &arbiter, error) < 0 ||
            quarantine_release(plea->pool, &arbiter, release, node, &ruling, error) < 0)
            return -1;
        LIST_ADD(plea->pool, rulings, ruling);
    }
    return 0;
}

static int check_release(const struct plea *plea, bool is_forced, const char *peers,
                         struct release *release, struct error *error)
{
    if (plea->nodes.count == 0)
        return error_set(error, "name the nodes to release");
    if (is_forced && is_blank(plea->pool, release->forced_for))
        return error_set(error, "--force is recorded with its reason, so give --reason TEXT");
    if (!is_forced && release->forced_for)
        return error_set(error, "--reason is for --force; without that, the retest decides");
    return peers ? hostlist_expand(plea->pool, peers, &release->peers, error) : 0;
}

static enum exit_status release_action(struct invocation *invocation)
{
    struct error *error = &invocation->error;
    struct release release = {.events = DISPLAY_EVENTS};
    struct rulings rulings = {0};
    struct plea plea = {0};
    struct settings *settings = &plea.arbiter.settings;
    const char *peers = NULL;
    bool is_forced = false;
    const struct option_row options[] = {
        {"--passes", 0, "N", "Runs in a row that it must pass (default 3)",
         .count = &release.passes},
        {"--test", 0, "NAME", "Instead of the test that it failed; may be repeated",
         .texts = &release.tests},
        {"--load", 0, "NAME", "A test to run first, instead of the usual load; may be repeated",
         .texts = &release.load},
        {"--catalog", 0, "PATH", "A file or directory of the site's tests; may be repeated",
         .texts = &release.catalogs},
        {"--health-config", 0, "FILE", "Expectations and waivers for health/node",
         .text = &release.health_config, .mistaken_for = "--config"},
        {"--peers", 0, "HOSTLIST", "The nodes to choose its partners from", .text = &peers},
        {"--timeout", 0, "DURATION", "The deadline of each pass", .seconds = &settings->timeout},
        {"--account", 'A', "NAME", "The account of the retest's jobs", .text = &settings->account},
        {"--node-binary", 0, "FILE", "The muster-node to copy to the nodes",
         .text = &settings->node_binary},
        {"--force", 0, NULL, "Put it back with no retest; recorded with who and why",
         .flag = &is_forced},
        {"--reason", 0, "TEXT", "Why it is forced", .text = &release.forced_for},
        {0},
    };
    struct command_line line = {
        .usage = "muster quarantine release NODES [OPTIONS]",
        .summary =
            "Run the test that a node failed again, under load and with users' jobs kept off,\n"
            "and put the node back if it passes repeatedly. A refusal exits with 1.",
        .example = "muster quarantine release n17",
        .options = options,
    };

    if (!plea_parse(&plea, invocation, &line))
        return invocation->status;

    int result = check_release(&plea, is_forced, peers, &release, error);
    if (result == 0)
        result = release_all(&plea, &release, &rulings, error);

    enum exit_status status = plea_print(&plea, &rulings, result, error);
    return release.interrupted && status != EXIT_ERROR ? EXIT_INTERRUPTED : status;
}

static enum exit_status acknowledge_incident(const struct plea *plea, size_t id,
                                             struct error *error)
{
    if (plea->nodes.count > 0 || plea->arbiter.is_dry) {
        error_set(error, "--incident takes neither nodes nor --dry-run");
        return EXIT_ERROR;
    }

    struct store *store = store_open(plea->arbiter.state, true, error);
    int result = store ? ledger_acknowledge_incident(store, (int64_t)id, error) : -1;
    store_close(store);
    if (result < 0)
        return EXIT_ERROR;
    if (plea->json)
        fputs(json_to_document(plea->pool,
                               json_pack("{s:i, s:o}", "format", 1, "closed", json_count(id))),
              stdout);
    else
        printf("Incident %zu is acknowledged, and holds up no other drain.\n", id);
    return EXIT_PASS;
}

static int acknowledge_all(const struct plea *plea, struct rulings *rulings, struct error *error)
{
    if (plea->nodes.count == 0)
        return error_set(error, "name the nodes to acknowledge, or an incident with --incident");
    for (size_t i = 0; i < plea->nodes.count; i++) {
        struct strings one = {0};
        struct arbiter arbiter;

        strings_add(plea->pool, &one, plea->nodes.items[i]);
        if (plea_arbiter_for(plea, one.items[0], &arbiter, error) < 0 ||
            quarantine_acknowledge(plea->pool, &arbiter, &one, rulings, error) < 0)
            return -1;
    }
    return 0;
}

static enum exit_status ack_action(struct invocation *invocation)
{
    struct rulings rulings = {0};
    struct plea plea = {0};
    size_t incident = 0;
    const struct option_row options[] = {
        {"--incident", 0, "ID",
         "Instead, that incident, so that other faulty nodes are drained again",
         .count = &incident},
        {0},
    };
    struct command_line line = {
        .usage = "muster quarantine ack NODES | --incident ID [OPTIONS]",
        .summary = "Say that you know of these nodes. They stay out, but no longer count as held\n"
                   "out. Each still counts as newly drained for its hour.",
        .example = "muster quarantine ack 'n[17,40]'",
        .options = options,
    };

    if (!plea_parse(&plea, invocation, &line))
        return invocation->status;
    if (incident > 0)
        return acknowledge_incident(&plea, incident, &invocation->error);

    int result = acknowledge_all(&plea, &rulings, &invocation->error);
    return plea_print(&plea, &rulings, result, &invocation->error);
}

enum exit_status command_quarantine(struct invocation *invocation)
{
    static const char *const names[] = {"list", "add", "release", "ack", NULL};
    static enum exit_status (*const actions[])(struct invocation *) = {
        quarantine_list_action, add_action, release_action, ack_action};
    const char *first = invocation->argv[0];
    int action = first ? text_lookup(names, first) : -1;
    struct command_line line = {
        .usage = "muster quarantine list|add|release|ack [NODES] [OPTIONS]",
        .summary =
            "Take nodes out of service, and return them once they pass. Each action has its own\n"
            "--help.\n\n"
            "  list     The nodes in quarantine, the budget, and open incidents\n"
            "  add      Take nodes out of service\n"
            "  release  Retest nodes, and put back those that pass\n"
            "  ack      Take nodes off the budget's count of those held out",
        .example = "muster quarantine release n17",
        .options = (const struct option_row[]){{0}},
    };

    if (action >= 0) {
        invocation->argv++;
        return actions[action](invocation);
    }
    if (text_equal(first, "--help") || text_equal(first, "-h")) {
        program_parse(invocation, &line);
        return invocation->status;
    }
    for (size_t i = 1; first && first[0] == '-' && invocation->argv[i]; i++) {
        if (text_lookup(names, invocation->argv[i]) > 0) {
            error_set(&invocation->error, "the action comes first: muster quarantine %s ...",
                      invocation->argv[i]);
            return EXIT_ERROR;
        }
    }
    if (!first || first[0] == '-')
        return quarantine_list_action(invocation);
    text_unknown(&invocation->error, "action", first, names);
    return EXIT_ERROR;
}
