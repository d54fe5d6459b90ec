/*
 * Connects the ranks of a trial. Each greets every other, which proves the path between them, and
 * then opens streams to the next rank. The listener takes each greeting and each stream once, only
 * with the trial's token, and closes when it has them all.
 */
#ifndef MUSTER_NODE_BENCH_MESH_H
#define MUSTER_NODE_BENCH_MESH_H

#include "node/bench/bench.h"

enum {
    MOST_STREAMS = 16
};

/* A link to a neighbour. It has no streams if there is none on that side. */
struct link {
    size_t rank;
    const char *name;
    int streams[MOST_STREAMS];
    size_t stream_count;
};

struct mesh {
    size_t rank;
    struct strings names;
    struct strings addresses;
    size_t base_port;
    const char *token;
    struct link next;     /* this rank opened it */
    struct link previous; /* this rank accepted it */
};

/* From MUSTER_RANK, MUSTER_NODES, MUSTER_ADDRESSES, MUSTER_PORT and MUSTER_TOKEN. */
int mesh_read_environment(struct mesh *mesh, struct bench_result *result);
int mesh_connect(struct mesh *mesh, size_t streams, struct bench_result *result);
void mesh_close(struct mesh *mesh);

#endif
