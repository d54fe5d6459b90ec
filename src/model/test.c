#include "model/test.h"

#include "base/buffer.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

const char *const COMPARISON_NAMES[] = {
    [COMPARE_PEERS] = "peers", [COMPARE_SELF] = "self", [COMPARE_NONE] = "none", NULL};
const char *const LAUNCH_NAMES[] = {[LAUNCH_EACH] = "each",
                                    [LAUNCH_FIRST] = "first",
                                    [LAUNCH_MPI] = "mpi",
                                    [LAUNCH_TORCH] = "torch",
                                    NULL};
const char *const NEED_NAMES[] = {"nothing", "gpu", NULL};
const char *const OUTPUT_KIND_NAMES[] = {[READS_FIGURES] = "figures", [READS_HEALTH] = "health",
                                         [READS_NCCL] = "nccl",       [READS_TRAINING] = "training",
                                         [READS_LAMMPS] = "lammps",   [READS_DCGM] = "dcgm",
                                         [READS_HPCC] = "hpcc",       NULL};

struct metric metric_default(const char *name)
{
    return (struct metric){
        .name = name,
        .unit = "",
        .tolerance = DEFAULT_TOLERANCE,
        .minimum = NAN,
        .maximum = NAN,
    };
}

bool metric_has_threshold(const struct metric *metric)
{
    return !isnan(metric->minimum) || !isnan(metric->maximum);
}

bool metric_misses_threshold(const struct metric *metric, double value)
{
    return value < metric->minimum || value > metric->maximum;
}

bool metric_is_worse(const struct metric *metric, double value, double than)
{
    return metric->lower_is_better ? value > than : value < than;
}

const char *metric_format(struct pool *pool, const struct metric *metric, double value)
{
    bool spaced = metric->unit[0] != '\0' && metric->unit[0] != '%';

    return pool_printf(pool, "%s%s%s", units_format_number(pool, value), spaced ? " " : "",
                       metric->unit);
}

size_t test_find_metric(const struct test *test, const char *name)
{
    for (size_t i = 0; i < test->metrics.count; i++) {
        if (text_equal(test->metrics.items[i].name, name))
            return i;
    }
    return NO_INDEX;
}

const char *test_hardware_of(struct pool *pool, const struct test *test, const struct node *node)
{
    struct buffer text = {.pool = pool};

    for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (test->alike_in[aspect] && node->hardware[aspect]) {
            buffer_separate(&text, ", ");
            buffer_add(&text, node->hardware[aspect]);
        }
    }
    return buffer_text(&text);
}

static struct strings copy_strings(struct pool *pool, const struct strings *list)
{
    struct strings copy = {0};

    strings_add_all(pool, &copy, list->items);
    return copy;
}

struct test *test_copy(struct pool *pool, const struct test *test)
{
    struct test *copy = pool_copy(pool, test, 1, sizeof *test);

    copy->environment = copy_strings(pool, &test->environment);
    copy->workload.mounts = copy_strings(pool, &test->workload.mounts);
    copy->metrics.items =
        pool_copy(pool, test->metrics.items, test->metrics.count, sizeof *test->metrics.items);
    copy->metrics.capacity = test->metrics.count;
    return copy;
}

void test_set_option(struct pool *pool, struct test *test, const char *name, const char *value)
{
    const char *by_architecture = pool_printf(pool, "%s@", name);
    struct strings kept = {0};

    for (size_t i = 0; i < test->options.count; i++) {
        if (!text_starts_with(test->options.items[i], by_architecture))
            strings_add(pool, &kept, test->options.items[i]);
    }
    test->options = kept;
    assignments_set(pool, &test->options, name, value);
}

struct placement test_placement(struct pool *pool, const struct test *test,
                                const struct nodes *nodes, const struct indexes *group,
                                double seconds)
{
    return (struct placement){
        .nodes = nodes_names(pool, nodes, group),
        .seconds = seconds,
        .ranks = workload_ranks_in(&test->workload, nodes, group),
        .architecture = gpu_architecture(pool, nodes->items[group->items[0]].hardware[ASPECT_GPU]),
    };
}

/* NULL if it is no placeholder, as in a shell's ${NAME} or a {config} that the node fills in. */
static const char *value_of(struct pool *pool, const struct test *test,
                            const struct placement *placement, const char *name)
{
    if (text_equal(name, "nodes"))
        return strings_join(pool, &placement->nodes, ",");
    if (text_equal(name, "count"))
        return pool_printf(pool, "%zu", placement->nodes.count);
    if (text_equal(name, "seconds") && placement->seconds > 0)
        return pool_printf(pool, "%g", placement->seconds);
    if (text_equal(name, "ranks") && placement->ranks > 0)
        return pool_printf(pool, "%zu", placement->ranks);
    if (text_equal(name, "world") && placement->ranks > 0)
        return pool_printf(pool, "%zu", placement->ranks * placement->nodes.count);

    const char *special =
        placement->architecture
            ? assignments_get(&test->options,
                              pool_printf(pool, "%s@%s", name, placement->architecture))
            : NULL;
    return special ? special : assignments_get(&test->options, name);
}

const char *test_expand(struct pool *pool, const struct test *test,
                        const struct placement *placement, const char *text)
{
    struct buffer expanded = {.pool = pool};

    for (const char *start = text; *text;) {
        bool is_a_shells = text > start && text[-1] == '$';
        size_t length = *text == '{' && !is_a_shells ? strcspn(text + 1, "{}") : 0;
        const char *value =
            length > 0 && text[length + 1] == '}'
                ? value_of(pool, test, placement, pool_strndup(pool, text + 1, length))
                : NULL;
        if (value)
            buffer_add(&expanded, value);
        else
            buffer_add_char(&expanded, *text);
        text += value ? length + 2 : 1;
    }
    return buffer_text(&expanded);
}

static struct strings test_expand_all(struct pool *pool, const struct test *test,
                                      const struct placement *placement,
                                      const struct strings *texts)
{
    struct strings expanded = {0};

    for (size_t i = 0; i < texts->count; i++)
        strings_add(pool, &expanded, test_expand(pool, test, placement, texts->items[i]));
    return expanded;
}

struct strings test_command(struct pool *pool, const struct test *test, const struct strings *nodes,
                            double seconds)
{
    return test_expand_all(pool, test, &(struct placement){*nodes, seconds}, &test->command);
}

bool test_names_its_nodes(const struct strings *command)
{
    for (size_t i = 0; i < command->count; i++) {
        if (strstr(command->items[i], "{nodes}") || strstr(command->items[i], "MUSTER_NODES"))
            return true;
    }
    return false;
}
