#include "base/json.h"

#include "base/clock.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();

    size_t length = strlen(text);
    if (text_printable_span(text, length) == length)
        return json_stringn_nocheck(text, length);

    struct pool *scratch = pool_create();
    json_t *value = json_string(text_printable(scratch, text, length));
    pool_destroy(scratch);
    return value;
}

json_t *json_time(struct pool *pool, double wall)
{
    return wall > 0 ? json_string(clock_format(pool, wall, CLOCK_ISO_8601)) : json_null();
}

json_t *json_texts(const struct strings *texts)
{
    json_t *array = json_array();

    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(array, json_text(texts->items[i]));
    return array;
}

json_t *json_count(size_t count)
{
    return json_integer((json_int_t)count);
}

json_t *json_figure(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

const char *json_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

double json_get_number(const json_t *object, const char *key, double fallback)
{
    const json_t *value = json_object_get(object, key);

    return json_is_number(value) ? json_number_value(value) : fallback;
}

size_t json_get_count(const json_t *object, const char *key, size_t fallback)
{
    double number = json_get_number(object, key, -1);

    return number >= 0 && number < 0x1p62 ? (size_t)number : fallback;
}

struct strings json_get_texts(struct pool *pool, const json_t *object, const char *key)
{
    const json_t *array = json_object_get(object, key);
    struct strings texts = {0};

    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text = json_string_value(json_array_get(array, i));
        if (text)
            strings_add(pool, &texts, pool_strdup(pool, text));
    }
    return texts;
}

static int append_piece(const char *piece, size_t length, void *text)
{
    buffer_add_bytes(text, piece, length);
    return 0;
}

void json_add_dump(struct buffer *out, const json_t *value, size_t flags)
{
    json_dump_callback(value, append_piece, out, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

static const char *dump(struct pool *pool, json_t *value, size_t flags)
{
    struct buffer text = {.pool = pool};

    json_add_dump(&text, value, flags);
    json_decref(value);
    buffer_add_char(&text, '\n');
    return buffer_text(&text);
}

const char *json_to_line(struct pool *pool, json_t *value)
{
    return dump(pool, value, JSON_COMPACT);
}

const char *json_to_document(struct pool *pool, json_t *value)
{
    return dump(pool, value, JSON_INDENT(2));
}
