/* Small jobs on text, most of them about text that came from outside. */
#ifndef MUSTER_BASE_TEXT_H
#define MUSTER_BASE_TEXT_H

#include "base/lists.h"

#include <stdbool.h>

bool text_equal(const char *left, const char *right); /* either may be NULL */
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* As strstr, which without AVX-512 costs more to set up than a line of a log does to search. */
const char *text_find(const char *text, const char *word);
/* What follows the first `marker`, or NULL. */
const char *text_after(const char *text, const char *marker);
/* By a shell pattern. NULL matches nothing. */
bool text_matches(const char *pattern, const char *text);
/* Cuts the white space off both ends, in place. */
char *text_trim(char *text);
/* Cuts the next line off `*rest`, in place. NULL after the last. */
char *text_next_line(char **rest);
/* "" for 1 and "s" otherwise. */
const char *text_plural(size_t count);

/* Removes terminal escape sequences, in place. Returns the new length. */
size_t text_strip_escapes(char *text, size_t length);
/*
 * Valid UTF-8 with no control character but newline and tab: safe in JSON, in XML once escaped,
 * and on a terminal. Escape sequences are dropped, and other offenders become U+FFFD.
 */
char *text_printable(struct pool *pool, const char *text, size_t length);
/* How many of its first bytes that would leave as they are. */
size_t text_printable_span(const char *text, size_t length);
/* Printable, on one line, and at most `limit` bytes long. */
char *text_excerpt(struct pool *pool, const char *text, size_t limit);
/* An excerpt of the last line that is not blank; "" if there is none. */
char *text_last_line(struct pool *pool, const char *text);

/* The index of the name in a NULL-terminated list, or -1. */
int text_lookup(const char *const *names, const char *name);
/* Fails with "unknown WHAT 'NAME'; did you mean ...?", offering the nearest of `known`. */
int text_unknown(struct error *error, const char *what, const char *name, const char *const *known);

#endif
