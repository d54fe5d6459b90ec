#include "node/bench/bench.h"

#include "base/buffer.h"
#include "base/json.h"

#include <math.h>

struct bench_figure *bench_add_figure(struct bench_result *result, const char *metric, double value,
                                      const char *unit)
{
    LIST_ADD(result->pool, &result->figures,
             {.metric = metric, .value = value, .unit = unit, .peer = NO_INDEX});
    return &result->figures.items[result->figures.count - 1];
}

void bench_remark(struct bench_result *result, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    strings_add(result->pool, &result->remarks, pool_vprintf(result->pool, format, arguments));
    va_end(arguments);
}

int bench_fail(struct bench_result *result, enum bench_outcome outcome, const char *format, ...)
{
    bool outranks = outcome == BENCH_WRONG && result->outcome != BENCH_WRONG;
    va_list arguments;

    if (result->outcome != BENCH_MEASURED && !outranks)
        return -1;
    va_start(arguments, format);
    result->outcome = outcome;
    result->message = pool_vprintf(result->pool, format, arguments);
    va_end(arguments);
    return -1;
}

static json_t *figure_line(const struct bench_figure *figure)
{
    json_t *line = json_pack("{s:s, s:o, s:s, s:s*}", "metric", figure->metric, "value",
                             json_figure(round(figure->value * 1e4) / 1e4), "unit", figure->unit,
                             "device", figure->device);

    if (figure->peer != NO_INDEX)
        json_object_set_new(line, "peer", json_integer((json_int_t)figure->peer));
    return line;
}

const char *bench_format(const struct bench_result *result)
{
    static const char *const keys[] = {
        [BENCH_WRONG] = "wrong", [BENCH_CANNOT_RUN] = "cannot_run", [BENCH_ABSENT] = "absent"};
    struct buffer text = {.pool = result->pool};

    for (size_t i = 0; i < result->remarks.count; i++)
        buffer_printf(&text, "# %s\n", result->remarks.items[i]);
    for (size_t i = 0; result->outcome == BENCH_MEASURED && i < result->figures.count; i++)
        buffer_add(&text, json_to_line(result->pool, figure_line(&result->figures.items[i])));
    if (keys[result->outcome]) {
        json_t *line = json_pack("{s:o, s:s*}", keys[result->outcome], json_text(result->message),
                                 "device", result->device);
        buffer_add(&text, json_to_line(result->pool, line));
    }
    return buffer_text(&text);
}
