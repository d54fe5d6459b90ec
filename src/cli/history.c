#include "campaign/targets.h"
#include "cli/commands.h"
#include "report/listings.h"

#include <stdio.h>

enum exit_status command_history(struct invocation *invocation)
{
    struct pool *pool = invocation->pool;
    struct targets targets = {0};
    const char *state = NULL;
    size_t limit = 20;
    bool json = false;
    const struct option_row options[] = {
        {"--nodes", 'w', "HOSTLIST", "Only the runs of these nodes, and only their statuses",
         .texts = &targets.nodes},
        {"--limit", 'n', "N", "How many runs (default 20)", .count = &limit},
        {"--state", 0, "DIR", "Where the store is (default: ~/.local/state/muster)",
         .text = &state},
        {"--json", 0, NULL, "Print JSON", .flag = &json},
        {0},
    };
    struct command_line line = {
        .usage = "muster history [OPTIONS]",
        .summary = "List past runs, newest first.",
        .example = "muster history -w n17",
        .options = options,
    };
    struct run_summaries runs = {0};

    if (!program_parse(invocation, &line))
        return invocation->status;
    if (targets_read(pool, &targets, &invocation->error) < 0)
        return EXIT_ERROR;

    struct store *store = store_open(state, false, &invocation->error);
    int result =
        store ? store_list_runs(store, pool, &targets.named, limit, &runs, &invocation->error) : -1;
    store_close(store);
    if (result < 0)
        return EXIT_ERROR;
    fputs(json ? json_to_document(pool, listing_runs_json(pool, &runs))
               : listing_runs_text(pool, &runs),
          stdout);
    return EXIT_PASS;
}
