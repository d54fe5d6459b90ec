#include "campaign/attempt.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "campaign/watch.h"
#include "model/launch.h"

#include <string.h>
#include <sys/wait.h>

/* All output is read for figures. Of each stream, the start and the end are stored. */
#define KEPT_HEAD MIB
#define KEPT_TAIL (64 * KIB)
#define LONGEST_LINE (64 * KIB)

enum {
    /* What shells exit with for a command that is missing or cannot be run. */
    EXIT_CANNOT_EXECUTE = 126,
    EXIT_NOT_FOUND = 127,
};

struct stream_record {
    struct line_splitter lines;
    struct buffer unstored;
    struct buffer tail;
    size_t total;
};

struct rank_record {
    struct attempt *attempt;
    size_t node; /* NO_INDEX if it stands for the whole group */
    struct stream_record streams[STREAM_COUNT];
    struct ending ending;
    bool ended;
    bool by_itself; /* it ended before it was told to */
    double ended_at;
};

static void take_line(void *context, char *line, size_t length)
{
    const struct rank_record *rank = context;
    size_t node = launch_speaks_for_group(rank->attempt->flight.test) ? NO_INDEX : rank->node;

    if (!rank->attempt->transcript)
        return;
    length = text_strip_escapes(line, length);
    output_read_line(rank->attempt->reader, rank->attempt->trial, node, line, length);
    /* torchrun's figures are the group's, but its errors are those of the node that prints them. */
    node = rank->attempt->flight.test->launch == LAUNCH_TORCH ? rank->node : node;
    watch_read_line(rank->attempt, line);
    transcript_read_line(rank->attempt->transcript, node, line, length, clock_now());
}

static void on_output(struct flight *flight, size_t rank, enum stream stream, const char *data,
                      size_t length)
{
    struct stream_record *record = &((struct attempt *)flight)->ranks[rank].streams[stream];

    lines_feed(&record->lines, data, length);
    if (record->total < KEPT_HEAD) {
        size_t room = KEPT_HEAD - record->total;
        buffer_add_bytes(&record->unstored, data, length < room ? length : room);
    }
    record->total += length;
    buffer_add_bytes(&record->tail, data, length);
    if (record->tail.length > 2 * KEPT_TAIL)
        buffer_keep_tail(&record->tail, KEPT_TAIL);
}

static void on_ended(struct flight *flight, size_t number, const struct ending *ending)
{
    struct attempt *attempt = (struct attempt *)flight;
    struct rank_record *rank = &attempt->ranks[number];

    rank->ending = *ending;
    rank->ending.problem = pool_strdup(flight->pool, ending->problem);
    rank->ending.busy_with = pool_strdup(flight->pool, ending->busy_with);
    rank->ending.series = NULL;
    if (rank->node != NO_INDEX && flight->test->reads != READS_HEALTH)
        series_add_from_json(attempt->run->pool, &attempt->trial->series, rank->node,
                             ending->series);
    rank->ended = true;
    rank->by_itself = attempt->stop == STOP_NONE;
    rank->ended_at = clock_now();
    attempt->ranks_running--;
    if (attempt->failed_at == 0 && (ending->kind != ENDING_EXITED || ending->wait_status != 0))
        attempt->failed_at = rank->ended_at;
}

void attempt_prepare(struct attempt *attempt, const struct cluster *cluster,
                     const struct stage *stage, struct trial *trial, struct output_reader *reader)
{
    struct pool *pool = pool_create();
    bool per_node = cluster->backend->has_rank_per_node(stage->test);
    size_t count = per_node ? trial->nodes.count : 1;

    *attempt = (struct attempt){
        .flight = {pool, stage->test, trial, stage->seconds, stage->seconds + stage->test->timeout,
                   on_output, on_ended, &ATTEMPT_WATCH},
        .run = cluster->run,
        .trial = trial,
        .reader = reader,
        .transcript = transcript_create(cluster->run->pool, stage->test, &cluster->run->nodes,
                                        trial, clock_now()),
        .ranks = POOL_ARRAY(pool, struct rank_record, count),
        .rank_count = count,
        .ranks_running = count,
        .has_rank_per_node = per_node,
    };
    trial->started = clock_wall();
    for (size_t i = 0; i < count; i++) {
        struct rank_record *rank = &attempt->ranks[i];
        rank->attempt = attempt;
        rank->node = per_node ? trial->nodes.items[i] : NO_INDEX;
        for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
            rank->streams[stream] =
                (struct stream_record){.lines = {{.pool = pool},
                                                 LONGEST_LINE,
                                                 take_line,
                                                 rank,
                                                 stage->test->reads == READS_TRAINING},
                                       .unstored = {.pool = pool},
                                       .tail = {.pool = pool}};
        }
    }
}

/* The last line that says something: mpirun ends with a rule, and srun with lines of its own. */
static const char *last_words(struct pool *pool, const struct rank_record *rank)
{
    enum stream stream = rank->streams[STREAM_ERR].total > 0 ? STREAM_ERR : STREAM_OUT;
    const struct buffer *tail = &rank->streams[stream].tail;
    struct strings lines =
        strings_split(pool, text_printable(pool, buffer_text(tail), tail->length), "\n");
    const char *launchers = "";

    for (size_t i = lines.count; i-- > 0;) {
        const char *line = lines.items[i];
        if (text_starts_with(line, "srun: ") || text_starts_with(line, "slurmstepd"))
            launchers = line;
        else if (line[strspn(line, " \t-=*")] != '\0')
            return text_last_line(pool, line);
    }
    return text_last_line(pool, launchers);
}

static const char *describe_exit(struct pool *pool, const struct rank_record *rank)
{
    int status = rank->ending.wait_status;
    const char *words = last_words(pool, rank);
    const char *how = WIFSIGNALED(status)
                          ? pool_printf(pool, "killed by signal %d (%s)", WTERMSIG(status),
                                        strsignal(WTERMSIG(status)))
                          : pool_printf(pool, "exit %d", WEXITSTATUS(status));

    return *words ? pool_printf(pool, "%s (%s)", words, how) : how;
}

static void conclude(struct attempt *attempt, enum outcome outcome, const struct rank_record *rank,
                     const char *message)
{
    attempt->trial->outcome = outcome;
    attempt->trial->reporter = rank ? rank->node : NO_INDEX;
    attempt->trial->message = pool_strdup(attempt->run->pool, message);
}

static bool could_not_start(const struct attempt *attempt, const struct rank_record *rank)
{
    int code = WIFEXITED(rank->ending.wait_status) ? WEXITSTATUS(rank->ending.wait_status) : 0;

    /* From a launcher, these codes could be of any one node, and so are a failure to track down. */
    return rank->ending.kind == ENDING_NOT_STARTED ||
           (attempt->has_rank_per_node && (code == EXIT_CANNOT_EXECUTE || code == EXIT_NOT_FOUND));
}

/* A trial that lost a node, or never started, says nothing about the hardware. */
static bool conclude_if_void(struct attempt *attempt)
{
    for (const struct rank_record *rank = attempt->ranks;
         rank < attempt->ranks + attempt->rank_count; rank++) {
        if (rank->ending.kind == ENDING_LOST) {
            conclude(attempt, OUTCOME_LOST, rank, rank->ending.problem);
            return true;
        }
        if (rank->ended && could_not_start(attempt, rank)) {
            conclude(attempt, OUTCOME_CANNOT_RUN, rank,
                     rank->ending.problem ? rank->ending.problem
                                          : describe_exit(attempt->flight.pool, rank));
            return true;
        }
    }
    return false;
}

static bool conclude_if_failed(struct attempt *attempt)
{
    struct pool *pool = attempt->flight.pool;
    const struct rank_record *first = NULL;
    const struct rank_record *late = NULL;

    for (const struct rank_record *rank = attempt->ranks;
         rank < attempt->ranks + attempt->rank_count; rank++) {
        if (!rank->by_itself || rank->ending.kind == ENDING_TIMED_OUT)
            late = rank;
        else if (rank->ending.wait_status != 0 && (!first || rank->ended_at < first->ended_at))
            first = rank;
    }

    if (first && attempt->rank_count > 1) {
        conclude(attempt, OUTCOME_FAILED, first,
                 pool_printf(pool, "%s: %s", attempt->run->nodes.items[first->node].name,
                             describe_exit(pool, first)));
    } else if (first) {
        conclude(attempt, OUTCOME_FAILED, first, describe_exit(pool, first));
    } else if (late && attempt->stop == STOP_OVERDUE) {
        conclude(attempt, OUTCOME_TIMED_OUT, NULL, "cut off, having run far longer than its peers");
    } else if (late) {
        conclude(attempt, OUTCOME_TIMED_OUT, NULL,
                 pool_printf(pool, "timed out after %s",
                             units_format_duration(pool, attempt->flight.limit)));
    }
    return first || late;
}

static const char *describe_unmatched(const struct attempt *attempt, const struct metric *missing)
{
    struct pool *pool = attempt->flight.pool;
    const char *why = NULL;

    for (enum stream stream = 0; !why && stream < STREAM_COUNT; stream++)
        why = output_explain_missing(attempt->reader, pool, missing,
                                     &attempt->ranks[0].streams[stream].tail);
    return pool_printf(pool, "no line of its output gives a number for '%s'%s%s", missing->pattern,
                       why ? ": " : "", why ? why : "");
}

static void conclude_by_figures(struct attempt *attempt)
{
    const struct test *test = attempt->flight.test;
    const struct metric *missing = output_find_missing(test, attempt->trial);
    const struct measurement *unusable = output_find_unusable(test, attempt->trial);
    struct pool *pool = attempt->flight.pool;
    const char *problem = NULL;

    if (missing && missing->pattern)
        problem = describe_unmatched(attempt, missing);
    else if (missing)
        problem = pool_printf(pool, "reported no '%s'", missing->name);
    else if (unusable)
        problem = pool_printf(pool, "its %s is %g, and only what is above 0 can be compared",
                              test->metrics.items[unusable->metric].name, unusable->value);

    if (problem)
        conclude(attempt, OUTCOME_UNREADABLE, NULL,
                 pool_printf(pool, "it exited with 0, but %s", problem));
    else
        conclude(attempt, OUTCOME_PASSED, NULL, NULL);
}

/* Its exit status only repeats its records. */
static bool conclude_by_health(struct attempt *attempt)
{
    const struct health *health = attempt->trial->health;

    if (!health || !health->model)
        return false;

    enum health_status worst = health_worst(health, NULL);
    conclude(attempt, OUTCOME_PASSED, NULL, NULL);
    for (size_t i = health->results.count; worst >= HEALTH_SUSPECT && i-- > 0;) {
        if (health->results.items[i].status == worst)
            conclude(attempt, OUTCOME_FAILED, attempt->ranks,
                     health_describe(attempt->flight.pool, &health->results.items[i], false));
    }
    return true;
}

static void close_streams(struct attempt *attempt, struct rank_record *rank)
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
        struct stream_record *record = &rank->streams[stream];
        size_t beyond = record->total > KEPT_HEAD ? record->total - KEPT_HEAD : 0;

        lines_finish(&record->lines);
        if (beyond == 0)
            continue;
        buffer_keep_tail(&record->tail, beyond < KEPT_TAIL ? beyond : KEPT_TAIL);
        if (beyond > record->tail.length)
            buffer_printf(&record->unstored, "\n[%zu bytes were not kept]\n",
                          beyond - record->tail.length);
        buffer_add_bytes(&record->unstored, record->tail.data, record->tail.length);
    }
    if (rank->ending.busy_with) {
        attempt->trial->busy_node = rank->node;
        attempt->trial->busy_with = text_excerpt(attempt->run->pool, rank->ending.busy_with, 200);
    }
}

void attempt_finish(struct attempt *attempt)
{
    struct trial *trial = attempt->trial;

    attempt->finished = true;
    trial->seconds = clock_now() - attempt->started;
    for (size_t i = 0; i < attempt->rank_count; i++)
        close_streams(attempt, &attempt->ranks[i]);

    bool succeeded =
        attempt->failed_at == 0 && attempt->stop == STOP_NONE && !attempt->flight.setback;
    transcript_finish(attempt->transcript, succeeded && attempt->ranks_running == 0, clock_now());
    transcript_destroy(attempt->transcript);
    attempt->transcript = NULL;

    /* What the test said of itself stands, but a claim that leaves a pass needs a clean exit. */
    if (trial->outcome == OUTCOME_ABSENT && attempt->stop != STOP_RUN && attempt->failed_at > 0)
        trial->outcome = OUTCOME_CANCELLED;
    if (watch_knows_better(attempt))
        trial->outcome = OUTCOME_CANCELLED;
    if (trial->outcome == OUTCOME_CANCELLED && attempt->stop != STOP_RUN &&
        !conclude_if_void(attempt) && !watch_conclude(attempt) && !conclude_by_health(attempt) &&
        !conclude_if_failed(attempt))
        conclude_by_figures(attempt);
    watch_note_restarts(attempt);
}

bool attempt_has_output(const struct attempt *attempt)
{
    for (const struct rank_record *rank = attempt->ranks;
         rank < attempt->ranks + attempt->rank_count; rank++) {
        if (rank->streams[STREAM_OUT].unstored.length > 0 ||
            rank->streams[STREAM_ERR].unstored.length > 0)
            return true;
    }
    return false;
}

void attempt_store_output(struct attempt *attempt, struct store *store)
{
    for (struct rank_record *rank = attempt->ranks; rank < attempt->ranks + attempt->rank_count;
         rank++) {
        for (enum stream stream = 0; stream < STREAM_COUNT; stream++) {
            struct buffer *unstored = &rank->streams[stream].unstored;
            if (unstored->length == 0)
                continue;
            store_put_output(store, attempt->run, attempt->trial,
                             &(struct output_piece){rank->node, stream == STREAM_ERR,
                                                    unstored->data, unstored->length});
            buffer_keep_tail(unstored, 0);
        }
    }
}
