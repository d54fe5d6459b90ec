/* Numbers as people write them. */
#ifndef MUSTER_BASE_UNITS_H
#define MUSTER_BASE_UNITS_H

#include "base/pool.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/* A finite decimal number, and nothing else. */
int units_parse_number(const char *text, double *number, struct error *error);
int units_parse_count(const char *text, size_t *count, struct error *error);
/* "90", "500ms", "1.5m", "1h30m", "2d", "1:30:00". A bare number is seconds. */
int units_parse_duration(const char *text, double *seconds, struct error *error);
/* "4096", "512M", "2GiB". Multiples are binary. */
int units_parse_size(const char *text, size_t *bytes, struct error *error);
/* "5%" or "0.05". */
int units_parse_share(const char *text, double *share, struct error *error);

/* Three significant digits or more, with no exponent: 0.0123, 45.6, 7890. */
const char *units_format_number(struct pool *pool, double number);
/* "0.4 s", "12 s", "3 min 20 s", "2 h 5 min". */
const char *units_format_duration(struct pool *pool, double seconds);

#endif
