#include "formats/log_file.h"

#include "base/encoding.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>
#include <iconv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define CHUNK (128 * KIB)
#define LONGEST_LINE (64 * KIB)

struct log_file {
    struct transcript *transcript;
    struct line_splitter lines;
    bool suspect_bytes; /* in this chunk or the one before */
    bool had_suspect_bytes;
};

static void take_line(void *context, char *line, size_t length)
{
    const struct log_file *file = context;

    if (file->suspect_bytes)
        length = encoding_plain_spaces(line, length);
    transcript_read_line(file->transcript, NO_INDEX, line, length, NAN);
}

static void feed(struct log_file *file, const char *data, size_t length)
{
    bool suspect =
        memchr(data, 0xbb, length) || memchr(data, 0xa0, length) || memchr(data, 0x8b, length);

    file->suspect_bytes = suspect || file->had_suspect_bytes;
    file->had_suspect_bytes = suspect;
    lines_feed(&file->lines, data, length);
}

/* Returns how many bytes are left at the start of the chunk, being part of a character. */
static size_t feed_utf16(struct log_file *file, iconv_t converter, char *chunk, size_t length)
{
    char *in = chunk;

    while (length >= 2) {
        char decoded[4096];
        char *out = decoded;
        size_t room = sizeof decoded;
        int problem = iconv(converter, &in, &length, &out, &room) == (size_t)-1 ? errno : 0;
        feed(file, decoded, sizeof decoded - room);
        if (problem == EINVAL)
            break;
        if (problem == EILSEQ) {
            in += 2;
            length -= 2;
        }
    }
    memmove(chunk, in, length);
    return length;
}

/* Every other byte is zero. A crash leaves its zeroes in a row. */
static bool lacks_utf16_mark(const char *start, size_t length)
{
    return length >= 4 && !start[0] == !start[2] && !start[1] == !start[3] &&
           !start[0] != !start[1];
}

static int read_stream(struct log_file *file, FILE *stream, char *chunk, struct error *error)
{
    size_t length = fread(chunk, 1, CHUNK, stream);
    bool utf16 = encoding_has_utf16_mark(chunk);
    const char *unpacker = encoding_unpacker(chunk);
    iconv_t converter = utf16 ? iconv_open("UTF-8", "UTF-16") : NULL;

    if (unpacker)
        return error_set(error, "it is compressed; pipe it in from %s, and name the file '-'",
                         unpacker);
    if (!utf16 && lacks_utf16_mark(chunk, length))
        return error_set(error, "it is UTF-16 with no byte-order mark; save it as UTF-8");
    if ((intptr_t)converter == -1)
        return error_errno(error, "cannot decode UTF-16");

    while (length > 0 && transcript_check(file->transcript, error) == 0) {
        size_t left = 0;
        if (converter)
            left = feed_utf16(file, converter, chunk, length);
        else
            feed(file, chunk, length);
        length = fread(chunk + left, 1, CHUNK - left, stream);
        length += length > 0 ? left : 0;
    }
    if (converter)
        iconv_close(converter);
    if (ferror(stream))
        return error_set(error, "%s", strerror(errno));
    lines_finish(&file->lines);
    return transcript_check(file->transcript, error);
}

int log_file_read(struct pool *pool, const char *path, struct transcript *transcript,
                  struct error *error)
{
    struct log_file file = {transcript, {{.pool = pool}, LONGEST_LINE, take_line, &file, true}};
    FILE *stream = text_equal(path, "-") ? stdin : fopen(path, "re");

    if (!stream)
        return error_errno(error, "cannot read %s", path);

    int result = read_stream(&file, stream, pool_alloc(pool, CHUNK + 1, 1), error);
    if (stream != stdin)
        fclose(stream);
    return result < 0 ? error_prefix(error, "cannot read %s", path) : 0;
}
