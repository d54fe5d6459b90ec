#include "campaign/stages.h"

#include <math.h>

/* More passes would show a decline sooner, but each is one more chance of a false accusation. */
static const double LEAST_PASSES = 2;
static const double MOST_PASSES = 8;
static const double WANTED_TRIAL_SECONDS = 5;
static const double LEAST_TRIAL_SECONDS = 0.5;
static const double LEAST_TIMEOUT = 1800;
static const double ROUNDS_ALLOWED_FOR = 4;

static double rounds_when_sound(const struct run *run, const struct test *test)
{
    if (test->group_size > run->nodes.count)
        return 0;
    return (double)test->sweeps +
           (test->largest_group > test->group_size && run->nodes.count > test->group_size);
}

void stages_lay_out(struct run *run, const struct tests *tests, double duration)
{
    double rounds = 0;

    for (size_t i = 0; i < tests->count; i++)
        rounds += rounds_when_sound(run, tests->items[i]);
    rounds = fmax(rounds, 1);

    double passes =
        duration > 0
            ? fmax(LEAST_PASSES, fmin(MOST_PASSES, floor(duration / rounds / WANTED_TRIAL_SECONDS)))
            : 1;
    double share = fmax(LEAST_TRIAL_SECONDS, round(10 * duration / rounds / passes) / 10);
    for (size_t pass = 1; pass <= (size_t)passes; pass++) {
        for (size_t i = 0; i < tests->count; i++) {
            struct test *test = tests->items[i];
            double seconds = duration > 0 ? share : test->seconds;
            run_add_stage(run, test, pass, seconds);
        }
    }
    if (run->settings.timeout == 0)
        run->settings.timeout = stages_usual_timeout(run);
}

double stages_usual_timeout(const struct run *run)
{
    double allowed = 0;

    for (size_t i = 0; i < run->stages.count; i++) {
        const struct stage *stage = &run->stages.items[i];
        double rounds = rounds_when_sound(run, stage->test) + ROUNDS_ALLOWED_FOR;
        allowed += rounds * (stage->seconds + (stage->pass == 1 ? stage->test->timeout : 0));
    }
    return fmax(LEAST_TIMEOUT, allowed);
}

struct test *stages_test_of_command(struct pool *pool, const struct strings *command,
                                    const char *pattern, bool lower_is_better)
{
    struct test *test = POOL_NEW(pool, struct test);

    *test = (struct test){
        .name = "command",
        .description = "",
        .command = *command,
        .launch = LAUNCH_FIRST,
        .group_size = 2,
        .largest_group = INT32_MAX,
        .sweeps = 2,
        .timeout = 1800,
    };
    if (pattern) {
        struct metric metric = metric_default("figure");
        metric.pattern = pattern;
        metric.lower_is_better = lower_is_better;
        LIST_ADD(pool, &test->metrics, metric);
    }
    return test;
}
