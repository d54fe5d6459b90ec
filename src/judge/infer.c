/*
 * Which parts are faulty? A trial goes as badly as the worst of its parts (a noisy MAX), or badly
 * for no reason. The most probable explanation is found by adding, dropping and swapping culprits.
 * Each part's probability is then its share among the explanations one such move away. Unlike
 * belief propagation, this stays at 50:50 for two parts that were in exactly the same trials.
 *
 * How often trials go astray, and how common each fault is, are learnt from the trials themselves.
 */
#include "judge/hearing.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEARNING_PASSES = 2,
    MOST_REFINEMENTS = 4,
};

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
static const double LEAST_NODES_TO_COMBINE = 128;
static const double MARGINAL_SHARE = 0.03;
/* Before any trial, 2% go astray; that belief weighs as much as 25 trials. */
static const struct strays PRESUMED_STRAYS = {.bad = 0.5, .trials = 25};
/* A culprit this probable is left out when the strays are counted. */
static const double SURE_ENOUGH = 0.9;
static const double NEGLIGIBLE_LOG_RATIO = -12;
static const double RIVAL_SHARE = 0.05;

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

struct ranked {
    double log_odds;
    size_t part;
};

static double stray_rate(const struct strays *strays, double more_bad)
{
    return (PRESUMED_STRAYS.bad + strays->bad + more_bad) /
           (PRESUMED_STRAYS.trials + strays->trials + more_bad);
}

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

/* Works out what the observation says now, and passes the change on to its parts. */
static void reweigh(const struct model *model, struct observation *observation)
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

static void set_state(const struct model *model, size_t index, enum state state)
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
        reweigh(model, observation);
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

/* The odds of adding the part to the explanation, which must not hold it now. */
static double log_odds(const struct model *model, const struct part *part, const double *prior,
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

static double learnt_odds(const struct model *model, size_t index, enum state *likeliest)
{
    const struct part *part = &model->hearing->parts.items[index];

    return log_odds(model, part, model->learnt[part->role], 0, likeliest);
}

/* Only a part that some fault would suit better than soundness can be worth weighing. */
static bool is_implicated(const struct part *part)
{
    for (enum state state = FIRST_FAULTY_STATE; state < STATE_COUNT; state++) {
        if (part->evidence[state] > 0.5)
            return true;
    }
    return false;
}

static int compare_ranked(const void *left_item, const void *right_item)
{
    const struct ranked *left = left_item;
    const struct ranked *right = right_item;

    if (left->log_odds != right->log_odds)
        return left->log_odds > right->log_odds ? -1 : 1;
    return left->part < right->part ? -1 : 1;
}

/* Adds the candidates that are worth it, the likeliest first. Returns the log odds gained. */
static double add_culprits(const struct model *model, const struct indexes *candidates,
                           struct indexes *added)
{
    const struct hearing *hearing = model->hearing;
    LIST(struct ranked) ranking = {0};
    double gain = 0;

    for (size_t i = 0; i < candidates->count; i++) {
        const struct part *part = &hearing->parts.items[candidates->items[i]];
        bool possible = part->state == STATE_SOUND && is_implicated(part);
        double odds = possible ? learnt_odds(model, candidates->items[i], NULL) : 0;
        if (odds > 0)
            LIST_ADD(hearing->pool, &ranking, {odds, candidates->items[i]});
    }
    if (ranking.count > 1)
        qsort(ranking.items, ranking.count, sizeof *ranking.items, compare_ranked);

    for (size_t i = 0; i < ranking.count; i++) {
        enum state state = STATE_SOUND;
        double odds = learnt_odds(model, ranking.items[i].part, &state);
        if (odds > 0) {
            set_state(model, ranking.items[i].part, state);
            indexes_add(hearing->pool, added, ranking.items[i].part);
            gain += odds;
        }
    }
    return gain;
}

/* The parts, not culprits themselves, that share a bad observation with this one. */
static void find_neighbours(struct model *model, size_t index)
{
    const struct hearing *hearing = model->hearing;
    const struct part *part = &hearing->parts.items[index];

    model->neighbours.count = 0;
    model->visited[index] = ++model->visit;
    for (size_t i = 0; i < part->observations.count; i++) {
        const struct observation *observation = observation_of(hearing, part, i);
        for (size_t j = 0; is_bad(observation) && j < observation->parts.count; j++) {
            size_t other = observation->parts.items[j];
            if (model->visited[other] != model->visit &&
                hearing->parts.items[other].state == STATE_SOUND)
                indexes_add(hearing->pool, &model->neighbours, other);
            model->visited[other] = model->visit;
        }
    }
}

/* The log odds of explaining a dropped culprit's trials by several of its neighbours instead. */
static double try_several(const struct model *model, double to_beat, struct indexes *added)
{
    double gain = add_culprits(model, &model->neighbours, added);

    for (size_t i = 0; gain <= to_beat && i < added->count; i++)
        set_state(model, added->items[i], STATE_SOUND);
    return gain;
}

/* Keeps the culprit, drops it, or swaps it for neighbours. Returns whether anything changed. */
static bool reconsider(struct model *model, size_t index)
{
    enum state before = model->hearing->parts.items[index].state;
    enum state state = STATE_SOUND;

    set_state(model, index, STATE_SOUND);
    find_neighbours(model, index);

    /* The margin keeps two parts that tie from being swapped for ever. */
    double own = learnt_odds(model, index, &state) + 1e-6;
    if (try_several(model, own, &(struct indexes){0}) <= own && own > 0)
        set_state(model, index, state);
    return model->hearing->parts.items[index].state != before;
}

static void explain(struct model *model)
{
    const struct hearing *hearing = model->hearing;
    struct indexes all = {0};
    bool changed = true;

    for (size_t i = 0; i < hearing->parts.count; i++)
        indexes_add(hearing->pool, &all, i);
    for (size_t i = 0; i < hearing->observations.count; i++)
        reweigh(model, &hearing->observations.items[i]);
    for (int refinement = 0; changed && refinement < MOST_REFINEMENTS; refinement++) {
        changed = add_culprits(model, &all, &(struct indexes){0}) > 0;
        for (size_t i = 0; i < hearing->parts.count; i++) {
            if (hearing->parts.items[i].state != STATE_SOUND)
                changed |= reconsider(model, i);
        }
    }
}

/*
 * If the part is sound its bad trials were strays, and each would have shown strays to be commoner
 * than was thought. Few trials leave much room for that, which protects small fleets.
 */
static double log_stray_allowance(const struct hearing *hearing, const struct part *part)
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

static void assess_culprit(struct model *model, size_t index)
{
    struct hearing *hearing = model->hearing;
    struct part *part = &hearing->parts.items[index];
    enum state state = part->state;

    set_state(model, index, STATE_SOUND);
    find_neighbours(model, index);

    double own = learnt_odds(model, index, NULL);
    struct indexes together = {0};
    double several = try_several(model, INFINITY, &together);
    double rivals = -INFINITY;
    for (size_t i = 0; i < model->neighbours.count; i++)
        rivals = stats_log_add(rivals, learnt_odds(model, model->neighbours.items[i], NULL));
    if (several > 0)
        rivals = fmax(rivals, several);

    double total = stats_log_add(stats_log_add(own, rivals), 0);
    double against_strays = exp(-log_odds(model, part, model->presumed[part->role],
                                          log_stray_allowance(hearing, part), NULL));
    part->implicated = true;
    part->probability = exp(own - total);
    part->confidence = 1 / (1 + against_strays + exp(rivals - own));

    for (size_t i = 0; i < model->neighbours.count; i++) {
        struct part *rival = &hearing->parts.items[model->neighbours.items[i]];
        bool with_others = indexes_contain(&together, model->neighbours.items[i]);
        double share = exp(
            (with_others ? several : learnt_odds(model, model->neighbours.items[i], NULL)) - total);
        if (share > rival->probability && is_implicated(rival)) {
            rival->probability = rival->confidence = share;
            rival->implicated = true;
        }
        if (share > RIVAL_SHARE) {
            indexes_add_unique(hearing->pool, &part->rivals, model->neighbours.items[i]);
            indexes_add_unique(hearing->pool, &rival->rivals, index);
        }
    }
    set_state(model, index, state);
}

static void assess_parts(struct model *model)
{
    const struct hearing *hearing = model->hearing;

    for (size_t i = 0; i < hearing->parts.count; i++) {
        struct part *part = &hearing->parts.items[i];
        part->rivals.count = 0;
        part->implicated = part->state == STATE_SOUND && is_implicated(part);
        part->probability = part->implicated ? 1 / (1 + exp(-learnt_odds(model, i, NULL))) : 0;
        part->confidence = part->probability;
    }
    for (size_t i = 0; i < hearing->parts.count; i++) {
        if (hearing->parts.items[i].state != STATE_SOUND)
            assess_culprit(model, i);
    }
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

static void learn(struct model *model)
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

void infer_beliefs(struct hearing *hearing)
{
    struct model model = {
        .hearing = hearing,
        .visited = POOL_ARRAY(hearing->pool, size_t, hearing->parts.count),
    };

    for (size_t i = 0; i < hearing->parts.count; i++)
        model.population[hearing->parts.items[i].role]++;
    model.population[ROLE_COMBINATION] = model.population[ROLE_AT_SCALE] =
        (double)hearing->node_count;

    for (int pass = 0; pass < LEARNING_PASSES; pass++) {
        learn(&model);
        explain(&model);
        assess_parts(&model);
    }
}

bool infer_points_at(const struct hearing *hearing, const struct observation *observation,
                     const struct part *part)
{
    for (size_t i = 0; i < observation->culprits.count; i++) {
        const struct part *culprit = &hearing->parts.items[observation->culprits.items[i]];
        bool only_slow = is_steadily_slow(culprit->state) || culprit->state == STATE_FLAKY_SLOW;
        bool rival = part && indexes_contain(&part->rivals, observation->culprits.items[i]);
        if (culprit != part && !rival && only_slow == (observation->symptom == SYMPTOM_SLOW))
            return false;
    }
    return is_bad(observation);
}
