#include "cluster/ssh/listed.h"

#include "cluster/remote/crew.h"
#include "store/ledger.h"

static int read_list(const struct service *service, struct service_state *state,
                     struct error *error)
{
    return ledger_read_list(service->store, service->cluster->run->pool, &service->named, state,
                            error);
}

/* The node and reason are never part of the shell line, so they stay text. */
static int run_site_command(const struct service *service, const char *line, const char *node,
                            const char *reason, struct error *error)
{
    struct pool *pool = service->cluster->run->pool;
    struct strings argv = {0};

    if (!line)
        return 0;
    STRINGS_ADD(pool, &argv, "env", pool_printf(pool, "MUSTER_NODE=%s", node),
                pool_printf(pool, "MUSTER_REASON=%s", reason), "/bin/sh", "-c", line);
    return crew_ask(service->cluster->state, argv.items, error) ? 0 : -1;
}

static int rewrite(const struct service *service, const struct service_node *node,
                   const char *reason, struct error *error)
{
    return ledger_write_list(service->store, node->name, reason, error);
}

static int take_out(const struct service *service, const struct service_node *node,
                    const char *reason, struct error *error)
{
    if (run_site_command(service, service->commands.take_out, node->name, reason, error) < 0)
        return -1;
    return rewrite(service, node, reason, error);
}

static int put_back(const struct service *service, const struct service_node *node,
                    struct error *error)
{
    if (run_site_command(service, service->commands.put_back, node->name, node->reason, error) < 0)
        return -1;
    return ledger_write_list(service->store, node->name, NULL, error);
}

const struct service_operations LISTED_SERVICE = {
    .is_only_a_list = true,
    .read = read_list,
    .take_out = take_out,
    .rewrite = rewrite,
    .put_back = put_back,
};
