/*
 * Which parts are faulty? A trial goes as badly as the worst of its parts (a noisy MAX), or badly
 * for no reason. The most probable explanation is found by adding, dropping and swapping culprits.
 * Each part's probability is then its share among the explanations one such move away. Unlike
 * belief propagation, this stays at 50:50 for two parts that were in exactly the same trials.
 */
#include "judge/model.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEARNING_PASSES = 2,
    MOST_REFINEMENTS = 4,
};

static const double RIVAL_SHARE = 0.05;

struct ranked {
    double log_odds;
    size_t part;
};

static double learnt_odds(const struct model *model, size_t index, enum state *likeliest)
{
    const struct part *part = &model->hearing->parts.items[index];

    return model_log_odds(model, part, model->learnt[part->role], 0, likeliest);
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
            model_set_state(model, ranking.items[i].part, state);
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
        model_set_state(model, added->items[i], STATE_SOUND);
    return gain;
}

/* Keeps the culprit, drops it, or swaps it for neighbours. Returns whether anything changed. */
static bool reconsider(struct model *model, size_t index)
{
    enum state before = model->hearing->parts.items[index].state;
    enum state state = STATE_SOUND;

    model_set_state(model, index, STATE_SOUND);
    find_neighbours(model, index);

    /* The margin keeps two parts that tie from being swapped for ever. */
    double own = learnt_odds(model, index, &state) + 1e-6;
    if (try_several(model, own, &(struct indexes){0}) <= own && own > 0)
        model_set_state(model, index, state);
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
        model_reweigh(model, &hearing->observations.items[i]);
    for (int refinement = 0; changed && refinement < MOST_REFINEMENTS; refinement++) {
        changed = add_culprits(model, &all, &(struct indexes){0}) > 0;
        for (size_t i = 0; i < hearing->parts.count; i++) {
            if (hearing->parts.items[i].state != STATE_SOUND)
                changed |= reconsider(model, i);
        }
    }
}

static void assess_culprit(struct model *model, size_t index)
{
    struct hearing *hearing = model->hearing;
    struct part *part = &hearing->parts.items[index];
    enum state state = part->state;

    model_set_state(model, index, STATE_SOUND);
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
    double against_strays = exp(-model_log_odds(model, part, model->presumed[part->role],
                                                model_stray_allowance(hearing, part), NULL));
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
    model_set_state(model, index, state);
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
        model_learn(&model);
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
