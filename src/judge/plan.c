/*
 * The next round. Nodes in doubt run with partners that have nothing against them, beside control
 * groups that show what sound nodes reach at that moment.
 *
 * A round stays within leaves, or else crosses them in full. Trials that share an uplink slow each
 * other, so a round across leaves puts the same load on every uplink, which makes them comparable.
 */
#include "judge/roster.h"

#include <math.h>

enum {
    LEAST_CONTROLS = 8,
    /* With fewer, one bad uplink is in most of the trials. */
    LEAST_LEAVES_TO_COMPARE = 4,
    CROSSINGS_IN_A_ROW = 3,
    CROSSINGS_TO_REACH_ALL = 3,
    MOST_CROSSINGS_IN_DOUBT = 12,
};

static const double EVEN_ENOUGH = 0.75;
static const double SMALL_LOAD = 4;

struct planner {
    const struct hearing *hearing;
    struct pool *pool; /* of the result */
    struct random random;
    struct roster *roster;
    size_t group_size;
    size_t *load;     /* by leaf: trials planned on its uplink */
    size_t crossings; /* earlier rounds across leaves */
    size_t crossings_in_a_row;
    struct trials round;
};

static void add_trial(struct planner *planner, struct indexes group, enum purpose purpose)
{
    struct indexes leaves = {0};

    for (size_t i = 0; i < group.count; i++) {
        if (planner->hearing->seats[group.items[i]].doubted)
            purpose = PURPOSE_RETEST;
    }
    LIST_ADD(planner->pool, &planner->round, trial_planned(purpose, group));

    seats_leaves_of(planner->hearing, &planner->round.items[planner->round.count - 1], &leaves);
    for (size_t i = 0; leaves.count > 1 && i < leaves.count; i++)
        planner->load[leaves.items[i]]++;
}

/* Fills the group up to `size` from the leaf, as far as it can. */
static void fill_from(struct planner *planner, size_t leaf, struct indexes *group, size_t size)
{
    while (group->count < size && roster_size(planner->roster, leaf) > 0) {
        size_t node = group->count == 0
                          ? roster_take_neediest(planner->roster, leaf, NO_INDEX)
                          : roster_take_partner(planner->roster, leaf, group->items[0]);
        indexes_add(planner->pool, group, node);
    }
}

/* Plans exactly this group, unless one of its nodes is taken or out of play. */
static void add_fixed(struct planner *planner, const struct indexes *nodes)
{
    struct indexes group = {0};

    for (size_t i = 0; i < nodes->count; i++) {
        if (!roster_has(planner->roster, nodes->items[i]))
            return;
    }
    for (size_t i = 0; i < nodes->count; i++)
        roster_take(planner->roster, nodes->items[i]);
    indexes_add_all(planner->pool, &group, nodes);
    add_trial(planner, group, PURPOSE_RETEST);
}

/* A bad trial of nodes that are fine with others may be a fault between just those nodes. */
static bool deserves_repeat(const struct hearing *hearing, const struct observation *bad)
{
    const struct indexes *nodes = &bad->trial->nodes;
    const struct part *member = &hearing->parts.items[nodes->items[0]];

    /* Out of a full round across leaves, a figure would have nothing to be compared with. */
    if (nodes->count == 1 || !is_small(bad->trial) || (bad->across && bad->symptom == SYMPTOM_SLOW))
        return false;
    for (size_t i = 0; i < nodes->count; i++) {
        if (hearing->seats[nodes->items[i]].good == 0)
            return false;
    }
    for (size_t i = 0; i < member->observations.count; i++) {
        const struct trial *other = observation_of(hearing, member, i)->trial;
        if (other != bad->trial && indexes_equal(&other->nodes, nodes))
            return false;
    }
    return true;
}

static void plan_repeats(struct planner *planner)
{
    const struct hearing *hearing = planner->hearing;

    for (size_t i = 0; i < hearing->parts.count; i++) {
        const struct part *part = &hearing->parts.items[i];
        /* Every third round its nodes run apart, which is the other half of the proof. */
        if (part->role == ROLE_COMBINATION && part->standing == STANDING_OPEN &&
            part->nodes.count == planner->group_size && part->least_size == 0 &&
            hearing->rounds % 3 != 0)
            add_fixed(planner, &part->nodes);
    }
    for (size_t i = 0; !hearing->too_many_strays && i < hearing->observations.count; i++) {
        const struct observation *observation = &hearing->observations.items[i];
        if (infer_points_at(hearing, observation, NULL) && deserves_repeat(hearing, observation))
            add_fixed(planner, &observation->trial->nodes);
    }
    for (size_t i = 0; i < hearing->fast_retests.count; i++)
        add_fixed(planner, &hearing->fast_retests.items[i].nodes);
}

static size_t count_wanting(const struct planner *planner, size_t leaf)
{
    return roster_count(planner->roster, leaf, NEED_RETEST) +
           roster_count(planner->roster, leaf, NEED_SCREENING);
}

static bool uplink_is_usable(const struct hearing *hearing, size_t leaf)
{
    size_t uplink = hearing->leaves.items[leaf].uplink;

    return uplink == NO_INDEX || hearing->parts.items[uplink].standing <= STANDING_OPEN;
}

/* How many trials the leaf can send across, each taking the larger half of a group from it. */
static size_t capacity_of(const struct planner *planner, size_t leaf)
{
    if (!uplink_is_usable(planner->hearing, leaf))
        return 0;
    return planner->load[leaf] +
           roster_size(planner->roster, leaf) / ((planner->group_size + 1) / 2);
}

/*
 * The highest load that at least half of the leaves, and enough to compare, can bear. A much
 * smaller leaf's uplink is then never the bottleneck, so every other crossing is at the load that
 * it bears.
 */
static size_t choose_load(const struct planner *planner, size_t crossings)
{
    struct samples capacities = {0};

    for (size_t leaf = 0; leaf < planner->hearing->leaves.count; leaf++) {
        if (capacity_of(planner, leaf) > 0)
            samples_add(planner->hearing->pool, &capacities, (double)capacity_of(planner, leaf));
    }
    if (capacities.count < 2)
        return 0;

    size_t half = capacities.count / 2;
    size_t bearers = half > LEAST_LEAVES_TO_COMPARE ? half : LEAST_LEAVES_TO_COMPARE;
    samples_sort(&capacities);

    double high = capacities.items[capacities.count > bearers ? capacities.count - bearers : 0];
    bool uneven = capacities.items[0] < EVEN_ENOUGH * high && high > SMALL_LOAD;
    return (size_t)(uneven && crossings % 2 == 1 ? capacities.items[0] : high);
}

static size_t room_on(const struct planner *planner, size_t leaf, size_t load)
{
    size_t capacity = capacity_of(planner, leaf);
    size_t limit = capacity < load ? capacity : load;

    return limit > planner->load[leaf] ? limit - planner->load[leaf] : 0;
}

/* Pairs the leaves off once, those with the most room first, so that no leaf is left with much. */
static bool cross_once(struct planner *planner, struct indexes *leaves, size_t load)
{
    struct indexes *by_room = POOL_ARRAY(planner->hearing->pool, struct indexes, load + 1);
    struct indexes chosen = {0};
    size_t before = planner->round.count;

    random_shuffle(&planner->random, leaves);
    for (size_t i = 0; i < leaves->count; i++)
        indexes_add(planner->hearing->pool, &by_room[room_on(planner, leaves->items[i], load)],
                    leaves->items[i]);
    for (size_t room = load; room > 0; room--)
        indexes_add_all(planner->hearing->pool, &chosen, &by_room[room]);
    chosen.count -= chosen.count % 2;
    random_shuffle(&planner->random, &chosen);

    for (size_t i = 0; i < chosen.count; i += 2) {
        struct indexes group = {0};
        fill_from(planner, chosen.items[i], &group, (planner->group_size + 1) / 2);
        fill_from(planner, chosen.items[i + 1], &group, planner->group_size);
        add_trial(planner, group, PURPOSE_SCREEN);
    }
    return planner->round.count > before;
}

/* Leaves meet under their own parent switch, so that a fault higher up is not charged to them. */
static void plan_across(struct planner *planner)
{
    const struct hearing *hearing = planner->hearing;
    struct indexes *pods = POOL_ARRAY(hearing->pool, struct indexes, hearing->leaves.count + 1);
    struct indexes *small_pods = &pods[hearing->leaves.count];
    size_t load = choose_load(planner, planner->crossings);

    if (load == 0)
        return;
    for (size_t leaf = 0; leaf < hearing->leaves.count; leaf++)
        indexes_add(hearing->pool, &pods[hearing->leaves.items[leaf].pod], leaf);
    for (struct indexes *pod = pods; pod < small_pods; pod++) {
        if (pod->count < LEAST_LEAVES_TO_COMPARE) {
            indexes_add_all(hearing->pool, small_pods, pod);
            pod->count = 0;
        }
    }
    if (small_pods->count == 1) /* a lone leaf has to meet those of some other pod */
        indexes_add_all(hearing->pool, &pods[pods[0].count ? 0 : 1], small_pods);

    for (bool planned = true; planned;) {
        planned = false;
        for (struct indexes *pod = pods; pod <= small_pods; pod++)
            planned |= pod->count > 1 && cross_once(planner, pod, load);
    }
}

static void plan_within(struct planner *planner)
{
    for (size_t leaf = 0; leaf < planner->hearing->leaves.count; leaf++) {
        while (count_wanting(planner, leaf) > 0 &&
               roster_size(planner->roster, leaf) >= planner->group_size) {
            struct indexes group = {0};
            fill_from(planner, leaf, &group, planner->group_size);
            add_trial(planner, group, PURPOSE_SCREEN);
        }
    }
}

/* For groups too large for any two leaves, and nodes that nothing else would reach. */
static void plan_anywhere(struct planner *planner)
{
    const struct hearing *hearing = planner->hearing;
    size_t left = 0;

    for (size_t leaf = 0; leaf < hearing->leaves.count; leaf++)
        left += uplink_is_usable(hearing, leaf) ? roster_size(planner->roster, leaf) : 0;
    for (size_t leaf = 0; leaf < hearing->leaves.count; leaf++) {
        while (uplink_is_usable(hearing, leaf) && count_wanting(planner, leaf) > 0 &&
               left >= planner->group_size) {
            struct indexes group = {0};
            size_t other = random_below(&planner->random, hearing->leaves.count);
            fill_from(planner, leaf, &group, (planner->group_size + 1) / 2);
            for (; group.count < planner->group_size; other = (other + 1) % hearing->leaves.count) {
                if (uplink_is_usable(hearing, other))
                    fill_from(planner, other, &group, planner->group_size);
            }
            left -= group.count;
            add_trial(planner, group, PURPOSE_SCREEN);
        }
    }
}

/* As many as there are retests, since the controls also show how often trials go astray. */
static void plan_controls(struct planner *planner)
{
    const struct hearing *hearing = planner->hearing;
    size_t *retests = POOL_ARRAY(hearing->pool, size_t, hearing->hardware.names.count);
    size_t *controls = POOL_ARRAY(hearing->pool, size_t, hearing->hardware.names.count);

    for (size_t i = 0; i < planner->round.count; i++) {
        const struct trial *trial = &planner->round.items[i];
        size_t hardware = hearing->seats[trial->nodes.items[0]].hardware;
        ++*(trial->purpose == PURPOSE_RETEST ? &retests[hardware] : &controls[hardware]);
    }
    for (size_t hardware = 0; hardware < hearing->hardware.names.count; hardware++) {
        size_t wanted = retests[hardware] > LEAST_CONTROLS ? retests[hardware] : LEAST_CONTROLS;
        size_t leaf = random_below(&planner->random, hearing->leaves.count);
        if (retests[hardware] + controls[hardware] == 0)
            continue;

        for (size_t barren = 0; controls[hardware] < wanted && barren < hearing->leaves.count;) {
            struct indexes group = {0};
            leaf = (leaf + 1) % hearing->leaves.count;
            size_t first = roster_size(planner->roster, leaf) >= planner->group_size
                               ? roster_take_neediest(planner->roster, leaf, hardware)
                               : NO_INDEX;
            barren = first == NO_INDEX ? barren + 1 : 0;
            if (first == NO_INDEX)
                continue;
            indexes_add(planner->pool, &group, first);
            fill_from(planner, leaf, &group, planner->group_size);
            add_trial(planner, group, PURPOSE_SCREEN);
            controls[hardware]++;
        }
    }
}

/* Counts the rounds that crossed leaves in full: all, and those in a row up to now. */
static size_t count_crossings(const struct hearing *hearing, size_t *in_a_row)
{
    const struct trials *trials = hearing->inquiry->trials;
    struct indexes leaves = {0};
    size_t crossings = 0;

    *in_a_row = 0;
    for (size_t first = 0, end = 0; first < trials->count; first = end) {
        size_t across = 0;
        size_t small = 0;
        for (; end < trials->count && trials->items[end].round == trials->items[first].round;
             end++) {
            if (!is_small(&trials->items[end]) || trials->items[end].outcome == OUTCOME_CANCELLED)
                continue;
            seats_leaves_of(hearing, &trials->items[end], &leaves);
            across += leaves.count > 1;
            small++;
        }

        bool crossed = 3 * across > small; /* and not just a few repeats */
        crossings += crossed;
        *in_a_row = crossed ? *in_a_row + 1 : 0;
    }
    return crossings;
}

static bool should_cross(const struct planner *planner)
{
    const struct hearing *hearing = planner->hearing;
    size_t in_a_row = planner->crossings_in_a_row;
    size_t crossings = planner->crossings;
    size_t unscreened = 0;
    size_t waiting = 0;
    bool link_in_doubt = false;
    bool wanted = crossings == 1 && choose_load(planner, 0) != choose_load(planner, 1);

    for (size_t leaf = 0; leaf < hearing->leaves.count; leaf++) {
        size_t uplink = hearing->leaves.items[leaf].uplink;
        bool short_of_partners = roster_size(planner->roster, leaf) <= 2 * planner->group_size ||
                                 2 * roster_count(planner->roster, leaf, NEED_RETEST) >
                                     roster_size(planner->roster, leaf);
        if (roster_size(planner->roster, leaf) >= planner->group_size)
            waiting += count_wanting(planner, leaf);
        if (capacity_of(planner, leaf) == 0)
            continue;
        unscreened += roster_count(planner->roster, leaf, NEED_SCREENING);
        wanted |= short_of_partners && count_wanting(planner, leaf) > 0;
        if (uplink == NO_INDEX)
            continue;
        wanted |= hearing->parts.items[uplink].observations.count == 0 &&
                  crossings < CROSSINGS_TO_REACH_ALL;
        link_in_doubt |= hearing->parts.items[uplink].standing == STANDING_OPEN ||
                         hearing->parts.items[uplink + 1].standing == STANDING_OPEN;
    }
    if (hearing->rounds == 0 || choose_load(planner, crossings) == 0)
        return false;
    if (link_in_doubt && crossings < MOST_CROSSINGS_IN_DOUBT + hearing->sweeps)
        return in_a_row < CROSSINGS_IN_A_ROW || waiting == 0;
    return (in_a_row == 0 || waiting == 0) && (wanted || 2 * unscreened > hearing->node_count);
}

static bool only_across_can_help(const struct planner *planner)
{
    for (size_t leaf = 0; leaf < planner->hearing->leaves.count; leaf++) {
        if (count_wanting(planner, leaf) > 0 && capacity_of(planner, leaf) > 0)
            return true;
    }
    return false;
}

/* Where only one group fits, there is no control beside a retest, so the nodes sit out in turn. */
static bool plan_rotation(struct planner *planner)
{
    const struct hearing *hearing = planner->hearing;
    struct indexes nodes = {0};
    struct indexes group = {0};
    bool doubt = false;

    for (size_t node = 0; node < hearing->node_count && nodes.count < 2 * planner->group_size;
         node++) {
        if (roster_has(planner->roster, node)) {
            indexes_add(hearing->pool, &nodes, node);
            doubt |= hearing->seats[node].doubted;
        }
    }
    if (!doubt || nodes.count <= planner->group_size || nodes.count >= 2 * planner->group_size)
        return false;

    for (size_t i = 0; i < planner->group_size; i++)
        indexes_add(planner->pool, &group, nodes.items[(hearing->rounds + i) % nodes.count]);
    LIST_ADD(planner->pool, &planner->round, trial_planned(PURPOSE_SCREEN, group));
    return true;
}

static struct trials plan_small_groups(struct planner *planner)
{
    bool crosses = should_cross(planner);

    if (plan_rotation(planner))
        return planner->round;

    plan_repeats(planner);
    if (crosses)
        plan_across(planner);
    plan_within(planner);
    if (planner->round.count == 0 && only_across_can_help(planner))
        plan_across(planner);
    if (planner->round.count == 0)
        plan_anywhere(planner);
    plan_controls(planner);
    return planner->round;
}

static size_t round_limit(const struct hearing *hearing)
{
    const struct inquiry *inquiry = hearing->inquiry;

    if (inquiry->max_rounds)
        return inquiry->max_rounds;
    return 2 * hearing->sweeps + 30 + (size_t)(6 * log2((double)hearing->node_count + 1));
}

static struct trials copy_round(struct pool *pool, const struct trials *round)
{
    struct trials copy = {0};

    for (size_t i = 0; i < round->count; i++) {
        struct indexes nodes = {0};
        indexes_add_all(pool, &nodes, &round->items[i].nodes);
        LIST_ADD(pool, &copy, trial_planned(round->items[i].purpose, nodes));
    }
    return copy;
}

struct trials plan_next_round(const struct hearing *hearing, struct pool *pool)
{
    struct planner planner = {
        .hearing = hearing,
        .pool = pool,
        .random = random_stream(hearing->inquiry->seed, hearing->inquiry->trials->count),
        .group_size = hearing->test->group_size,
        .load = POOL_ARRAY(hearing->pool, size_t, hearing->leaves.count),
    };
    bool searching = search_is_current(hearing) && hearing->search.phase != SEARCH_STUCK;
    struct trials round = {0};

    planner.crossings = count_crossings(hearing, &planner.crossings_in_a_row);
    planner.roster = roster_create(hearing, hearing->pool, &planner.random);
    if (searching)
        round = search_plan(hearing, pool, &planner.random);
    if (round.count == 0)
        round = plan_small_groups(&planner);
    if (round.count == 0)
        round = copy_round(pool, &hearing->cross_examination);
    if (round.count == 0 && hearing->shared.count == 0)
        round = search_plan(hearing, pool, &planner.random);

    for (size_t i = 0; hearing->inquiry->jobs > 0 && i < round.count; i++)
        round.items[i].wave = i / hearing->inquiry->jobs;
    return round;
}

struct trials judge_plan(const struct hearing *hearing, struct pool *pool)
{
    return hearing->rounds < round_limit(hearing) ? plan_next_round(hearing, pool)
                                                  : (struct trials){0};
}
