#include "provision/connection.h"

#include "base/clock.h"
#include "base/shell.h"
#include "base/text.h"
#include "cluster/remote/bootstrap.h"
#include "cluster/remote/openssh.h"

#include <string.h>

#define HOST_PATH "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* Long enough for the session of an apply that was just killed to let go of a host. */
static const double BUSY_PATIENCE_SECONDS = 10;
static const double RETRY_SECONDS = 3;
static const double WIND_UP_SECONDS = 8;

/* One line with no single quote, as the bootstrap is. sudo would drop the variable. */
static const char AS_ROOT[] = "[ \"$(id -u)\" = 0 ] && exec \"$@\"; "
                              "exec sudo -n env \"SSH_CONNECTION=$SSH_CONNECTION\" \"$@\"";

struct attempt {
    double next_at;
    bool has_claimed;
    bool is_over;
};

const char *connection_target(const struct host *host)
{
    const struct blueprint_host *stated = &host->stated;

    if (stated->ssh_host)
        return stated->ssh_host;
    return stated->address ? stated->address : stated->label;
}

const char *connection_login(const struct host *host)
{
    const char *user = host->stated.login.user;

    return user ? pool_printf(host->pool, "%s@%s", user, connection_target(host))
                : connection_target(host);
}

struct strings connection_options(const struct host *host)
{
    const struct login *login = &host->stated.login;
    struct strings options = {0};

    if (login->user)
        STRINGS_ADD(host->pool, &options, "-l", login->user);
    if (login->port)
        STRINGS_ADD(host->pool, &options, "-p", login->port);
    if (login->key)
        STRINGS_ADD(host->pool, &options, "-i", login->key, "-o", "IdentitiesOnly=yes");
    if (login->options.count > 0)
        strings_add_all(host->pool, &options, login->options.items);
    if (host->site->blueprint->accepts_new_host_keys)
        STRINGS_ADD(host->pool, &options, "-o", "StrictHostKeyChecking=accept-new");
    return options;
}

static struct strings route(const struct host *host, const char *const *command)
{
    struct pool *pool = host->pool;
    struct strings options = connection_options(host);
    struct strings remote = {0};
    struct strings argv =
        openssh_command(pool, host->site->provision->order.settings.connect_timeout);

    STRINGS_ADD(pool, &remote, "/bin/sh", "-c", AS_ROOT, "sh");
    strings_add_all(pool, &remote, command);
    for (size_t i = 0; i < options.count; i++)
        strings_add(pool, &argv, options.items[i]);
    STRINGS_ADD(pool, &argv, "--", connection_target(host), shell_join(pool, remote.items));
    return argv;
}

static const char *with_advice(struct pool *pool, const char *reason)
{
    if (strstr(reason, "Host key verification failed"))
        return pool_printf(pool,
                           "%s Log in once by hand or, for a host that is new, give "
                           "--accept-new-host-keys",
                           reason);
    if (strstr(reason, "sudo"))
        return pool_printf(pool, "%s. Log in as root, or as a user whose sudo needs no password",
                           reason);
    return reason;
}

static void take_loss(struct host *host, struct attempt *attempt, double waited)
{
    const char *reason;
    bool is_busy = session_loss(host->session, &reason) == CAUSE_BUSY;

    if (waited >= (is_busy ? BUSY_PATIENCE_SECONDS : host->connect_patience))
        host_stop(host, "every step", with_advice(host->pool, reason));
    session_destroy(host->session);
    host->session = NULL;
    *attempt = (struct attempt){clock_now() + RETRY_SECONDS, .is_over = host->is_stopped};
}

/* An apply takes the lock that runs take, so it meets neither another apply nor a test. */
static void advance(struct host *host, struct attempt *attempt, double waited)
{
    enum session_state state = session_state(host->session);

    if (state == SESSION_LOST) {
        take_loss(host, attempt, waited);
    } else if (state == (host->site->provision->is_dry ? SESSION_READY : SESSION_CLAIMED)) {
        attempt->is_over = true;
    } else if (state == SESSION_READY && !attempt->has_claimed) {
        session_claim(host->session, host->site->run);
        attempt->has_claimed = true;
    }
}

static void gather(struct worksite *site)
{
    const struct settings *settings = &site->provision->order.settings;
    struct attempt *attempts = POOL_ARRAY(site->pool, struct attempt, site->hosts.count);
    double began = clock_now();

    for (bool waits = true; waits && !loop_interrupted(site->loop);) {
        size_t starting = 0;
        waits = false;
        for (size_t i = 0; i < site->hosts.count; i++) {
            struct host *host = &site->hosts.items[i];
            if (host->session && !attempts[i].is_over)
                advance(host, &attempts[i], clock_now() - began);
            starting += host->session && !attempts[i].is_over;
        }
        for (size_t i = 0; i < site->hosts.count; i++) {
            struct host *host = &site->hosts.items[i];
            if (host->is_stopped || attempts[i].is_over)
                continue;
            waits = true;
            if (host->session || starting >= settings->fan_out || clock_now() < attempts[i].next_at)
                continue;
            host->session = session_start_through(site->here, route(host, BOOTSTRAP_COMMAND).items,
                                                  settings->connect_timeout);
            starting++;
        }
        if (waits)
            loop_turn(site->loop, 0.5);
    }
}

int connections_open(struct worksite *site, struct error *error)
{
    const char *node_binary = site->provision->order.settings.node_binary;

    if (programs_find(site->pool, node_binary, &site->programs, error) < 0)
        return -1;
    site->here = session_start_here(site->loop, &site->programs, error);
    if (!site->here)
        return -1;
    gather(site);
    return 0;
}

static void await_end(const struct worksite *site, struct session **session, double deadline)
{
    while (*session && !session_is_gone(*session) && clock_now() < deadline)
        loop_turn(site->loop, deadline - clock_now());
    session_destroy(*session);
    *session = NULL;
}

void connections_close(struct worksite *site)
{
    double deadline = clock_now() + WIND_UP_SECONDS;

    for (size_t i = 0; i < site->hosts.count; i++) {
        if (site->hosts.items[i].session)
            session_hang_up(site->hosts.items[i].session);
    }
    for (size_t i = 0; i < site->hosts.count; i++)
        await_end(site, &site->hosts.items[i].session, deadline);
    if (site->here)
        session_hang_up(site->here);
    await_end(site, &site->here, clock_now() + WIND_UP_SECONDS);
}

void connection_run(const struct host *host, const struct host_command *command, struct pool *pool,
                    struct capture *capture)
{
    const char *input = command->leaves_daemon ? command->script : command->input;
    struct remote_spec spec = {.limit = command->limit, .takes_input = input != NULL};
    struct strings argv = {0};

    if (command->leaves_daemon)
        STRINGS_ADD(pool, &argv, "env", HOST_PATH, "timeout",
                    pool_printf(pool, "%.0f", command->limit), "/bin/sh", "-s");
    else if (command->script)
        STRINGS_ADD(pool, &argv, "/bin/sh", "-c", command->script, "muster");
    if (command->action)
        strings_add(pool, &argv, command->action);
    for (size_t i = 0; i < command->arguments->count; i++)
        strings_add(pool, &argv, command->arguments->items[i]);

    static const char *const environment[] = {HOST_PATH, "LC_ALL=C", NULL};
    spec.argv = command->leaves_daemon ? route(host, argv.items).items : argv.items;
    spec.environment = command->leaves_daemon ? NULL : environment;
    capture_start(capture, pool, command->leaves_daemon ? host->site->here : host->session, &spec);
    if (input) {
        remote_write(capture->remote, input,
                     command->leaves_daemon ? strlen(input) : command->input_length);
        remote_close_input(capture->remote);
    }
}
