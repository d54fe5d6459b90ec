#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/running.h"
#include "formats/pattern.h"

#include <string.h>

enum {
    /* Each is a launcher on this machine, which is often a shared login node. */
    DEFAULT_JOBS = 256,
    DEFAULT_TIMEOUT = 24 * 3600,
};

struct shape {
    const char *pattern;
    bool lower_is_better;
    double tolerance;
    size_t group_size;
    size_t largest_group;
    double trial_timeout;
};

static int check_usage(struct pool *pool, const struct command_line *line,
                       const struct shape *shape, struct error *error)
{
    if (line->command.count == 0)
        return error_set(error, "give the command after '--', as in: %s", line->example);
    if (!shape->pattern && (shape->lower_is_better || shape->tolerance != DEFAULT_TOLERANCE))
        return error_set(error, "--lower-is-better and --tolerance need --metric");
    if (shape->tolerance <= 0 || shape->tolerance >= 1)
        return error_set(error, "--tolerance: it must lie between 0 and 100%%");
    if (shape->largest_group > 0 && shape->largest_group < shape->group_size)
        return error_set(error, "--largest-group is below --group-size");
    if (shape->pattern && pattern_check(shape->pattern, error) < 0)
        return error_prefix(error, "--metric");

    const char *program = line->command.items[0];
    bool is_named_by_group = strchr(program, '{') && !strchr(program, ' ');
    if (!is_named_by_group && !file_find_program(pool, program))
        return error_set(
            error, "cannot run '%.200s': there is no such program, or it is not executable%s",
            program, strchr(program, ' ') ? ". For a shell line, use: -- sh -c '...'" : "");
    return 0;
}

/* A command that ignores its group passes without having touched those nodes. */
static int check_use_of_group(const struct strings *command, bool quiet, struct error *error)
{
    static const char *const launchers[] = {"srun", "mpirun", "mpiexec", "ssh", "pdsh", NULL};
    const char *slash = strrchr(command->items[0], '/');
    const char *program = slash ? slash + 1 : command->items[0];

    if (test_names_its_nodes(command))
        return 0;
    if (text_lookup(launchers, program) >= 0)
        return error_set(error,
                         "%s is not told which nodes to run on; give it {nodes}, as in "
                         "`srun -N{count} -w {nodes}` or `mpirun -n {count} -host {nodes}`",
                         program);
    if (!quiet)
        fputs("warning: the command has no {nodes}, so the verdict means nothing unless it runs "
              "on those in $MUSTER_NODES\n",
              stderr);
    return 0;
}

static struct test *make_test(struct pool *pool, const struct strings *command,
                              const struct shape *shape)
{
    struct test *test =
        stages_test_of_command(pool, command, shape->pattern, shape->lower_is_better);

    test->group_size = shape->group_size;
    if (shape->largest_group > 0)
        test->largest_group = shape->largest_group;
    if (shape->trial_timeout > 0)
        test->timeout = shape->trial_timeout;
    if (shape->pattern)
        test->metrics.items[0].tolerance = shape->tolerance;
    return test;
}

enum exit_status command_diagnose(struct invocation *invocation)
{
    struct running running = {.order = {.command = "diagnose",
                                        .launcher = cluster_command_backend(),
                                        .settings.jobs = DEFAULT_JOBS}};
    struct order *order = &running.order;
    struct shape shape = {.tolerance = DEFAULT_TOLERANCE, .group_size = 2};
    const struct option_row options[] = {
        {"--metric", 0, "REGEX", "Its first capture in the output is the trial's figure",
         .text = &shape.pattern},
        {"--lower-is-better", 0, NULL, "The figure is a time or a latency",
         .flag = &shape.lower_is_better},
        {"--tolerance", 0, "SHARE", "A gap that is never a fault (default 5%)",
         .share = &shape.tolerance},
        {"--group-size", 0, "N", "The smallest group that CMD can run on (default 2)",
         .count = &shape.group_size},
        {"--largest-group", 0, "N", "The largest (default: all the nodes)",
         .count = &shape.largest_group},
        {"--trial-timeout", 0, "DURATION", "A trial that takes longer has failed (default 30m)",
         .seconds = &shape.trial_timeout},
        {"--dry-run", 0, NULL,
         "Only print the groups and commands; with --quarantine, test but drain nothing",
         .flag = &order->is_dry},
        {.table = running_option_rows(invocation->pool, &running)},
        {0},
    };
    struct command_line line = {
        .usage = "muster diagnose -w HOSTLIST [OPTIONS] -- CMD...",
        .summary =
            "Find the parts that make CMD fail or run slowly. It runs on this machine, with no "
            "shell,\n"
            "once for each group of nodes. {nodes} and {count} are replaced in its arguments, and\n"
            "MUSTER_NODES and MUSTER_ROUND are in its environment.",
        .example = "muster diagnose -w 'n[01-64]' --metric 'busbw ([0-9.]+)' -- srun -N{count} -w "
                   "{nodes} ./bench",
        .options = options,
        .instead_of_operands = "put '--' before the command, and name nodes as -w n1,n2",
        .takes_command = true,
    };

    if (!program_parse(invocation, &line))
        return invocation->status;
    if (running_check(invocation, &running, &invocation->error) < 0 ||
        (!order->resume && check_usage(invocation->pool, &line, &shape, &invocation->error) < 0))
        return EXIT_ERROR;

    if (!order->resume) {
        if (check_use_of_group(&line.command, running.quiet, &invocation->error) < 0)
            return EXIT_ERROR;
        if (shape.pattern && !shape.lower_is_better && !running.quiet)
            fputs("a higher figure counts as better; for a time, add --lower-is-better\n", stderr);
        LIST_ADD(invocation->pool, &order->tests,
                 make_test(invocation->pool, &line.command, &shape));
        if (order->settings.timeout == 0)
            order->settings.timeout = DEFAULT_TIMEOUT;
    }
    return running_carry_out(invocation, &running);
}
