#include "cli/export.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "cli/commands.h"
#include "export/elasticsearch/export.h"

#include <math.h>
#include <stdio.h>

enum {
    RETRIES_AFTER_A_RUN = 1,
    SECONDS_AFTER_A_RUN = 15,
    RETRIES_BY_HAND = 5,
    REQUEST_SECONDS_BY_HAND = 120,
};

static int carry_out(struct pool *pool, const char *state, struct elastic_export *export,
                     struct error *error)
{
    struct store *store = store_open(state, !export->rehearsal, error);
    int result = store ? elastic_export(pool, store, export, error) : -1;

    store_close(store);
    if (export->warning)
        fprintf(stderr, "warning: %s\n", export->warning);
    if (result < 0 && export->runs_left > 0 && export->runs.count == 0)
        error_prefix(error, "%zu run%s for the next export", export->runs_left,
                     export->runs_left == 1 ? " waits" : "s wait");
    return result;
}

void export_if_configured(const char *state)
{
    struct pool *pool = pool_create();
    struct elastic_export export = {
        .patience = {RETRIES_AFTER_A_RUN, SECONDS_AFTER_A_RUN, clock_now() + SECONDS_AFTER_A_RUN}};
    struct error error;

    fflush(stdout);
    if (elastic_settle(pool, &export.settings, &error) < 0 ||
        (export.settings.url && carry_out(pool, state, &export, &error) < 0))
        fprintf(stderr, "warning: %s\n", text_excerpt(pool, error.message, sizeof error.message));
    pool_destroy(pool);
}

static int print_item(void *context, const char *item, struct error *error)
{
    (void)context;
    return fputs(item, stdout) < 0 ? error_errno(error, "cannot write") : 0;
}

static void print_outcome(struct pool *pool, const struct elastic_export *export, bool json)
{
    const struct elastic_settings *settings = &export->settings;

    if (json)
        fputs(json_to_document(pool, json_pack("{s:o, s:o, s:o, s:o, s:o}", "url",
                                               json_text(settings->url), "index",
                                               json_text(settings->index), "runs",
                                               json_count(export->runs_sent), "documents",
                                               json_count(export->documents), "waiting",
                                               json_count(export->runs_left))),
              stdout);
    else if (export->runs_sent > 0 || export->documents > 0)
        printf("Sent %zu run%s, as %zu document%s, to %s/%s\n", export->runs_sent,
               text_plural(export->runs_sent), export->documents, text_plural(export->documents),
               settings->url, settings->index);
    else if (export->runs_left == 0)
        printf("No run is waiting to go to %s/%s\n", settings->url, settings->index);
}

static int settle(struct pool *pool, const struct command_line *line, struct elastic_export *export,
                  struct error *error)
{
    static const char *const destinations[] = {"elasticsearch", "opensearch", NULL};

    if (line->operands.count == 0)
        return error_set(error, "give a destination, as in: %s", line->example);
    if (text_lookup(destinations, line->operands.items[0]) < 0)
        return text_unknown(error, "destination", line->operands.items[0], destinations);
    strings_add_all(pool, &export->runs, line->operands.items + 1);
    if (export->again && export->runs.count > 0)
        return error_set(error, "a run that is named is sent anyway, so leave out --again");
    if (elastic_settle(pool, &export->settings, error) < 0)
        return -1;
    if (!export->settings.url && !export->rehearsal)
        return error_set(error, "name the server with --url, in MUSTER_ELASTICSEARCH_URL or in "
                                "/etc/muster/elasticsearch.yaml");
    return 0;
}

enum exit_status command_export(struct invocation *invocation)
{
    static const struct document_sink printer = {print_item};
    struct elastic_export export = {
        .patience = {RETRIES_BY_HAND, REQUEST_SECONDS_BY_HAND, INFINITY}};
    struct elastic_settings *settings = &export.settings;
    struct pool *pool = invocation->pool;
    const char *state = NULL;
    bool is_dry = false;
    bool json = false;
    const struct option_row options[] = {
        {"--url", 0, "URL", "The server (default: the site's)", .text = &settings->url},
        {"--index", 0, "NAME", "The index (default muster-results)", .text = &settings->index},
        {"--user", 0, "NAME", "Log in with a password", .text = &settings->user},
        {"--password-file", 0, "FILE", "Or set MUSTER_ELASTICSEARCH_PASSWORD",
         .text = &settings->password_file},
        {"--api-key-file", 0, "FILE", "Or set MUSTER_ELASTICSEARCH_API_KEY",
         .text = &settings->api_key_file},
        {"--ca-file", 0, "FILE", "Trust this authority for TLS", .text = &settings->ca_file},
        {"--again", 0, NULL, "Send every run, as after the index was lost", .flag = &export.again},
        {"--dry-run", 0, NULL, "Only print the documents, as a bulk request", .flag = &is_dry},
        {"--state", 0, "DIR", "Where the store is (default: ~/.local/state/muster)",
         .text = &state},
        {"--json", 0, NULL, "Print JSON", .flag = &json},
        {0},
    };
    struct command_line line = {
        .usage = "muster export elasticsearch [RUN]... [OPTIONS]",
        .summary = "Send results to Elasticsearch or OpenSearch: the runs that are named, or else "
                   "all\nthat it does not have yet. Sending a run twice duplicates nothing.",
        .example = "muster export elasticsearch --url https://search:9200 --api-key-file key",
        .options = options,
        .max_operands = SIZE_MAX,
    };

    if (!program_parse(invocation, &line))
        return invocation->status;
    export.rehearsal = is_dry ? &printer : NULL;
    if (settle(pool, &line, &export, &invocation->error) < 0)
        return EXIT_ERROR;

    int result = carry_out(pool, state, &export, &invocation->error);
    if (!is_dry && (result == 0 || export.runs_left > 0))
        print_outcome(pool, &export, json);
    return result < 0 ? EXIT_ERROR : EXIT_PASS;
}
