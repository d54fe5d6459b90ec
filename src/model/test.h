/* A test is data: what to run, on how many nodes, and how to read and judge its output. */
#ifndef MUSTER_MODEL_TEST_H
#define MUSTER_MODEL_TEST_H

#include "model/device.h"
#include "model/workload.h"

#define DEFAULT_TOLERANCE 0.05

enum comparison {
    COMPARE_PEERS,
    COMPARE_SELF, /* the figure already sets the node against itself, so needs no peer */
    COMPARE_NONE,
};

struct metric {
    const char *name;
    const char *unit;
    const char *pattern; /* NULL if the test prints measurement lines */
    bool lower_is_better;
    bool optional; /* a trial may leave it out */
    enum comparison comparison;
    double tolerance;
    double minimum; /* NaN if not stated */
    double maximum;
};

enum launch {
    LAUNCH_EACH,  /* the command runs on every node of the group */
    LAUNCH_FIRST, /* on the first, and reaches the others itself */
    LAUNCH_MPI,   /* as the ranks of one MPI job */
    LAUNCH_TORCH, /* under torchrun, on every node */
};

/* What the command prints. */
enum output_kind {
    READS_FIGURES, /* measurement lines, or whatever its metrics' patterns find */
    READS_HEALTH,  /* the records of `muster-node check --lines` */
    READS_NCCL,
    READS_TRAINING,
    READS_LAMMPS,
    READS_DCGM,
    READS_HPCC,
};

struct test {
    const char *name;
    const char *description;
    const char *origin; /* the file that last defined or changed it */
    struct strings command;
    struct strings environment;
    enum launch launch;
    size_t group_size;
    size_t largest_group;
    size_t sweeps;
    double seconds; /* the usual value of {seconds} */
    double timeout; /* on top of {seconds} */
    bool alike_in[ASPECT_COUNT];
    enum device_kind devices;
    bool needs_gpu; /* it is not even started on a node that has none */
    enum output_kind reads;
    bool only_patterns; /* its output was not written for Muster, so has no measurement lines */
    LIST(struct metric) metrics;
    struct strings options; /* NAME=VALUE, or NAME@ARCHITECTURE=VALUE: {NAME} in the command */
    struct workload workload;
    struct grouping grouping;
    const char *only_on; /* a host list, if it is for only some of the run's nodes */
    bool follows_up;     /* it runs only to diagnose what the stage before it found at scale */
};

/* Where one trial runs, as far as its command depends on that. */
struct placement {
    struct strings nodes;
    double seconds;           /* 0 leaves {seconds} as it is */
    size_t ranks;             /* a node */
    const char *architecture; /* of the GPUs, or NULL */
};

struct suite {
    const char *name;
    const char *description;
    const char *origin;
    struct strings tests;
    const char *tests_at; /* the file and line that list them */
    double duration;      /* if not 0, the tests are repeated for this long */
};

extern const char *const COMPARISON_NAMES[];
extern const char *const LAUNCH_NAMES[];
extern const char *const NEED_NAMES[]; /* by `needs_gpu` */
extern const char *const OUTPUT_KIND_NAMES[];

/* Higher is better, by the default tolerance, with no threshold. */
struct metric metric_default(const char *name);
bool metric_has_threshold(const struct metric *metric);
bool metric_misses_threshold(const struct metric *metric, double value);
bool metric_is_worse(const struct metric *metric, double value, double than);
/* "191 Mbit/s". */
const char *metric_format(struct pool *pool, const struct metric *metric, double value);

size_t test_find_metric(const struct test *test, const char *name);
/* The node's hardware, in the respects that matter to the test. */
const char *test_hardware_of(struct pool *pool, const struct test *test, const struct node *node);
/* A copy that can be changed without changing the original. */
struct test *test_copy(struct pool *pool, const struct test *test);
/* For every architecture. */
void test_set_option(struct pool *pool, struct test *test, const char *name, const char *value);

struct placement test_placement(struct pool *pool, const struct test *test,
                                const struct nodes *nodes, const struct indexes *group,
                                double seconds);
/* Fills in {nodes}, {count}, {seconds}, {ranks} (a node), {world} (in all) and the options. */
const char *test_expand(struct pool *pool, const struct test *test,
                        const struct placement *placement, const char *text);
/* Whether its command shows any sign of using the nodes of its trial. */
bool test_names_its_nodes(const struct strings *command);
/* The command for nodes of which only the names are known. */
struct strings test_command(struct pool *pool, const struct test *test, const struct strings *nodes,
                            double seconds);

#endif
