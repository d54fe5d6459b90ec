#include "service/dashboard/selection.h"

#include "base/text.h"
#include "base/units.h"
#include "service/dashboard/shelf.h"

#include <math.h>
#include <string.h>

struct filter {
    const char *words;
    const char *test;
    int verdict; /* or -1 */
    int state;
    double since;
    double until;
    struct indexes of_node;  /* the sorted keys of the runs that had the node */
    struct indexes of_words; /* and of those that had a node which the words name */
};

const struct test_brief *brief_find_test(const struct run_brief *run, const char *name)
{
    for (size_t i = 0; i < run->tests.count; i++) {
        if (text_equal(run->tests.items[i].name, name))
            return &run->tests.items[i];
    }
    return NULL;
}

static bool mentions(const char *text, const char *words)
{
    return text && strcasestr(text, words);
}

static bool run_mentions(const struct run_brief *run, const char *words)
{
    bool found = mentions(run->id, words) || mentions(run->suite, words) ||
                 mentions(run->command, words) || mentions(run->via, words);

    for (size_t i = 0; !found && i < run->tests.count; i++)
        found = mentions(run->tests.items[i].name, words);
    for (size_t i = 0; !found && i < run->findings.count; i++) {
        const struct finding *finding = &run->findings.items[i].finding;
        found = mentions(finding->name, words) || mentions(finding->reason, words) ||
                mentions(finding->check, words) || mentions(finding->identity.serial, words);
    }
    return found;
}

static int find_runs_of(struct request *request, const char *node, struct indexes *keys)
{
    struct node_runs runs = {0};

    if (node && store_list_node_runs(request->store, request->pool, request->almanac, node, &runs,
                                     &request->error) < 0)
        return -1;
    for (size_t i = 0; i < runs.count; i++)
        indexes_add(request->pool, keys, (size_t)runs.items[i].run->key);
    indexes_sort(keys);
    return 0;
}

static int read_filter(struct request *request, struct filter *filter)
{
    *filter = (struct filter){request_text(request, "q"),
                              request_text(request, "test"),
                              .verdict = -1,
                              .state = -1,
                              .since = -INFINITY,
                              .until = INFINITY};
    if (request_choice(request, "verdict", VERDICT_NAMES, &filter->verdict) < 0 ||
        request_choice(request, "state", RUN_STATE_NAMES, &filter->state) < 0 ||
        request_date(request, "since", &filter->since) < 0 ||
        request_date(request, "until", &filter->until) < 0 ||
        find_runs_of(request, request_text(request, "node"), &filter->of_node) < 0)
        return -1;
    return find_runs_of(request, filter->words, &filter->of_words);
}

int select_runs(struct request *request, struct selected_runs *runs)
{
    const struct almanac *almanac = request->almanac;
    bool has_node = request_text(request, "node");
    struct filter filter;

    if (read_filter(request, &filter) < 0)
        return -1;
    for (size_t i = almanac->by_time.count; i-- > 0;) {
        const struct run_brief *run = almanac->by_time.items[i];
        size_t key = (size_t)run->key;
        if ((filter.verdict < 0 || filter.verdict == (int)run->verdict) &&
            (filter.state < 0 || filter.state == (int)run->state) && run->started >= filter.since &&
            run->started < filter.until + SECONDS_A_DAY &&
            (!filter.test || brief_find_test(run, filter.test)) &&
            (!has_node || indexes_search(&filter.of_node, key)) &&
            (!filter.words || indexes_search(&filter.of_words, key) ||
             run_mentions(run, filter.words)))
            LIST_ADD(request->pool, runs, run);
    }
    return 0;
}

/* By the first operand: an id, or "latest". */
static const struct run_brief *select_run(struct request *request)
{
    const struct almanac *almanac = request->almanac;
    const char *id = request->operands.items[0];
    const struct run_brief *run = text_equal(id, "latest") && almanac->by_time.count > 0
                                      ? almanac->by_time.items[almanac->by_time.count - 1]
                                      : almanac_find_run(almanac, id);

    if (!run)
        request_fail(request, STATUS_NOT_FOUND, "there is no run '%.80s'", id);
    return run;
}

int select_report(struct request *request, const char *option)
{
    const struct run_brief *run = select_run(request);

    if (!run)
        return -1;
    request->report.run = pool_strdup(request->pool, run->id);
    request->report.option = option;
    return 0;
}

const struct analysis *select_analysis(struct request *request)
{
    const struct run_brief *run = select_run(request);

    return run ? shelf_take(request->shelf, request->store, run, &request->error) : NULL;
}

const struct trial_analysis *select_trial(struct request *request, const struct analysis *analysis)
{
    const char *text = request->operands.items[1];
    size_t number = 0;
    const struct trial_analysis *entry = units_parse_count(text, &number, &request->error) == 0
                                             ? analysis_trial(analysis, number)
                                             : NULL;

    if (!entry)
        request_fail(request, STATUS_NOT_FOUND, "run %s has no trial %.40s; its last is %zu",
                     analysis->run->id, text, analysis->trial_count);
    return entry;
}
