/* The probabilistic model behind infer.c. */
#ifndef MUSTER_JUDGE_MODEL_H
#define MUSTER_JUDGE_MODEL_H

#include "judge/hearing.h"

/* Of sound parts, and of sound trials, the share that is behind but within the tolerance. */
#define MARGINAL_SHARE 0.03

struct model {
    struct hearing *hearing;
    double stray_failure;
    double stray_slowdown;
    double population[ROLE_COUNT];
    /* Log odds against being sound: as learnt from this fleet, and as presumed. */
    double learnt[ROLE_COUNT][STATE_COUNT];
    double presumed[ROLE_COUNT][STATE_COUNT];
    size_t *visited; /* by part, the last visit that saw it */
    size_t visit;
    struct indexes neighbours;
};

/* Sets the stray rates and the odds of each fault from the explanation so far. */
void model_learn(struct model *model);
/* Works out what the observation says now, and passes the change on to its parts. */
void model_reweigh(const struct model *model, struct observation *observation);
/* Adds the part to the explanation or, with STATE_SOUND, takes it out. */
void model_set_state(const struct model *model, size_t index, enum state state);

/* Both need the part to be out of the explanation, and give logarithms. */
double model_log_odds(const struct model *model, const struct part *part, const double *prior,
                      double stray_allowance, enum state *likeliest);
double model_stray_allowance(const struct hearing *hearing, const struct part *part);

#endif
