/* A user's regular expression (PCRE2, with a limit on backtracking). */
#ifndef MUSTER_FORMATS_PATTERN_H
#define MUSTER_FORMATS_PATTERN_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

struct pattern;

enum pattern_result {
    PATTERN_MISSED,
    PATTERN_MATCHED,
    PATTERN_GAVE_UP, /* at the limit on backtracking */
};

struct pattern *pattern_create(const char *expression, struct error *error);
/* The same, for one that has to capture a figure. */
struct pattern *pattern_compile(const char *expression, struct error *error);
void pattern_destroy(struct pattern *pattern);
/* Whether it compiles and has a capture. */
int pattern_check(const char *expression, struct error *error);
/*
 * Returns 1 with the number in its first capture, 0 if the line does not match, and -1 if what it
 * captures is no figure. Seconds may also be written as "1m59.2s" or "0:01:59".
 */
int pattern_read_figure(struct pattern *pattern, const char *line, size_t length, bool is_seconds,
                        double *figure, struct error *error);
/* Drops a full stop that ended the sentence, and rewrites "1,234.5" and "12,5" as meant. */
void pattern_tidy_number(char *text);

/* The text must be terminated, though not necessarily at `length`. */
enum pattern_result pattern_match(struct pattern *pattern, const char *line, size_t length);
bool pattern_has_capture(const struct pattern *pattern, const char *name);
/* What the named group took in the last match, whose line must still be there. False if nothing. */
bool pattern_capture(const struct pattern *pattern, const char *name, char *text, size_t size);

#endif
