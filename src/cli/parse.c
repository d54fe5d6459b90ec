#include "cli/parse.h"

#include "base/buffer.h"
#include "base/text.h"
#include "cli/commands.h"

#include <stdio.h>

static const struct kind {
    const char *name;
    const char *summary;
    const char *(*summarise)(struct pool *pool, const struct parse_request *request,
                             struct error *error);
} KINDS[] = {
    {"topology", "Slurm's topology.conf or topology.yaml, or `scontrol show topology`",
     parse_topology},
    {"sinfo", "What `sinfo` prints, best with -Nel", parse_sinfo},
    {"scontrol-node", "What `scontrol show node` prints", parse_scontrol_node},
    {"scontrol-partition", "What `scontrol show partition` prints", parse_scontrol_partition},
    {"qhost", "What Grid Engine's `qhost` prints", parse_qhost},
    {"pbsnodes", "What `pbsnodes -a` of PBS or Torque prints", parse_pbsnodes},
    {"hosts", "A host file", parse_hosts},
    {"kmsg", "A kernel log, from dmesg, journalctl, syslog or /dev/kmsg", parse_kmsg},
    {"nhc", "An nhc.conf: which lines `muster-node check --nhc-config` can run", parse_nhc},
    {"nccl", "The output of nccl-tests or rccl-tests", parse_nccl},
    {"training", "A log of Megatron or NeMo; with --profile, of any training job", parse_training},
    {"lammps", "A log of LAMMPS, or its screen output", parse_lammps},
    {"reframe", "A JSON report of ReFrame", parse_reframe},
};

static const char *describe_kinds(struct pool *pool)
{
    struct buffer text = {.pool = pool};

    buffer_add(&text, "Summarise a file as Muster reads it; '-' is standard input.\n\nKinds:");
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        buffer_printf(&text, "\n  %-20s%s", KINDS[i].name, KINDS[i].summary);
    return buffer_text(&text);
}

static const struct kind *kind_named(struct pool *pool, const char *name, struct error *error)
{
    struct strings known = {0};

    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (text_equal(KINDS[i].name, name))
            return &KINDS[i];
        strings_add(pool, &known, KINDS[i].name);
    }
    text_unknown(error, "kind", name, known.items);
    return NULL;
}

enum exit_status command_parse(struct invocation *invocation)
{
    enum exit_status status = EXIT_PASS;
    struct parse_request request = {.status = &status};
    const struct option_row options[] = {
        {"--json", 0, NULL, "Print JSON", .flag = &request.json},
        {"--config", 'c', "FILE", "kmsg: class Xids as this health.conf does",
         .text = &request.config},
        {"--host", 0, "NAME",
         "kmsg, nhc: use the lines of the configuration that are for this host",
         .text = &request.host},
        {"--profile", 0, "FILE", "nccl, training: read by this LogProfile, or a built-in one",
         .text = &request.profile},
        {"--reference", 0, "LOG", "lammps: exit with 1 unless the table matches this log's",
         .text = &request.reference},
        {"--tolerance", 0, "SHARE", "lammps: of each column's largest value (default 1e-6)",
         .text = &request.tolerance},
        {0},
    };
    struct command_line line = {
        .usage = "muster parse KIND FILE [OPTIONS]",
        .summary = describe_kinds(invocation->pool),
        .example = "scontrol show topology | muster parse topology -",
        .options = options,
        .max_operands = 2,
    };

    if (!program_parse(invocation, &line))
        return invocation->status;
    if (line.operands.count < 2) {
        error_set(&invocation->error,
                  "give a KIND and a FILE; `muster parse --help` lists the kinds");
        return EXIT_ERROR;
    }
    request.kind = line.operands.items[0];
    request.path = line.operands.items[1];

    const struct kind *kind = kind_named(invocation->pool, request.kind, &invocation->error);
    const char *text =
        kind ? kind->summarise(invocation->pool, &request, &invocation->error) : NULL;
    if (!text)
        return EXIT_ERROR;
    fputs(text, stdout);
    return status;
}
