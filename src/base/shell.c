#include "base/shell.h"

#include "base/buffer.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static bool is_plain(const char *word)
{
    for (const char *at = word; *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr("_-+.,/:@=", *at))
            return false;
    }
    return *word != '\0' && *word != '=';
}

const char *shell_quote(struct pool *pool, const char *word)
{
    struct buffer quoted = {.pool = pool};

    if (is_plain(word))
        return word;
    buffer_add_char(&quoted, '\'');
    for (const char *at = word; *at; at++) {
        if (*at == '\'')
            buffer_add(&quoted, "'\\''");
        else
            buffer_add_char(&quoted, *at);
    }
    buffer_add_char(&quoted, '\'');
    return buffer_text(&quoted);
}

const char *shell_join(struct pool *pool, const char *const *argv)
{
    struct buffer line = {.pool = pool};

    for (size_t i = 0; argv[i]; i++) {
        /* Unquoted, a first word with '=' would be an assignment. */
        bool assignment = i == 0 && is_plain(argv[i]) && strchr(argv[i], '=');
        buffer_separate(&line, " ");
        buffer_printf(&line, assignment ? "'%s'" : "%s", shell_quote(pool, argv[i]));
    }
    return buffer_text(&line);
}
