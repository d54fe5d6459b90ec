/* How often trials go astray, and how common each fault is, from the trials themselves. */
#include "judge/model.h"

#include <math.h>

/*
 * Before any trial, how many faults of each kind a fleet is expected to have. Counting by the fleet
 * and not by the part keeps the chance of a false accusation from growing with its size.
 */
static const double EXPECTED_BY_STATE[STATE_COUNT] = {
    [STATE_SLOW] = 0.3,   [STATE_VERY_SLOW] = 0.2,     [STATE_DEAD] = 0.3,
    [STATE_FLAKY] = 0.15, [STATE_RARELY_FLAKY] = 0.03, [STATE_FLAKY_SLOW] = 0.05,
};
static const double EXPECTED_BY_ROLE[ROLE_COUNT] = {
    [ROLE_NODE] = 1,     [ROLE_DEVICE] = 1,        [ROLE_UPLINK] = 0.5,
    [ROLE_SWITCH] = 0.1, [ROLE_COMBINATION] = 0.5, [ROLE_AT_SCALE] = 0.3,
};
/* Added to each population, so that the parts of a small fleet are not presumed guilty. */
static const double PHANTOM_PARTS = 30;
/* Before any trial, 2% go astray; that belief weighs as much as 25 trials. */
static const struct strays PRESUMED_STRAYS = {.bad = 0.5, .trials = 25};
/* A culprit this probable is left out when the strays are counted. */
static const double SURE_ENOUGH = 0.9;

static double stray_rate(const struct strays *strays, double more_bad)
{
    return (PRESUMED_STRAYS.bad + strays->bad + more_bad) /
           (PRESUMED_STRAYS.trials + strays->trials + more_bad);
}

/*
 * If the part is sound its bad trials were strays, and each would have shown strays to be commoner
 * than was thought. Few trials leave much room for that, which protects small fleets.
 */
double model_stray_allowance(const struct hearing *hearing, const struct part *part)
{
    double failures = 0;
    double slowdowns = 0;
    double allowance = 0;

    for (size_t i = 0; i < part->observations.count; i++) {
        const struct observation *observation = observation_of(hearing, part, i);
        if (!is_bad(observation) || observation->culprits.count > 0)
            continue;

        bool slow = observation->symptom == SYMPTOM_SLOW;
        const struct strays *strays = slow ? &hearing->slowdowns : &hearing->failures;
        double *so_far = slow ? &slowdowns : &failures;
        allowance += log(stray_rate(strays, *so_far) / stray_rate(strays, 0));
        *so_far += 1;
    }
    return allowance;
}

static bool has_sure_culprit(const struct hearing *hearing, const struct observation *observation)
{
    for (size_t i = 0; i < observation->culprits.count; i++) {
        const struct part *culprit = &hearing->parts.items[observation->culprits.items[i]];
        if (culprit->probability > SURE_ENOUGH || culprit->rivals.count > 0)
            return true;
    }
    return false;
}

/* In a small fleet one node is in much of the trials, and would hide among its own strays. */
static size_t find_likeliest(const struct hearing *hearing)
{
    size_t likeliest = NO_INDEX;

    for (size_t i = 0; i < hearing->parts.count; i++) {
        const struct part *part = &hearing->parts.items[i];
        bool unsure =
            part->implicated && part->probability <= SURE_ENOUGH && part->role < ROLE_COMBINATION;
        if (unsure && (likeliest == NO_INDEX ||
                       part->probability > hearing->parts.items[likeliest].probability))
            likeliest = i;
    }
    return likeliest;
}

/*
 * Counts only groups whose members' previous trials all went well. That choice rests on the past
 * alone, so it is fair whether a tenth of the nodes are dead or a third of all trials go astray.
 */
static void count_strays(struct hearing *hearing)
{
    bool *went_well = POOL_ARRAY(hearing->pool, bool, hearing->parts.count);

    size_t likeliest = find_likeliest(hearing);

    hearing->failures = hearing->slowdowns = (struct strays){0};
    for (size_t i = 0; i < hearing->observations.count; i++) {
        const struct observation *observation = &hearing->observations.items[i];
        bool fair =
            !has_sure_culprit(hearing, observation) &&
            !(is_small(observation->trial) && indexes_contain(&observation->parts, likeliest));
        if (!is_small(observation->trial))
            continue;

        /* The nodes, or their devices, are the first of an observation's parts. */
        for (size_t j = 0; j < observation->trial->nodes.count; j++) {
            fair = fair && went_well[observation->parts.items[j]];
            went_well[observation->parts.items[j]] = !is_bad(observation);
        }
        if (fair) {
            hearing->failures.trials++;
            hearing->failures.bad += observation->symptom > SYMPTOM_SLOW;
            hearing->slowdowns.trials += observation->compared;
            hearing->slowdowns.bad += observation->symptom == SYMPTOM_SLOW;
        }
    }
}

void model_learn(struct model *model)
{
    struct hearing *hearing = model->hearing;
    double found[ROLE_COUNT][STATE_COUNT] = {0};

    count_strays(hearing);
    model->stray_failure = stray_rate(&hearing->failures, 0);
    model->stray_slowdown = stray_rate(&hearing->slowdowns, 0);

    for (size_t i = 0; i < hearing->parts.count; i++) {
        const struct part *part = &hearing->parts.items[i];
        if (part->state != STATE_SOUND && part->role < ROLE_COMBINATION)
            found[part->role][part->state] += part->probability;
    }
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        double population = model->population[role] + PHANTOM_PARTS;
        for (enum state state = FIRST_FAULTY_STATE; state < STATE_COUNT; state++) {
            double expected = EXPECTED_BY_ROLE[role] * EXPECTED_BY_STATE[state];
            /* One fault says nothing of how common its kind is, and must not vouch for itself. */
            double others = fmax(0, found[role][state] - 1);
            model->presumed[role][state] = log(expected / population);
            model->learnt[role][state] = log((expected + others) / population);
        }
        model->presumed[role][STATE_MARGINAL] = model->learnt[role][STATE_MARGINAL] =
            log(MARGINAL_SHARE);
    }
}
