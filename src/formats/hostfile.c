#include "formats/hostfile.h"

#include "base/hostlist.h"
#include "base/text.h"

#include <string.h>

static void drop_slot_counts(char *line)
{
    char *equals = strchr(line, '=');
    if (equals) {
        char *word = equals;
        while (word > line && word[-1] != ' ' && word[-1] != '\t')
            word--;
        if (word > line)
            *word = '\0';
    }

    char *colon = strchr(line, ':');
    if (colon && colon[1 + strspn(colon + 1, "0123456789 \t")] == '\0')
        *colon = '\0';
}

int hostfile_read(struct pool *pool, const char *file, char *text, struct strings *hosts,
                  struct error *error)
{
    size_t before = hosts->count;
    size_t number = 0;

    for (char *line; (line = text_next_line(&text));) {
        number++;
        line[strcspn(line, "#")] = '\0';
        drop_slot_counts(line);
        if (hostlist_expand(pool, line, hosts, error) < 0)
            return error_prefix(error, "%s:%zu", file, number);
    }
    return hosts->count > before ? 0 : error_set(error, "%s names no host", file);
}
