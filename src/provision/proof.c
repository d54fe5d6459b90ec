#include "provision/proof.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "provision/connection.h"
#include "provision/converge.h"
#include "provision/embedded.h"
#include "provision/steps/steps.h"

#include <string.h>

/* Not `up`, which a node_exporter that has taken the agent's port would give as well. */
#define AGENTS_OWN_SERIES "muster_build_info{job=\"muster\"}"

/* Hosts with the same outcome share an entry. */
static void conclude(const struct host *host, const char *name, enum verdict verdict,
                     const char *detail)
{
    struct provision *provision = host->site->provision;
    size_t at = 0;

    while (at < provision->proofs.count &&
           !(text_equal(provision->proofs.items[at].name, name) &&
             text_equal(provision->proofs.items[at].detail, detail)))
        at++;
    if (at == provision->proofs.count)
        LIST_ADD(host->pool, &provision->proofs, {name, verdict, .detail = detail});
    strings_add(host->pool, &provision->proofs.items[at].hosts, host->stated.label);
}

/* The hosts in that role on which the step is done, as it is on `main`. The rest go untried. */
static struct indexes choose(struct worksite *site, unsigned role, const struct host *main,
                             const char *step, const char *name)
{
    struct indexes chosen = {0};

    for (size_t i = 0; i < site->hosts.count; i++) {
        struct host *host = &site->hosts.items[i];
        host->step = "proof";
        if (host_is(host, role) && host_has_done(host, step) && host_has_done(main, step))
            indexes_add(site->pool, &chosen, i);
        else if (host_is(host, role))
            conclude(host, name, VERDICT_INCOMPLETE, "not tried, since changes are left");
    }
    return chosen;
}

static struct strings names_of(const struct worksite *site, const struct indexes *chosen)
{
    struct strings names = {0};

    for (size_t i = 0; i < chosen->count; i++)
        strings_add(site->pool, &names, site->hosts.items[chosen->items[i]].name);
    return names;
}

static const struct answer *ask(struct host *host, const char *const *arguments)
{
    want_answer(host, &host->sighting, PROOF_SH, arguments)->limit = 180;
    converge(host->site);
    return &host->sighting;
}

/* The rest of the line that starts with the host's name, or NULL. */
static const char *line_about(const struct host *host, const struct strings *lines)
{
    size_t length = strlen(host->name);

    for (size_t i = 0; i < lines->count; i++) {
        const char *line = lines->items[i];
        if (strncmp(line, host->name, length) == 0 && strchr(" .", line[length]))
            return line + length + (line[length] == ' ');
    }
    return NULL;
}

/* A worker that is at work, or that somebody drained, is no failure and no proof. */
static struct indexes find_idle(struct worksite *site, const struct indexes *workers)
{
    struct pool *pool = site->pool;
    struct strings names = names_of(site, workers);
    const struct answer *answer = ask(site->head, WORDS("nodes", hostlist_fold(pool, &names)));
    struct strings lines = strings_split(pool, buffer_text(&answer->text), "\n");
    struct indexes idle = {0};

    for (size_t i = 0; i < workers->count; i++) {
        const struct host *host = &site->hosts.items[workers->items[i]];
        const char *line = line_about(host, &lines);
        const char *state = line ? line : "absent";
        bool is_broken = !line || text_matches("down*", state) || text_matches("inval*", state) ||
                         text_matches("unknown*", state) || state[strcspn(state, "* ")] == '*';
        if (text_ends_with(state, " none"))
            state = pool_strndup(pool, state, strlen(state) - strlen(" none"));
        if (text_equal(state, "idle"))
            indexes_add(pool, &idle, workers->items[i]);
        else
            conclude(host, "srun", is_broken ? VERDICT_FAIL : VERDICT_INCOMPLETE,
                     pool_printf(pool, "not tried, since Slurm has it as %s", state));
    }
    return idle;
}

static struct strings try_srun(struct worksite *site)
{
    struct pool *pool = site->pool;
    struct indexes workers = choose(site, ROLE_WORKER, site->head, "slurm", "srun");
    struct indexes idle = workers.count > 0 ? find_idle(site, &workers) : workers;
    struct strings names = names_of(site, &idle);
    struct strings ran = {0};

    if (idle.count == 0)
        return ran;

    const struct answer *answer = ask(
        site->head, WORDS("hostnames", host_says(site->head, "user"), site->blueprint->partition,
                          pool_printf(pool, "%zu", idle.count), hostlist_fold(pool, &names)));
    struct strings lines = strings_split(pool, buffer_text(&answer->text), "\n");
    for (size_t i = 0; i < idle.count; i++) {
        const struct host *host = &site->hosts.items[idle.items[i]];
        if (line_about(host, &lines)) {
            conclude(host, "srun", VERDICT_PASS, "each ran a task, and gave its name");
            strings_add(pool, &ran, host->name);
        } else {
            conclude(host, "srun", VERDICT_FAIL,
                     answer->failure ? answer->failure : "it gave another name");
        }
    }
    return ran;
}

static void try_share(struct worksite *site)
{
    struct host *head = site->head;
    const char *share = site->blueprint->share;
    const char *file = pool_printf(site->pool, "%s/.muster-%s", share, site->run);
    struct indexes workers = choose(site, ROLE_WORKER, head, "share", "share");

    if (workers.count == 0)
        return;

    const char *failure =
        ask(head, WORDS("leave", host_says(head, "user"), file, site->run))->failure;
    for (size_t i = 0; i < workers.count && !failure; i++) {
        struct host *host = &site->hosts.items[workers.items[i]];
        if (host != head)
            want_answer(host, &host->sighting, PROOF_SH,
                        WORDS("look", share, share_source(site), file, host_says(host, "user")));
    }
    converge(site);
    for (size_t i = 0; i < workers.count; i++) {
        const struct host *host = &site->hosts.items[workers.items[i]];
        const char *why = failure ? failure : host->sighting.failure;
        if (!why &&
            (host == head || text_starts_with(buffer_text(&host->sighting.text), site->run)))
            conclude(host, "share", VERDICT_PASS, "each read a file that the head wrote");
        else
            conclude(host, "share", VERDICT_FAIL,
                     why ? why : "it does not see a file that the head wrote");
    }
    want_answer(head, &head->sighting, NULL, WORDS("rm", "-f", file));
    converge(site);
}

/* Both servers name a series' host in the same way. */
static bool has_points(const struct host *host, const struct answer *answer)
{
    return strstr(buffer_text(&answer->text),
                  pool_printf(host->pool, "\"host\":\"%s\"", host->name));
}

static void try_monitoring(struct worksite *site)
{
    bool has_influxdb = site->blueprint->monitoring == MONITORING_INFLUXDB;
    const char *server = has_influxdb ? "InfluxDB" : "Prometheus";
    struct indexes clients = choose(site, ROLE_CLIENT, site->server, "monitoring", "monitoring");
    struct strings names = names_of(site, &clients);
    struct strings arguments = {0};

    if (clients.count == 0)
        return;
    if (has_influxdb)
        STRINGS_ADD(
            site->pool, &arguments, "points", INFLUX_URL "/query?db=collectd_db",
            "q=SELECT last(memory) FROM host_metrics WHERE time > now() - 30s GROUP BY host");
    else
        STRINGS_ADD(site->pool, &arguments, "points",
                    pool_printf(site->pool, "%s/api/v1/query", prometheus_url(site->server)),
                    "query=" AGENTS_OWN_SERIES);
    strings_add_all(site->pool, &arguments, names.items);

    const struct answer *answer = ask(site->server, arguments.items);
    for (size_t i = 0; i < clients.count; i++) {
        const struct host *host = &site->hosts.items[clients.items[i]];
        if (has_points(host, answer))
            conclude(host, "monitoring", VERDICT_PASS,
                     pool_printf(site->pool, "%s has fresh points from each", server));
        else
            conclude(host, "monitoring", VERDICT_FAIL,
                     pool_printf(site->pool,
                                 "%s has no fresh points. Look at the agent's log, the clocks, and "
                                 "any firewall or other program on port %zu",
                                 server, has_influxdb ? 5672 : site->blueprint->agent_port));
    }
}

struct strings proof_try_hosts(struct worksite *site)
{
    struct strings workers = {0};

    worksite_announce(site, "proving it");
    if (site->head)
        workers = try_srun(site);
    if (site->head && site->blueprint->share)
        try_share(site);
    if (site->server)
        try_monitoring(site);
    /* What was cut short has not failed. */
    if (loop_interrupted(site->loop))
        site->provision->proofs.count = 0;
    return workers;
}

static const char *certify(const struct worksite *site, const struct strings *workers)
{
    struct provision *provision = site->provision;
    struct order *order = &provision->order;
    struct error error;

    if (provision_count(provision, CHANGE_LEFT) > 0)
        return "not tried, since changes are left";
    if (workers->count == 0)
        return "not tried, since no worker ran a task";
    order->settings.via = "slurm";
    order->settings.partition = site->blueprint->partition;
    order->settings.frontend = connection_login(site->head);
    order->settings.frontend_options = connection_options(site->head);
    strings_add(site->pool, &order->targets.nodes, hostlist_fold(site->pool, workers));
    provision->certification = order_carry_out(site->pool, order, &error);
    provision->interrupted |= order->interrupted;
    return provision->certification ? NULL : pool_strdup(site->pool, error.message);
}

void proof_certify(const struct worksite *site, const struct strings *workers)
{
    struct provision *provision = site->provision;
    struct proof proof = {"certification", VERDICT_INCOMPLETE, *workers, certify(site, workers)};

    if (provision->certification) {
        proof.verdict = provision->certification->verdict;
        proof.detail =
            pool_printf(site->pool, "see `muster report %s`", provision->certification->id);
    }
    LIST_ADD(site->pool, &provision->proofs, proof);
}
