#include "base/file.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/commands.h"
#include "formats/hostfile.h"
#include "formats/topology_conf.h"
#include "report/listings.h"

#include <stdio.h>

static const char *parse_topology(struct pool *pool, const char *path, bool json,
                                  struct error *error)
{
    struct topology topology = {0};

    if (topology_conf_load(pool, path, &topology, error) < 0)
        return NULL;
    return json ? json_to_document(pool, listing_topology_json(&topology))
                : listing_topology_text(pool, &topology);
}

static const char *parse_hosts(struct pool *pool, const char *path, bool json, struct error *error)
{
    char *text = file_read_text(pool, path, error);
    struct strings hosts = {0};
    struct dictionary distinct = {0};

    if (!text || hostfile_read(pool, path, text, &hosts, error) < 0)
        return NULL;
    for (size_t i = 0; i < hosts.count; i++)
        dictionary_add(pool, &distinct, hosts.items[i]);

    size_t count = distinct.names.count;
    const char *folded = hostlist_fold(pool, &hosts);
    if (!json)
        return pool_printf(pool, "%zu node%s: %s\n", count, text_plural(count), folded);
    return json_to_document(pool,
                            json_pack("{s:i, s:s, s:{s:o, s:s}, s:o}", "format", 1, "kind", "hosts",
                                      "summary", "nodes", json_count(count), "hostlist", folded,
                                      "nodes", json_texts(&distinct.names)));
}

enum exit_status command_parse(struct invocation *invocation)
{
    static const struct {
        const char *name;
        const char *(*summarise)(struct pool *pool, const char *path, bool json,
                                 struct error *error);
    } kinds[] = {{"topology", parse_topology}, {"hosts", parse_hosts}};
    bool json = false;
    const struct option_row options[] = {{"--json", 0, NULL, "Print JSON", .flag = &json}, {0}};
    struct command_line line = {
        .usage = "muster parse KIND FILE [OPTIONS]",
        .summary =
            "Summarise a file as Muster reads it; '-' is standard input. KIND is topology "
            "(Slurm's\n"
            "topology.conf, or what `scontrol show topology` prints) or hosts (a host file).",
        .example = "scontrol show topology | muster parse topology -",
        .options = options,
        .max_operands = 2,
    };
    struct strings known = {0};

    if (!program_parse(invocation, &line))
        return invocation->status;
    if (line.operands.count < 2) {
        error_set(&invocation->error, "usage: %s", line.usage);
        return EXIT_ERROR;
    }

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        strings_add(invocation->pool, &known, kinds[i].name);
        if (!text_equal(kinds[i].name, line.operands.items[0]))
            continue;

        const char *text =
            kinds[i].summarise(invocation->pool, line.operands.items[1], json, &invocation->error);
        if (text)
            fputs(text, stdout);
        return text ? EXIT_PASS : EXIT_ERROR;
    }
    text_unknown(&invocation->error, "kind", line.operands.items[0], known.items);
    return EXIT_ERROR;
}
