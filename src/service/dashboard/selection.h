/* Finding the runs and trials that a request names, for its page and for the API alike. */
#ifndef MUSTER_SERVICE_DASHBOARD_SELECTION_H
#define MUSTER_SERVICE_DASHBOARD_SELECTION_H

#include "report/html/analysis.h"
#include "service/dashboard/request.h"

struct selected_runs {
    const struct run_brief **items;
    size_t count;
    size_t capacity;
};

/* By the parameters `q`, `verdict`, `state`, `test`, `node`, `since` and `until`. Newest first. */
int select_runs(struct request *request, struct selected_runs *runs);
/* NULL if the run lacks that test. */
const struct test_brief *brief_find_test(const struct run_brief *run, const char *name);

/* Makes the run's report the reply, in the format that this option of `muster report` chooses. */
int select_report(struct request *request, const char *option);
const struct analysis *select_analysis(struct request *request);
/* By the second. */
const struct trial_analysis *select_trial(struct request *request, const struct analysis *analysis);

#endif
