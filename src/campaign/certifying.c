#include "campaign/certifying.h"

#include "base/clock.h"
#include "campaign/order.h"
#include "store/history.h"
#include "store/quarantine.h"

#include <math.h>

static bool is_wanted(void *context, const struct node *node)
{
    (void)context;
    (void)node;
    return true;
}

/* Its reservation has most likely ended. */
static struct settings settings_of(const struct run *run)
{
    struct settings settings = run->settings;

    settings.reservation = NULL;
    return settings;
}

static int put_visit(struct store *store, const struct run *visit, struct error *error)
{
    store_begin(store);
    store_put_builds(store, visit, clock_wall());
    return store_commit(store, error);
}

/* A store that has seen no node has no certificate, so none is created. */
int certifying_note_visit(const char *state, const struct run *visit, struct error *error)
{
    struct builds known = {0};
    struct store *store = store_open(state, false, error);
    int result = store ? store_load_builds(store, visit->pool, &known, error) : -1;

    store_close(store);
    if (result < 0 || known.count == 0)
        return result;
    store = store_open(state, true, error);
    result = store ? put_visit(store, visit, error) : -1;
    store_close(store);
    return result;
}

static struct run *visit_nodes(struct store *store, const struct run *run,
                               const struct settings *settings, struct error *error)
{
    struct order order = {.command = "certificate",
                          .settings = settings->via ? *settings : settings_of(run)};

    for (size_t i = 0; i < run->nodes.count; i++) {
        if (run->nodes.items[i].status == NODE_PASS)
            strings_add(run->pool, &order.targets.nodes, run->nodes.items[i].name);
    }

    struct run *visit = order_survey(run->pool, &order, is_wanted, NULL, error);
    return !visit || put_visit(store, visit, error) < 0 ? NULL : visit;
}

/* A watch or a person can find a fault too, and then no run has it. */
static int add_quarantines(struct store *store, const struct run *run, struct past_findings *faults,
                           struct error *error)
{
    struct quarantines all = {0};

    if (store_list_quarantines(store, run->pool, NULL, false, &all, error) < 0)
        return -1;
    for (const struct quarantine *each = all.items; each < LIST_END(&all); each++) {
        if (quarantine_took_effect(each) && each->started >= floor(run->started))
            LIST_ADD(run->pool, faults, {.node = each->node, .reason = each->fault});
    }
    return 0;
}

int certifying_review(struct store *store, const struct run *run, const struct settings *visit,
                      struct certificate *certificate, struct error *error)
{
    const struct run *seen = NULL;
    struct builds builds = {0};
    struct past_findings faults = {0};

    if (visit && !visit->via && run->settings.directory)
        return error_set(error,
                         "run %s had a command of your own, and read no hardware; name a run of "
                         "`muster certify`",
                         run->id);
    if (visit && run_count_nodes(run, NODE_PASS) > 0) {
        seen = visit_nodes(store, run, visit, error);
        if (!seen)
            return -1;
    }
    if (store_load_builds(store, run->pool, &builds, error) < 0 ||
        store_load_faults(store, run->pool, run->started, &faults, error) < 0 ||
        add_quarantines(store, run, &faults, error) < 0)
        return -1;
    *certificate = certificate_of(run, &builds, &faults, seen);
    return 0;
}
