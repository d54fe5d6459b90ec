#include "base/manual.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/topic.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char EXIT_STATUS[] =
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nPass: all that applies was run, and nothing was found.\n"
    ".TP\n.B 1\nFail: a part is faulty, or a stated threshold was missed.\n"
    ".TP\n.B 2\nBad usage or input, or Muster's own error.\n"
    ".TP\n.B 3\nIncomplete: nothing is proved faulty, but something is untested or suspect.\n"
    ".TP\n.B 130\nInterrupted, after cleaning up.\n";

/* One line as roff, in which what is typed can be copied, and `this` is bold. */
static const char *escape(struct pool *pool, const char *text)
{
    static const char special[] = "\\-'\"^~";
    static const char *const spelled[] = {"\\e", "\\-", "\\(aq", "\\(dq", "\\(ha", "\\(ti"};
    struct buffer roff = {.pool = pool};
    bool bold = false;

    if (*text == '.')
        buffer_add(&roff, "\\&");
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found) {
            buffer_add(&roff, spelled[found - special]);
        } else if (*text == '`') {
            bold = !bold;
            buffer_add(&roff, bold ? "\\fB" : "\\fR");
        } else {
            buffer_add_char(&roff, *text);
        }
    }
    return buffer_text(&roff);
}

static void add_line(struct buffer *page, const char *text)
{
    buffer_printf(page, "%s\n", escape(page->pool, text));
}

/* Blank lines part its paragraphs, and an indented line is an item of a list. */
static void add_summary(struct buffer *page, const char *summary)
{
    char *rest = pool_strdup(page->pool, summary);
    bool after_break = false;

    for (char *line; (line = text_next_line(&rest));) {
        bool is_item = line[0] == ' ';
        const char *text = text_trim(line);
        if (is_item) {
            size_t length = strcspn(text, " ");
            const char *name = pool_strndup(page->pool, text, length);
            buffer_printf(page, ".TP\n.B %s\n", escape(page->pool, name));
            text += length + strspn(text + length, " ");
        } else if (after_break && *text) {
            buffer_add(page, ".PP\n");
        }
        if (*text)
            add_line(page, text);
        after_break = is_item || !*text;
    }
}

static void add_options(struct buffer *page, const struct option_row *options)
{
    for (const struct option_row *row = options; row->name; row++) {
        buffer_add(page, ".TP\n");
        if (row->letter)
            buffer_printf(page, "\\fB\\-%c\\fR, ", row->letter);
        buffer_printf(page, "\\fB%s\\fR", escape(page->pool, row->name));
        if (row->value)
            buffer_printf(page, " \\fI%s\\fR", escape(page->pool, row->value));
        buffer_add_char(page, '\n');
        add_line(page, row->help);
    }
}

static void add_example(struct buffer *page, const char *example)
{
    struct strings lines = strings_split(page->pool, example, "\n");

    buffer_add(page, ".nf\n");
    for (size_t i = 0; i < lines.count; i++)
        add_line(page, lines.items[i] + strspn(lines.items[i], " "));
    buffer_add(page, ".fi\n");
}

static struct buffer start_page(struct pool *pool, const char *name, const char *summary,
                                const char *usage)
{
    const char *epoch = getenv("SOURCE_DATE_EPOCH"); /* so that a release can be made again */
    const char *date = clock_format(pool, epoch ? strtod(epoch, NULL) : clock_wall(), "%Y-%m-%d");
    char *title = pool_strdup(pool, name);
    struct buffer page = {.pool = pool};

    for (char *letter = title; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    buffer_printf(&page, ".TH %s 1 %s \"Muster %s\" \"Muster Manual\"\n.nh\n.ad l\n", title, date,
                  MUSTER_VERSION);
    buffer_printf(&page, ".SH NAME\n%s \\- %s\n", escape(pool, name), escape(pool, summary));
    buffer_printf(&page, ".SH SYNOPSIS\n.B %s\n", escape(pool, usage));
    return page;
}

static int save(const struct buffer *page, const char *directory, const char *name,
                struct error *error)
{
    const char *path = pool_printf(page->pool, "%s/%s.1", directory, name);

    return file_replace(page->pool, path, buffer_text(page), error);
}

/* A section for each action that has a help of its own. */
static int add_actions(struct buffer *page, const struct command *command,
                       const struct topic *parent, struct error *error)
{
    const char *heading = ".SH ACTIONS\n";

    for (size_t i = 0; i < parent->actions.count; i++) {
        const char *action = parent->actions.items[i].word;
        struct topic topic;
        if (topic_describe(page->pool, command, action, &topic, error) < 0)
            return -1;
        if (text_equal(topic.line.usage, parent->line.usage))
            continue;

        buffer_printf(page, "%s.SS %s\n.B %s\n.PP\n", heading, escape(page->pool, action),
                      escape(page->pool, topic.line.usage));
        add_summary(page, topic.line.summary);
        add_options(page, topic.line.options);
        buffer_add(page, ".PP\nExample:\n.RS\n");
        add_example(page, topic.line.example);
        buffer_add(page, ".RE\n");
        heading = "";
    }
    return 0;
}

static int write_command(struct pool *pool, const struct program *program,
                         const struct command *command, const char *directory, struct error *error)
{
    const char *name = pool_printf(pool, "%s-%s", program->name, command->name);
    struct topic topic;

    if (topic_describe(pool, command, NULL, &topic, error) < 0)
        return -1;

    struct buffer page = start_page(pool, name, command->summary, topic.line.usage);
    buffer_add(&page, ".SH DESCRIPTION\n");
    add_summary(&page, topic.line.summary);
    if (topic.line.options->name) {
        buffer_add(&page, ".SH OPTIONS\n");
        add_options(&page, topic.line.options);
    }
    if (add_actions(&page, command, &topic, error) < 0)
        return -1;
    buffer_add(&page, ".SH EXAMPLES\n");
    add_example(&page, topic.line.example);
    buffer_printf(&page, ".SH SEE ALSO\n.BR %s (1)\n", escape(pool, program->name));
    return save(&page, directory, name, error);
}

int manual_write(struct pool *pool, const struct program *program, const char *directory,
                 struct error *error)
{
    const char *usage = pool_printf(pool, "%s COMMAND [OPTIONS]", program->name);
    struct buffer page = start_page(pool, program->name, program->summary, usage);

    if (file_make_directory(directory, error) < 0)
        return -1;
    buffer_add(&page, ".SH COMMANDS\nEach has a page of its own, and takes\n.BR \\-\\-help .\n");
    for (const struct command *command = program->commands; command->name; command++) {
        if (write_command(pool, program, command, directory, error) < 0)
            return -1;
        buffer_printf(&page, ".TP\n.BR %s\\-%s (1)\n", escape(pool, program->name),
                      escape(pool, command->name));
        add_line(&page, command->summary);
    }
    buffer_add(&page, EXIT_STATUS);
    buffer_add(&page, ".SH ENVIRONMENT\n");
    add_summary(&page, program->environment);
    buffer_add(&page, ".SH FILES\n");
    add_summary(&page, program->files);
    buffer_add(&page, ".SH EXAMPLES\n");
    add_example(&page, program->example);
    buffer_printf(&page,
                  ".SH SEE ALSO\n.BR %s (1)\n.PP\nThe whole manual starts at\n"
                  ".I share/doc/muster/README.md\nunder the prefix of\n.BR muster .\n",
                  escape(pool, program->partner));
    return save(&page, directory, program->name, error);
}
