#include "campaign/campaign.h"

#include "base/clock.h"
#include "base/text.h"
#include "campaign/chronicle.h"
#include "campaign/deliberation.h"
#include "campaign/stages.h"
#include "campaign/wave.h"
#include "store/history.h"

enum {
    PEERS_TO_REPRODUCE = 3,
};

/* Adds sound nodes of the same kind, so that a new run has something to compare with. */
static void add_peers(const struct run *run, const struct stage *stage, struct indexes *nodes)
{
    const char *hardware =
        test_hardware_of(run->pool, stage->test, &run->nodes.items[nodes->items[0]]);
    const char *leaf = run->nodes.items[nodes->items[0]].leaf;
    size_t wanted = nodes->count + PEERS_TO_REPRODUCE;

    for (size_t i = 0; i < run->nodes.count && nodes->count < wanted; i++) {
        const struct node *node = &run->nodes.items[i];
        bool sound = node->unavailable == CAUSE_NONE &&
                     (stage->test->group_size == 1 || text_equal(node->leaf, leaf));
        for (size_t f = 0; sound && f < stage->conclusion.findings.count; f++)
            sound = !indexes_search(&stage->conclusion.findings.items[f].nodes, i);
        if (sound && text_equal(test_hardware_of(run->pool, stage->test, node), hardware))
            indexes_add_unique(run->pool, nodes, i);
    }
}

/* A few more nodes would change a job's groups, so a slow job gets a whole sound one beside it. */
static void add_like_job(const struct run *run, const struct stage *stage,
                         const struct finding *finding, struct indexes *nodes)
{
    for (size_t i = 0; finding->fault == FAULT_SLOW && i < stage->trials.count; i++) {
        const struct trial *trial = &stage->trials.items[i];
        bool is_sound = trial->outcome == OUTCOME_PASSED && trial->nodes.count == nodes->count;
        for (size_t f = 0; is_sound && f < stage->conclusion.findings.count; f++)
            is_sound = !indexes_search(&stage->conclusion.findings.items[f].trials, trial->number);
        if (is_sound) {
            indexes_add_all(run->pool, nodes, &trial->nodes);
            indexes_sort(nodes);
            return;
        }
    }
}

static void add_reproductions(const struct campaign *campaign, struct stage *stage)
{
    const struct cluster *cluster = campaign->cluster;
    const struct run *run = campaign->run;

    for (size_t i = 0; cluster->backend->reproduce && i < stage->conclusion.findings.count; i++) {
        struct finding *finding = &stage->conclusion.findings.items[i];
        struct indexes nodes = {0};
        if (finding->witnesses.count == 0)
            continue;

        indexes_add_all(run->pool, &nodes, &finding->witnesses);
        if (cluster->backend->reproduces_by_a_run && stage->test->grouping.scale > SCALE_NODE)
            add_like_job(run, stage, finding, &nodes);
        else if (cluster->backend->reproduces_by_a_run)
            add_peers(run, stage, &nodes);
        struct strings names = nodes_names(run->pool, &run->nodes, &nodes);
        finding->reproduce = cluster->backend->reproduce(cluster, stage->test, &names);
    }
}

/* Of the user's own command. They are stored, so that a later reader does not trust it too far. */
static void add_caveats(const struct run *run, struct stage *stage)
{
    struct strings *notes = &stage->conclusion.coverage.notes;

    if (!run->settings.directory)
        return;
    if (stage->test->metrics.count == 0)
        strings_add(run->pool, notes, "with no --metric, only failures were judged, and not speed");
    if (!test_names_its_nodes(&stage->test->command))
        strings_add(run->pool, notes,
                    "the command has no {nodes}, so this means nothing unless it ran on those in "
                    "$MUSTER_NODES");
}

static int record_verdict(const struct campaign *campaign, const struct stage *stage, double *since,
                          struct error *error)
{
    struct run *run = campaign->run;

    run->seconds += clock_now() - *since;
    *since = clock_now();
    run_settle(run);
    if (!campaign->store)
        return 0;
    store_begin(campaign->store);
    if (stage && stage->test->follows_up)
        store_put_stage(campaign->store, run, stage - 1);
    if (stage)
        store_put_stage(campaign->store, run, stage);
    store_put_verdict(campaign->store, run);
    return store_commit(campaign->store, error);
}

static int record_facts(const struct campaign *campaign, struct error *error)
{
    if (!campaign->store)
        return 0;
    store_begin(campaign->store);
    store_put_facts(campaign->store, campaign->run);
    store_put_builds(campaign->store, campaign->run, clock_wall());
    return store_commit(campaign->store, error);
}

static int run_round(const struct campaign *campaign, struct stage *stage,
                     struct progress *progress, struct error *error)
{
    const struct trials *planned = progress->planned;
    struct run *run = campaign->run;

    progress->round = ++run->rounds;
    for (size_t next = 0; next < planned->count && !cluster_must_stop(campaign->cluster);) {
        size_t first = stage->trials.count;
        for (size_t wave = planned->items[next].wave;
             next < planned->count && planned->items[next].wave == wave; next++) {
            struct trial trial = planned->items[next];
            trial.number = ++run->trials_planned;
            trial.round = run->rounds;
            LIST_ADD(run->pool, &stage->trials, trial);
        }
        if (wave_run(campaign, stage, first, progress, error) < 0)
            return -1;
    }
    if (campaign->events.round_ended)
        campaign->events.round_ended(campaign->context, progress);
    return 0;
}

/* What is known is recorded after every round, so a killed run still has its findings. */
static int conduct_stage(const struct campaign *campaign, struct stage *stage, double *since,
                         struct error *error)
{
    for (;;) {
        double started = clock_now();
        bool must_stop = cluster_must_stop(campaign->cluster);
        struct trials planned = deliberate(campaign->run, stage, must_stop || campaign->store);
        bool last = planned.count == 0 || must_stop;

        stage->finished = planned.count == 0;
        add_reproductions(campaign, stage);
        add_caveats(campaign->run, stage);
        struct progress progress = {
            .stage = stage, .planned = &planned, .planning_seconds = clock_now() - started};
        if (record_verdict(campaign, stage, since, error) < 0)
            return -1;
        if (last)
            return 0;
        if (run_round(campaign, stage, &progress, error) < 0)
            return -1;
    }
}

static enum run_state final_state(const struct campaign *campaign)
{
    const struct run *run = campaign->run;

    if (run_is_complete(run))
        return RUN_FINISHED;
    return campaign->cluster->loop && loop_interrupted(campaign->cluster->loop) ? RUN_INTERRUPTED
                                                                                : RUN_TIMED_OUT;
}

int campaign_conduct(const struct campaign *campaign, struct error *error)
{
    struct run *run = campaign->run;
    double since = clock_now();

    run->state = RUN_RUNNING;
    if (cluster_reach(campaign->cluster, error) < 0 || record_facts(campaign, error) < 0 ||
        record_verdict(campaign, NULL, &since, error) < 0)
        return -1;
    stages_fit_to_hardware(run);

    for (size_t i = 0; i < run->stages.count && !cluster_must_stop(campaign->cluster); i++) {
        struct stage *stage = &run->stages.items[i];
        if (conduct_stage(campaign, stage, &since, error) < 0)
            return -1;
        if (stage->finished && campaign->events.stage_ended)
            campaign->events.stage_ended(campaign->context, stage);
    }
    run->state = final_state(campaign);
    if (campaign->store && run->state == RUN_FINISHED &&
        chronicle_run(campaign->store, run, error) < 0)
        return -1;
    return record_verdict(campaign, NULL, &since, error);
}
