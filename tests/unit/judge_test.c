/* The judge alone, on what the simulated cluster has no model of. */
#include "support.h"

#include "base/buffer.h"
#include "base/random.h"
#include "campaign/rehearsal.h"
#include "judge/baseline.h"
#include "judge/judge.h"
#include "report/report.h"

#include <math.h>

struct court {
    struct test test;
    struct nodes nodes;
    struct trials trials;
    const double *own_past;
    struct random random;
    size_t rounds;
    struct conclusion conclusion;
};

static struct court *court_of(size_t nodes, size_t leaves, size_t group_size)
{
    struct court *court = POOL_NEW(pool, struct court);

    court->test =
        (struct test){.name = "t", .group_size = group_size, .alike_in[ASPECT_CPU] = true};
    court->nodes = rehearsal_make_nodes(pool, nodes, leaves, false);
    LIST_ADD(pool, &court->test.metrics, metric_default("rate"));
    return court;
}

static void measure(struct court *court, struct trial *trial, const char *device, double value)
{
    double noisy = value * (1 + 0.01 * random_normal(&court->random));

    LIST_ADD(pool, &trial->measurements,
             {.value = noisy, .node = NO_INDEX, .peer = NO_INDEX, .device = device});
}

static void assert_disjoint(const struct court *court, const struct trials *round)
{
    bool *used = POOL_ARRAY(pool, bool, court->nodes.count);

    for (size_t t = 0; t < round->count; t++) {
        assert_true(round->items[t].nodes.count >= court->test.group_size);
        for (size_t i = 0; i < round->items[t].nodes.count; i++) {
            assert_false(used[round->items[t].nodes.items[i]]);
            used[round->items[t].nodes.items[i]] = true;
        }
    }
}

/* Returns the findings, as "status part name; ...". */
static const char *try_all(struct court *court, void (*run)(struct court *, struct trial *))
{
    struct inquiry inquiry = {&court->test,   &court->nodes,
                              &court->trials, court->own_past,
                              .sweeps = 2,    .largest_group = court->test.largest_group,
                              .seed = 1};
    struct buffer findings = {.pool = pool};

    for (struct trials round = {.count = 1}; round.count > 0; court->rounds++) {
        struct hearing *hearing = judge_hear(&inquiry);
        round = judge_plan(hearing, pool);
        court->conclusion = judge_conclude(hearing, pool);
        judge_dismiss(hearing);
        assert_disjoint(court, &round);
        for (struct trial *trial = round.items; trial < round.items + round.count; trial++) {
            trial->round = court->rounds + 1;
            trial->number = court->trials.count + 1;
            trial->outcome = OUTCOME_PASSED;
            run(court, trial);
            LIST_ADD(pool, &court->trials, *trial);
        }
    }
    for (size_t i = 0; i < court->conclusion.findings.count; i++) {
        const struct finding *finding = &court->conclusion.findings.items[i];
        buffer_separate(&findings, "; ");
        buffer_printf(&findings, "%s %s %s", finding_status_name(finding),
                      PART_KIND_NAMES[finding->part], finding->name);
    }
    return buffer_text(&findings);
}

static bool has(const struct trial *trial, size_t number)
{
    return indexes_contain(&trial->nodes, number - 1);
}

static void with_gpus(struct court *court, struct trial *trial)
{
    static const char *const gpus[] = {"gpu0", "gpu1", "gpu2", "gpu3"};

    for (size_t i = 0; i < COUNT_OF(gpus); i++)
        measure(court, trial, gpus[i], has(trial, 5) || (has(trial, 3) && i == 2) ? 80 : 100);
}

TEST(one_slow_gpu_is_named_and_all_slow_is_the_node)
{
    struct court *court = court_of(8, 1, 1);

    court->test.devices = DEVICE_GPU;
    assert_string_equal(try_all(court, with_gpus), "faulty node n5; faulty gpu n3/gpu2");
}

static void with_third_gpu_slow(struct court *court, struct trial *trial)
{
    for (int i = 0; i < 8; i++)
        measure(court, trial, pool_printf(pool, "gpu%d", i), i == 2 ? 70 : 100);
}

TEST(a_lone_nodes_gpus_are_each_others_peers)
{
    struct court *court = court_of(1, 1, 1);

    court->test.devices = DEVICE_GPU;
    assert_string_equal(try_all(court, with_third_gpu_slow), "faulty gpu n1/gpu2");
}

TEST(the_same_device_slow_everywhere_blames_no_node)
{
    struct court *court = court_of(8, 1, 1);

    court->test.devices = DEVICE_GPU;
    assert_string_equal(try_all(court, with_third_gpu_slow), "suspect fleet t");
}

static void with_rails(struct court *court, struct trial *trial)
{
    measure(court, trial, "mlx5_0", 100);
    measure(court, trial, "mlx5_1", has(trial, 7) ? 50 : 100);
}

TEST(a_slow_adapter_is_told_from_its_partners)
{
    struct court *court = court_of(32, 4, 2);

    court->test.devices = DEVICE_NIC;
    assert_string_equal(try_all(court, with_rails), "faulty nic n7/mlx5_1");
}

static void with_two_generations(struct court *court, struct trial *trial)
{
    double speed = trial->nodes.items[0] < 4 ? 50 : 100;

    measure(court, trial, NULL, has(trial, 2) ? 0.8 * speed : speed);
}

TEST(nodes_are_compared_with_their_own_kind)
{
    struct court *court = court_of(13, 1, 1);

    for (size_t i = 0; i < 12; i++)
        court->nodes.items[i].hardware[ASPECT_CPU] = i < 4 ? "old" : "new";
    court->nodes.items[12].hardware[ASPECT_CPU] = "unique";
    assert_string_equal(try_all(court, with_two_generations), "faulty node n2");
    assert_contains(court->conclusion.coverage.notes.items[0],
                    "the speed of n13 could not be compared");
}

static void with_busy_node(struct court *court, struct trial *trial)
{
    measure(court, trial, NULL, has(trial, 2) ? 50 : 100);
    trial->busy_node = has(trial, 2) ? 1 : NO_INDEX;
    trial->busy_with = "make";
}

TEST(a_node_slowed_by_others_is_busy_not_faulty)
{
    struct court *court = court_of(8, 1, 1);

    assert_string_equal(try_all(court, with_busy_node), "");
    assert_int_equal(court->conclusion.untested.count, 1);
    assert_int_equal(court->conclusion.untested.items[0].cause, CAUSE_BUSY);
}

static void with_death_under_load(struct court *court, struct trial *trial)
{
    measure(court, trial, NULL, 100);
    if (trial->purpose == PURPOSE_TOGETHER && has(trial, 3)) {
        trial->outcome = OUTCOME_LOST;
        trial->reporter = 2;
        node_set_unavailable(pool, &court->nodes.items[2], CAUSE_UNREACHABLE, "gone");
    }
}

TEST(a_node_lost_after_its_screening_has_not_passed)
{
    struct court *court = court_of(8, 1, 2);

    court->test.largest_group = 8;
    assert_string_equal(try_all(court, with_death_under_load), "");
    assert_int_equal(court->conclusion.untested.count, 1);
    assert_string_equal(nodes_fold(pool, &court->nodes, &court->conclusion.untested.items[0].nodes),
                        "n3");
    assert_int_equal(court->conclusion.coverage.largest_group, 7);
}

static void with_one_wrong_answer(struct court *court, struct trial *trial)
{
    measure(court, trial, NULL, 100);
    if (has(trial, 4) && trial->round == 1)
        trial->outcome = OUTCOME_WRONG;
}

TEST(one_wrong_answer_is_never_written_off)
{
    assert_string_equal(try_all(court_of(8, 1, 1), with_one_wrong_answer), "suspect node n4");
}

static void with_drift(struct court *court, struct trial *trial)
{
    double speed = trial->round == 1 ? 100 : 75;

    measure(court, trial, NULL, has(trial, 9) ? speed * 0.85 : speed);
}

TEST(a_round_that_is_slow_as_a_whole_is_its_own_baseline)
{
    assert_string_equal(try_all(court_of(40, 1, 1), with_drift), "faulty node n9");
}

static void with_even_speed(struct court *court, struct trial *trial)
{
    measure(court, trial, NULL, 100);
}

TEST(a_decline_from_its_own_past_needs_no_peer)
{
    struct court *court = court_of(1, 1, 1);

    court->own_past = (const double[]){140};
    assert_string_equal(try_all(court, with_even_speed), "faulty node n1");
    assert_contains(court->conclusion.findings.items[0].reason, "it started at 140");
}

TEST(a_threshold_that_all_miss_blames_no_node)
{
    struct court *court = court_of(6, 1, 2);

    court->test.metrics.items[0].minimum = 200;
    assert_string_equal(try_all(court, with_even_speed), "faulty fleet t");
}

static void with_dead_switch(struct court *court, struct trial *trial)
{
    if (trial->nodes.items[0] < 8)
        trial->outcome = OUTCOME_FAILED;
    else
        measure(court, trial, NULL, 100);
}

TEST(a_dead_switch_is_not_charged_to_its_nodes)
{
    assert_string_equal(try_all(court_of(48, 6, 2), with_dead_switch), "faulty uplink leaf1");
}

static void with_first_dead(struct court *court, struct trial *trial)
{
    if (has(trial, 1))
        trial->outcome = OUTCOME_FAILED;
    else
        measure(court, trial, NULL, 100);
}

TEST(a_node_alone_on_its_leaf_cannot_be_told_from_the_uplink)
{
    struct court *court = court_of(6, 6, 2);

    assert_string_equal(try_all(court, with_first_dead), "suspect node n1; suspect uplink leaf1");
    assert_contains(court->conclusion.findings.items[0].reason, "cannot tell it from leaf1");
}

static void with_slow_spine(struct court *court, struct trial *trial)
{
    bool leaves_pod = trial->nodes.items[0] / 32 != trial->nodes.items[1] / 32;

    measure(court, trial, NULL, leaves_pod && trial->nodes.items[0] < 32 ? 50 : 100);
}

TEST(a_fault_above_the_leaves_is_not_charged_to_them)
{
    struct court *court = court_of(128, 16, 2);

    for (size_t i = 0; i < court->nodes.count; i++)
        court->nodes.items[i].pod = pool_printf(pool, "pod%zu", i / 32);
    assert_string_equal(try_all(court, with_slow_spine), "");
    assert_int_equal(court->conclusion.coverage.uplinks_exercised.count, 16);
}

TEST(the_baseline_holds_with_half_the_samples_faulty)
{
    struct random random = random_stream(1, 0);
    struct samples scores = {0};

    for (int i = 0; i < 400; i++)
        samples_add(pool, &scores, 0.02 * random_normal(&random) - (i % 2 ? 0.15 : 0));

    struct baseline baseline = baseline_find(&scores, 0.05, -INFINITY);
    assert_float_equal(baseline.centre, 0, 0.005);
    assert_float_equal(baseline.noise, 0.02, 0.004);
}

/* Whatever the shape, the whole loop ends, accuses no sound part, and passes no dead node. */
TEST(fleets_of_every_shape)
{
    for (size_t seed = 0; seed < 150; seed++) {
        struct random random = random_stream(seed, 3);
        size_t size = 1 + random_below(&random, 40);
        struct rehearsal rehearsal = {
            .nodes = rehearsal_make_nodes(pool, size,
                                          1 + random_below(&random, size < 9 ? size : 9), seed % 2),
            .conditions = {.noise = 0.02, .strays = 0.005, .oversubscription = seed % 4},
            .hides_topology = seed % 5 == 0,
            .group_size = 1 + random_below(&random, 4),
            .sweeps = 1 + random_below(&random, 3),
            .jobs = random_below(&random, 6),
            .seed = seed,
        };
        struct score score = {0};
        size_t dead = random_below(&random, size < 3 ? 2 : 4);
        LIST_ADD(pool, &rehearsal.conditions.plantings, {PLANT_DEAD, dead, 1});

        const struct run *run = rehearsal_run_one(pool, &rehearsal, 0, &score, pool, &error);
        if (score.accusing_runs > 0 || (dead > 0 && run->verdict == VERDICT_PASS))
            fail_msg("seed %zu: a wrong answer", seed);
        /* Leaves that it was not told of make sound pairs differ, which it may not explain. */
        bool can_tell = size >= rehearsal.group_size && !rehearsal.hides_topology;
        if (dead == 0 && can_tell && run->verdict != VERDICT_PASS)
            fail_msg("seed %zu: a sound fleet did not pass:\n%s", seed,
                     report_text(run, &(struct text_style){0}));
    }
}

RUN_UNITS(UNIT(one_slow_gpu_is_named_and_all_slow_is_the_node),
          UNIT(a_lone_nodes_gpus_are_each_others_peers),
          UNIT(the_same_device_slow_everywhere_blames_no_node),
          UNIT(a_slow_adapter_is_told_from_its_partners),
          UNIT(nodes_are_compared_with_their_own_kind),
          UNIT(a_node_slowed_by_others_is_busy_not_faulty),
          UNIT(a_node_lost_after_its_screening_has_not_passed),
          UNIT(one_wrong_answer_is_never_written_off),
          UNIT(a_round_that_is_slow_as_a_whole_is_its_own_baseline),
          UNIT(a_decline_from_its_own_past_needs_no_peer),
          UNIT(a_threshold_that_all_miss_blames_no_node),
          UNIT(a_dead_switch_is_not_charged_to_its_nodes),
          UNIT(a_node_alone_on_its_leaf_cannot_be_told_from_the_uplink),
          UNIT(a_fault_above_the_leaves_is_not_charged_to_them),
          UNIT(the_baseline_holds_with_half_the_samples_faulty), UNIT(fleets_of_every_shape))
