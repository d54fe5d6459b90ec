#include "base/options.h"

#include "base/buffer.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/units.h"

#include <fnmatch.h>
#include <string.h>

enum {
    FORM_WIDTH = 26
};

struct rows {
    const struct option_row **items;
    size_t count;
    size_t capacity;
};

static void collect_rows(struct pool *pool, const struct option_row *table, struct rows *rows)
{
    for (const struct option_row *row = table; row && (row->name || row->table); row++) {
        if (row->table)
            collect_rows(pool, row->table, rows);
        else
            LIST_ADD(pool, rows, row);
    }
}

const struct option_row *options_flatten(struct pool *pool, const struct option_row *table)
{
    struct rows rows = {0};

    collect_rows(pool, table, &rows);
    struct option_row *flat = POOL_ARRAY(pool, struct option_row, rows.count + 1);
    for (size_t i = 0; i < rows.count; i++)
        flat[i] = *rows.items[i];
    return flat;
}

static int store_value(struct pool *pool, const struct option_row *row, const char *value,
                       struct error *error)
{
    if (*value == '\0')
        return error_set(error, "the value is empty");
    if (row->text && *row->text)
        return error_set(error, "it was given twice");

    if (row->text)
        *row->text = value;
    else if (row->texts)
        strings_add(pool, row->texts, value);
    else if (row->size)
        return units_parse_size(value, row->size, error);
    else if (row->seconds)
        return units_parse_duration(value, row->seconds, error);
    else if (row->share)
        return units_parse_share(value, row->share, error);
    else if (units_parse_count(value, row->count, error) < 0)
        return -1;
    else if (*row->count == 0)
        return error_set(error, "it must be at least 1");
    return 0;
}

/* The plain words with which its usage starts, such as "muster quarantine add". */
static const char *command_name(struct pool *pool, const struct command_line *line)
{
    struct strings words = strings_split(pool, line->usage, " ");
    struct buffer name = {.pool = pool};

    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (word[0] == '-' || word[strspn(word, "abcdefghijklmnopqrstuvwxyz-")])
            break;
        buffer_printf(&name, "%s%s", i > 0 ? " " : "", word);
    }
    return buffer_text(&name);
}

static int refuse_option(struct pool *pool, const struct command_line *line,
                         const struct rows *rows, const char *word, struct error *error)
{
    const char *name = pool_strndup(pool, word, strcspn(word, "="));
    struct strings known = {0};

    if (line->takes_command && line->operands.count > 0)
        return error_set(error, "put '--' before the command, here '%.80s'",
                         line->operands.items[0]);
    for (size_t i = 0; i < rows->count; i++) {
        const struct option_row *row = rows->items[i];
        if (row->mistaken_for && fnmatch(row->mistaken_for, name, FNM_EXTMATCH) == 0)
            return error_set(error, "unknown option '%.200s'; did you mean '%s'?", name, row->name);
        strings_add(pool, &known, row->name);
    }
    strings_add(pool, &known, "--help");
    if (spelling_meant(name, known.items))
        return text_unknown(error, "option", name, known.items);
    return error_set(error, "unknown option '%.200s'; `%s --help` lists them", name,
                     command_name(pool, line));
}

/* `*attached` is the value in "--name=VALUE" or "-xVALUE", or NULL. */
static const struct option_row *find_row(struct pool *pool, const struct rows *rows,
                                         const char *word, const char **attached)
{
    const char *name = pool_strndup(pool, word, strcspn(word, "="));

    for (size_t i = 0; i < rows->count; i++) {
        const struct option_row *row = rows->items[i];
        if (strcmp(row->name, name) == 0) {
            *attached = word[strlen(name)] ? word + strlen(name) + 1 : NULL;
            return row;
        }
        if (row->letter == word[1]) {
            *attached = word[2] ? word + 2 : NULL;
            return row;
        }
    }
    return NULL;
}

/* Takes one option and its value, leaving `*argv` on the last word used. */
static int take_option(struct pool *pool, const struct command_line *line, const struct rows *rows,
                       const char *const **argv, struct error *error)
{
    const char *value = NULL;
    const struct option_row *row = find_row(pool, rows, **argv, &value);

    if (!row)
        return refuse_option(pool, line, rows, **argv, error);
    if (row->flag) {
        *row->flag = true;
        return value ? error_set(error, "%s takes no value", row->name) : 0;
    }
    if (!value && (!(*argv)[1] || text_starts_with((*argv)[1], "--")))
        return error_set(error, "%s needs a value: %s %s", row->name, row->name, row->value);
    if (store_value(pool, row, value ? value : *++*argv, error) < 0)
        return error_prefix(error, "%s", row->name);
    return 0;
}

static int refuse_operand(struct pool *pool, const struct command_line *line, struct error *error)
{
    const char *advice = line->instead_of_operands;

    if (!advice)
        advice = pool_printf(pool, "usage: %s", line->usage);
    return error_set(error, "unexpected argument '%.80s'; %s",
                     line->operands.items[line->max_operands], advice);
}

int options_parse(struct pool *pool, struct command_line *line, const char *const *argv,
                  struct error *error)
{
    struct rows rows = {0};

    collect_rows(pool, line->options, &rows);
    for (; *argv; argv++) {
        const char *word = *argv;
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            line->wants_help = true;
            return 0;
        }
        if (strcmp(word, "--") == 0) {
            strings_add_all(pool, line->takes_command ? &line->command : &line->operands, argv + 1);
            break;
        }
        if (word[0] != '-' || word[1] == '\0')
            strings_add(pool, &line->operands, word);
        else if (take_option(pool, line, &rows, &argv, error) < 0)
            return -1;
    }
    return line->operands.count > line->max_operands ? refuse_operand(pool, line, error) : 0;
}

const char *options_help(struct pool *pool, const struct command_line *line)
{
    struct buffer help = {.pool = pool};
    struct rows rows = {0};

    collect_rows(pool, line->options, &rows);
    buffer_printf(&help, "Usage: %s\n\n%s\n\nOptions:\n", line->usage, line->summary);
    for (size_t i = 0; i < rows.count; i++) {
        const struct option_row *row = rows.items[i];
        const char *letter = row->letter ? pool_printf(pool, "-%c,", row->letter) : "";
        const char *form = pool_printf(pool, "%s %s", row->name, row->value ? row->value : "");
        buffer_printf(&help, "  %3s %-*s", letter, FORM_WIDTH, form);
        if (strlen(form) > FORM_WIDTH)
            buffer_printf(&help, "\n      %*s", FORM_WIDTH, "");
        buffer_printf(&help, " %s\n", row->help);
    }
    buffer_printf(&help, "  -h, %-*s %s\n", FORM_WIDTH, "--help", "Show this help");
    buffer_printf(&help, "\nExample:\n  %s\n", line->example);
    return buffer_text(&help);
}
