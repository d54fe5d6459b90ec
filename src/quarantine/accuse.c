/* Taking nodes out. */
#include "base/clock.h"
#include "base/text.h"
#include "formats/health_conf.h"
#include "judge/budget.h"
#include "judge/incident.h"
#include "judge/policy.h"
#include "judge/reason.h"
#include "quarantine/court.h"

enum {
    MOST_RACES = 6,
    REHEARSAL_SECONDS = 24 * 3600,
};

/* More than the whole fleet. */
static const struct budget UNLIMITED = {2, 2, 2};

struct prosecution {
    struct court *court;
    struct policy policy;
    bool is_forced;
    bool is_by_hand; /* so no incident halts it or is raised: the operator is there */
};

/* On a copy, since a write needs the node as it was read. */
static struct rulings rule(const struct prosecution *prosecution,
                           const struct accusations *accusations)
{
    struct court *court = prosecution->court;
    struct service_state fleet = court->fleet;

    fleet.nodes.items =
        pool_copy(court->pool, fleet.nodes.items, fleet.nodes.count, sizeof *fleet.nodes.items);
    return policy_rule(court->pool, &prosecution->policy, &fleet, accusations, clock_wall());
}

static struct quarantine *record_for(const struct prosecution *prosecution, struct ruling *ruling)
{
    struct court *court = prosecution->court;
    struct reason reason;

    if (prosecution->is_forced && reason_read(court->pool, ruling->detail, &reason)) {
        reason.is_acknowledged = true;
        ruling->detail = reason_write(court->pool, &reason);
    }

    /* The reason may have had to shorten these. */
    struct quarantine *record = court_new_record(court, ruling->node, ruling->detail);
    record->fault = ruling->accusation->fault;
    record->test = ruling->accusation->test;
    record->health_config = ruling->accusation->health_config;
    return record;
}

/* A watch accuses a node every minute, and that is recorded once a day. */
static int rehearse(const struct prosecution *prosecution, struct ruling *ruling,
                    struct error *error)
{
    struct court *court = prosecution->court;
    struct quarantines past = {0};

    ruling->kind = RULING_WOULD_DRAIN;
    if (store_list_quarantines(court->service.store, court->pool, ruling->node, false, &past,
                               error) < 0)
        return -1;

    struct quarantine *record = past.count > 0 ? &past.items[past.count - 1] : NULL;
    if (!record || record->state != QUARANTINE_DRY_RUN ||
        clock_wall() - record->started > REHEARSAL_SECONDS) {
        record = record_for(prosecution, ruling);
        struct quarantine_event event = {
            .kind = EVENT_WOULD_DRAIN, .detail = record->reason, .run = record->run};
        if (court_record(court, record, QUARANTINE_DRY_RUN, event, error) < 0)
            return -1;
    }
    ruling->quarantine = record->id;
    return 0;
}

static int abandon(struct court *court, struct quarantine *record, struct ruling *ruling,
                   enum ruling_kind kind, const char *why, struct error *error)
{
    ruling->kind = kind;
    ruling->detail = pool_strdup(court->pool, why);
    return court_record(court, record, QUARANTINE_ABANDONED,
                        (struct quarantine_event){.kind = EVENT_ABANDONED, .detail = why}, error);
}

/*
 * Of any drains that together break the budget, the last to land sees them all, and is taken back.
 * So the budget holds even where there is no lock, or the lock has lapsed. Returns 1 in that case.
 */
static int drain(const struct prosecution *prosecution, struct ruling *ruling, struct error *error)
{
    struct court *court = prosecution->court;
    struct quarantine *record = record_for(prosecution, ruling);
    const struct service *service = court_service(court, record);
    struct error refusal = {"the scheduler took the order, but does not show it"};
    struct quarantine_event intended = {
        .kind = EVENT_INTENDED, .detail = record->fault, .run = record->run};

    if (court_record(court, record, QUARANTINE_INTENDED, intended, error) < 0)
        return -1;
    court->operations->take_out(service, service_find_node(&court->fleet, record->node),
                                record->reason, &refusal);
    if (court_read(court, error) < 0)
        return -1;

    const struct service_node *node = service_find_node(&court->fleet, record->node);
    if (!node || !node->is_out || !text_equal(node->reason, record->reason))
        return abandon(court, record, ruling, RULING_FAILED, refusal.message, error);

    const char *objection = budget_objection(court->pool, &prosecution->policy.budget,
                                             &court->fleet, node->leaf, 0, clock_wall());
    if (!objection)
        return court_settle(court, record, error);
    if (court->operations->put_back(service, node, error) < 0 ||
        abandon(court, record, ruling, RULING_OVER_BUDGET, objection, error) < 0)
        return -1;
    return 1;
}

/* The first ruling was on a state that others may have changed, so it is made again. */
static int rule_again_and_drain(const struct prosecution *prosecution, struct ruling *ruling,
                                struct error *error)
{
    struct court *court = prosecution->court;
    const struct accusation *accusation = ruling->accusation;
    struct accusations one = {0};

    if (court_lock(court, error) < 0) {
        ruling->kind = RULING_FAILED;
        ruling->detail = pool_strdup(court->pool, error->message);
        return cluster_must_stop(court->service.cluster) ? -1 : 0;
    }
    LIST_ADD(court->pool, &one, *accusation);
    *ruling = rule(prosecution, &one).items[0];

    int result = ruling->kind == RULING_DRAINED ? drain(prosecution, ruling, error) : 0;
    court_unlock(court);
    return result;
}

static int enforce(const struct prosecution *prosecution, struct ruling *ruling,
                   struct error *error)
{
    struct court *court = prosecution->court;

    if (court->arbiter->is_dry)
        return rehearse(prosecution, ruling, error);
    /* An earlier intent that could not be mended must not gain a twin. */
    if (court_find_record(court, ruling->node)) {
        ruling->kind = RULING_FAILED;
        ruling->detail = "an earlier quarantine of it could not be mended";
        return 0;
    }
    for (size_t race = 0; race < MOST_RACES; race++) {
        int result = rule_again_and_drain(prosecution, ruling, error);
        if (result <= 0)
            return result;
        if (court_back_off(court, error) < 0)
            return -1;
    }
    return 0;
}

static int prosecute(const struct prosecution *prosecution, const struct accusations *accusations,
                     struct rulings *rulings, struct error *error)
{
    struct court *court = prosecution->court;

    if (accusations->count > 0 && court_learn_leaves(court, error) < 0)
        return -1;
    *rulings = rule(prosecution, accusations);
    rulings->tells_nobody = court->operations->is_only_a_list && !court->arbiter->commands.take_out;
    for (size_t i = 0; i < rulings->count; i++) {
        struct ruling *ruling = &rulings->items[i];
        if (ruling->kind == RULING_DRAINED && enforce(prosecution, ruling, error) < 0) {
            rulings->count = i; /* the rest were never carried out */
            rulings->incident = NULL;
            return -1;
        }

        const struct quarantine *record = court_find_record(court, ruling->node);
        if (record)
            ruling->quarantine = record->id;
    }

    rulings->incident = prosecution->is_by_hand ? NULL : incident_of(court->pool, rulings);
    if (!rulings->incident)
        return 0;
    rulings->incident->is_dry = court->arbiter->is_dry;
    return ledger_raise(court->service.store, court->pool, rulings->incident, clock_wall(), error);
}

/* Those of a dry run halt only dry runs. */
static int recall_incidents(struct prosecution *prosecution, struct error *error)
{
    const struct court *court = prosecution->court;
    struct incidents all = {0};

    if (store_list_incidents(court->service.store, court->pool, 0, &all, error) < 0)
        return -1;
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i].is_dry == court->arbiter->is_dry)
            LIST_ADD(court->pool, &prosecution->policy.incidents, all.items[i]);
    }
    return 0;
}

/* A resume by hand is dated only when it is noticed, so there the drain has to tell. */
static bool came_back_after(const struct quarantine *record, const struct run *run)
{
    double found = run->started + run->seconds;

    if (record->state == QUARANTINE_RESUMED)
        return record->started > found || text_equal(record->run, run->id);
    return record->state == QUARANTINE_RELEASED && record->ended > found;
}

/* Evidence from before a node was last put back says nothing of it now. */
static int set_aside_stale(const struct court *court, const struct run *run,
                           struct accusations *accusations, struct dictionary *stale,
                           struct error *error)
{
    struct quarantines past = {0};
    struct accusations fresh = {0};
    struct dictionary returned = {0};

    if (store_list_quarantines(court->service.store, court->pool, NULL, false, &past, error) < 0)
        return -1;
    for (const struct quarantine *each = past.items; each < LIST_END(&past); each++) {
        if (came_back_after(each, run))
            dictionary_add(court->pool, &returned, each->node);
    }
    for (size_t i = 0; i < accusations->count; i++) {
        const char *node = accusations->items[i].node;
        if (dictionary_find(&returned, node) == NO_INDEX)
            LIST_ADD(court->pool, &fresh, accusations->items[i]);
        else
            dictionary_add(court->pool, stale, node);
    }
    *accusations = fresh;
    return 0;
}

/* The run, which may be NULL, is the one that they come from. */
static int accuse(struct pool *pool, const struct arbiter *arbiter, struct accusations accusations,
                  const struct run *run, struct rulings *rulings, struct error *error)
{
    struct strings nodes = {0};
    struct dictionary stale = {0};

    for (size_t i = 0; i < accusations.count; i++)
        strings_add(pool, &nodes, accusations.items[i].node);

    struct prosecution prosecution = {court_open(pool, arbiter, &nodes, error), {arbiter->budget}};
    bool failed =
        !prosecution.court || recall_incidents(&prosecution, error) < 0 ||
        (run && set_aside_stale(prosecution.court, run, &accusations, &stale, error) < 0) ||
        prosecute(&prosecution, &accusations, rulings, error) < 0;
    court_close(prosecution.court);
    for (size_t i = 0; i < stale.names.count; i++)
        LIST_ADD(pool, rulings,
                 {stale.names.items[i], RULING_IN_SERVICE, "it has been put back since that run"});
    return failed ? -1 : 0;
}

int quarantine_accuse(struct pool *pool, const struct arbiter *arbiter,
                      const struct accusations *accusations, struct rulings *rulings,
                      struct error *error)
{
    return accuse(pool, arbiter, *accusations, NULL, rulings, error);
}

static const char *site_file_of(const struct run *run, const char *name)
{
    for (size_t i = 0; i < run->stages.count; i++) {
        const struct test *test = run->stages.items[i].test;
        if (test->reads == READS_HEALTH && text_equal(test->name, name))
            return assignments_get(&test->environment, HEALTH_CONF_VARIABLE);
    }
    return NULL;
}

int quarantine_accuse_run(struct pool *pool, const struct arbiter *arbiter, const struct run *run,
                          struct rulings *rulings, struct error *error)
{
    struct accusations accusations = policy_accusations_of(pool, run);

    for (size_t i = 0; i < accusations.count; i++)
        accusations.items[i].health_config = site_file_of(run, accusations.items[i].test);
    return accuse(pool, arbiter, accusations, run, rulings, error);
}

int quarantine_add(struct pool *pool, const struct arbiter *arbiter,
                   const struct addition *addition, struct rulings *rulings, struct error *error)
{
    struct court *court = court_open(pool, arbiter, &addition->nodes, error);
    struct prosecution prosecution = {court,
                                      {addition->is_forced ? UNLIMITED : arbiter->budget},
                                      addition->is_forced,
                                      .is_by_hand = true};
    struct accusations accusations = {0};
    int result = court ? court_check_nodes(court, &addition->nodes, error) : -1;

    /* Each is of a kind of its own, or several would pass for one shared cause. */
    for (size_t i = 0; i < addition->nodes.count; i++) {
        const char *node = addition->nodes.items[i];
        LIST_ADD(pool, &accusations, {node, addition->reason, addition->test, .kind = node});
    }
    if (result == 0)
        result = prosecute(&prosecution, &accusations, rulings, error);
    court_close(court);
    return result;
}
