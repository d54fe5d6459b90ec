#include "formats/nccl.h"

#include "base/text.h"
#include "base/units.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

/* Below these, a collective's time is mostly latency and jitter. */
#define STEADY_SIZE (32 * MIB)
#define STEADY_IF_LARGEST MIB

/* Less than this, printed with two decimals, is too coarse to compare. */
static const double LEAST_PRINTED_BANDWIDTH = 1;

enum {
    MOST_SIZES = 1024,
    LONGEST_TRANSPORT = 40,
};

enum column {
    COLUMN_TIME,
    COLUMN_ALGBW,
    COLUMN_BUSBW,
    COLUMN_WRONG,
    USUAL_WIDTH,
};

struct nccl_log *nccl_create(struct pool *pool, struct log_profile *profile)
{
    struct nccl_log *log = POOL_NEW(pool, struct nccl_log);

    *log =
        (struct nccl_log){pool, profile, .average_busbw = NAN, .width = USUAL_WIDTH, .halves = 2};
    return log;
}

/* NULL once there are too many. */
static struct nccl_size *size_for(struct nccl_log *log, size_t bytes)
{
    size_t low = 0;

    for (size_t high = log->sizes.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (log->sizes.items[middle].bytes < bytes)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < log->sizes.count && log->sizes.items[low].bytes == bytes)
        return &log->sizes.items[low];
    if (log->sizes.count == MOST_SIZES)
        return NULL;

    LIST_ADD(log->pool, &log->sizes, {0});
    struct nccl_size *size = &log->sizes.items[low];
    memmove(size + 1, size, (log->sizes.count - 1 - low) * sizeof *size);
    *size = (struct nccl_size){.bytes = bytes};
    return size;
}

static void add_result(struct nccl_log *log, size_t bytes, const double *values)
{
    struct nccl_size *size = size_for(log, bytes);

    log->rows++;
    log->largest = bytes > log->largest ? bytes : log->largest;
    log->peak_busbw = fmax(log->peak_busbw, values[COLUMN_BUSBW]);
    if (!size)
        return;

    double rows = (double)++size->rows;
    size->microseconds += (values[COLUMN_TIME] - size->microseconds) / rows;
    size->algbw += (values[COLUMN_ALGBW] - size->algbw) / rows;
    size->busbw += (values[COLUMN_BUSBW] - size->busbw) / rows;
}

static void close_row(struct nccl_log *log)
{
    struct nccl_row *row = &log->row;
    bool by_profile = log->profile->patterns[EVENT_BANDWIDTH].pattern;

    row->open = false;
    if (!by_profile)
        add_result(log, row->bytes, row->values);
    for (size_t half = 0; half < log->halves; half++) {
        const double *values = &row->values[half * log->width];
        if (!by_profile)
            log->peak_busbw = fmax(log->peak_busbw, values[COLUMN_BUSBW]);
        if (log->has_error_column || !(values[COLUMN_WRONG] >= 1))
            continue;
        if (log->wrong_values == 0)
            log->first_wrong_size = row->bytes;
        log->wrong_values += values[COLUMN_WRONG];
    }
}

/*
 * Adds the figures that start the text. Where a message is glued on, as in "0node7:12:12 [0] NCCL",
 * nothing tells the figure from the host's name; it is only ever a root or a count of wrong values.
 */
static void add_values(struct nccl_row *row, const char *text)
{
    struct log_word word;

    while (row->count < NCCL_MOST_COLUMNS) {
        double *value = &row->values[row->count];
        if (log_next_number(&text, value)) {
            row->count++;
            continue;
        }
        log_next_word(&text, &word);

        bool glued = memchr(word.start, ':', word.length) && text_starts_with(text, " [");
        if (glued || log_word_is(word, "N/A")) {
            *value = NAN;
            row->count++;
        }
        if (!log_word_is(word, "N/A"))
            return;
    }
}

/* Size, count and type; then, by version and collective, an operation, a root, both or neither. */
static bool open_row(struct nccl_log *log, double bytes, const char *text)
{
    struct nccl_row *row = &log->row;
    struct log_word word;
    double count;

    if (!log_is_count(bytes) || !log_next_number(&text, &count) || !log_is_count(count) ||
        !islower((unsigned char)*log_skip_blanks(text)))
        return false;

    bool glued = false;
    while (!glued && islower((unsigned char)*log_skip_blanks(text))) {
        log_next_word(&text, &word);
        glued = memchr(word.start, ':', word.length);
    }
    row->open = true;
    row->bytes = (size_t)bytes;
    row->count = 0;
    if (!glued)
        add_values(row, text);
    if (row->count % log->width == 1)
        memmove(row->values, row->values + 1, --row->count * sizeof *row->values);
    return true;
}

static void read_figures(struct nccl_log *log, const char *text)
{
    const char *rest = text;
    double first;

    if (!log_next_number(&rest, &first))
        return;
    if (!open_row(log, first, rest) && log->row.open)
        add_values(&log->row, text);
    if (log->row.open && log->row.count >= log->halves * log->width) {
        close_row(log);
        log->complete = false;
    }
}

static void read_header(struct nccl_log *log, const char *text)
{
    size_t first = 0;
    struct log_word word;

    log->halves = 0;
    log->width = USUAL_WIDTH;
    log->has_error_column = text_find(text, " error");
    for (size_t column = 0; log_next_word(&text, &word); column++) {
        if (!log_word_is(word, "algbw") || log->halves == 2)
            continue;
        if (log->halves++ == 0)
            first = column;
        else if (column - first > USUAL_WIDTH && column - first < NCCL_MOST_COLUMNS / 2)
            log->width = column - first;
    }
    log->halves = log->halves ? log->halves : 2;
}

static void read_comment(struct nccl_log *log, const char *text)
{
    if (text_starts_with(text, "size ") && text_find(text, " algbw")) {
        read_header(log, text);
        log->has_banner = true;
        log->complete = false;
    } else if (text_starts_with(text, "nThread ")) {
        log->unchecked = log_number_after(text, "validation:") == 0;
        log->has_banner = true;
        log->complete = false;
    } else if (text_starts_with(text, "Out of bounds values")) {
        log->complete = true;
        log->footer_failed |= log_number_after(text, ":") > 0 || text_find(text, "FAILED");
    } else if (text_starts_with(text, "Avg bus bandwidth")) {
        log->average_busbw = log_number_after(text, ":");
    }
}

bool nccl_used_sockets(const struct nccl_log *log)
{
    return log->transport && strcasecmp(log->transport, "Socket") == 0;
}

static void note_transport(struct nccl_log *log, const char *name)
{
    if (!log->transport || (!nccl_used_sockets(log) && strcasecmp(name, "Socket") == 0))
        log->transport = text_excerpt(log->pool, name, LONGEST_TRANSPORT);
}

static void read_by_profile(struct nccl_log *log, const struct log_line *line)
{
    struct log_profile *profile = log->profile;
    double values[USUAL_WIDTH] = {NAN, NAN, NAN, NAN};
    char transport[LONGEST_TRANSPORT];
    double bytes;

    if (log_profile_match(profile, EVENT_TRANSPORT, line->text, line->end) &&
        pattern_capture(profile->patterns[EVENT_TRANSPORT].pattern, "transport", transport,
                        sizeof transport))
        note_transport(log, transport);

    /* A pattern may be anchored with or without a launcher's tag in mind. */
    if (!log_profile_match(profile, EVENT_BANDWIDTH, line->text, line->end) &&
        (line->body == line->text ||
         !log_profile_match(profile, EVENT_BANDWIDTH, line->body, line->end)))
        return;
    log_profile_number(profile, EVENT_BANDWIDTH, "algBW", &values[COLUMN_ALGBW]);
    log_profile_number(profile, EVENT_BANDWIDTH, "busBW", &values[COLUMN_BUSBW]);
    if (log_profile_number(profile, EVENT_BANDWIDTH, "size", &bytes) && log_is_count(bytes))
        add_result(log, (size_t)bytes, values);
}

void nccl_read(struct nccl_log *log, const struct log_line *line)
{
    const char *text = log_skip_blanks(line->body);

    if (log->profile->spec)
        read_by_profile(log, line);
    if (*text == '#') {
        read_comment(log, log_skip_blanks(text + 1));
        return;
    }
    if (isdigit((unsigned char)*text))
        read_figures(log, text);

    const char *message = text_after(text, "NCCL INFO ");
    if (message && text_starts_with(message, "Using network "))
        note_transport(log, text_after(message, "network "));
    else if (message && !log->sends_by_socket && nccl_used_sockets(log))
        log->sends_by_socket = text_find(message, "via NET/Socket");
}

/* From the time where there is one, which keeps the digits that the table rounds away. */
static double comparable_bandwidth(const struct nccl_size *size)
{
    if (size->microseconds > 0)
        return (double)size->bytes / size->microseconds / 1e3;
    return size->algbw >= LEAST_PRINTED_BANDWIDTH ? size->algbw : NAN;
}

static void add_figures(const struct nccl_log *log, struct tally *tally)
{
    double busbw = NAN;
    double algbw = NAN;

    for (size_t i = 0; i < log->sizes.count; i++) {
        const struct nccl_size *size = &log->sizes.items[i];
        busbw = fmax(busbw, size->busbw);
        algbw = fmax(algbw, size->algbw);
        if (size->bytes >= (i + 1 < log->sizes.count ? STEADY_SIZE : STEADY_IF_LARGEST))
            tally_add_at_size(tally, "algbw", comparable_bandwidth(size), size->bytes);
        else if (size->bytes > 0)
            tally_add_at_size(tally, "time", size->microseconds, size->bytes);
    }
    tally_add(tally, "busBandwidthGBps", busbw);
    tally_add(tally, "algBandwidthGBps", algbw);
}

void nccl_conclude(const struct nccl_log *log, struct tally *tally)
{
    /* A profile may be for some other program, which has no such footer. */
    bool has_footer = log->has_banner || !log->profile->spec;

    add_figures(log, tally);
    if (log->wrong_values > 0)
        tally_decide(tally, OUTCOME_WRONG, "%.0f wrong value%s, the first at %zu bytes",
                     log->wrong_values, log->wrong_values > 1 ? "s" : "", log->first_wrong_size);
    else if (log->footer_failed)
        tally_decide(tally, OUTCOME_WRONG, "its own check found values out of bounds");
    else if (log->rows == 0)
        tally_decide(tally, OUTCOME_UNREADABLE, "it printed no row of results");
    else if (has_footer && !log->complete)
        tally_decide(tally, OUTCOME_UNREADABLE, "its table is cut off after %zu bytes",
                     log->largest);
}
