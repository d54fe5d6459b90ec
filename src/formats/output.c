#include "formats/output.h"

#include "base/json.h"
#include "base/text.h"
#include "formats/pattern.h"

#include <math.h>
#include <string.h>

enum {
    MOST_MEASUREMENTS = 100000,
    MOST_DEVICES = 16384,
    LONGEST_MESSAGE = 240,
    LONGEST_DEVICE = 64,
};

struct output_reader {
    struct pool *pool;
    const struct test *test;
    struct pattern **patterns; /* by metric; NULL where it has none */
};

struct output_reader *output_reader_create(struct pool *pool, const struct test *test,
                                           struct error *error)
{
    struct output_reader *reader = POOL_NEW(pool, struct output_reader);

    reader->pool = pool;
    reader->test = test;
    reader->patterns = POOL_ARRAY(pool, struct pattern *, test->metrics.count);
    for (size_t i = 0; i < test->metrics.count; i++) {
        const char *expression = test->metrics.items[i].pattern;
        if (!expression)
            continue;
        reader->patterns[i] = pattern_compile(expression, error);
        if (!reader->patterns[i]) {
            output_reader_destroy(reader);
            return NULL;
        }
    }
    return reader;
}

void output_reader_destroy(struct output_reader *reader)
{
    for (size_t i = 0; reader && i < reader->test->metrics.count; i++)
        pattern_destroy(reader->patterns[i]);
}

static bool has_reported(const struct trial *trial, size_t metric, size_t node)
{
    for (size_t i = 0; i < trial->measurements.count; i++) {
        const struct measurement *measurement = &trial->measurements.items[i];
        if (measurement->metric == metric && (node == NO_INDEX || measurement->node == node))
            return true;
    }
    return false;
}

static const char *read_device(struct pool *pool, const json_t *line)
{
    const char *device = json_get_text(line, "device");

    return device && *device ? text_excerpt(pool, device, LONGEST_DEVICE) : NULL;
}

static void read_identity(struct pool *pool, struct trial *trial, size_t node, const json_t *line)
{
    struct named_device named = {node, read_device(pool, line), identity_from_json(pool, line)};

    if (named.name && identity_is_known(&named.identity) && trial->devices.count < MOST_DEVICES &&
        !trial_identify(trial, node, named.name))
        LIST_ADD(pool, &trial->devices, named);
}

static void read_complaint(struct pool *pool, struct trial *trial, size_t node, const json_t *line)
{
    static const struct {
        const char *key;
        enum outcome outcome;
    } complaints[] = {
        {"wrong", OUTCOME_WRONG},
        {"failed", OUTCOME_FAILED},
        {"cannot_run", OUTCOME_CANNOT_RUN},
        {"absent", OUTCOME_ABSENT},
    };

    for (size_t i = 0; i < COUNT_OF(complaints); i++) {
        const char *message = json_get_text(line, complaints[i].key);
        bool outranks = complaints[i].outcome == OUTCOME_WRONG && trial->outcome != OUTCOME_WRONG;
        if (message && (trial->outcome == OUTCOME_CANCELLED || outranks)) {
            trial->outcome = complaints[i].outcome;
            trial->message = text_excerpt(pool, message, LONGEST_MESSAGE);
            trial->reporter = node;
            trial->device = read_device(pool, line);
        }
    }
}

static void read_measurement(const struct output_reader *reader, struct trial *trial, size_t node,
                             const json_t *line)
{
    size_t metric = test_find_metric(reader->test, json_get_text(line, "metric"));
    double value = json_get_number(line, "value", NAN);
    double rank = json_get_number(line, "peer", -1);
    double size = json_get_number(line, "size_bytes", 0);

    if (metric == NO_INDEX || isnan(value) || trial->measurements.count >= MOST_MEASUREMENTS)
        return;

    bool has_peer = rank >= 0 && rank < (double)trial->nodes.count;
    LIST_ADD(reader->pool, &trial->measurements,
             {
                 .metric = metric,
                 .value = value,
                 .node = node,
                 .peer = has_peer ? trial->nodes.items[(size_t)rank] : NO_INDEX,
                 .device = read_device(reader->pool, line),
                 .size_bytes = size > 0 && size < 0x1p53 ? (size_t)size : 0,
             });
}

static int read_figure(const struct output_reader *reader, size_t index, const char *line,
                       size_t length, double *value, struct error *error)
{
    const struct metric *metric = &reader->test->metrics.items[index];

    if (!reader->patterns[index])
        return 0;

    /* With no unit, a threshold might be meant in any. */
    bool is_seconds = *metric->unit ? text_equal(metric->unit, "s") : !metric_has_threshold(metric);
    return pattern_read_figure(reader->patterns[index], line, length, is_seconds, value, error);
}

void output_read_line(struct output_reader *reader, struct trial *trial, size_t node, char *line,
                      size_t length)
{
    length = text_strip_escapes(line, length);
    while (length > 0 && line[length - 1] == '\r')
        line[--length] = '\0';

    if (reader->test->reads == READS_HEALTH) {
        trial->health = trial->health ? trial->health : POOL_NEW(reader->pool, struct health);
        health_read_line(reader->pool, trial->health, line, length);
        return;
    }
    for (size_t i = 0; i < reader->test->metrics.count; i++) {
        struct error unused; /* a later line may do */
        double value;
        if (read_figure(reader, i, line, length, &value, &unused) > 0 &&
            !has_reported(trial, i, node)) {
            LIST_ADD(reader->pool, &trial->measurements,
                     {.metric = i, .value = value, .node = node, .peer = NO_INDEX});
        }
    }

    bool may_be_json = line[0] == '{' && !reader->test->only_patterns;
    json_t *parsed = may_be_json ? json_loadb(line, length, JSON_DECODE_INT_AS_REAL, NULL) : NULL;
    if (parsed) {
        read_identity(reader->pool, trial, node, parsed);
        read_complaint(reader->pool, trial, node, parsed);
        read_measurement(reader, trial, node, parsed);
        json_decref(parsed);
    }
}

const struct metric *output_find_missing(const struct test *test, const struct trial *trial)
{
    for (size_t i = 0; i < test->metrics.count; i++) {
        const struct metric *metric = &test->metrics.items[i];
        /* What a reader gives only if it can, a threshold makes necessary. */
        bool needed =
            !metric->optional || (test->reads != READS_FIGURES && metric_has_threshold(metric));
        if (needed && !has_reported(trial, i, NO_INDEX))
            return metric;
    }
    return NULL;
}

const char *output_explain_missing(const struct output_reader *reader, struct pool *pool,
                                   const struct metric *missing, const struct buffer *output)
{
    char *text = text_printable(pool, buffer_text(output), output->length);
    size_t metric = test_find_metric(reader->test, missing->name);

    for (const char *line; (line = text_next_line(&text));) {
        struct error error;
        double value;
        if (read_figure(reader, metric, line, strlen(line), &value, &error) < 0)
            return text_excerpt(pool, error.message, LONGEST_MESSAGE);
    }
    return NULL;
}

const struct measurement *output_find_unusable(const struct test *test, const struct trial *trial)
{
    for (size_t i = 0; i < trial->measurements.count; i++) {
        const struct measurement *measurement = &trial->measurements.items[i];
        if (measurement->value <= 0 &&
            test->metrics.items[measurement->metric].comparison == COMPARE_PEERS)
            return measurement;
    }
    return NULL;
}
