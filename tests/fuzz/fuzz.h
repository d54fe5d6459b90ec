/* What a fuzz target is, and what it is given. docs/fuzzing.md says how to add one. */
#ifndef MUSTER_TESTS_FUZZ_H
#define MUSTER_TESTS_FUZZ_H

#include "base/buffer.h"
#include "base/json.h"
#include "base/lists.h"
#include "base/text.h"

#include <string.h>

struct input {
    struct pool *pool;
    char *text; /* terminated, with no room to spare, and free to be cut up */
    size_t length;
    struct error error;
    struct error *refusal;
};

struct target {
    const char *name;
    /* Returns whether the parser took the input, as opposed to refusing it or finding nothing. */
    bool (*run)(struct input *input);
    bool expands_ranges; /* "n[1-999999]" is a second of honest work */
};

/* Each ends with a zeroed row. */
extern const struct target AGENT_TARGETS[];
extern const struct target BASE_TARGETS[];
extern const struct target CONVERSATION_TARGETS[];
extern const struct target DASHBOARD_TARGETS[];
extern const struct target KUBERNETES_TARGETS[];
extern const struct target KUBERNETES_WATCH_TARGETS[];
extern const struct target LOG_TARGETS[];
extern const struct target MACHINE_TARGETS[];
extern const struct target RELAY_TARGETS[];
extern const struct target SCHEDULER_TARGETS[];
extern const struct target SERVER_TARGETS[];
extern const struct target SESSION_TARGETS[];
extern const struct target SITE_TARGETS[];

/* Those that face a network come first. NULL after the last. */
const struct target *target_at(size_t index);
/* NULL if there is none. */
const struct target *target_named(const char *name);
/* `refusal` gets the parser's last message, if it gave any. */
bool target_run(const struct target *target, const void *bytes, size_t length,
                struct error *refusal);
/* Whether a made-up input would only spend the time on a wide range of names. */
bool target_would_dawdle(const struct target *target, const void *bytes, size_t length);

#define EXPECT(condition) \
    ((condition) ? (void)0 : expectation_failed(#condition, __FILE__, __LINE__))
_Noreturn void expectation_failed(const char *condition, const char *file, int line);

/* Passes on `is_taken`. A refusal must come with a message. */
bool input_taken(struct input *input, bool is_taken);
/* Cuts off and returns the text up to a line of "--8<--", or all of it if there is none. */
char *input_next_part(struct input *input);
/* A path that holds the rest of the input. Readers of text files can open no other. */
const char *input_file(const struct input *input);

void expect_printable(const char *text);
void expect_json(const char *text);
/* Also that it can be written. Takes over the value. */
void expect_value(struct pool *pool, json_t *value);

#endif
