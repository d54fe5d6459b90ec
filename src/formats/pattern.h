/* A user's regular expression that captures a figure (PCRE2, with a limit on backtracking). */
#ifndef MUSTER_FORMATS_PATTERN_H
#define MUSTER_FORMATS_PATTERN_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

struct pattern;

struct pattern *pattern_compile(const char *expression, struct error *error);
void pattern_destroy(struct pattern *pattern);
/* Whether it compiles and has a capture. */
int pattern_check(const char *expression, struct error *error);
/* Whether the line matches, with a number in its first capture. */
bool pattern_read_figure(struct pattern *pattern, const char *line, size_t length, double *figure);

#endif
