#include "formats/hostfile.h"

#include "base/hostlist.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t"

static bool is_count(const char *word)
{
    size_t length = strcspn(word, BLANKS);

    return length > 0 && strspn(word, "0123456789") == length;
}

static char *second_word(char *line)
{
    line += strcspn(line, BLANKS);
    return line + strspn(line, BLANKS);
}

static bool starts_with_address(struct pool *pool, const char *text)
{
    return host_is_address(pool_strndup(pool, text, strcspn(text, BLANKS)));
}

/* Its machine would be counted once for each of its names. */
static bool is_from_etc_hosts(struct pool *pool, char *line)
{
    const char *second = second_word(line);

    return isalpha((unsigned char)*second) && starts_with_address(pool, line) &&
           !starts_with_address(pool, second);
}

static void drop_slot_counts(char *line)
{
    /* As in Grid Engine's $PE_HOSTFILE: "n1 8 all.q@n1 UNDEFINED". */
    if (!is_count(line) && is_count(second_word(line)))
        *second_word(line) = '\0';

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
        line += strspn(line, BLANKS);
        drop_slot_counts(line);
        if (is_from_etc_hosts(pool, line))
            return error_set(error,
                             "%s:%zu: an address and a name, as in /etc/hosts, would be two nodes; "
                             "keep only one of them",
                             file, number);
        if (hostlist_expand(pool, line, hosts, error) < 0)
            return error_prefix(error, "%s:%zu", file, number);
    }
    return hosts->count > before ? 0 : error_set(error, "%s names no host", file);
}
