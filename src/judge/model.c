/* What each observation says about each part, given the explanation so far. */
#include "judge/model.h"

#include <math.h>

/* How a trial goes when a part in each state is in it. */
static const double EFFECT[STATE_COUNT][LEVEL_COUNT] = {
    [STATE_SOUND] = {[LEVEL_NORMAL] = 1},
    [STATE_MARGINAL] = {[LEVEL_NORMAL] = 0.01, [LEVEL_MARGINAL] = 0.99},
    [STATE_SLOW] = {[LEVEL_NORMAL] = 0.002,
                    [LEVEL_MARGINAL] = 0.008,
                    [LEVEL_SLOW] = 0.96,
                    [LEVEL_VERY_SLOW] = 0.03},
    [STATE_VERY_SLOW] = {[LEVEL_NORMAL] = 0.002, [LEVEL_SLOW] = 0.028, [LEVEL_VERY_SLOW] = 0.97},
    [STATE_DEAD] = {[LEVEL_NORMAL] = 0.002, [LEVEL_FAILED] = 0.998},
    [STATE_FLAKY] = {[LEVEL_NORMAL] = 0.5, [LEVEL_FAILED] = 0.5},
    [STATE_RARELY_FLAKY] = {[LEVEL_NORMAL] = 0.85, [LEVEL_FAILED] = 0.15},
    [STATE_FLAKY_SLOW] = {[LEVEL_NORMAL] = 0.55, [LEVEL_VERY_SLOW] = 0.45},
};

static const double LEAST_NODES_TO_COMBINE = 128;
static const double NEGLIGIBLE_LOG_RATIO = -12;

/* How likely the observation is at each level. */
static void find_likelihoods(const struct model *model, const struct observation *observation,
                             double likelihood[LEVEL_COUNT])
{
    const double *density = observation->density;
    bool failed = observation->symptom > SYMPTOM_SLOW;
    double astray = 0.5 * (density[LEVEL_SLOW] + density[LEVEL_VERY_SLOW]);

    for (enum level level = 0; level < LEVEL_FAILED; level++) {
        double own = density[level];
        if (level == LEVEL_NORMAL) /* real noise has heavier tails than a normal curve */
            own += MARGINAL_SHARE * (density[LEVEL_MARGINAL] - own);
        own += model->stray_slowdown * (astray - own);
        likelihood[level] = failed ? model->stray_failure : (1 - model->stray_failure) * own;
    }
    likelihood[LEVEL_FAILED] = failed ? 1 : 0;
}

/* Turns the likelihood at each level into that of one more part acting at that level. */
static void allow_for_culprit(enum state state, double likelihood[LEVEL_COUNT])
{
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        double sum = 0;
        for (enum level its = 0; its < LEVEL_COUNT; its++)
            sum += EFFECT[state][its] * likelihood[its > level ? its : level];
        likelihood[level] = sum;
    }
}

void model_reweigh(const struct model *model, struct observation *observation)
{
    struct part *parts = model->hearing->parts.items;
    double likelihood[LEVEL_COUNT];
    double change[STATE_COUNT] = {0};

    find_likelihoods(model, observation, likelihood);
    for (size_t i = 0; i < observation->culprits.count; i++)
        allow_for_culprit(parts[observation->culprits.items[i]].state, likelihood);

    for (enum state state = STATE_MARGINAL; state < STATE_COUNT; state++) {
        double sum = 0;
        for (enum level level = 0; level < LEVEL_COUNT; level++)
            sum += EFFECT[state][level] * likelihood[level];

        double log_ratio = log(sum / likelihood[LEVEL_NORMAL]);
        change[state] = log_ratio - observation->log_ratio[state];
        observation->log_ratio[state] = log_ratio;
    }
    for (size_t i = 0; i < observation->parts.count; i++) {
        for (enum state state = 0; state < STATE_COUNT; state++)
            parts[observation->parts.items[i]].evidence[state] += change[state];
    }
}

void model_set_state(const struct model *model, size_t index, enum state state)
{
    struct hearing *hearing = model->hearing;
    struct part *part = &hearing->parts.items[index];

    part->state = state;
    for (size_t i = 0; i < part->observations.count; i++) {
        struct observation *observation = observation_of(hearing, part, i);
        struct indexes *culprits = &observation->culprits;
        for (size_t at = 0; at < culprits->count; at++) {
            if (culprits->items[at] == index)
                culprits->items[at] = culprits->items[--culprits->count];
        }
        if (state != STATE_SOUND)
            indexes_add(hearing->pool, culprits, index);
        model_reweigh(model, observation);
    }
}

/*
 * A combination stands for all the others of its size that might have been named instead. In a
 * small fleet there are few, and a flaky node's run of bad luck could too easily pass for one.
 */
static double log_choices(const struct model *model, const struct part *part)
{
    double nodes = fmax((double)model->hearing->node_count, LEAST_NODES_TO_COMBINE);
    double choices = 0;

    for (size_t i = 1; i < part->nodes.count; i++)
        choices += log(fmax(1, (nodes - (double)i) / (double)(i + 1)));
    return choices;
}

double model_log_odds(const struct model *model, const struct part *part, const double *prior,
                      double stray_allowance, enum state *likeliest)
{
    double sound =
        stats_log_add(stray_allowance, prior[STATE_MARGINAL] + part->evidence[STATE_MARGINAL]);
    enum state best = FIRST_FAULTY_STATE;
    double weights[STATE_COUNT];
    double relative = 0;

    for (enum state state = FIRST_FAULTY_STATE; state < STATE_COUNT; state++) {
        weights[state] = prior[state] + part->evidence[state];
        best = weights[state] > weights[best] ? state : best;
    }
    for (enum state state = FIRST_FAULTY_STATE; state < STATE_COUNT; state++) {
        if (weights[state] - weights[best] > NEGLIGIBLE_LOG_RATIO)
            relative += exp(weights[state] - weights[best]);
    }
    if (likeliest)
        *likeliest = best;
    return weights[best] + log(relative) - sound - log_choices(model, part);
}
