/*
 * Debian's archives of libevent and Expat want these from glibc 2.36. Defining them here lets the
 * programs that link those archives start where glibc is older.
 */
#include "base/random.h"

uint32_t arc4random(void);
void arc4random_buf(void *bytes, size_t length);

uint32_t arc4random(void)
{
    return (uint32_t)random_secret();
}

void arc4random_buf(void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)random_secret();
}
