#include "formats/training_event.h"

#include "base/text.h"
#include "formats/log_time.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_WRAPPED_LINES = 3,
    LONGEST_PREAMBLE = 80,
};

/* Without their first letters, whose case varies. The step follows `marker`. */
static const struct checkpoint_line {
    const char *marker;
    enum training_kind kind;
    const char *before_path;
} CHECKPOINT_LINES[] = {
    {"aving checkpoint at iteration", TRAINING_SAVING, " to "},
    {"cheduled an async checkpoint save at iteration", TRAINING_SAVE_SCHEDULED, " to "},
    {"uccessfully saved checkpoint from iteration", TRAINING_SAVED, " to "},
    {"sync checkpoint save for step", TRAINING_SAVED},
    {"lobal Checkpoint Save", TRAINING_SAVE_SCHEDULED},
    {"uccessfully loaded checkpoint from", TRAINING_RESTORE},
    {"oading checkpoint from", TRAINING_RESTORE},
    {"oading distributed checkpoint from", TRAINING_RESTORE},
};

/* "[2026-02-05 16:03:52]" or "[NeMo I 2025-05-22 20:08:53 ...]", near the start. */
static double find_stamp(const char *text)
{
    double stamp;

    for (size_t i = 0; i < LONGEST_PREAMBLE && text[i]; i++) {
        if (i >= 4 && text[i] == '-' && log_time_scan_iso(text + i - 4, &stamp))
            return stamp;
    }
    return NAN;
}

/* The number after "KEY:" or "KEY=". */
static bool find_field(const char *text, const char *key, double *number)
{
    while ((text = text_after(text, key))) {
        if ((*text == ':' || *text == '=') && log_scan_number(text + 1, number))
            return true;
    }
    return false;
}

static void read_step_fields(const char *text, struct training_event *event)
{
    double count;

    if (find_field(text, "lm loss", &event->loss) || find_field(text, "lm-loss", &event->loss) ||
        find_field(text, "train_loss", &event->loss) || find_field(text, " loss", &event->loss) ||
        find_field(text, "[loss", &event->loss))
        event->diverged = !isfinite(event->loss);
    /* Megatron leaves such a loss out of its line, and counts it. */
    if (find_field(text, "of nan iterations", &count) && count > 0)
        event->diverged = true;

    if (find_field(text, "per iteration (ms)", &event->seconds))
        event->seconds /= 1e3;
    else if (!find_field(text, "per iteration (s)", &event->seconds))
        find_field(text, "train_step_timing in s", &event->seconds);
    if (!find_field(text, "(TFLOP/s/GPU)", &event->tflops) &&
        !find_field(text, "TFLOPs", &event->tflops))
        find_field(text, "TFLOPS_per_GPU", &event->tflops);
}

static const char *after_word(const char *text, const char *word)
{
    while ((text = text_after(text, word))) {
        if (*text == ' ' || *text == '\t')
            return text;
    }
    return NULL;
}

/* "iteration   25/ 1000 |". NeMo starts that count again in each epoch, and has a global one. */
static bool read_step(const char *text, struct training_event *event)
{
    const char *rest = after_word(text, "iteration");
    double step = NAN;
    double total;

    rest = rest ? log_scan_number(rest, &step) : NULL;
    rest = rest && *rest == '/' ? log_scan_number(rest + 1, &total) : NULL;

    bool numbered = rest && *log_skip_blanks(rest) == '|';
    bool global = find_field(text, "global_step", &step) && text_find(text, "loss");
    if (!numbered && !global)
        return false;
    event->kind = TRAINING_STEP;
    event->step = step;
    event->epoch = global ? log_number_after(text, "poch ") : NAN;
    read_step_fields(text, event);
    return true;
}

static void read_checkpoint(const char *text, struct training_event *event)
{
    for (size_t i = 0; i < COUNT_OF(CHECKPOINT_LINES); i++) {
        const struct checkpoint_line *known = &CHECKPOINT_LINES[i];
        const char *rest = text_after(text, known->marker);
        if (!rest)
            continue;

        event->kind = known->kind;
        if (known->kind == TRAINING_RESTORE || !log_scan_number(rest, &event->step))
            event->step = log_number_after(rest, "Iteration:");
        event->seconds = log_number_after(rest, "Save duration:");

        const char *path = known->before_path ? text_after(rest, known->before_path) : NULL;
        if (path)
            snprintf(event->path, sizeof event->path, "%.*s", (int)strcspn(path, " "), path);
        return;
    }
}

static bool is_cut_short(const struct log_line *line)
{
    const char *bar = memrchr(line->body, '|', (size_t)(line->end - line->body));

    return bar && *log_skip_blanks(bar + 1) != '\0';
}

static void read_known_line(struct training_scanner *scanner, const struct log_line *line,
                            struct training_event *event)
{
    const char *text = line->body;
    int wrapped_lines = scanner->wrapped_lines;

    scanner->wrapped_lines = 0;
    if (read_step(text, event)) {
        event->tflops = isnan(event->tflops) ? scanner->next_tflops : event->tflops;
        scanner->next_tflops = NAN;
        scanner->wrapped_lines = is_cut_short(line) ? MOST_WRAPPED_LINES : 0;
    } else if (wrapped_lines > 0 && text_find(text, " | ") && !text_find(text, "validation")) {
        event->kind = TRAINING_STEP_CONTINUED;
        read_step_fields(text, event);
        scanner->wrapped_lines = is_cut_short(line) ? wrapped_lines - 1 : 0;
    } else if (text_find(text, "heckpoint ")) {
        read_checkpoint(text, event);
    } else if (text_find(text, "using world size:")) {
        event->starts = true;
    } else if (text_find(text, "GPU utilization")) {
        find_field(text, "GPU utilization", &scanner->next_tflops);
    }
    if (event->kind != TRAINING_NOTHING || event->starts)
        event->stamp = find_stamp(line->text);
}

static void read_profiled_step(struct log_profile *profile, const struct log_line *line,
                               struct training_event *event)
{
    if (!log_profile_number(profile, EVENT_STEP, "globalStep", &event->step))
        log_profile_number(profile, EVENT_STEP, "iteration", &event->step);
    if (!log_profile_number(profile, EVENT_STEP, "stepTiming", &event->seconds))
        log_profile_number(profile, EVENT_STEP, "elapsedTime", &event->seconds);
    log_profile_number(profile, EVENT_STEP, "epoch", &event->epoch);
    log_profile_number(profile, EVENT_STEP, "tflops", &event->tflops);
    if (log_profile_number(profile, EVENT_STEP, "loss", &event->loss))
        event->diverged = !isfinite(event->loss);
    event->warm_up = log_profile_match(profile, EVENT_WARM_UP, line->text, line->end);
}

static void read_profiled_checkpoint(const struct log_profile *profile, enum log_event which,
                                     struct training_event *event)
{
    log_profile_number(profile, which, "step", &event->step);
    log_profile_number(profile, which, "saveDuration", &event->seconds);
    if (!pattern_capture(profile->patterns[which].pattern, "path", event->path, sizeof event->path))
        event->path[0] = '\0';
    if (which == EVENT_SAVING && !profile->patterns[EVENT_SAVED].pattern)
        event->kind = TRAINING_SAVED; /* nothing else will say so */
}

static void read_by_profile(struct log_profile *profile, const struct log_line *line,
                            struct training_event *event)
{
    static const enum training_kind KINDS[] = {
        [EVENT_STEP] = TRAINING_STEP,        [EVENT_SAVED] = TRAINING_SAVED,
        [EVENT_SAVING] = TRAINING_SAVING,    [EVENT_RESTORING] = TRAINING_RESTORE,
        [EVENT_RESTORED] = TRAINING_RESTORE,
    };

    /* On Kubernetes, a training pattern sees the time that starts each line. */
    event->starts = log_profile_match(profile, EVENT_START, line->whole, line->end);
    if (event->starts)
        event->stamp = log_profile_time(profile, EVENT_START);
    for (enum log_event which = 0; which < COUNT_OF(KINDS); which++) {
        if (!log_profile_match(profile, which, line->whole, line->end))
            continue;
        event->kind = KINDS[which];
        event->stamp = log_profile_time(profile, which);
        if (which == EVENT_STEP)
            read_profiled_step(profile, line, event);
        else
            read_profiled_checkpoint(profile, which, event);
        return;
    }
}

static void clear(struct training_event *event)
{
    event->kind = TRAINING_NOTHING;
    event->starts = event->diverged = event->warm_up = false;
    event->stamp = event->step = event->epoch = event->seconds = event->loss = event->tflops = NAN;
    event->path[0] = '\0';
}

/* A pattern for a loss seldom allows for "nan", and then misses the one line that matters most. */
static bool has_lost_its_loss(const char *text)
{
    struct training_event event;

    clear(&event);
    if (text_find(text, "loss") && !text_find(text, "val"))
        read_step_fields(text, &event);
    return event.diverged;
}

bool training_scan(struct training_scanner *scanner, const struct log_line *line,
                   struct training_event *event)
{
    clear(event);
    if (scanner->profile->spec) {
        read_by_profile(scanner->profile, line, event);
        event->diverged |= isnan(event->loss) && has_lost_its_loss(line->body);
    } else {
        read_known_line(scanner, line, event);
    }
    if (event->kind == TRAINING_NOTHING && text_find(line->body, "found NaN in local"))
        event->diverged = true;
    return event->kind != TRAINING_NOTHING || event->starts || event->diverged;
}
