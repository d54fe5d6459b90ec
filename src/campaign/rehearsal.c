#include "campaign/rehearsal.h"

#include "base/text.h"
#include "campaign/baselines.h"
#include "campaign/campaign.h"
#include "campaign/stages.h"

#include <math.h>

struct nodes rehearsal_make_nodes(struct pool *pool, size_t count, size_t leaves, bool uneven)
{
    struct random random = random_stream(count, leaves);
    double *ends = POOL_ARRAY(pool, double, leaves + 1);
    struct nodes nodes = {0};

    for (size_t leaf = 1; leaf <= leaves; leaf++)
        ends[leaf] = ends[leaf - 1] + (uneven ? 1 + 3 * random_uniform(&random) : 1);
    for (size_t leaf = 1; leaf <= leaves; leaf++) {
        const char *name = pool_printf(pool, "leaf%zu", leaf);
        while (nodes.count < (size_t)lround((double)count * ends[leaf] / ends[leaves]))
            LIST_ADD(pool, &nodes,
                     {.name = pool_printf(pool, "n%zu", nodes.count + 1), .leaf = name});
    }
    return nodes;
}

static struct world *make_world(struct pool *pool, const struct rehearsal *rehearsal, size_t number,
                                struct error *error)
{
    return world_create(pool, &rehearsal->nodes, &rehearsal->conditions,
                        random_stream(rehearsal->seed, number).state, error);
}

static bool names_fault(const struct world *world, const struct finding *finding,
                        const struct planted_fault *fault)
{
    if (fault->kind == PLANT_UPLINK)
        return finding->part == PART_UPLINK &&
               text_equal(finding->name, world->leaves.names.items[fault->leaf]);
    return finding->part == (fault->kind == PLANT_COMBINATION ? PART_COMBINATION : PART_NODE) &&
           indexes_equal(&finding->nodes, &fault->nodes);
}

static void add_to_score(struct pool *pool, struct score *score, const struct world *world,
                         const struct conclusion *conclusion, size_t rounds, size_t trials)
{
    bool accuses = false;

    for (size_t f = 0; f < conclusion->findings.count; f++) {
        const struct finding *finding = &conclusion->findings.items[f];
        bool right = false;
        for (size_t i = 0; finding->proved && !right && i < world->faults.count; i++)
            right = names_fault(world, finding, &world->faults.items[i]);
        score->found += right;
        accuses |= finding->proved && !right;
    }
    for (size_t i = 0; i < world->faults.count; i++)
        score->planted += world->faults.items[i].kind != PLANT_EVERYWHERE;
    score->runs++;
    score->accusing_runs += accuses;
    samples_add(pool, &score->rounds, (double)rounds);
    samples_add(pool, &score->trials, (double)trials);
}

static void note_planning(void *context, const struct progress *progress)
{
    struct score *score = context;

    score->longest_planning = fmax(score->longest_planning, progress->planning_seconds);
}

static struct run *make_run(struct pool *pool, const struct rehearsal *rehearsal, size_t number)
{
    struct run *run = run_create(pool, "simulate");
    struct test *test =
        stages_test_of_command(pool, &(struct strings){0}, "figure ([0-9.]+)", false);

    test->group_size = rehearsal->group_size;
    test->sweeps = rehearsal->sweeps;
    run->id = pool_printf(pool, "simulated-%zu", number + 1);
    run->settings = (struct settings){
        .via = SIMULATED_BACKEND.name,
        .jobs = rehearsal->jobs,
        .max_rounds = rehearsal->max_rounds,
        .seed = random_stream(~rehearsal->seed, number).state >> 1,
    };
    for (size_t i = 0; i < rehearsal->nodes.count; i++) {
        struct node node = rehearsal->nodes.items[i];
        if (rehearsal->hides_topology)
            node.leaf = node.pod = NULL;
        LIST_ADD(pool, &run->nodes, node);
    }
    run_add_stage(run, test, 1, 0);
    return run;
}

struct run *rehearsal_run_one(struct pool *pool, const struct rehearsal *rehearsal, size_t number,
                              struct score *score, struct pool *score_pool, struct error *error)
{
    struct world *world = make_world(pool, rehearsal, number, error);
    struct run *run = make_run(pool, rehearsal, number);
    struct cluster cluster = {
        .backend = &SIMULATED_BACKEND, .run = run, .deadline = INFINITY, .state = world};
    struct campaign campaign = {
        .run = run, .cluster = &cluster, .events.round_ended = note_planning, .context = score};

    if (!world || campaign_conduct(&campaign, error) < 0)
        return NULL;
    add_to_score(score_pool, score, world, &run->stages.items[0].conclusion, run->rounds,
                 run_count_trials(run));
    score->verdicts[run->verdict]++;
    return run;
}

static void score_baseline(struct pool *pool, struct score *score, struct world *world,
                           struct baseline_answer answer)
{
    struct conclusion conclusion = {0};

    for (size_t i = 0; i < answer.accused.count; i++) {
        LIST_ADD(world->pool, &conclusion.findings,
                 {.part = PART_NODE,
                  .proved = true,
                  .nodes = {.items = &answer.accused.items[i], .count = 1}});
    }
    add_to_score(pool, score, world, &conclusion, answer.rounds, answer.trials);
    score->verdicts[answer.accused.count > 0 ? VERDICT_FAIL : VERDICT_PASS]++;
}

int rehearsal_run_all(struct pool *pool, const struct rehearsal *rehearsal, struct scores *scores,
                      struct error *error)
{
    static const struct {
        const char *name;
        struct baseline_answer (*diagnose)(struct world *world, size_t group_size);
    } baselines[] = {{"bisection", baseline_bisect},
                     {"pair-then-retest", baseline_pair_and_retest}};
    int result = 0;

    LIST_ADD(pool, scores, {.method = "muster"});
    for (size_t i = 0; i < COUNT_OF(baselines); i++)
        LIST_ADD(pool, scores, {.method = baselines[i].name, .is_model = true});

    for (size_t number = 0; number < rehearsal->runs && result == 0; number++) {
        struct pool *scratch = pool_create();
        result =
            rehearsal_run_one(scratch, rehearsal, number, &scores->items[0], pool, error) ? 0 : -1;
        for (size_t i = 0; result == 0 && i < COUNT_OF(baselines); i++) {
            struct world *world = make_world(scratch, rehearsal, number, error);
            score_baseline(pool, &scores->items[i + 1], world,
                           baselines[i].diagnose(world, rehearsal->group_size));
        }
        pool_destroy(scratch);
    }
    return result;
}
