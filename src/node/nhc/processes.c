/* check_ps_*, from /proc, with each process described as ps describes it. */
#include "base/text.h"
#include "node/nhc/checks.h"

#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_COMMAND = 4096,
    LONGEST_QUOTE = 80,
    USUAL_MAX_SYS_UID = 99,
    /* Of /proc/PID/stat, counted from the state. */
    FIELD_USER_TICKS = 11,
    FIELD_SYSTEM_TICKS = 12,
    FIELD_START_TICKS = 19,
    FIELD_VIRTUAL_BYTES = 20,
};

struct running {
    const char *pid;
    const char *command; /* with its arguments; "[NAME]" for a kernel thread */
    const char *program; /* the command's first word */
    const char *status;  /* /proc/PID/status, once it is needed */
};

struct ps_listing {
    LIST(struct running) list;
    bool sees_everyone;
};

/* Zeroes and newlines become spaces. Returns the length, or -1. */
static ssize_t read_words(const struct root *root, const char *pid, const char *file,
                          char text[LONGEST_COMMAND])
{
    snprintf(text, LONGEST_COMMAND, "proc/%s/%s", pid, file);

    int descriptor = openat(root->descriptor, text, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? -1 : read(descriptor, text, LONGEST_COMMAND - 1);
    if (descriptor >= 0)
        close(descriptor);
    for (ssize_t i = 0; i < length; i++) {
        if (text[i] == '\0' || text[i] == '\n')
            text[i] = ' ';
    }
    text[length > 0 ? length : 0] = '\0';
    return length;
}

static const char *command_of(const struct root *root, const char *pid)
{
    char text[LONGEST_COMMAND];

    if (read_words(root, pid, "cmdline", text) > 0)
        return pool_strdup(root->pool, text_trim(text));
    if (read_words(root, pid, "comm", text) > 0)
        return pool_printf(root->pool, "[%s]", text_trim(text));

    const char *name = root_field(root, root_text(root, "proc/%s/status", pid), "Name");
    return name ? pool_printf(root->pool, "[%s]", name) : NULL;
}

/* This check and its parent are left out, since their own arguments might match. */
static const struct ps_listing *processes_of(struct survey *survey)
{
    const struct root *root = survey->root;

    if (survey->processes)
        return survey->processes;
    survey->processes = POOL_NEW(root->pool, struct ps_listing);

    struct strings names = root_list(root, "proc");
    const char *own = root->live ? command_of(root, "self") : NULL;
    for (size_t i = 0; i < names.count; i++) {
        const char *pid = names.items[i];
        const char *command = isdigit((unsigned char)*pid) ? command_of(root, pid) : NULL;
        if (!command)
            continue;
        survey->processes->sees_everyone |= !root->live || text_equal(pid, "1");
        if (!text_equal(command, own))
            LIST_ADD(root->pool, &survey->processes->list,
                     {pid, command, pool_strndup(root->pool, command, strcspn(command, " "))});
    }
    return survey->processes;
}

static const char *status_field(const struct survey *survey, struct running *process,
                                const char *key)
{
    if (!process->status)
        process->status = root_text(survey->root, "proc/%s/status", process->pid);
    return root_field(survey->root, process->status, key);
}

/* The effective one. The directory's owner would be root for a daemon that has dropped root. */
static double uid_of(const struct survey *survey, struct running *process)
{
    const char *ids = status_field(survey, process, "Uid");

    return root_leading_number(ids ? ids + strcspn(ids, " \t") : NULL);
}

static bool is_owned_by(const struct survey *survey, struct running *process,
                        const struct nhc_match *owner)
{
    if (!owner)
        return true;

    double uid = uid_of(survey, process);
    if (isnan(uid) || uid < 0 || uid > UINT32_MAX)
        return false;
    if (strspn(owner->text, "0123456789") == strlen(owner->text))
        return (root_leading_number(owner->text) == uid) != owner->negated;
    return nhc_match_accepts(owner, survey_account(survey, "etc/passwd", (unsigned)uid));
}

struct wanted {
    const struct nhc_match *name;
    bool with_arguments;
    const struct nhc_match *owner; /* or NULL */
};

static bool is_wanted(const struct survey *survey, struct running *process,
                      const struct wanted *wanted)
{
    const char *name = wanted->with_arguments ? process->command : process->program;

    return nhc_match_accepts(wanted->name, name) && is_owned_by(survey, process, wanted->owner);
}

static const char *describe(const struct survey *survey, const struct running *process)
{
    struct pool *pool = survey->root->pool;

    return pool_printf(pool, "process %s (%s)", process->pid,
                       text_excerpt(pool, process->command, LONGEST_QUOTE));
}

static struct outcome unseen(const struct survey *survey)
{
    return outcome_of(survey, HEALTH_UNTESTED, "/proc does not show every user's processes");
}

static struct outcome look_for(struct survey *survey, const struct nhc_line *line,
                               const struct wanted *wanted, bool is_forbidden)
{
    const struct ps_listing *processes = processes_of(survey);
    const struct nhc_match *owner = wanted->owner;

    for (size_t i = 0; i < processes->list.count; i++) {
        if (is_wanted(survey, &processes->list.items[i], wanted))
            return outcome_of(survey, is_forbidden ? nhc_failure(line) : HEALTH_PASS,
                              "%s is running", describe(survey, &processes->list.items[i]));
    }
    if (!processes->sees_everyone)
        return unseen(survey);
    return outcome_of(survey, is_forbidden ? HEALTH_PASS : nhc_failure(line),
                      "no process%s%s%s matches %s", owner ? " of " : "",
                      owner && owner->negated ? "anyone but " : "", owner ? owner->text : "",
                      wanted->name->text);
}

/* NAME [OWNER [ARGUMENTS]]: the name may be anywhere in a command. */
static struct outcome check_daemon(struct survey *survey, const struct nhc_line *line)
{
    struct nhc_argument owner = nhc_operand(&line->call, 1);
    const char *arguments = nhc_operand(&line->call, 2).text;
    bool has_arguments = arguments && *arguments;
    struct nhc_match name = {pool_printf(survey->root->pool, "*%s%s%s*", line->call.subject,
                                         has_arguments ? " " : "", has_arguments ? arguments : "")};
    struct nhc_match plain_owner = {owner.text};
    struct wanted wanted = {&name, true, owner.match};

    if (!owner.match && owner.text && *owner.text)
        wanted.owner = &plain_owner;
    return look_for(survey, line, &wanted, text_ends_with(line->call.name, "blacklist"));
}

/* Options that would stop the service mean that it should not be running. */
static struct outcome check_service(struct survey *survey, const struct nhc_line *line)
{
    const struct nhc_call *call = &line->call;
    const char *daemon = nhc_option(call, 'd').text;
    struct nhc_match name = {
        pool_printf(survey->root->pool, "*%s", daemon && *daemon ? daemon : call->subject)};
    const struct nhc_match *stated = nhc_option(call, 'm').match;
    struct wanted wanted = {stated ? stated : &name, nhc_has_option(call, "f"),
                            nhc_option(call, 'u').match};

    return look_for(survey, line, &wanted, nhc_has_option(call, "skE"));
}

static double greatest_system_uid(const struct survey *survey, const struct nhc_line *line)
{
    const struct root *root = survey->root;
    const char *definitions = root_text(root, "etc/login.defs");
    const double choices[] = {root_leading_number(nhc_line_setting(line, "MAX_SYS_UID")),
                              root_field_number(root, definitions, "SYS_UID_MAX"),
                              root_field_number(root, definitions, "UID_MIN") - 1};

    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (!isnan(choices[i]))
            return choices[i];
    }
    return USUAL_MAX_SYS_UID;
}

/* What the check's name asks about, in the unit of its limit. NaN if the process has gone. */
static double usage_of(struct survey *survey, const struct nhc_call *call, struct running *process,
                       const char **unit)
{
    const char *text = root_text(survey->root, "proc/%s/stat", process->pid);
    const char *name_end = text ? strrchr(text, ')') : NULL;
    struct strings fields = strings_split(survey->root->pool, name_end ? name_end + 1 : "", " ");
    double tick = 1 / (double)sysconf(_SC_CLK_TCK);

    if (fields.count <= FIELD_VIRTUAL_BYTES)
        return NAN;

    double seconds = tick * (root_leading_number(fields.items[FIELD_USER_TICKS]) +
                             root_leading_number(fields.items[FIELD_SYSTEM_TICKS]));
    if (text_ends_with(call->name, "_time")) {
        *unit = " s of CPU time";
        return seconds;
    }
    if (text_ends_with(call->name, "_cpu")) {
        double started = tick * root_leading_number(fields.items[FIELD_START_TICKS]);
        *unit = "% of a CPU";
        return 100 * seconds / fmax(root_number(survey->root, "proc/uptime") - started, 1);
    }
    if (text_ends_with(call->name, "_mem")) {
        *unit = " kB of address space";
        return root_leading_number(fields.items[FIELD_VIRTUAL_BYTES]) / 1024;
    }

    double resident = root_leading_number(status_field(survey, process, "VmRSS"));
    bool as_share = nhc_operand(call, 0).percent;
    *unit = as_share ? "% of RAM" : " kB of RAM";
    return as_share ? 100 * resident / survey_hardware(survey, "HW_RAM_TOTAL") : resident;
}

static struct outcome check_usage(struct survey *survey, const struct nhc_line *line)
{
    const struct nhc_call *call = &line->call;
    const struct ps_listing *processes = processes_of(survey);
    struct wanted wanted = {nhc_option(call, 'm').match, nhc_has_option(call, "f"),
                            nhc_option(call, 'u').match};
    double exempt = nhc_has_option(call, "A") ? -1 : greatest_system_uid(survey, line);
    struct nhc_argument limit = nhc_operand(call, 0);

    for (size_t i = 0; i < processes->list.count; i++) {
        struct running *process = &processes->list.items[i];
        const char *unit = "";
        if (!(uid_of(survey, process) > exempt) || !is_wanted(survey, process, &wanted))
            continue;

        double usage = usage_of(survey, call, process, &unit);
        if (usage >= limit.number)
            return outcome_of(survey, nhc_failure(line), "%s has %.0f%s; the limit is %s",
                              describe(survey, process), usage, unit, limit.text);
    }
    if (!processes->sees_everyone)
        return unseen(survey);
    return outcome_of(survey, HEALTH_PASS, "no process has reached %s", limit.text);
}

const struct nhc_check NHC_PROCESS_CHECKS[] = {
    {"check_ps_service", check_service},  {"check_ps_daemon", check_daemon},
    {"check_ps_blacklist", check_daemon}, {"check_ps_cpu", check_usage},
    {"check_ps_mem", check_usage},        {"check_ps_physmem", check_usage},
    {"check_ps_time", check_usage},       {0},
};
