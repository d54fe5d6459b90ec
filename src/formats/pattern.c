#include "formats/pattern.h"

#include "base/text.h"
#include "base/units.h"
#include "formats/pattern_literal.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <string.h>

enum {
    MATCH_STEP_LIMIT = 200000,
    NAME_OFFSET = 2,
};

struct pattern {
    struct pool *pool;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    bool is_machine_code;
    const char *literal;
    const char *names; /* PCRE2's table: the number of a group in two bytes, then its name */
    uint32_t name_count;
    uint32_t name_size;
};

struct pattern *pattern_create(const char *expression, struct error *error)
{
    int problem;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED, 0, &problem, &offset, NULL);

    if (!code) {
        PCRE2_UCHAR meaning[160];
        pcre2_get_error_message(problem, meaning, sizeof meaning);
        error_set(error, "bad pattern '%.200s': %s at character %zu", expression,
                  (const char *)meaning, offset);
        return NULL;
    }

    struct pool *pool = pool_create();
    struct pattern *pattern = POOL_NEW(pool, struct pattern);
    pattern->pool = pool;
    pattern->code = code;
    pattern->literal = pattern_literal(pool, expression);
    pattern->literal += strspn(pattern->literal, " "); /* a search would stop at every space */
    pattern->match = pcre2_match_data_create_from_pattern(code, NULL);
    pattern->limits = pcre2_match_context_create(NULL);
    pcre2_set_match_limit(pattern->limits, MATCH_STEP_LIMIT);
    pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, &pattern->names);
    pcre2_pattern_info(code, PCRE2_INFO_NAMECOUNT, &pattern->name_count);
    pcre2_pattern_info(code, PCRE2_INFO_NAMEENTRYSIZE, &pattern->name_size);

    /* Machine code is called without PCRE2's checks, which a pattern in (*UTF) mode needs. */
    uint32_t options = 0;
    size_t size = 0;
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* without it, matching is only slower */
    pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &size);
    pcre2_pattern_info(code, PCRE2_INFO_ALLOPTIONS, &options);
    pattern->is_machine_code = size > 0 && !(options & PCRE2_UTF);
    return pattern;
}

struct pattern *pattern_compile(const char *expression, struct error *error)
{
    struct pattern *pattern = pattern_create(expression, error);
    uint32_t captures = 0;

    if (!pattern)
        return NULL;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &captures);
    if (captures > 0)
        return pattern;

    error_set(error,
              "the pattern '%.200s' captures nothing; put the figure in parentheses, "
              "as in 'busbw ([0-9.]+)'",
              expression);
    pattern_destroy(pattern);
    return NULL;
}

void pattern_destroy(struct pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    pool_destroy(pattern->pool);
}

int pattern_check(const char *expression, struct error *error)
{
    struct pattern *pattern = pattern_compile(expression, error);
    int result = pattern ? 0 : -1;

    pattern_destroy(pattern);
    return result;
}

void pattern_tidy_number(char *text)
{
    size_t length = strlen(text);

    while (length > 0 && (text[length - 1] == '.' || text[length - 1] == ','))
        text[--length] = '\0';
    for (char *comma; (comma = strchr(text, ','));) {
        if (strspn(comma + 1, "0123456789") == 3 && text[0] != '0')
            memmove(comma, comma + 1, strlen(comma));
        else
            *comma = '.';
    }
}

/* "1" of "1,9" or of "1,234.5", where the pattern does not say what the comma is. */
static bool stops_at_a_comma(const char *line, size_t length, const PCRE2_SIZE *match,
                             const PCRE2_SIZE *capture)
{
    size_t start = capture[0];
    size_t end = capture[1];
    bool is_in_a_list = start > 0 && line[start - 1] == ',';

    return end == match[1] && end + 1 < length && line[end] == ',' &&
           isdigit((unsigned char)line[end + 1]) && !is_in_a_list &&
           strspn(line + start, "0123456789") == end - start;
}

static int read_capture(char *text, bool is_seconds, double *figure, struct error *error)
{
    /* In "1m1,900s" the comma may be either kind. */
    bool has_inner_comma = strcspn(text, ",") + 1 < strlen(text);

    pattern_tidy_number(text);
    if (units_parse_number(text, figure, error) == 0)
        return 0;

    struct error unused;
    return is_seconds && !has_inner_comma ? units_parse_duration(text, figure, &unused) : -1;
}

int pattern_read_figure(struct pattern *pattern, const char *line, size_t length, bool is_seconds,
                        double *figure, struct error *error)
{
    int groups =
        pcre2_match(pattern->code, (PCRE2_SPTR)line, length, 0, 0, pattern->match, pattern->limits);
    const PCRE2_SIZE *spans = pcre2_get_ovector_pointer(pattern->match);

    /* With alternatives, the first capture that took part is the one meant. */
    for (int group = 1; group < groups; group++) {
        char text[64];
        PCRE2_SIZE size = sizeof text;
        if (pcre2_substring_copy_bynumber(pattern->match, (uint32_t)group, (PCRE2_UCHAR *)text,
                                          &size) != 0)
            continue;
        if (size > 0 && stops_at_a_comma(line, length, spans, spans + 2 * (size_t)group))
            return error_set(error,
                             "it captures '%s', and a comma and more digits follow; put the comma "
                             "in the capture, or after it",
                             text);
        return read_capture(text, is_seconds, figure, error) < 0 ? -1 : 1;
    }
    return 0;
}

enum pattern_result pattern_match(struct pattern *pattern, const char *line, size_t length)
{
    if (!text_find(line, pattern->literal))
        return PATTERN_MISSED;

    int groups = (pattern->is_machine_code ? pcre2_jit_match : pcre2_match)(
        pattern->code, (PCRE2_SPTR)line, length, 0, 0, pattern->match, pattern->limits);

    if (groups >= 0)
        return PATTERN_MATCHED;
    return groups == PCRE2_ERROR_NOMATCH ? PATTERN_MISSED : PATTERN_GAVE_UP;
}

bool pattern_has_capture(const struct pattern *pattern, const char *name)
{
    return pcre2_substring_number_from_name(pattern->code, (PCRE2_SPTR)name) !=
           PCRE2_ERROR_NOSUBSTRING;
}

/* A pattern has a few names, and comparing first letters beats PCRE2's search among them. */
bool pattern_capture(const struct pattern *pattern, const char *name, char *text, size_t size)
{
    for (size_t i = 0; i < pattern->name_count; i++) {
        const char *entry = pattern->names + i * pattern->name_size;
        if (entry[NAME_OFFSET] != name[0] || strcmp(entry + NAME_OFFSET, name) != 0)
            continue;

        uint32_t group = (uint32_t)(unsigned char)entry[0] << 8 | (unsigned char)entry[1];
        PCRE2_SIZE length = size;
        if (pcre2_substring_copy_bynumber(pattern->match, group, (PCRE2_UCHAR *)text, &length) == 0)
            return length > 0;
    }
    return false;
}
