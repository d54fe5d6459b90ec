#include "service/dashboard/history.h"

#include "base/clock.h"
#include "base/text.h"
#include "service/dashboard/selection.h"

enum {
    USUAL_DAYS = 90,
    MOST_OFFENDERS = 10,
};

/* When the span that the parameter `days` asks for began. */
static int history_since(struct request *request, double *since)
{
    size_t days = USUAL_DAYS;

    if (request_count(request, "days", &days) < 0)
        return -1;
    *since = clock_wall() - (double)days * SECONDS_A_DAY;
    return 0;
}

static struct figure_line *line_for(struct pool *pool, struct test_history *history,
                                    const struct figure *figure)
{
    for (size_t i = 0; i < history->lines.count; i++) {
        const struct figure *first = history->lines.items[i].items->figure;
        if (text_equal(first->metric, figure->metric) && text_equal(first->unit, figure->unit) &&
            text_equal(first->among, figure->among))
            return &history->lines.items[i];
    }
    LIST_ADD(pool, &history->lines, {0});
    return &history->lines.items[history->lines.count - 1];
}

static void add_result(struct pool *pool, struct test_history *history, const struct run_brief *run,
                       const struct test_brief *test)
{
    size_t tested = 0;

    for (int status = 0; status < NODE_STATUS_COUNT; status++)
        tested += test->counts[status];
    history->test = test->name;
    if (tested > 0)
        LIST_ADD(pool, &history->rates, {run, tested, test->counts[NODE_PASS]});
    for (size_t i = 0; i < test->figures.count; i++) {
        struct figure_line *line = line_for(pool, history, &test->figures.items[i]);
        LIST_ADD(pool, line, {run, &test->figures.items[i]});
    }
}

/* `last_run` keeps a node that two findings name from counting twice. */
static void count_accusations(const struct run_brief *run, const char *test, size_t *counts,
                              const struct run_brief **last_run)
{
    for (size_t f = 0; f < run->findings.count; f++) {
        const struct finding *finding = &run->findings.items[f].finding;
        if (finding_node_status(finding) == NODE_AFFECTED ||
            (test && !text_equal(test, run->findings.items[f].test)))
            continue;
        for (size_t i = 0; i < finding->nodes.count; i++) {
            counts[finding->nodes.items[i]] += last_run[finding->nodes.items[i]] != run;
            last_run[finding->nodes.items[i]] = run;
        }
    }
}

static bool counts_in(const struct run_brief *run, double since, const char *test)
{
    return run->state != RUN_RUNNING && run->started >= since &&
           (!test || brief_find_test(run, test));
}

static int add_offender(struct request *request, struct fleet_history *history,
                        struct offender offender)
{
    struct node_runs runs = {0};

    if (store_list_node_runs(request->store, request->pool, request->almanac, offender.node, &runs,
                             &request->error) < 0)
        return -1;
    for (size_t i = 0; i < runs.count; i++)
        offender.runs +=
            runs.items[i].status != NODE_UNTESTED &&
            counts_in(runs.items[i].run, history->since, request_text(request, "test"));
    LIST_ADD(request->pool, &history->offenders, offender);
    return 0;
}

static int find_offenders(struct request *request, size_t *counts, struct fleet_history *history)
{
    const struct almanac *almanac = request->almanac;

    while (almanac->nodes.count > 0 && history->offenders.count < MOST_OFFENDERS) {
        size_t worst = 0;
        for (size_t i = 1; i < almanac->nodes.count; i++)
            worst = counts[i] > counts[worst] ? i : worst;
        if (counts[worst] == 0)
            break;
        if (add_offender(request, history,
                         (struct offender){almanac->nodes.items[worst].name, counts[worst]}) < 0)
            return -1;
        counts[worst] = 0;
    }
    return 0;
}

int history_of_fleet(struct request *request, struct fleet_history *history)
{
    const struct almanac *almanac = request->almanac;
    const char *only = request_text(request, "test");
    struct pool *pool = request->pool;
    struct test_history *tests = POOL_ARRAY(pool, struct test_history, almanac->tests.names.count);
    size_t *accusations = POOL_ARRAY(pool, size_t, almanac->nodes.count);
    const struct run_brief **last_run =
        POOL_ARRAY(pool, const struct run_brief *, almanac->nodes.count);

    *history = (struct fleet_history){0};
    if (history_since(request, &history->since) < 0)
        return -1;
    for (size_t r = 0; r < almanac->by_time.count; r++) {
        const struct run_brief *run = almanac->by_time.items[r];
        if (!counts_in(run, history->since, only))
            continue;
        count_accusations(run, only, accusations, last_run);
        for (size_t t = 0; t < run->tests.count; t++) {
            const struct test_brief *test = &run->tests.items[t];
            if (!only || text_equal(only, test->name))
                add_result(pool, &tests[test->index], run, test);
        }
    }
    for (size_t t = 0; t < almanac->tests.names.count; t++) {
        if (tests[t].rates.count > 0)
            LIST_ADD(pool, &history->tests, tests[t]);
    }
    return find_offenders(request, accusations, history);
}

int history_of_node(struct request *request, const char *node, struct courses *courses)
{
    const char *only = request_text(request, "test");
    struct courses all = {0};
    double since;

    if (history_since(request, &since) < 0 ||
        store_load_courses(request->store, request->pool, node, since, &all, &request->error) < 0)
        return -1;
    for (size_t i = 0; i < all.count; i++) {
        if (all.items[i].points.count > 0 && (!only || text_equal(only, all.items[i].gauge->test)))
            LIST_ADD(request->pool, courses, all.items[i]);
    }
    return 0;
}
