/* In a child process: the directory may be on a file server. A bad file spoils only itself. */
#include "base/file.h"
#include "base/text.h"
#include "node/agent/collectors/collectors.h"
#include "node/agent/collectors/prom_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static const struct metric MODIFIED = {"node_textfile_mtime_seconds", METRIC_GAUGE,
                                       "When each file was last written, since 1970."};
static const struct metric FAILED = {"node_textfile_scrape_error", METRIC_GAUGE,
                                     "1 if a file or a part of one was left out."};

enum {
    MAX_NOTED_REPEATS = 10
};

struct state {
    struct strings directories;
    struct pool *pool; /* holds the metrics of the last collection */
};

/* All the files' samples, gathered into one batch. */
struct merger {
    struct pool *pool;
    struct batch *batch;
    struct dictionary names;
    LIST(const struct metric *) metrics; /* in the order of their names */
    struct dictionary series;
    size_t repeats;
};

static const struct option_row *options(struct collector_context *context)
{
    struct state *state = context->state;

    return COLLECTOR_OPTIONS(
        context, {"--textfile-directory", 0, "DIR", "Add the metrics in DIR/*.prom",
                  .texts = &state->directories, .mistaken_for = "--collector.textfile.*"});
}

static int configure(struct collector_context *context, struct error *error)
{
    const struct state *state = context->state;

    (void)error;
    if (state->directories.count == 0)
        context->refresh = 0; /* nothing can hang */
    return 0;
}

static const struct metric *find_metric(const struct merger *merger, const char *name)
{
    size_t index = dictionary_find(&merger->names, name);

    return index < merger->metrics.count ? merger->metrics.items[index] : NULL;
}

static void declare(struct merger *merger, struct metric metric)
{
    const struct metric *lasting = pool_copy(merger->pool, &metric, 1, sizeof metric);

    dictionary_add(merger->pool, &merger->names, metric.name);
    LIST_ADD(merger->pool, &merger->metrics, lasting);
    batch_declare(merger->batch, lasting);
}

static int check_family(const struct merger *merger, const struct prom_file *file,
                        const struct prom_family *family, struct error *error)
{
    const struct metric *earlier = find_metric(merger, family->name);

    if (text_starts_with(family->name, "node_textfile_"))
        return error_set(error, "%s is a name of the collector's own", family->name);
    if (earlier && earlier->type != family->type)
        return error_set(error, "%s has another type in an earlier file", family->name);

    for (const char *const *suffix = prom_file_suffixes(family->type); *suffix; suffix++) {
        const char *part = pool_printf(merger->pool, "%s%s", family->name, *suffix);
        size_t here = dictionary_find(&file->names, part);
        if ((!earlier && find_metric(merger, part)) ||
            (here != NO_INDEX && file->families.items[here].fixed))
            return error_set(error, "%s is both a metric and a part of %s", part, family->name);
    }
    return 0;
}

static void declare_family(struct merger *merger, const struct prom_family *family,
                           const char *path)
{
    struct pool *pool = merger->pool;
    const char *help = family->help;

    if (!help)
        help = pool_printf(pool, "From %s.", text_printable(pool, path, strlen(path)));
    declare(merger, (struct metric){family->name, family->type, help});
    for (const char *const *suffix = prom_file_suffixes(family->type); *suffix; suffix++) {
        const char *part = pool_printf(pool, "%s%s", family->name, *suffix);
        declare(merger, (struct metric){part, METRIC_PART, ""});
    }
}

static bool is_new(struct merger *merger, const struct metric *metric, struct labels labels)
{
    const char *spelling = merger->batch->text.data + labels.at;
    const char *series = pool_printf(merger->pool, "%s{%s}", metric->name, spelling);
    size_t known = merger->series.names.count;

    return dictionary_add(merger->pool, &merger->series, series) == known;
}

static void add_sample(struct merger *merger, const struct prom_file *file,
                       const struct prom_sample *sample, const char *path)
{
    struct batch *batch = merger->batch;
    const struct prom_family *family = &file->families.items[sample->family];
    const char *name = pool_printf(merger->pool, "%s%s", family->name, sample->suffix);
    struct labels labels =
        sample->labels.count ? batch_labels(batch, NO_LABELS, sample->labels.items) : NO_LABELS;

    if (!find_metric(merger, family->name))
        declare_family(merger, family, path);

    const struct metric *metric = find_metric(merger, name);
    if (is_new(merger, metric, labels))
        batch_add_verbatim(batch, metric, labels, sample->value);
    else if (merger->repeats++ < MAX_NOTED_REPEATS)
        batch_note(batch, "%s: line %zu: this series of %s has come before", path, sample->line,
                   name);
}

static void add_time(struct merger *merger, const char *path, double time)
{
    struct labels labels = LABELS(merger->batch, "file", path);

    if (is_new(merger, &MODIFIED, labels))
        batch_add(merger->batch, &MODIFIED, labels, time);
}

static int add_file(struct merger *merger, const char *path, struct error *error)
{
    struct prom_file file;
    struct stat status;

    if (stat(path, &status) < 0)
        return error_errno(error, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s is not a file", path);

    char *text = file_read_text(merger->pool, path, error);
    if (!text)
        return -1;
    if (prom_file_parse(merger->pool, text, &file, error) < 0)
        return error_prefix(error, "%s", path);
    for (size_t i = 0; i < file.families.count; i++) {
        const struct prom_family *family = &file.families.items[i];
        if (family->fixed && check_family(merger, &file, family, error) < 0)
            return error_prefix(error, "%s", path);
    }

    for (size_t i = 0; i < file.samples.count; i++)
        add_sample(merger, &file, &file.samples.items[i], path);
    add_time(merger, path, (double)status.st_mtime);
    return 0;
}

static void add_directory(struct merger *merger, const char *directory)
{
    const char *slash = text_ends_with(directory, "/") ? "" : "/";
    struct strings names = {0};
    struct error error;

    if (file_list(merger->pool, AT_FDCWD, directory, &names) < 0) {
        error_errno(&error, "cannot read %s", directory);
        batch_note(merger->batch, "%s", error.message);
    }
    for (size_t i = 0; i < names.count; i++) {
        const char *path = pool_printf(merger->pool, "%s%s%s", directory, slash, names.items[i]);
        if (text_ends_with(path, ".prom") && add_file(merger, path, &error) < 0)
            batch_note(merger->batch, "%s", error.message);
    }
}

static int collect(struct collector_context *context, struct batch *batch, struct error *error)
{
    struct state *state = context->state;

    (void)error;
    pool_destroy(state->pool);
    state->pool = pool_create();

    struct merger merger = {.pool = state->pool, .batch = batch};
    for (size_t i = 0; i < state->directories.count; i++)
        add_directory(&merger, state->directories.items[i]);
    batch_add(batch, &FAILED, NO_LABELS, batch->notes.length > 0 ? 1 : 0);
    return 0;
}

static void stop(struct collector_context *context)
{
    struct state *state = context->state;

    pool_destroy(state->pool);
}

const struct collector TEXTFILE_COLLECTOR = {
    .name = "textfile",
    .summary = "Metrics that the site's scripts leave in files",
    .of_host = true,
    .clash_flag = &FAILED,
    .state_size = sizeof(struct state),
    .refresh = 5,
    .on_demand = true,
    .options = options,
    .configure = configure,
    .collect = collect,
    .stop = stop,
};
