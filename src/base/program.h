/* What the command lines of both programs share. This is the only part of base/ that prints. */
#ifndef MUSTER_BASE_PROGRAM_H
#define MUSTER_BASE_PROGRAM_H

#include "base/exit_status.h"
#include "base/options.h"

struct invocation {
    struct pool *pool;       /* lives until the program ends */
    const char *const *argv; /* after the command's name */
    struct error error;      /* printed if the command returns EXIT_ERROR */
    enum exit_status status; /* to return when program_parse says to stop */
    /* If this is set, program_parse copies the command's line into it, and ends the command. */
    struct command_line *described;
};

/* A table of commands ends with a zeroed row. */
struct command {
    const char *name;
    const char *summary;
    enum exit_status (*run)(struct invocation *invocation);
};

/* A word that the user could type next. */
struct suggestion {
    const char *word;
    const char *summary; /* or NULL */
};

struct suggestions {
    struct suggestion *items;
    size_t count;
    size_t capacity;
};

/* A word that people try as a command, and the command that does it. */
struct signpost {
    const char *word;
    const char *command;
};

struct program {
    const char *name;
    const char *summary;
    const char *example;
    const struct command *commands;
    /* For the manual. Each line is a space, a name, and what it is for. */
    const char *files;
    const char *environment;
    const char *partner;              /* the other program */
    const struct signpost *signposts; /* optional; ends with a zeroed row */
    /* Optional: adds the values of an option that only this program can list. */
    void (*suggest)(struct pool *pool, const char *option, struct suggestions *values);
};

int program_main(const struct program *program, char **argv);
/* Parses the arguments. False means that the command is over: help was shown, or they were bad. */
bool program_parse(struct invocation *invocation, struct command_line *line);

#endif
