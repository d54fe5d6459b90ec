/* muster-node: the part of Muster that runs on every node. */
#include "base/program.h"
#include "base/text.h"
#include "node/bench/bench.h"
#include "node/facts.h"
#include "node/session/session.h"

#include <stdio.h>
#include <stdlib.h>

static enum exit_status run_facts(struct invocation *invocation)
{
    const char *directory = NULL;
    const char *scratch = NULL;
    double patience = -1;
    bool json = false;
    const struct option_row options[] = {
        {"--root", 0, "DIR", "Read a recorded machine's /proc and /sys under DIR",
         .text = &directory},
        {"--scratch", 0, "DIR", "Describe DIR as the disk under test", .text = &scratch},
        {"--wait-idle", 0, "DURATION", "Report others' load, waiting this long for it to stop",
         .seconds = &patience},
        {"--json", 0, NULL, "Print JSON, which is also the default", .flag = &json},
        {0},
    };
    struct command_line line = {
        .usage = "muster-node facts [OPTIONS]",
        .summary = "Describe this machine: CPUs, memory, network and scratch disk.",
        .example = "muster-node facts | jq .cpu",
        .options = options,
    };
    struct root root;

    if (!program_parse(invocation, &line))
        return invocation->status;
    if (root_open(&root, invocation->pool, directory, &invocation->error) < 0)
        return EXIT_ERROR;

    json_t *facts = facts_gather(&root, scratch);
    if (patience >= 0 && root.live)
        facts_add_load(&root, facts, patience);
    fputs(json_to_document(invocation->pool, facts), stdout);
    root_close(&root);
    return EXIT_PASS;
}

static enum exit_status print_result(const struct bench_result *result)
{
    fputs(bench_format(result), stdout);
    if (result->outcome == BENCH_FAILED)
        fprintf(stderr, "%s\n", result->message);
    if (result->outcome == BENCH_FAILED || result->outcome == BENCH_WRONG)
        return EXIT_FAIL;
    return result->outcome == BENCH_CANNOT_RUN ? EXIT_INCOMPLETE : EXIT_PASS;
}

static enum exit_status run_bench(struct invocation *invocation)
{
    static const char *const names[] = {"cpu", "memory", "disk", "tcp", NULL};
    void (*const benches[])(const struct root *, const struct bench_settings *,
                            struct bench_result *) = {bench_cpu, bench_memory, bench_disk,
                                                      bench_tcp};
    struct bench_settings settings = {.seconds = 1};
    const struct option_row options[] = {
        {"--seconds", 0, "DURATION", "How long to measure (default 1s)",
         .seconds = &settings.seconds},
        {"--size", 0, "BYTES", "memory, disk: how much to use, such as 8G", .size = &settings.size},
        {"--scratch", 0, "DIR", "disk: where to write (default: a local disk)",
         .text = &settings.scratch},
        {"--streams", 0, "N", "tcp: connections a link (default: by CPU count)",
         .count = &settings.streams},
        {"--vector", 0, "SET", "cpu, memory: avx512, avx2, sse2 or neon (default: the widest)",
         .text = &settings.vector},
        {0},
    };
    struct command_line line = {
        .usage = "muster-node bench cpu|memory|disk|tcp [OPTIONS]",
        .summary = "Measure one part of this machine, checking every answer.",
        .example = "muster-node bench memory --seconds 5",
        .options = options,
        .max_operands = 1,
    };
    struct bench_result result = {.pool = invocation->pool};
    struct root root;

    if (!program_parse(invocation, &line))
        return invocation->status;
    if (line.operands.count == 0 || settings.seconds <= 0) {
        error_set(&invocation->error, "usage: %s, with --seconds above 0", line.usage);
        return EXIT_ERROR;
    }

    int chosen = text_lookup(names, line.operands.items[0]);
    if (chosen < 0) {
        text_unknown(&invocation->error, "benchmark", line.operands.items[0], names);
        return EXIT_ERROR;
    }
    if (root_open(&root, invocation->pool, NULL, &invocation->error) < 0)
        return EXIT_ERROR;
    if (!settings.scratch)
        settings.scratch = getenv("MUSTER_SCRATCH");
    benches[chosen](&root, &settings, &result);
    root_close(&root);
    return print_result(&result);
}

static enum exit_status run_session(struct invocation *invocation)
{
    struct command_line line = {
        .usage = "muster-node session",
        .summary = "Run commands for `muster`, which starts this by itself.",
        .example = "ssh n1 muster-node session",
    };

    if (!program_parse(invocation, &line))
        return invocation->status;
    return session_serve(&invocation->error) < 0 ? EXIT_ERROR : EXIT_PASS;
}

int main(int argc, char **argv)
{
    static const struct command commands[] = {
        {"facts", "Describe this machine", run_facts},
        {"bench", "Measure its CPU, memory, disk or network", run_bench},
        {"session", "Run commands for `muster`", run_session},
        {0},
    };
    static const struct program program = {
        .name = "muster-node",
        .summary = "Inspect and measure one node.",
        .example = "muster-node bench cpu",
        .commands = commands,
    };

    (void)argc;
    return program_main(&program, argv);
}
