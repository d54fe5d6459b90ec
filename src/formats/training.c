#include "formats/training.h"

#include <math.h>
#include <string.h>

static void begin_launch(struct training_log *log, double now)
{
    struct training_progress *progress = &log->progress;

    progress->started_at = now;
    progress->step_lines = 0;
    progress->last_step_at = progress->last_sign_at = NAN;
    progress->warmed_up = progress->saving = false;
    log->has_started = log->is_down = log->may_have_restarted = false;
    log->save.kind = TRAINING_NOTHING;
}

struct training_log *training_create(struct pool *pool, struct log_profile *profile, double now)
{
    struct training_log *log = POOL_NEW(pool, struct training_log);

    log->scanner = (struct training_scanner){profile, .next_tflops = NAN};
    log->progress.step_seconds = NAN;
    log->progress.log_interval = profile->log_interval ? profile->log_interval : 1;
    log->last_loss = log->began_at = log->interrupted_at = NAN;
    log->latest_at = now;
    begin_launch(log, now);
    return log;
}

static void mean_add(struct mean *mean, double value)
{
    if (isfinite(value) && value > 0) {
        mean->sum += value;
        mean->count++;
    }
}

/* Without warm-up, unless there is nothing else. NaN if there is nothing at all. */
static double training_mean(const struct mean *by_warm_up)
{
    const struct mean *mean = by_warm_up[false].count ? &by_warm_up[false] : &by_warm_up[true];

    return mean->count ? mean->sum / (double)mean->count : NAN;
}

/* 0 if either time is unknown. */
static double span(double from, double to)
{
    return to > from ? to - from : 0;
}

/* The launch has come to its first step, or to its end without one. */
static void count_start_up(struct training_log *log, double now)
{
    double started = isnan(log->progress.started_at) ? now : log->progress.started_at;

    if (isnan(log->began_at))
        log->began_at = started;
    log->goodput.rescheduling += span(log->interrupted_at, started);
    log->goodput.resuming += span(started, now);
    log->interrupted_at = NAN;
    log->safe_at = now;
}

void training_interrupt(struct training_log *log, double now)
{
    if (log->is_down)
        return;
    if (log->progress.step_lines == 0)
        count_start_up(log, now);
    log->goodput.lost_work += span(log->safe_at, now);
    log->goodput.interruptions++;
    log->interrupted_at = now;
    log->is_down = true;
}

void training_restart(struct training_log *log, double now)
{
    training_interrupt(log, now);
    begin_launch(log, now);
}

/* A job may restart itself, and a saved log may hold several launches. */
static void notice_restart(struct training_log *log)
{
    if (!log->may_have_restarted)
        return;
    training_interrupt(log, log->progress.last_sign_at);
    begin_launch(log, log->restarted_at);
    log->has_started = true;
}

static void take_start(struct training_log *log, double at)
{
    if (log->progress.step_lines > 0 && !log->may_have_restarted) {
        log->may_have_restarted = true;
        log->restarted_at = at;
    } else if (log->progress.step_lines == 0 && !log->has_started) {
        log->has_started = true;
        log->progress.started_at = at;
    }
}

static void take_figures(struct training_log *log, struct training_step *step,
                         const struct training_event *event)
{
    if (isnan(step->seconds)) {
        step->seconds = event->seconds;
        mean_add(&log->seconds[step->warm_up], step->seconds);
        log->progress.step_seconds = training_mean(log->seconds);
    }
    if (isnan(step->tflops)) {
        step->tflops = event->tflops;
        mean_add(&log->tflops[step->warm_up], step->tflops);
    }
    if (isnan(step->loss) && isfinite(event->loss))
        step->loss = log->last_loss = event->loss;
}

static void take_step(struct training_log *log, struct training_event *event, double at)
{
    const struct log_profile *profile = log->scanner.profile;
    struct training_progress *progress = &log->progress;
    size_t number = (size_t)event->step;

    if (profile->log_interval && number % profile->log_interval != 0)
        return;
    if (number <= progress->last_step && !event->starts)
        notice_restart(log);
    log->may_have_restarted = false;
    if (progress->step_lines > 0 && number == progress->last_step)
        return; /* another rank, or a bar redrawn */

    if (progress->step_lines++ == 0) {
        count_start_up(log, at);
        log->launch_step = number;
    } else if (number > progress->last_step) {
        progress->log_interval = number - progress->last_step;
        if (isnan(event->seconds))
            event->seconds = (at - progress->last_step_at) / (double)progress->log_interval;
    }
    if (log->step_count == 0)
        log->first_step = number;

    bool warm_up = event->warm_up ||
                   (!progress->warmed_up && number < log->launch_step + profile->warm_up_steps);
    struct training_step *step = &log->steps[log->step_count++ % TRAINING_KEPT];
    *step = (struct training_step){
        number, isnan(event->stamp) ? at : event->stamp, event->epoch, NAN, NAN, NAN, warm_up};
    take_figures(log, step, event);
    progress->last_step = number;
    progress->last_step_at = progress->last_sign_at = at;
    progress->warmed_up |= !warm_up;
    progress->saving = false;
}

static bool is_save_in_hand(const struct training_log *log, const struct training_event *event)
{
    return log->save.kind != TRAINING_NOTHING && !islessgreater(log->save.step, event->step);
}

static void begin_save(struct training_log *log, const struct training_event *event, double at)
{
    log->save = *event;
    log->save_at = at;
    log->resumed_at = NAN;
    log->progress.saving = true;
}

/* Output can be held back in a pipe, so the lines' own times are better where both have one. */
static void end_blocking(struct training_log *log, const struct training_event *event, double at)
{
    struct training_event *save = &log->save;

    if (!is_save_in_hand(log, event))
        begin_save(log, event, at);
    if (!isnan(log->resumed_at))
        return;
    if (!isnan(event->seconds))
        save->seconds = event->seconds;
    if (isnan(save->seconds))
        save->seconds = isnan(event->stamp - save->stamp) ? span(log->save_at, at)
                                                          : span(save->stamp, event->stamp);
    log->goodput.saving += span(0, save->seconds);
    log->resumed_at = at;
    log->progress.saving = false;
}

static void take_checkpoint(struct training_log *log, const struct training_event *event, double at)
{
    struct training_progress *progress = &log->progress;
    size_t step = log_is_count(event->step) ? (size_t)event->step : progress->last_step;

    if (progress->has_checkpoint && step == progress->checkpoint_step &&
        !is_save_in_hand(log, event))
        return; /* another rank */
    end_blocking(log, event, at);

    struct training_checkpoint *kept = &log->checkpoints[log->checkpoint_count++ % TRAINING_KEPT];
    kept->step = (double)step;
    kept->time = isnan(event->stamp) ? at : event->stamp;
    kept->seconds = log->save.seconds;
    memcpy(kept->path, *event->path ? event->path : log->save.path, sizeof kept->path);
    progress->has_checkpoint = true;
    progress->checkpoint_step = step;
    log->safe_at = log->resumed_at;
    log->save.kind = TRAINING_NOTHING;
}

static void take_event(struct training_log *log, struct training_event *event, double at)
{
    switch (event->kind) {
    case TRAINING_NOTHING:
        return;
    case TRAINING_STEP:
        if (log_is_count(event->step))
            take_step(log, event, at);
        break;
    case TRAINING_STEP_CONTINUED:
        if (log->step_count > 0)
            take_figures(log, &log->steps[(log->step_count - 1) % TRAINING_KEPT], event);
        return;
    case TRAINING_SAVING:
        if (!is_save_in_hand(log, event))
            begin_save(log, event, at);
        break;
    case TRAINING_SAVE_SCHEDULED:
        end_blocking(log, event, at);
        break;
    case TRAINING_SAVED:
        take_checkpoint(log, event, at);
        break;
    case TRAINING_RESTORE:
        notice_restart(log);
        break;
    }
    if (event->kind != TRAINING_STEP)
        log->progress.last_sign_at = at;
}

void training_read(struct training_log *log, const struct log_line *line)
{
    struct training_event event;

    if (!isnan(line->at))
        log->latest_at = line->at;
    if (!training_scan(&log->scanner, line, &event))
        return;

    double at = isnan(line->at) ? event.stamp : line->at;
    if (!isnan(at))
        log->latest_at = at;
    /* Lines that were still on their way when the job was given up change none of its times. */
    if (log->is_down && event.kind == TRAINING_STEP)
        event.kind = TRAINING_NOTHING;
    if (event.starts)
        take_start(log, at);
    take_event(log, &event, at);
    if (event.diverged && !log->progress.diverged) {
        log->progress.diverged = true;
        log->diverged_at = log->progress.last_step;
    }
}

static double goodput_ratio(const struct goodput *goodput)
{
    double running = goodput->training - goodput->rescheduling;
    double useful = running - goodput->lost_work - goodput->resuming - goodput->saving;

    if (isnan(running))
        return NAN;
    return running > 0 && useful > 0 ? useful / running : 0;
}

static void add_goodput(const struct goodput *goodput, struct tally *tally)
{
    tally_add(tally, "interruptions", (double)goodput->interruptions);
    if (isnan(goodput->training))
        return;
    tally_add(tally, "goodputRatio", goodput_ratio(goodput));
    tally_add(tally, "trainingTimeSec", goodput->training);
    tally_add(tally, "lostWorkSec", goodput->lost_work);
    tally_add(tally, "rescheduleSec", goodput->rescheduling);
    tally_add(tally, "resumeSec", goodput->resuming);
    tally_add(tally, "checkpointSaveSec", goodput->saving);
}

void training_conclude(struct training_log *log, struct tally *tally, double now)
{
    double end = isnan(now) ? log->latest_at : now;

    if (!tally->succeeded)
        training_interrupt(log, end);
    else if (log->progress.step_lines == 0)
        count_start_up(log, end);
    log->goodput.training = end - log->began_at;

    if (log->progress.diverged)
        tally_decide(tally, OUTCOME_WRONG, "the loss turned NaN or infinite at step %zu",
                     log->diverged_at);
    if (log->step_count == 0) {
        tally_decide(tally, OUTCOME_UNREADABLE, "no line of its output is a training step");
        return;
    }
    tally_add(tally, "avgStepTimeSec", log->progress.step_seconds);
    tally_add(tally, "avgTFLOPsPerGPU", training_mean(log->tflops));
    tally_add(tally, "lastStep", (double)log->progress.last_step);
    tally_add(tally, "lastLoss", log->last_loss);
    add_goodput(&log->goodput, tally);
}
