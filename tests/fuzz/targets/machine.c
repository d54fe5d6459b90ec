/*
 * A recorded machine's /proc and /sys. The input is its files, each after a line "==> PATH <==" as
 * `tail` writes them. Whatever forks or asks the real machine is left out: GPUs and mounts.
 */
#include "fuzz.h"

#include "base/file.h"
#include "node/agent/choice.h"
#include "node/agent/collectors/prom_file.h"
#include "node/agent/exposition.h"
#include "node/facts_parts.h"
#include "node/health/checks.h"
#include "node/health/summary.h"
#include "node/nhc/checks.h"
#include "node/system/cpus.h"
#include "node/system/limits.h"
#include "node/system/load.h"
#include "node/system/mounts.h"

#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define OPENING "==> "
#define CLOSING " <==\n"
#define COLLECTORS_OF_FILES                                                                      \
    "cpu,cpufreq,stat,meminfo,vmstat,loadavg,pressure,diskstats,filefd,netdev,netclass,netstat," \
    "sockstat,infiniband,edac,hwmon,containers"

enum {
    MOST_CPUS = 64
};

static void write_file(struct pool *pool, const char *path, const char *content, size_t length)
{
    const char *directory = pool_strndup(pool, path, (size_t)(strrchr(path, '/') - path));
    struct error error;

    if (file_make_directory(directory, &error) < 0)
        return; /* a file is in its way */

    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return;
    EXPECT(write(descriptor, content, length) == (ssize_t)length);
    close(descriptor);
}

static void write_files(const struct input *input, const char *directory)
{
    for (const char *at = strstr(input->text, OPENING), *next; at; at = next) {
        const char *name = at + strlen(OPENING);
        const char *closing = strstr(name, CLOSING);
        if (!closing)
            return;

        const char *content = closing + strlen(CLOSING);
        next = strstr(content, OPENING);
        write_file(input->pool,
                   pool_printf(input->pool, "%s/%.*s", directory, (int)(closing - name), name),
                   content, next ? (size_t)(next - content) : strlen(content));
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static bool read_machine(struct input *input, bool (*read)(struct root *root))
{
    const char *temporary = getenv("TMPDIR");
    char *directory = pool_printf(input->pool, "%s/machine-XXXXXX", temporary ? temporary : "/tmp");
    struct root root;

    if (strstr(input->text, ".."))
        return false; /* it could lead out of the directory */
    EXPECT(mkdtemp(directory) && root_open(&root, input->pool, directory, &input->error) == 0);
    write_files(input, directory);

    /* Each CPU is a dozen files to look for. */
    bool is_small =
        cpus_parse_list(input->pool, root_text(&root, CPU_DIRECTORY "/online")).count <= MOST_CPUS;
    bool is_taken = is_small && read(&root);
    root_close(&root);
    EXPECT(nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0);
    return is_taken;
}

/* Whatever the kernel says, Prometheus can read the page. Returns its number of samples. */
static size_t collect(const struct collector *collector, struct host *host, struct pool *pool)
{
    struct collector_context context = {pool_alloc(pool, 1, collector->state_size), pool, host};
    struct buffer page = {.pool = pool};
    struct prom_file file = {0};
    struct error error = {""};
    struct batch batch;

    batch_init(&batch, pool);
    if (collector->options)
        collector->options(&context); /* which sets their defaults */
    EXPECT(!collector->configure || collector->configure(&context, &error) == 0);
    if (collector->collect(&context, &batch, &error) == 0) {
        buffer_add(&page, "");
        exposition_write_batch(&(struct exposition){&page}, &batch);
        EXPECT(prom_file_parse(pool, page.data, &file, &error) == 0);
    } else {
        EXPECT(error.message[0] != '\0');
    }
    if (collector->stop)
        collector->stop(&context);
    return file.samples.count;
}

static bool run_collectors(struct root *root)
{
    struct pool *pool = root->pool;
    struct host host = {.root = *root, .text.pool = pool, .stat_text.pool = pool};
    bool *chosen = POOL_ARRAY(pool, bool, COLLECTOR_COUNT);
    struct error error;
    size_t samples = 0;

    EXPECT(choice_parse(pool, COLLECTORS_OF_FILES, chosen, &error) == 0);
    for (size_t i = 0; i < COLLECTOR_COUNT; i++)
        samples += chosen[i] ? collect(COLLECTORS[i], &host, pool) : 0;
    return samples > 0;
}

static void read_facts(const struct root *root)
{
    json_t *facts = json_object();
    struct mounts mounts = mounts_read(root);

    mounts_find(&mounts, "/home/user");
    mounts_read_fstab(root);
    cpus_allowed(root);
    cpus_model(root);
    limits_read(root);
    load_take_sample(root);
    facts_add_parts(root, facts);
    expect_value(root->pool, facts);
}

static bool run_checks(struct root *root)
{
    static void (*const checks[])(struct inspection *) = {
        check_log, check_pcie, check_infiniband, check_cpus, check_memory, check_disks, check_os};
    struct site site = health_conf_defaults();
    struct inspection inspection = {
        .pool = root->pool,
        .root = root,
        .site = &site,
        .host = "n1",
        .deadline = INFINITY,
        .health = {.model = "model", .uptime = root_number(root, "proc/uptime")},
        .output = -1,
    };

    read_facts(root);
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        checks[i](&inspection);
    expect_value(root->pool, summary_json(&inspection.health));
    return inspection.health.traits.count > 0;
}

/* One line for each reader. None of them runs a program. */
static const char NHC_CONF[] = "* || check_hw_cpuinfo 1 2 4\n"
                               "* || check_hw_mem 1MB 1TB 5%\n"
                               "* || check_hw_ib 400\n"
                               "* || check_hw_gm myri0\n"
                               "* || check_ps_loadavg 8 8 8\n"
                               "* || check_fs_mount_rw -f /home -t nfs\n"
                               "* || check_file_contents /etc/passwd '/^root:/' '!/^guest/'\n"
                               "* || check_file_stat -U root /etc/passwd\n"
                               "* || check_ps_daemon sshd root\n"
                               "* || check_ps_blacklist miner\n";

static const char NHC_PROGRAMS_CONF[] = "* || check_hw_mcelog\n"
                                        "* || check_dmi_data_match -t 0 '*Version: 2.*'\n"
                                        "* || check_dmi_raw_data_match '*Vendor*'\n"
                                        "* || check_cmd_output -m '/^Handle/' -m '!/fail/' tool\n";

/* Whether several lines pass. `run` stands for the program of each line that has one. */
static bool run_nhc_lines(const struct root *root, const char *text, const struct program_run *run)
{
    struct survey survey = {root, INFINITY};
    struct nhc_conf conf = nhc_conf_read(root->pool, text, &(struct nhc_host){"n1"});
    size_t passes = 0;

    for (size_t i = 0; i < conf.lines.count; i++) {
        const struct nhc_line *line = &conf.lines.items[i];
        EXPECT(line->kind == NHC_CHECK);

        const struct nhc_check *check = nhc_check_named(line->call.name);
        struct outcome outcome =
            check->look ? check->look(&survey, line) : check->judge(&survey, line, run);
        EXPECT(outcome.message);
        passes += outcome.status == HEALTH_PASS;
    }
    nhc_conf_free(&conf);
    return passes > 1;
}

static bool run_nhc_checks(struct root *root)
{
    return run_nhc_lines(root, NHC_CONF, NULL);
}

static bool run_nhc_programs(struct input *input)
{
    return run_nhc_lines(&(struct root){.pool = input->pool}, NHC_PROGRAMS_CONF,
                         &(struct program_run){"tool", 0, input->text});
}

static bool run_nhc(struct input *input)
{
    return read_machine(input, run_nhc_checks);
}

static bool run_metrics(struct input *input)
{
    return read_machine(input, run_collectors);
}

static bool run_health(struct input *input)
{
    return read_machine(input, run_checks);
}

const struct target MACHINE_TARGETS[] = {
    {"machine-metrics", run_metrics},
    {"machine-health", run_health},
    {"machine-nhc", run_nhc},
    {"nhc-programs", run_nhc_programs},
    {0},
};
