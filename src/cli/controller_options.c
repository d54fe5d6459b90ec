#include "cli/controller_options.h"

#include "base/buffer.h"
#include "base/text.h"
#include "service/controller/kinds.h"

#include <stdio.h>

const struct option_row *access_option_rows(struct pool *pool, struct kube_access *access)
{
    const struct option_row rows[] = {
        {"--kubeconfig", 0, "FILE", "The credentials (default: as for kubectl)",
         .text = &access->kubeconfig},
        {"--context", 0, "NAME", "The context in them", .text = &access->context},
        {0},
    };

    return pool_copy(pool, rows, COUNT_OF(rows), sizeof *rows);
}

const struct option_row *
controller_option_rows(struct pool *pool, struct controller_settings *settings, const char **mode)
{
    const struct option_row rows[] = {
        {"--group", 0, "GROUP", "cre.nvidia.com (default) or nvcre.nvidia.com",
         .text = &settings->group},
        {"--catalog", 0, "PATH", "A file or directory of the site's tests; may be repeated",
         .texts = &settings->catalogs},
        {"--health-config", 0, "FILE", "Expectations and waivers for health/node",
         .text = &settings->health_config, .mistaken_for = "--config"},
        {"--node-image", 0, "IMAGE", "The image for tests that have none",
         .text = &settings->node_image},
        {"--topology-key", 0, "LABEL", "The label that names a node's leaf",
         .text = &settings->topology_key},
        {"--quarantine", 0, "WHEN", "on-request (default), always or never", .text = mode},
        {"--max-hourly", 0, "SHARE", "Of the nodes, quarantined in an hour (default 2%)",
         .share = &settings->budget.hourly},
        {"--max-held", 0, "SHARE", "Of the nodes, in quarantine (default 10%)",
         .share = &settings->budget.fleet},
        {"--max-leaf", 0, "SHARE", "Of any leaf, in quarantine (default 25%)",
         .share = &settings->budget.leaf},
        {"--max-runs", 0, "N", "Runs at once, on different nodes (default 4)",
         .count = &settings->most_runs},
        {"--node-wait", 0, "DURATION",
         "How long a resource waits for a node to match (default 10m)",
         .seconds = &settings->node_wait},
        {0},
    };

    return pool_copy(pool, rows, COUNT_OF(rows), sizeof *rows);
}

int controller_options_settle(struct controller_settings *settings, const char *mode,
                              struct error *error)
{
    int quarantine = mode ? text_lookup(QUARANTINE_MODE_NAMES, mode) : QUARANTINE_ON_REQUEST;

    if (quarantine < 0)
        return text_unknown(error, "quarantine mode", mode, QUARANTINE_MODE_NAMES);
    settings->quarantine = (enum quarantine_mode)quarantine;
    if (!settings->group)
        settings->group = CRE_GROUPS[0];
    if (text_lookup(CRE_GROUPS, settings->group) < 0)
        return text_unknown(error, "group", settings->group, CRE_GROUPS);
    return 0;
}

const struct option_row *pull_secret_option_rows(struct pool *pool, struct pull_secret *secret)
{
    const struct option_row rows[] = {
        {"--image-pull-secret-file", 0, "FILE",
         "A registry's password or NGC key; or set " PULL_SECRET_VARIABLE, .text = &secret->file},
        {"--image-pull-secret", 0, "KEY", "The same, where the shell's history can keep it",
         .text = &secret->password},
        {0},
    };

    return pool_copy(pool, rows, COUNT_OF(rows), sizeof *rows);
}

void print_activity(const char *line)
{
    struct pool *scratch = pool_create();

    fprintf(stderr, "%s\n", text_excerpt(scratch, line, 2000));
    pool_destroy(scratch);
}

const char *checkup_text(struct pool *pool, const struct checkup *checkup)
{
    struct buffer text = {.pool = pool};

    for (size_t i = 0; i < checkup->parts.count; i++) {
        const struct installed_part *part = &checkup->parts.items[i];
        buffer_printf(&text, "%-12s  %-9s  %s\n", part->name, part->is_sound ? "ok" : "NOT READY",
                      part->detail);
    }
    return buffer_text(&text);
}
