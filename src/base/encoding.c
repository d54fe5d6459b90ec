#include "base/encoding.h"

#include "base/text.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define ZERO_WIDTH_SPACE "\xe2\x80\x8b"
#define NO_BREAK_SPACE "\xc2\xa0"

const char *encoding_unpacker(const char *start)
{
    static const struct {
        const char *mark;
        const char *program;
    } formats[] = {
        {"\x1f\x8b", "zcat"},
        {"\xfd\x37zXZ", "xzcat"},
        {"\x28\xb5\x2f\xfd", "zstdcat"},
        {"BZh91AY&SY", "bzcat"},
    };

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (text_starts_with(start, formats[i].mark))
            return formats[i].program;
    }
    return NULL;
}

bool encoding_has_utf16_mark(const char *start)
{
    return text_starts_with(start, "\xff\xfe") || text_starts_with(start, "\xfe\xff");
}

size_t encoding_plain_spaces(char *text, size_t length)
{
    size_t kept = 0;

    for (size_t at = 0; at < length;) {
        size_t plain = strcspn(text + at, "\xef\xe2\xc2");
        if (plain > 0) {
            memmove(text + kept, text + at, plain);
            kept += plain;
            at += plain;
        } else if (text_starts_with(text + at, BYTE_ORDER_MARK) ||
                   text_starts_with(text + at, ZERO_WIDTH_SPACE)) {
            at += 3;
        } else if (text_starts_with(text + at, NO_BREAK_SPACE)) {
            text[kept++] = ' ';
            at += 2;
        } else {
            text[kept++] = text[at++];
        }
    }
    text[kept] = '\0';
    return kept;
}
