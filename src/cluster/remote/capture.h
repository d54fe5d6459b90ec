/* A remote command whose output is kept whole. */
#ifndef MUSTER_CLUSTER_REMOTE_CAPTURE_H
#define MUSTER_CLUSTER_REMOTE_CAPTURE_H

#include "cluster/remote/session.h"

struct capture {
    struct remote *remote; /* NULL once it has ended */
    struct buffer streams[STREAM_COUNT];
    const char *failure; /* why it failed, in a line; NULL if it did not */
};

/* The capture must stay in place until it has ended or been abandoned. */
void capture_start(struct capture *capture, struct pool *pool, struct session *session,
                   const struct remote_spec *spec);
void capture_abandon(struct capture *capture);

#endif
