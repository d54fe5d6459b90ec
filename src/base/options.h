/*
 * Command lines, from a table that also writes the help. Unlike getopt_long it takes no
 * abbreviations, which would break scripts whenever a flag was added.
 */
#ifndef MUSTER_BASE_OPTIONS_H
#define MUSTER_BASE_OPTIONS_H

#include "base/lists.h"

/* Exactly one destination is set. A table ends with a zeroed row. */
struct option_row {
    const char *name; /* with its dashes */
    char letter;
    const char *value; /* its name in the help */
    const char *help;
    bool *flag;
    const char **text;
    struct strings *texts;
    size_t *count; /* at least 1 */
    size_t *size;
    double *seconds;
    double *share;
    const struct option_row *table; /* rows that several commands share */
    const char *mistaken_for;       /* optional: a shell pattern of what people type instead */
};

struct command_line {
    const char *usage;
    const char *summary;
    const char *example;
    const struct option_row *options;
    size_t max_operands;
    const char *instead_of_operands; /* optional: what to do about an argument too many */
    bool takes_command;              /* everything after "--" */

    struct strings operands;
    struct strings command;
    bool wants_help;
};

/* A copy of the rows, with those of the shared tables in their places. */
const struct option_row *options_flatten(struct pool *pool, const struct option_row *table);
/* `argv` starts after the command's own name and ends with NULL. */
int options_parse(struct pool *pool, struct command_line *line, const char *const *argv,
                  struct error *error);
const char *options_help(struct pool *pool, const struct command_line *line);

#endif
