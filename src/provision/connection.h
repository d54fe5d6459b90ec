/* Reaching the hosts: one ssh to each, which carries a session that runs as root. */
#ifndef MUSTER_PROVISION_CONNECTION_H
#define MUSTER_PROVISION_CONNECTION_H

#include "cluster/remote/capture.h"
#include "provision/worksite.h"

/* A host that cannot be reached is stopped, which is no error. */
int connections_open(struct worksite *site, struct error *error);
/* Leaves nothing of Muster's running. */
void connections_close(struct worksite *site);

/* The host's user, key and port, as arguments for ssh. */
struct strings connection_options(const struct host *host);
const char *connection_target(const struct host *host);
/* USER@HOST, as --frontend takes it. */
const char *connection_login(const struct host *host);

struct host_command {
    const char *script; /* NULL if the arguments are a command by themselves */
    const char *action; /* the script's first argument, or NULL */
    const struct strings *arguments;
    const char *input; /* or NULL */
    size_t input_length;
    double limit;
    bool leaves_daemon; /* so it gets a connection of its own, outside the session */
};

void connection_run(const struct host *host, const struct host_command *command, struct pool *pool,
                    struct capture *capture);

#endif
