#include "formats/log_profile.h"

#include "base/clock.h"
#include "base/text.h"
#include "formats/log_line.h"
#include "formats/log_time.h"

#include <math.h>
#include <string.h>

/* An honest match takes a microsecond or two. Slow ones use up a budget, which each byte refills.
 */
static const double SLOW_MATCH_SECONDS = 50e-6;
static const double MOST_WASTED_SECONDS = 1;
static const double FORGIVEN_PER_BYTE = 1e-7;
static const double PRICE_OF_GIVING_UP = 0.01;

enum {
    MEGATRON_WARM_UP_STEPS = 10,
    LONGEST_SAMPLED_LINE = 512, /* every longer one is timed */
    SAMPLED_ONE_IN = 17,
};

const char *const LOG_PROFILE_NAMES[] = {"megatron-training", "megatron-bridge", "nccl-bandwidth",
                                         "nccl-loopback", NULL};

const char *const LOG_EVENT_NAMES[] = {
    [EVENT_STEP] = "trainingStep",          [EVENT_SAVED] = "checkpointDone",
    [EVENT_SAVING] = "checkpointSave",      [EVENT_RESTORING] = "checkpointRestore",
    [EVENT_RESTORED] = "checkpointLoaded",  [EVENT_START] = "applicationStart",
    [EVENT_WARM_UP] = "warmupStep",         [EVENT_BANDWIDTH] = "bandwidthResult",
    [EVENT_TRANSPORT] = "networkTransport", NULL,
};

enum output_kind log_profile_reads(const char *profile)
{
    json_t *spec = json_loads(profile, 0, NULL);
    const json_t *patterns = json_object_get(spec, "patterns");
    bool is_nccl = spec ? json_object_get(patterns, LOG_EVENT_NAMES[EVENT_BANDWIDTH]) != NULL
                        : text_starts_with(profile, "nccl-");

    json_decref(spec);
    return is_nccl ? READS_NCCL : READS_TRAINING;
}

int log_profile_open(struct log_profile *profile, const char *text, struct error *error)
{
    *profile = (struct log_profile){.warm_up_steps = text ? MEGATRON_WARM_UP_STEPS : 1};
    if (!text || text_lookup(LOG_PROFILE_NAMES, text) >= 0)
        return 0;

    profile->spec = json_loads(text, 0, NULL);
    if (!profile->spec)
        return text_unknown(error, "log profile", text, LOG_PROFILE_NAMES);
    profile->layout = json_get_text(json_object_get(profile->spec, "timestamp"), "layout");
    profile->warm_up_steps = json_get_count(profile->spec, "warmupSteps", 0);
    profile->log_interval = json_get_count(profile->spec, "logInterval", 0);

    for (enum log_event event = 0; event < EVENT_COUNT; event++) {
        const json_t *entry =
            json_object_get(json_object_get(profile->spec, "patterns"), LOG_EVENT_NAMES[event]);
        const char *expression = json_get_text(entry, "regex");
        if (!expression)
            continue;
        profile->patterns[event].units = json_object_get(entry, "units");
        profile->patterns[event].pattern = pattern_create(expression, error);
        if (!profile->patterns[event].pattern)
            return -1;
    }
    return 0;
}

void log_profile_close(struct log_profile *profile)
{
    for (enum log_event event = 0; event < EVENT_COUNT; event++)
        pattern_destroy(profile->patterns[event].pattern);
    json_decref(profile->spec);
}

int log_profile_check_effort(const struct log_profile *profile, struct error *error)
{
    if (!profile->runaway)
        return 0;
    return error_set(error,
                     "the profile's regex for %s backtracks too much, and was given up after "
                     "wasting %g s; anchor it, and put no repeat inside a repeat",
                     profile->runaway, MOST_WASTED_SECONDS);
}

/* The machine may only have been busy, so the match is done again against the costlier CPU clock.
 */
static double measure_waste(struct pattern *pattern, const char *line, size_t length)
{
    double started = clock_thread();

    pattern_match(pattern, line, length);

    double seconds = clock_thread() - started;
    return seconds > SLOW_MATCH_SECONDS ? seconds : 0;
}

bool log_profile_match(struct log_profile *profile, enum log_event event, const char *start,
                       const char *end)
{
    struct log_pattern *entry = &profile->patterns[event];
    size_t length =
        end - start < LONGEST_PROFILED_LINE ? (size_t)(end - start) : LONGEST_PROFILED_LINE;

    if (!entry->pattern || profile->runaway)
        return false;

    /* PCRE2's limit starts afresh at each place in each line, so it takes a clock as well. */
    bool is_long = length > LONGEST_SAMPLED_LINE;
    bool timed = is_long || ++entry->short_lines % SAMPLED_ONE_IN == 0;
    double started = timed ? clock_now() : 0;
    enum pattern_result result = pattern_match(entry->pattern, start, length);
    if (result == PATTERN_GAVE_UP)
        entry->wasted += PRICE_OF_GIVING_UP;
    if (timed && clock_now() - started > SLOW_MATCH_SECONDS)
        entry->wasted +=
            measure_waste(entry->pattern, start, length) * (is_long ? 1 : SAMPLED_ONE_IN);
    if (entry->wasted > 0)
        entry->wasted -= (double)length * FORGIVEN_PER_BYTE;
    if (entry->wasted >= MOST_WASTED_SECONDS)
        profile->runaway = LOG_EVENT_NAMES[event];
    return result == PATTERN_MATCHED;
}

bool log_profile_number(const struct log_profile *profile, enum log_event event, const char *name,
                        double *number)
{
    const struct log_pattern *entry = &profile->patterns[event];
    char text[64];

    if (!pattern_capture(entry->pattern, name, text, sizeof text))
        return false;
    if (strchr(text, ','))
        pattern_tidy_number(text);
    if (!log_scan_number(text, number))
        return false;

    const char *unit = entry->units ? json_get_text(entry->units, name) : NULL;
    if (text_equal(unit, "ms"))
        *number /= 1e3;
    else if (text_equal(unit, "us"))
        *number /= 1e6;
    return true;
}

double log_profile_time(const struct log_profile *profile, enum log_event event)
{
    char text[64];

    if (!profile->layout ||
        !pattern_capture(profile->patterns[event].pattern, "timestamp", text, sizeof text))
        return NAN;
    return log_time_parse(profile->layout, text);
}
