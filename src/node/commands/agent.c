#include "node/agent/agent.h"
#include "node/commands/commands.h"

#include <stdio.h>

static void log_line(const char *line)
{
    fprintf(stderr, "muster-node: %s\n", line);
}

static int check_options(const struct agent *agent, bool once, struct error *error)
{
    bool serves = agent->listen || push_wanted(agent->push);

    if (once && serves)
        return error_set(error, "--once prints the metrics, and takes no other output");
    if (!once && !serves)
        return error_set(error, "there is no output; try --listen :9100, or --once");
    if (agent->http_timeout <= 0)
        return error_set(error, "--http-timeout: it must be above 0");
    if (agent->settings.refresh == 0)
        return error_set(error, "--refresh: it must be above 0");
    return 0;
}

static int print_once(const struct agent *agent, struct error *error)
{
    struct buffer text = {.pool = agent->pool};

    if (agent_run_once(agent, &text, error) < 0)
        return -1;
    fputs(buffer_text(&text), stdout);
    return 0;
}

enum exit_status command_agent(struct invocation *invocation)
{
    struct pool *pool = invocation->pool;
    struct agent agent = {
        .pool = pool,
        .registry = registry_create(pool),
        .push = push_create(pool),
        .settings = {.refresh = -1, .log = log_line},
        .http_timeout = 10,
        .max_connections = 32,
    };
    bool once = false;
    const struct option_row options[] = {
        {"--listen", 0, "ADDR:PORT", "Serve /metrics; :9100 is every address",
         .text = &agent.listen, .mistaken_for = "--web.listen-address"},
        {"--once", 0, NULL, "Print the metrics and exit", .flag = &once},
        {"--collectors", 0, "LIST", "Names, or default, host or all; -NAME takes one away",
         .text = &agent.settings.collectors, .mistaken_for = "--?(no-)collector.+([!.])"},
        {"--root", 0, "DIR", "Read a recorded machine's /proc and /sys under DIR",
         .text = &agent.settings.root},
        {"--exclude-device", 0, "PATTERN",
         "Leave out disks, interfaces and adapters, such as 'veth*'",
         .texts = &agent.settings.excluded_devices,
         .mistaken_for = "--collector.*.@(device-exclude|ignored-devices)"},
        {"--refresh", 0, "DURATION", "How often to read what can hang (default 5s)",
         .seconds = &agent.settings.refresh},
        {"--http-timeout", 0, "DURATION", "Time for a request, and for its answer (default 10s)",
         .seconds = &agent.http_timeout},
        {"--max-connections", 0, "N", "HTTP connections at once (default 32)",
         .count = &agent.max_connections},
        {.table = registry_options(agent.registry)},
        {.table = push_options(agent.push)},
        {0},
    };
    struct command_line line = {
        .usage = "muster-node agent [OPTIONS]",
        .summary = pool_printf(pool, "Serve or push this machine's metrics.\n\nCollectors:%s",
                               registry_describe(agent.registry)),
        .example = "muster-node agent --listen :9100 --collectors host,gpu",
        .options = options,
    };
    struct error *error = &invocation->error;

    if (!program_parse(invocation, &line))
        return invocation->status;
    if (check_options(&agent, once, error) < 0)
        return EXIT_ERROR;

    int result = once ? print_once(&agent, error) : agent_run(&agent, error);
    return result < 0 ? EXIT_ERROR : EXIT_PASS;
}
