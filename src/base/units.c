#include "base/units.h"

#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Beyond ten years, a duration is a slip and would overflow timers. */
static const double LONGEST_SECONDS = 10 * 365 * 86400.0;

/* strtod, less the hexadecimal, infinite and NaN forms that nobody means. */
static bool read_decimal(const char **at, double *number)
{
    char *end;

    *number = strtod(*at, &end);
    size_t length = (size_t)(end - *at);
    if (length == 0 || strspn(*at, " +-.0123456789eE") < length || !isfinite(*number))
        return false;
    *at = end + strspn(end, " ");
    return true;
}

int units_parse_number(const char *text, double *number, struct error *error)
{
    const char *at = text;

    if (!read_decimal(&at, number) || *at)
        return error_set(error, "'%.60s' is not a number such as 12 or 0.5", text);
    return 0;
}

int units_parse_count(const char *text, size_t *count, struct error *error)
{
    size_t digits = strspn(text, "0123456789");

    if (digits == 0 || digits > 18 || text[digits])
        return error_set(error, "'%.60s' is not a whole number", text);
    *count = strtoull(text, NULL, 10);
    return 0;
}

static bool read_time_unit(const char **at, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ms", 0.001}, {"min", 60}, {"sec", 1},  {"s", 1},
                 {"m", 60},     {"h", 3600}, {"d", 86400}};

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        size_t length = strlen(units[i].name);
        if (strncmp(*at, units[i].name, length) == 0) {
            *at += length;
            *seconds = units[i].seconds;
            return true;
        }
    }
    return false;
}

/* Only H:MM:SS, since 1:30 is minutes to Slurm and hours to everyone else. */
static bool read_clock_time(const char *at, double *seconds)
{
    for (int field = 0; field < 3; field++) {
        double number;
        if (!read_decimal(&at, &number) || number < 0 || *at++ != (field < 2 ? ':' : '\0'))
            return false;
        *seconds = *seconds * 60 + number;
    }
    return true;
}

static bool read_duration(const char *text, double *seconds)
{
    const char *at = text;

    *seconds = 0;
    if (strchr(text, ':'))
        return read_clock_time(text, seconds);
    do {
        bool first = at == text;
        double number;
        double unit = 1;
        if (!read_decimal(&at, &number) || number < 0)
            return false;
        if (!(first && *at == '\0') && !read_time_unit(&at, &unit))
            return false;
        *seconds += number * unit;
    } while (*at);
    return true;
}

int units_parse_duration(const char *text, double *seconds, struct error *error)
{
    if (!read_duration(text, seconds) || *seconds > LONGEST_SECONDS)
        return error_set(error, "'%.60s' is not a duration such as 30s, 10m or 1h30m", text);
    return 0;
}

int units_parse_size(const char *text, size_t *bytes, struct error *error)
{
    static const char multiples[] = "KMGT";
    const char *at = text;
    double number;

    if (read_decimal(&at, &number) && number >= 0) {
        const char *multiple = *at ? strchr(multiples, toupper((unsigned char)*at)) : NULL;
        if (multiple) {
            number = ldexp(number, 10 * (int)(multiple - multiples + 1));
            at += at[1] == 'i' ? 2 : 1;
        }
        if ((*at == '\0' || strcasecmp(at, "B") == 0) && number < 0x1p60) {
            *bytes = (size_t)number;
            return 0;
        }
    }
    return error_set(error, "'%.60s' is not a size such as 512M or 2G", text);
}

int units_parse_share(const char *text, double *share, struct error *error)
{
    const char *at = text;

    if (read_decimal(&at, share)) {
        if (*at == '%') {
            *share /= 100;
            at++;
        }
        if (*at == '\0' && *share >= 0 && *share <= 1)
            return 0;
    }
    return error_set(error, "'%.60s' is not a share such as 5%% or 0.05", text);
}

const char *units_format_number(struct pool *pool, double number)
{
    int magnitude = number == 0 || !isfinite(number) ? 2 : (int)floor(log10(fabs(number)));

    if (magnitude < -6 || magnitude > 14)
        return pool_printf(pool, "%.3g", number);
    return pool_printf(pool, "%.*f", magnitude >= 2 ? 0 : 2 - magnitude, number);
}

const char *units_format_duration(struct pool *pool, double seconds)
{
    long whole = lround(seconds);
    long minutes = whole / 60;

    if (seconds < 9.95)
        return pool_printf(pool, "%g s", round(seconds * 10) / 10);
    if (whole < 120)
        return pool_printf(pool, "%ld s", whole);
    if (minutes < 60 && whole % 60 == 0)
        return pool_printf(pool, "%ld min", minutes);
    if (minutes < 60)
        return pool_printf(pool, "%ld min %ld s", minutes, whole % 60);
    if (minutes % 60 == 0)
        return pool_printf(pool, "%ld h", minutes / 60);
    return pool_printf(pool, "%ld h %ld min", minutes / 60, minutes % 60);
}
