#include "formats/wire.h"

#include <string.h>

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

json_t *wire_read(const char *line, size_t length)
{
    json_t *message = line[0] == '{' ? json_loadb(line, length, 0, NULL) : NULL;

    if (json_get_text(message, "type"))
        return message;
    json_decref(message);
    return NULL;
}

json_t *wire_encode(const void *bytes, size_t length)
{
    struct pool *scratch = pool_create();
    char *text = pool_alloc(scratch, length / 3 + 1, 4);
    const unsigned char *in = bytes;
    size_t written = 0;
    uint32_t held = 0;
    int bits = 0;

    for (size_t i = 0; i < length; i++) {
        held = held << 8 | in[i];
        for (bits += 8; bits >= 6; bits -= 6)
            text[written++] = ALPHABET[(held >> (bits - 6)) & 63];
    }
    if (bits > 0)
        text[written++] = ALPHABET[(held << (6 - bits)) & 63];

    json_t *encoded = json_stringn_nocheck(text, written);
    pool_destroy(scratch);
    return encoded;
}

void wire_decode(const json_t *encoded, struct buffer *bytes)
{
    const char *text = json_string_value(encoded);
    uint32_t held = 0;
    int bits = 0;

    buffer_add(bytes, "");
    for (; text && *text; text++) {
        const char *digit = strchr(ALPHABET, *text);
        if (!digit)
            break;
        held = held << 6 | (uint32_t)(digit - ALPHABET);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            buffer_add_char(bytes, (char)(held >> bits));
        }
    }
}

json_t *wire_encode_words(const char *const *null_terminated)
{
    json_t *array = json_array();

    for (size_t i = 0; null_terminated && null_terminated[i]; i++)
        json_array_append_new(array, wire_encode(null_terminated[i], strlen(null_terminated[i])));
    return array;
}

struct strings wire_decode_words(struct pool *pool, const json_t *encoded)
{
    struct strings words = {0};

    for (size_t i = 0; i < json_array_size(encoded); i++) {
        struct buffer word = {.pool = pool};
        wire_decode(json_array_get(encoded, i), &word);
        strings_add(pool, &words, buffer_text(&word));
    }
    return words;
}
