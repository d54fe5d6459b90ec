#include "base/text.h"

#include "base/buffer.h"
#include "base/spelling.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

enum {
    ESCAPE = 0x1b,
    LONGEST_CHOICES = 300,
    LONGEST_EXCERPT = 240,
};

bool text_equal(const char *left, const char *right)
{
    return left == right || (left && right && strcmp(left, right) == 0);
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);

    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *text_find(const char *text, const char *word)
{
    static const int most_false_starts = 16; /* so that the time stays linear */

    if (word[0] == '\0' || word[1] == '\0')
        return strstr(text, word);
    for (int start = 0; start < most_false_starts; start++, text++) {
        text = strchr(text, word[0]);
        if (!text || (text[1] == word[1] && text_starts_with(text, word)))
            return text;
    }
    return strstr(text, word);
}

const char *text_after(const char *text, const char *marker)
{
    const char *found = text_find(text, marker);

    return found ? found + strlen(marker) : NULL;
}

bool text_matches(const char *pattern, const char *text)
{
    return text && fnmatch(pattern, text, 0) == 0;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;

    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

char *text_next_line(char **rest)
{
    return *rest && **rest ? strsep(rest, "\n") : NULL;
}

const char *text_plural(size_t count)
{
    return count == 1 ? "" : "s";
}

/* The length of the escape sequence that starts the text (ECMA-48). */
static size_t escape_length(const char *text, size_t length)
{
    size_t at = 1;

    if (at < length && text[at] == ']') {
        while (at < length && text[at] != '\a' && text[at] != ESCAPE && text[at] != '\n')
            at++;
        return at < length && text[at] == '\a' ? at + 1 : at;
    }

    char last_inner = '/';
    if (at < length && text[at] == '[') {
        last_inner = '?';
        at++;
    }
    while (at < length && text[at] >= ' ' && text[at] <= last_inner)
        at++;
    return at < length && text[at] > ' ' && text[at] <= '~' ? at + 1 : at;
}

size_t text_strip_escapes(char *text, size_t length)
{
    size_t kept = 0;

    if (!memchr(text, ESCAPE, length))
        return length;
    for (size_t at = 0; at < length;) {
        if (text[at] == ESCAPE)
            at += escape_length(text + at, length - at);
        else
            text[kept++] = text[at++];
    }
    text[kept] = '\0';
    return kept;
}

/* The length of the first character if it is well formed and printable, or else 0. */
static size_t printable_length(const unsigned char *text, size_t length)
{
    static const uint32_t smallest[] = {0, 0, 0xa0, 0x800, 0x10000};

    if (text[0] < 0x80)
        return isprint(text[0]) || text[0] == '\n' || text[0] == '\t' ? 1 : 0;

    size_t size = (size_t)__builtin_clz(~((uint32_t)text[0] << 24));
    if (size < 2 || size > 4 || size > length)
        return 0;

    uint32_t code = text[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }

    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool unassigned = code == 0xfffe || code == 0xffff || code > 0x10ffff;
    return code < smallest[size] || surrogate || reorders || unassigned ? 0 : size;
}

size_t text_printable_span(const char *text, size_t length)
{
    size_t span = 0;

    for (size_t size = 1; size > 0 && span < length; span += size)
        size = printable_length((const unsigned char *)text + span, length - span);
    return span;
}

char *text_printable(struct pool *pool, const char *text, size_t length)
{
    struct buffer clean = {.pool = pool};

    buffer_add(&clean, "");
    for (size_t at = 0; at < length;) {
        size_t size = text_printable_span(text + at, length - at);
        if (size > 0) {
            buffer_add_bytes(&clean, text + at, size);
            at += size;
        } else if (text[at] == ESCAPE) {
            at += escape_length(text + at, length - at);
        } else {
            buffer_add(&clean, text[at] == '\r' ? "" : "\xef\xbf\xbd");
            at++;
        }
    }
    return clean.data;
}

char *text_excerpt(struct pool *pool, const char *text, size_t limit)
{
    char *line = text_trim(text_printable(pool, text, strnlen(text, 8 * limit)));

    for (char *at = line; *at; at++) {
        if (*at == '\n' || *at == '\t')
            *at = ' ';
    }
    if (strlen(line) <= limit)
        return line;

    size_t end = limit - 3;
    while (end > 0 && (line[end] & 0xc0) == 0x80)
        end--;
    memcpy(line + end, "...", 4);
    return line;
}

char *text_last_line(struct pool *pool, const char *text)
{
    size_t end = strlen(text);

    while (end > 0 && isspace((unsigned char)text[end - 1]))
        end--;

    const char *newline = memrchr(text, '\n', end);
    return text_excerpt(pool, newline ? newline + 1 : text, LONGEST_EXCERPT);
}

int text_lookup(const char *const *names, const char *name)
{
    for (int i = 0; name && names && names[i]; i++) {
        if (strcmp(names[i], name) == 0)
            return i;
    }
    return -1;
}

/* False if there are none, or too many to read. */
static bool list_choices(const char *const *known, char list[LONGEST_CHOICES])
{
    size_t used = 0;

    for (size_t i = 0; known && known[i] && used < LONGEST_CHOICES; i++) {
        const char *separator = i == 0 ? "" : known[i + 1] ? ", " : " or ";
        used += (size_t)snprintf(list + used, LONGEST_CHOICES - used, "%s%s", separator, known[i]);
    }
    return used > 0 && used < LONGEST_CHOICES;
}

int text_unknown(struct error *error, const char *what, const char *name, const char *const *known)
{
    const char *meant = spelling_meant(name, known);
    char choices[LONGEST_CHOICES];

    if (meant)
        return error_set(error, "unknown %s '%.200s'; did you mean '%s'?", what, name, meant);
    if (list_choices(known, choices))
        return error_set(error, "unknown %s '%.200s'; expected %s", what, name, choices);

    const char *nearest = spelling_nearest(name, known);
    if (nearest)
        return error_set(error, "unknown %s '%.200s'; the nearest is '%s'", what, name, nearest);
    return error_set(error, "unknown %s '%.200s'", what, name);
}
