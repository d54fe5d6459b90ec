#include "base/hostlist.h"

#include "base/buffer.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define SEPARATORS ", \t\r\n"

enum {
    MAX_BRACKETS = 8,
    MAX_DIGITS = 18,
    MAX_NAME = 253,
};

struct range {
    unsigned long long first;
    int width;
    size_t before; /* how many numbers the earlier ranges of its bracket have */
};

/* Fixed text, then one number from a bracket. */
struct segment {
    const char *text;
    LIST(struct range) ranges;
    size_t count; /* of numbers */
};

struct pattern {
    struct segment segments[MAX_BRACKETS];
    size_t segment_count;
    const char *suffix;
};

static int too_many(struct error *error)
{
    return error_set(error, "it names more than %d hosts", HOSTLIST_MAX_HOSTS);
}

static int read_number(const char **at, unsigned long long *number, struct error *error)
{
    size_t digits = strspn(*at, DIGITS);

    if (digits == 0 && **at == '\0')
        return error_set(error, "a '[' is not closed");
    if (digits == 0)
        return error_set(error, "expected a number at '%.20s'", *at);
    if (digits > MAX_DIGITS)
        return error_set(error, "the number %.30s is too long", *at);
    *number = strtoull(*at, NULL, 10);
    *at += digits;
    return 0;
}

static int read_range(struct pool *pool, const char **at, struct segment *segment,
                      struct error *error)
{
    int width = (int)strspn(*at, DIGITS);
    unsigned long long first = 0;

    if (read_number(at, &first, error) < 0)
        return -1;

    unsigned long long last = first;
    if (**at == '-') {
        ++*at;
        if (read_number(at, &last, error) < 0)
            return -1;
    }
    if (last < first)
        return error_set(error, "the range %llu-%llu runs backwards", first, last);
    if (last - first + segment->count >= HOSTLIST_MAX_HOSTS)
        return too_many(error);
    LIST_ADD(pool, &segment->ranges, {first, width, segment->count});
    segment->count += last - first + 1;
    return 0;
}

static int read_bracket(struct pool *pool, const char **at, struct segment *segment,
                        struct error *error)
{
    do {
        *at += 1 + strspn(*at + 1, " ");
        if (read_range(pool, at, segment, error) < 0)
            return -1;
    } while (**at == ',');

    if (**at == '\0')
        return error_set(error, "a '[' is not closed");
    if (**at != ']')
        return error_set(error, "expected ',' or ']' at '%.20s'", *at);
    ++*at;
    return 0;
}

static int read_pattern(struct pool *pool, const char **at, struct pattern *pattern,
                        struct error *error)
{
    if (**at == '-' || **at == '.')
        return error_set(error, "a name cannot start with '%c'", **at);

    for (;;) {
        const char *start = *at;
        while (isalnum((unsigned char)**at) || (**at && strchr("._-", **at)))
            ++*at;
        pattern->suffix = pool_strndup(pool, start, (size_t)(*at - start));
        if (**at != '[')
            break;
        if (pattern->segment_count == MAX_BRACKETS)
            return error_set(error, "a name has more than %d brackets", MAX_BRACKETS);

        struct segment *segment = &pattern->segments[pattern->segment_count++];
        segment->text = pattern->suffix;
        if (read_bracket(pool, at, segment, error) < 0)
            return -1;
    }

    if (**at == '@')
        return error_set(error, "a name cannot hold '@'; set the user in ~/.ssh/config");
    if (**at && !strchr(SEPARATORS, **at))
        return error_set(error, "unexpected character at '%.20s'", *at);
    return 0;
}

static void write_number(const struct segment *segment, size_t ordinal, struct buffer *name)
{
    const struct range *ranges = segment->ranges.items;
    char digits[MAX_DIGITS + 1];
    size_t low = 0;

    for (size_t high = segment->ranges.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        if (ranges[middle].before <= ordinal)
            low = middle;
        else
            high = middle;
    }
    snprintf(digits, sizeof digits, "%0*llu", ranges[low].width,
             ranges[low].first + ordinal - ranges[low].before);
    buffer_add(name, digits);
}

/* Slurm turns the last bracket fastest, and then the others from the left. */
static void write_name(const struct pattern *pattern, size_t ordinal, struct buffer *name)
{
    size_t count = pattern->segment_count;
    size_t chosen[MAX_BRACKETS] = {0};

    for (size_t turn = 0; turn < count; turn++) {
        size_t i = (turn + count - 1) % count;
        chosen[i] = ordinal % pattern->segments[i].count;
        ordinal /= pattern->segments[i].count;
    }
    for (size_t i = 0; i < count; i++) {
        buffer_add(name, pattern->segments[i].text);
        write_number(&pattern->segments[i], chosen[i], name);
    }
    buffer_add(name, pattern->suffix);
}

static int add_names(struct pool *pool, const struct pattern *pattern, struct strings *hosts,
                     struct error *error)
{
    size_t total = 1;

    for (size_t i = 0; i < pattern->segment_count && total <= HOSTLIST_MAX_HOSTS; i++)
        total *= pattern->segments[i].count;
    if (hosts->count + total > HOSTLIST_MAX_HOSTS)
        return too_many(error);

    for (size_t ordinal = 0; ordinal < total; ordinal++) {
        struct buffer name = {.pool = pool};
        write_name(pattern, ordinal, &name);
        if (name.length > MAX_NAME)
            return error_set(error, "a name is longer than %d characters", MAX_NAME);
        strings_add(pool, hosts, name.data);
    }
    return 0;
}

int hostlist_expand(struct pool *pool, const char *expression, struct strings *hosts,
                    struct error *error)
{
    struct pool *scratch = pool_create();
    const char *at = expression + strspn(expression, SEPARATORS);
    int result = 0;

    while (*at && result == 0) {
        struct pattern pattern = {0};
        if (read_pattern(scratch, &at, &pattern, error) < 0 ||
            add_names(pool, &pattern, hosts, error) < 0)
            result = error_prefix(error, "bad host list '%.80s'", expression);
        at += strspn(at, SEPARATORS);
    }
    pool_destroy(scratch);
    return result;
}

/* Names that differ only in their last number. */
struct family {
    const char *prefix;
    const char *suffix;
    struct strings numbers;
};

/* Whether it is the next number, padded with zeroes to that width and no further. */
static bool follows(const char *number, const char *previous, size_t width)
{
    size_t length = strlen(number);

    return length <= MAX_DIGITS && (length == width || (length > width && *number != '0')) &&
           strtoull(number, NULL, 10) == strtoull(previous, NULL, 10) + 1;
}

static void write_family(const struct family *family, struct buffer *text)
{
    const char **numbers = family->numbers.items;
    size_t count = family->numbers.count;

    buffer_separate(text, ",");
    buffer_printf(text, "%s%s", family->prefix, count > 1 ? "[" : "");
    for (size_t first = 0; first < count;) {
        size_t width = strlen(numbers[first]);
        size_t last = first;
        while (last + 1 < count && follows(numbers[last + 1], numbers[last], width))
            last++;
        buffer_printf(text, "%s%s", first > 0 ? "," : "", numbers[first]);
        if (last > first)
            buffer_printf(text, "-%s", numbers[last]);
        first = last + 1;
    }
    buffer_printf(text, "%s%s", count > 1 ? "]" : "", family->suffix);
}

/* Finds the last number before any domain. Without one, `*start` and `*end` are both 0. */
static void find_last_number(const char *name, size_t *start, size_t *end)
{
    *end = strcspn(name, ".");
    if (strcspn(name, DIGITS) >= *end || strspn(name, DIGITS ".") == strlen(name))
        *end = strlen(name);
    while (*end > 0 && !isdigit((unsigned char)name[*end - 1]))
        --*end;
    *start = *end;
    while (*start > 0 && isdigit((unsigned char)name[*start - 1]))
        --*start;
    if (*end - *start > MAX_DIGITS)
        *start = *end = 0;
}

const char *hostlist_fold(struct pool *pool, const struct strings *hosts)
{
    struct pool *scratch = pool_create();
    struct family *families = POOL_ARRAY(scratch, struct family, hosts->count);
    struct dictionary shapes = {0};
    struct strings sorted = {0};
    struct buffer shape = {.pool = scratch};
    struct buffer text = {.pool = pool};

    strings_add_all(scratch, &sorted, hosts->items);
    strings_sort(&sorted);
    for (size_t i = 0; i < sorted.count; i++) {
        const char *name = sorted.items[i];
        size_t start;
        size_t end;
        if (i > 0 && strcmp(name, sorted.items[i - 1]) == 0)
            continue;

        find_last_number(name, &start, &end);
        buffer_keep_tail(&shape, 0);
        buffer_add_bytes(&shape, name, start);
        buffer_add(&shape, end ? "[" : "");
        buffer_add(&shape, name + end);
        struct family *family = &families[dictionary_add(scratch, &shapes, buffer_text(&shape))];
        if (!family->prefix)
            *family = (struct family){pool_strndup(scratch, name, start), name + end};
        strings_add(scratch, &family->numbers, pool_strndup(scratch, name + start, end - start));
    }
    for (size_t i = 0; i < shapes.names.count; i++)
        write_family(&families[i], &text);
    pool_destroy(scratch);
    return buffer_text(&text);
}

bool host_is_address(const char *host)
{
    struct in6_addr unused;

    return inet_pton(AF_INET, host, &unused) == 1 || inet_pton(AF_INET6, host, &unused) == 1;
}
