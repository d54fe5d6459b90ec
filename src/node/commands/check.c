#include "base/text.h"
#include "node/commands/commands.h"
#include "node/health/checkup.h"
#include "node/health/summary.h"

#include <stdio.h>

struct request {
    struct checkup checkup;
    const char *root;
    bool json;
    bool lines;
    bool verbose;
};

static const char *format_health(struct pool *pool, const struct request *request,
                                 const struct health *health)
{
    struct buffer lines = {.pool = pool};

    if (request->json)
        return json_to_document(pool, summary_json(health));
    if (!request->lines)
        return summary_text(pool, health, request->verbose);
    health_write_lines(health, &lines);
    return buffer_text(&lines);
}

static enum exit_status carry_out(struct invocation *invocation, struct request *request)
{
    struct health health;
    struct root root;

    if (request->checkup.nhc_config && request->checkup.only.count > 0) {
        error_set(&invocation->error,
                  "--only chooses built-in checks, which --nhc-config replaces");
        return EXIT_ERROR;
    }
    if (root_open(&root, invocation->pool, request->root, &invocation->error) < 0)
        return EXIT_ERROR;

    request->checkup.forgetful = request->lines;
    int result = checkup_run(&root, &request->checkup, &health, &invocation->error);
    root_close(&root);
    if (result < 0)
        return EXIT_ERROR;
    fputs(format_health(invocation->pool, request, &health), stdout);
    return summary_exit_status(&health, request->checkup.prolog);
}

enum exit_status command_check(struct invocation *invocation)
{
    struct request request = {0};
    struct checkup *checkup = &request.checkup;
    const struct option_row options[] = {
        {"--config", 'c', "FILE", "Expectations and waivers (default: /etc/muster/health.conf)",
         .text = &checkup->config, .mistaken_for = "--health-config"},
        {"--nhc-config", 0, "FILE", "Run an nhc.conf instead of the built-in checks",
         .text = &checkup->nhc_config},
        {"--only", 0, "CHECK", "Such as gpu or ib/port; may be repeated", .texts = &checkup->only},
        {"--prolog", 0, NULL, "End within a second, and fail only for unmistakable faults",
         .flag = &checkup->prolog},
        {"--idle", 0, NULL, "No job is running, so work on a GPU is a leftover",
         .flag = &checkup->idle},
        {"--state", 0, "DIR", "Where counters are remembered (default: /run/muster, or in /tmp)",
         .text = &checkup->state},
        {"--root", 0, "DIR", "Read a recorded machine's /proc and /sys under DIR",
         .text = &request.root},
        {"--verbose", 'v', NULL, "List the checks that passed, too", .flag = &request.verbose},
        {"--json", 0, NULL, "Print JSON", .flag = &request.json},
        {"--lines", 0, NULL, "Print a JSON record a line for `muster`, which judges the counters",
         .flag = &request.lines},
        {0},
    };
    struct command_line line = {
        .usage = "muster-node check [OPTIONS]",
        .summary = "Look for faults in this machine without loading it. Exits with 0 if it is "
                   "sound, 1 if it\nis faulty, and 3 if something is suspect or went unchecked.",
        .example = "muster-node check --only gpu --verbose",
        .options = options,
        .instead_of_operands = "name a check with --only, and a file with --config or --nhc-config",
    };
    bool parsed = program_parse(invocation, &line);
    enum exit_status status = parsed ? carry_out(invocation, &request) : invocation->status;

    /* Slurm drains a node for any other exit, and a slip in a flag would be on every node. */
    if (status == EXIT_ERROR && text_lookup(invocation->argv, "--prolog") >= 0) {
        fprintf(stderr, "muster-node: nothing was checked: %s\n", invocation->error.message);
        return EXIT_PASS;
    }
    return status;
}
