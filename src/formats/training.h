/* What a training job's steps and checkpoints amount to, across its restarts. */
#ifndef MUSTER_FORMATS_TRAINING_H
#define MUSTER_FORMATS_TRAINING_H

#include "formats/tally.h"
#include "formats/training_event.h"

/* Of steps and of checkpoints, only the latest are kept. */
enum {
    TRAINING_KEPT = 100
};

/* Times are those that the reader was given. What is not known yet is NaN. */
struct training_progress {
    double started_at;   /* of this launch: when the application said so, or else the launch */
    size_t step_lines;   /* since this launch */
    size_t last_step;    /* of any launch */
    double last_step_at; /* since this launch */
    double last_sign_at; /* of the last step, or checkpoint line, since this launch */
    double step_seconds; /* the mean without warm-up; with it, while there is nothing else */
    bool warmed_up;      /* a step past warm-up has come since this launch */
    size_t log_interval; /* steps from one line to the next; at least 1 */
    bool saving;         /* a checkpoint has been begun and not finished */
    bool has_checkpoint;
    size_t checkpoint_step;
    bool diverged; /* the loss turned NaN or infinite, which no restart should hide */
};

struct training_step {
    size_t step;
    double time; /* by the line itself, if it says */
    double epoch;
    double seconds;
    double loss;
    double tflops;
    bool warm_up;
};

struct training_checkpoint {
    double step;
    double time;
    double seconds; /* for which the job stood still */
    char path[sizeof((struct training_event){0}).path];
};

/* The terms of goodput, in seconds. */
struct goodput {
    double training;
    double lost_work;
    double rescheduling;
    double resuming;
    double saving;
    size_t interruptions;
};

struct mean {
    double sum;
    size_t count;
};

struct training_log {
    struct training_scanner scanner;
    struct training_progress progress;
    struct goodput goodput;

    size_t step_count;
    size_t first_step;
    double last_loss;
    size_t diverged_at;
    struct training_step steps[TRAINING_KEPT]; /* a ring, like the checkpoints */
    size_t checkpoint_count;
    struct training_checkpoint checkpoints[TRAINING_KEPT];
    struct mean seconds[2]; /* by `warm_up` */
    struct mean tflops[2];
    double began_at;  /* the first start */
    double latest_at; /* of any line */

    /* Of the present launch. */
    bool has_started;
    size_t launch_step;
    double safe_at;        /* work up to this time would survive */
    double interrupted_at; /* NaN once the wait for the next launch has been counted */
    bool is_down;
    double restarted_at; /* a second start that no step has yet shown to be a restart; or NaN */
    bool may_have_restarted;
    struct training_event save; /* the one in hand */
    double save_at;
    double resumed_at; /* after that save; NaN while it blocks */
};

/* `now` is the launch, or NaN for a saved log. */
struct training_log *training_create(struct pool *pool, struct log_profile *profile, double now);
void training_read(struct training_log *log, const struct log_line *line);
void training_interrupt(struct training_log *log, double now);
void training_restart(struct training_log *log, double now);
void training_conclude(struct training_log *log, struct tally *tally, double now);

#endif
