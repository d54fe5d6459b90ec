#include "support.h"

#include "base/file.h"

#include <libgen.h>
#include <stdio.h>
#include <string.h>

struct pool *pool;
struct error error;

int support_set_up(void **state)
{
    (void)state;
    pool = pool_create();
    return 0;
}

int support_tear_down(void **state)
{
    (void)state;
    pool_destroy(pool);
    return 0;
}

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" does not contain \"%s\"", text ? text : "(null)", part);
}

void write_file(const char *path, const char *content)
{
    assert_int_equal(file_make_directory(dirname(pool_strdup(pool, path)), &error), 0);

    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(content, file);
    assert_int_equal(fclose(file), 0);
}
