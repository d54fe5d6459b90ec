#include "judge/roster.h"

/* How many candidates are looked at to find one that the node has not met. */
enum {
    CANDIDATES_SEEN = 12
};

/* The nodes of one leaf that have one kind of hardware. Each queue is taken from its end. */
struct cell {
    size_t hardware;
    struct indexes queues[NEED_COUNT];
};

struct leaf_roster {
    LIST(struct cell) cells;
    size_t counts[NEED_COUNT];
};

struct roster {
    const struct hearing *hearing;
    struct leaf_roster *leaves;
    bool *present;
};

static enum need roster_need_of(const struct hearing *hearing, size_t node)
{
    const struct seat *seat = &hearing->seats[node];

    if (seat->doubted)
        return NEED_RETEST;
    return seat->good < hearing->sweeps ? NEED_SCREENING : NEED_NOTHING;
}

static struct cell *cell_for(const struct leaf_roster *waiting, size_t hardware)
{
    for (size_t i = 0; i < waiting->cells.count; i++) {
        if (waiting->cells.items[i].hardware == hardware)
            return &waiting->cells.items[i];
    }
    return NULL;
}

static void enrol(struct roster *roster, struct pool *pool, size_t node)
{
    const struct seat *seat = &roster->hearing->seats[node];
    struct leaf_roster *waiting = &roster->leaves[seat->leaf];
    enum need need = roster_need_of(roster->hearing, node);

    if (!cell_for(waiting, seat->hardware))
        LIST_ADD(pool, &waiting->cells, {.hardware = seat->hardware});
    indexes_add(pool, &cell_for(waiting, seat->hardware)->queues[need], node);
    waiting->counts[need]++;
    roster->present[node] = true;
}

struct roster *roster_create(const struct hearing *hearing, struct pool *pool,
                             struct random *random)
{
    struct roster *roster = POOL_NEW(pool, struct roster);
    struct indexes order = {0};
    size_t most_trials = 0;

    roster->hearing = hearing;
    roster->leaves = POOL_ARRAY(pool, struct leaf_roster, hearing->leaves.count);
    roster->present = POOL_ARRAY(pool, bool, hearing->node_count);
    for (size_t node = 0; node < hearing->node_count; node++) {
        size_t trials = hearing->parts.items[node].observations.count;
        most_trials = trials > most_trials ? trials : most_trials;
        if (is_in_play(&hearing->seats[node]))
            indexes_add(pool, &order, node);
    }
    random_shuffle(random, &order);

    /* Those with the fewest trials come to the ends, so the odd node out goes first next time. */
    for (size_t trials = most_trials + 1; trials-- > 0;) {
        for (size_t i = 0; i < order.count; i++) {
            if (hearing->parts.items[order.items[i]].observations.count == trials)
                enrol(roster, pool, order.items[i]);
        }
    }
    return roster;
}

size_t roster_count(const struct roster *roster, size_t leaf, enum need need)
{
    return roster->leaves[leaf].counts[need];
}

size_t roster_size(const struct roster *roster, size_t leaf)
{
    const size_t *counts = roster->leaves[leaf].counts;

    return counts[NEED_RETEST] + counts[NEED_SCREENING] + counts[NEED_NOTHING];
}

bool roster_has(const struct roster *roster, size_t node)
{
    return roster->present[node];
}

/* The node stays in its queue, and is skipped when it comes up. */
void roster_take(struct roster *roster, size_t node)
{
    roster->present[node] = false;
    roster->leaves[roster->hearing->seats[node].leaf]
        .counts[roster_need_of(roster->hearing, node)]--;
}

static size_t count_meetings(const struct hearing *hearing, size_t node, size_t other)
{
    const struct part *part = &hearing->parts.items[node];
    size_t meetings = 0;

    for (size_t i = 0; i < part->observations.count; i++) {
        const struct trial *trial = observation_of(hearing, part, i)->trial;
        meetings += is_small(trial) && indexes_contain(&trial->nodes, other);
    }
    return meetings;
}

/* The next in the queue that `node` has met least. With NO_INDEX, simply the next. */
static size_t peek(const struct roster *roster, struct indexes *queue, size_t node,
                   size_t *meetings)
{
    size_t best = NO_INDEX;
    size_t seen = 0;

    while (queue->count > 0 && !roster->present[queue->items[queue->count - 1]])
        queue->count--;
    *meetings = SIZE_MAX;
    for (size_t i = queue->count; i-- > 0 && seen<CANDIDATES_SEEN && * meetings> 0;) {
        if (!roster->present[queue->items[i]])
            continue;

        size_t count =
            node == NO_INDEX ? 0 : count_meetings(roster->hearing, node, queue->items[i]);
        seen++;
        if (count < *meetings) {
            *meetings = count;
            best = queue->items[i];
        }
    }
    return best;
}

size_t roster_take_neediest(struct roster *roster, size_t leaf, size_t hardware)
{
    const struct leaf_roster *waiting = &roster->leaves[leaf];

    for (enum need need = 0; need < NEED_COUNT; need++) {
        for (struct cell *cell = waiting->cells.items; cell < LIST_END(&waiting->cells); cell++) {
            size_t meetings;
            size_t node = peek(roster, &cell->queues[need], NO_INDEX, &meetings);
            if (node != NO_INDEX && (hardware == NO_INDEX || cell->hardware == hardware)) {
                roster_take(roster, node);
                return node;
            }
        }
    }
    return NO_INDEX;
}

/* Lower is better. Two nodes in doubt would teach little; two that need screening save a trial. */
static size_t cost_of(enum need own, enum need its, bool like, size_t meetings)
{
    static const size_t by_need[NEED_COUNT][NEED_COUNT] = {
        [NEED_RETEST] = {[NEED_NOTHING] = 0, [NEED_SCREENING] = 1, [NEED_RETEST] = 12},
        [NEED_SCREENING] = {[NEED_SCREENING] = 0, [NEED_NOTHING] = 1, [NEED_RETEST] = 12},
        [NEED_NOTHING] = {[NEED_RETEST] = 0, [NEED_SCREENING] = 1, [NEED_NOTHING] = 2},
    };

    return by_need[own][its] + 4 * meetings + (like ? 0 : 40);
}

size_t roster_take_partner(struct roster *roster, size_t leaf, size_t node)
{
    const struct hearing *hearing = roster->hearing;
    const struct leaf_roster *waiting = &roster->leaves[leaf];
    size_t least = SIZE_MAX;
    size_t best = NO_INDEX;

    for (struct cell *cell = waiting->cells.items; cell < LIST_END(&waiting->cells); cell++) {
        for (enum need need = 0; need < NEED_COUNT; need++) {
            size_t meetings;
            size_t candidate = peek(roster, &cell->queues[need], node, &meetings);
            if (candidate == NO_INDEX)
                continue;

            size_t cost = cost_of(roster_need_of(hearing, node), need,
                                  cell->hardware == hearing->seats[node].hardware, meetings);
            if (cost < least) {
                least = cost;
                best = candidate;
            }
        }
    }
    if (best != NO_INDEX)
        roster_take(roster, best);
    return best;
}
