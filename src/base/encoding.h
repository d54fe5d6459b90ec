/* What editors, web pages and archivers do to a text file. Every text here ends with a zero. */
#ifndef MUSTER_BASE_ENCODING_H
#define MUSTER_BASE_ENCODING_H

#include <stdbool.h>
#include <stddef.h>

/* By its first bytes: the program that unpacks it, such as "zcat". NULL if it is not compressed. */
const char *encoding_unpacker(const char *start);
bool encoding_has_utf16_mark(const char *start);
/* Drops byte-order marks and zero-width spaces, and makes no-break spaces plain, in place. */
size_t encoding_plain_spaces(char *text, size_t length);

#endif
