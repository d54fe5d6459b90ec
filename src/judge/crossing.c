/*
 * Rounds across leaves. Trials that share an uplink slow each other, so such a round puts the same
 * load on every uplink, which makes its trials comparable.
 */
#include "judge/planner.h"

enum {
    /* With fewer, one bad uplink is in most of the trials. */
    LEAST_LEAVES_TO_COMPARE = 4,
    CROSSINGS_IN_A_ROW = 3,
    ROUNDS_FOR_NODES_FIRST = 4,
    CROSSINGS_TO_REACH_ALL = 3,
    MOST_CROSSINGS_IN_DOUBT = 12,
};

static const double EVEN_ENOUGH = 0.75;
static const double SMALL_LOAD = 4;

/* How many trials the leaf can send across, each taking the larger half of a group from it. */
static size_t capacity_of(const struct planner *planner, size_t leaf)
{
    if (!seats_uplink_is_usable(planner->hearing, leaf))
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

/* The leaves that have room, those with the most first, so that none is left with much. */
static struct indexes by_room(struct planner *planner, struct indexes *leaves, size_t load)
{
    struct pool *pool = planner->hearing->pool;
    struct indexes *with_room = POOL_ARRAY(pool, struct indexes, load + 1);
    struct indexes ordered = {0};

    random_shuffle(&planner->random, leaves);
    for (size_t i = 0; i < leaves->count; i++)
        indexes_add(pool, &with_room[room_on(planner, leaves->items[i], load)], leaves->items[i]);
    for (size_t room = load; room > 0; room--)
        indexes_add_all(pool, &ordered, &with_room[room]);
    return ordered;
}

static void add_crossing(struct planner *planner, size_t leaf, size_t other)
{
    struct indexes group = {0};

    planner_fill_from(planner, leaf, &group, (planner->group_size + 1) / 2);
    planner_fill_from(planner, other, &group, planner->group_size);
    planner_add_trial(planner, group, PURPOSE_SCREEN);
}

/* With too few leaves for two sides, any meets any. */
static void cross_freely(struct planner *planner, struct indexes *leaves, size_t load)
{
    for (struct indexes open; (open = by_room(planner, leaves, load)).count > 1;)
        add_crossing(planner, open.items[0], open.items[1]);
}

/*
 * Many tests send one way at a time, starting from the group's first node. The earlier leaves meet
 * only the later ones, so that all the trials on an uplink push the same way, and fill it.
 */
static void cross_sides(struct planner *planner, struct indexes *leaves, size_t load)
{
    struct indexes sides[2] = {{0}};
    size_t total = 0;
    size_t so_far = 0;

    indexes_sort(leaves);
    for (size_t i = 0; i < leaves->count; i++)
        total += room_on(planner, leaves->items[i], load);
    for (size_t i = 0; i < leaves->count; i++) {
        size_t room = room_on(planner, leaves->items[i], load);
        indexes_add(planner->hearing->pool, &sides[2 * so_far + room > total], leaves->items[i]);
        so_far += room;
    }

    for (size_t pairs = 1; pairs > 0;) {
        struct indexes earlier = by_room(planner, &sides[0], load);
        struct indexes later = by_room(planner, &sides[1], load);
        pairs = later.count = earlier.count < later.count ? earlier.count : later.count;
        random_shuffle(&planner->random, &later);
        for (size_t i = 0; i < pairs; i++)
            add_crossing(planner, earlier.items[i], later.items[i]);
    }
}

static void cross_pod(struct planner *planner, struct indexes *leaves, size_t load)
{
    if (by_room(planner, leaves, load).count < LEAST_LEAVES_TO_COMPARE)
        cross_freely(planner, leaves, load);
    else
        cross_sides(planner, leaves, load);
}

/* Leaves meet under their own parent switch, so that a fault higher up is not charged to them. */
void crossing_plan(struct planner *planner)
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

    for (struct indexes *pod = pods; pod <= small_pods; pod++) {
        if (pod->count > 1)
            cross_pod(planner, pod, load);
    }
}

size_t crossing_count(const struct hearing *hearing, size_t *in_a_row)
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

/* A crossing runs every node, and so brings new strays. Early slight doubts may clear without one.
 */
static bool calls_for_crossing(const struct part *link, size_t rounds)
{
    return link->standing == STANDING_OPEN &&
           (is_steady(link->state) || rounds >= ROUNDS_FOR_NODES_FIRST);
}

bool crossing_is_due(const struct planner *planner)
{
    const struct hearing *hearing = planner->hearing;
    size_t in_a_row = planner->crossings_in_a_row;
    size_t crossings = planner->crossings;
    size_t unscreened = 0;
    size_t waiting = 0;
    bool link_in_doubt = false;
    bool slight_doubt = false;
    bool wanted = crossings == 1 && choose_load(planner, 0) != choose_load(planner, 1);

    for (size_t leaf = 0; leaf < hearing->leaves.count; leaf++) {
        size_t uplink = hearing->leaves.items[leaf].uplink;
        bool short_of_partners = roster_size(planner->roster, leaf) <= 2 * planner->group_size ||
                                 2 * roster_count(planner->roster, leaf, NEED_RETEST) >
                                     roster_size(planner->roster, leaf);
        if (roster_size(planner->roster, leaf) >= planner->group_size)
            waiting += planner_count_wanting(planner, leaf);
        if (capacity_of(planner, leaf) == 0)
            continue;
        unscreened += roster_count(planner->roster, leaf, NEED_SCREENING);
        wanted |= short_of_partners && planner_count_wanting(planner, leaf) > 0;
        if (uplink == NO_INDEX)
            continue;
        wanted |= hearing->parts.items[uplink].observations.count == 0 &&
                  crossings < CROSSINGS_TO_REACH_ALL;
        link_in_doubt |= calls_for_crossing(&hearing->parts.items[uplink], hearing->rounds) ||
                         calls_for_crossing(&hearing->parts.items[uplink + 1], hearing->rounds);
        slight_doubt |= hearing->parts.items[uplink].standing == STANDING_OPEN ||
                        hearing->parts.items[uplink + 1].standing == STANDING_OPEN;
    }
    if (hearing->rounds == 0 || choose_load(planner, crossings) == 0)
        return false;
    if ((link_in_doubt || (slight_doubt && waiting == 0)) &&
        crossings < MOST_CROSSINGS_IN_DOUBT + hearing->sweeps)
        return in_a_row < CROSSINGS_IN_A_ROW || waiting == 0;
    return (in_a_row == 0 || waiting == 0) && (wanted || 2 * unscreened > hearing->node_count);
}

bool crossing_can_help(const struct planner *planner)
{
    for (size_t leaf = 0; leaf < planner->hearing->leaves.count; leaf++) {
        if (planner_count_wanting(planner, leaf) > 0 && capacity_of(planner, leaf) > 0)
            return true;
    }
    return false;
}
