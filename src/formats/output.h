/* Reads a trial's output: figures by the test's patterns, or measurement lines (docs/catalog.md).
 */
#ifndef MUSTER_FORMATS_OUTPUT_H
#define MUSTER_FORMATS_OUTPUT_H

#include "base/buffer.h"
#include "model/test.h"
#include "model/trial.h"

struct output_reader;

/* What is read goes into `pool`. */
struct output_reader *output_reader_create(struct pool *pool, const struct test *test,
                                           struct error *error);
void output_reader_destroy(struct output_reader *reader);

/*
 * Adds the line's measurements to the trial. A line that reports a wrong answer, or that the test
 * cannot run, sets the trial's outcome. `node` printed it; NO_INDEX if the group did as a whole.
 */
void output_read_line(struct output_reader *reader, struct trial *trial, size_t node, char *line,
                      size_t length);

/* A metric that the trial had to report and did not; or NULL. */
const struct metric *output_find_missing(const struct test *test, const struct trial *trial);

/* Why its pattern gave no figure from a line that it matches; NULL if it matches none. */
const char *output_explain_missing(const struct output_reader *reader, struct pool *pool,
                                   const struct metric *missing, const struct buffer *output);

/* A figure that cannot be compared as a ratio, being 0 or less; or NULL. */
const struct measurement *output_find_unusable(const struct test *test, const struct trial *trial);

#endif
