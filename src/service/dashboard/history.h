/* A test's pass rate and figures over time, for the fleet. */
#ifndef MUSTER_SERVICE_DASHBOARD_HISTORY_H
#define MUSTER_SERVICE_DASHBOARD_HISTORY_H

#include "report/html/plot.h"
#include "service/dashboard/request.h"
#include "store/history.h"

struct figure_point {
    const struct run_brief *run;
    const struct figure *figure;
};

/* One metric, over one set of like groups. */
struct figure_line {
    struct figure_point *items;
    size_t count;
    size_t capacity;
};

struct rate_point {
    const struct run_brief *run;
    size_t tested;
    size_t passed;
};

/* Oldest first. */
struct test_history {
    const char *test;
    LIST(struct rate_point) rates;
    LIST(struct figure_line) lines;
};

struct offender {
    const char *node;
    size_t accused; /* runs in which it was faulty or suspect */
    size_t runs;
};

struct fleet_history {
    double since;
    LIST(struct test_history) tests;
    LIST(struct offender) offenders; /* the few most often accused */
};

/* By the parameters `days` and `test`. */
int history_of_fleet(struct request *request, struct fleet_history *history);
/* By the same: the node's own figures. */
int history_of_node(struct request *request, const char *node, struct courses *courses);

/* A dot that leads to its run. */
void plot_run(const struct plot *plot, struct spot spot, const char *look, const char *unit,
              const char *run);
/* A chart for each gauge, with a line for each device. */
void write_courses(struct page *page, const struct courses *courses);
void write_trend_table(struct page *page, const struct trends *trends);

#endif
