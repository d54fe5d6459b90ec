#include "fuzz.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PART_SEPARATOR "\n--8<--\n"

enum {
    MOST_NAMES = 500
};

static const struct target *const TABLES[] = {
    AGENT_TARGETS,
    DASHBOARD_TARGETS,
    RELAY_TARGETS,
    SESSION_TARGETS,
    CONVERSATION_TARGETS,
    KUBERNETES_TARGETS,
    KUBERNETES_WATCH_TARGETS,
    SERVER_TARGETS,
    LOG_TARGETS,
    SCHEDULER_TARGETS,
    SITE_TARGETS,
    BASE_TARGETS,
    MACHINE_TARGETS,
};

static char input_path[32];

const struct target *target_at(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        for (const struct target *target = TABLES[i]; target->name; target++) {
            if (index-- == 0)
                return target;
        }
    }
    return NULL;
}

const struct target *target_named(const char *name)
{
    size_t index = 0;

    while (target_at(index) && !text_equal(target_at(index)->name, name))
        index++;
    return target_at(index);
}

bool target_run(const struct target *target, const void *bytes, size_t length,
                struct error *refusal)
{
    struct input input = {.pool = pool_create(), .length = length, .refusal = refusal};

    input.text = pool_strndup(input.pool, bytes, length);
    bool is_taken = target->run(&input);
    pool_destroy(input.pool);
    return is_taken;
}

/* Of "1-8", "1:8" or "a:h", given its middle; 1 if it is no range. */
static double range_width(const char *text, const char *middle)
{
    const char *first = middle;

    if (isalpha((unsigned char)middle[1]))
        return *middle == ':' ? 26 : 1;
    while (first > text && isdigit((unsigned char)first[-1]))
        first--;

    double width = (double)strtoull(middle + 1, NULL, 10) - (double)strtoull(first, NULL, 10) + 1;
    return width > 1 ? width : 1;
}

bool target_would_dawdle(const struct target *target, const void *bytes, size_t length)
{
    if (!target->expands_ranges)
        return false;

    struct pool *pool = pool_create();
    const char *text = pool_strndup(pool, bytes, length);
    bool in_brackets = false;
    double names = 1; /* that the word stands for, roughly */

    for (const char *at = text; at < text + length && names <= MOST_NAMES; at++) {
        in_brackets = *at == '[' || (in_brackets && *at != ']' && *at != '\n');
        if (in_brackets && (*at == '-' || *at == ':'))
            names *= range_width(text, at);
        else if (!in_brackets && isspace((unsigned char)*at))
            names = 1;
    }
    pool_destroy(pool);
    return names > MOST_NAMES;
}

void expectation_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
    abort();
}

bool input_taken(struct input *input, bool is_taken)
{
    EXPECT(is_taken || input->error.message[0] != '\0');
    if (!is_taken)
        *input->refusal = input->error;
    input->error.message[0] = '\0';
    return is_taken;
}

char *input_next_part(struct input *input)
{
    const char *separator = strstr(input->text, PART_SEPARATOR);
    size_t length = separator ? (size_t)(separator - input->text) : input->length;
    size_t used = separator ? length + strlen(PART_SEPARATOR) : length;
    char *part = pool_strndup(input->pool, input->text, length);

    input->text += used;
    input->length -= used;
    return part;
}

const char *input_file(const struct input *input)
{
    static int descriptor = -1;

    if (descriptor < 0) {
        descriptor = memfd_create("input", MFD_CLOEXEC);
        snprintf(input_path, sizeof input_path, "/proc/self/fd/%d", descriptor);
    }
    EXPECT(ftruncate(descriptor, 0) == 0);
    EXPECT(pwrite(descriptor, input->text, input->length, 0) == (ssize_t)input->length);
    return input_path;
}

/* The linker puts this in the place of file_read_text, since a configuration can name any file. */
char *__real_file_read_text(struct pool *pool, const char *path, struct error *error);
char *__wrap_file_read_text(struct pool *pool, const char *path, struct error *error);
char *__wrap_file_read_text(struct pool *pool, const char *path, struct error *error)
{
    if (text_equal(path, input_path))
        return __real_file_read_text(pool, path, error);
    error_set(error, "cannot read %s: it is not the input", path);
    return NULL;
}

char *__wrap_file_read_foreign_text(struct pool *pool, const char *path, struct error *error);
char *__wrap_file_read_foreign_text(struct pool *pool, const char *path, struct error *error)
{
    return __wrap_file_read_text(pool, path, error);
}

void expect_printable(const char *text)
{
    EXPECT(text_printable_span(text, strlen(text)) == strlen(text));
}

void expect_json(const char *text)
{
    json_t *value = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);

    EXPECT(value != NULL);
    json_decref(value);
}

void expect_value(struct pool *pool, json_t *value)
{
    EXPECT(value != NULL);
    expect_json(json_to_line(pool, value));
}
