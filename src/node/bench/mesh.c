#include "node/bench/mesh.h"

#include "base/clock.h"
#include "base/units.h"
#include "model/trial.h"
#include "node/bench/team.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TOKEN_BYTES = 64,
    /* More than a jumbo frame, so that a path which drops only full packets fails here. */
    HELLO_BYTES = 10000,
    MOST_CALLERS = 64,
};

/* For the slowest rank to start, and for one that has started to answer. */
static const double START_SECONDS = 8;
static const double SECONDS_PER_RANK = 0.02;
static const double ANSWER_SECONDS = 4;

/* Both architectures are little-endian. */
struct hello {
    char token[TOKEN_BYTES];
    uint32_t rank;
    uint32_t stream_count; /* 0 for a greeting */
    char padding[HELLO_BYTES - TOKEN_BYTES - 2 * sizeof(uint32_t)];
};

struct caller {
    size_t received;
    double since;
    struct hello hello;
};

struct meeting {
    struct mesh *mesh;
    size_t streams_wanted;
    double deadline;
    struct pollfd sockets[1 + MOST_CALLERS]; /* the listener, then the callers */
    struct caller callers[1 + MOST_CALLERS];
    bool *greeted;
    size_t greetings;
    size_t streams_expected;
    atomic_bool failed;
    struct error problem;
};

int mesh_read_environment(struct mesh *mesh, struct bench_result *result)
{
    const char *rank = getenv("MUSTER_RANK");
    const char *port = getenv("MUSTER_PORT");
    const char *names = getenv("MUSTER_NODES");
    const char *addresses = getenv("MUSTER_ADDRESSES");
    struct error unused;

    mesh->token = getenv("MUSTER_TOKEN");
    mesh->names = strings_split(result->pool, names ? names : "", ",");
    mesh->addresses = addresses ? strings_split(result->pool, addresses, ",") : mesh->names;
    if (!rank || !port || !mesh->token || !*mesh->token || mesh->names.count < 2 ||
        mesh->addresses.count != mesh->names.count ||
        units_parse_count(rank, &mesh->rank, &unused) < 0 || mesh->rank >= mesh->names.count ||
        units_parse_count(port, &mesh->base_port, &unused) < 0)
        return bench_fail(result, BENCH_CANNOT_RUN,
                          "it needs MUSTER_NODES (two or more), "
                          "MUSTER_RANK, MUSTER_PORT and MUSTER_TOKEN, which `muster certify` sets");
    return 0;
}

static uint16_t port_of(const struct mesh *mesh, size_t rank)
{
    return (uint16_t)(mesh->base_port + rank % PORTS_PER_TRIAL);
}

static int listen_on(uint16_t port)
{
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    int listener = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool dual = listener >= 0;
    const int on = 1;
    const int off = 0;

    if (dual)
        setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    else
        listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;

    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    int bound = dual ? bind(listener, (struct sockaddr *)&v6, sizeof v6)
                     : bind(listener, (struct sockaddr *)&v4, sizeof v4);
    if (bound == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;

    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

static void limit_waits(int socket, double seconds)
{
    struct timeval limit = {.tv_sec = (time_t)seconds};

    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

/* Returns a socket on which the hello was acknowledged, or -1 with errno set. */
static int call_once(const struct addrinfo *address, const struct hello *hello)
{
    int peer = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char acknowledgement;

    if (peer < 0)
        return -1;
    limit_waits(peer, ANSWER_SECONDS);
    errno = ECONNRESET;
    if (connect(peer, address->ai_addr, address->ai_addrlen) == 0 &&
        send(peer, hello, sizeof *hello, MSG_NOSIGNAL) == sizeof *hello &&
        recv(peer, &acknowledgement, 1, 0) == 1)
        return peer;

    int cause = errno == EINPROGRESS || errno == EAGAIN ? ETIMEDOUT : errno;
    close(peer);
    errno = cause;
    return -1;
}

static int call(struct meeting *meeting, size_t rank, size_t stream_count)
{
    const struct mesh *mesh = meeting->mesh;
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct hello hello = {.rank = (uint32_t)mesh->rank, .stream_count = (uint32_t)stream_count};
    struct addrinfo *addresses;
    char port[8];
    int peer = -1;

    strncpy(hello.token, mesh->token, sizeof hello.token - 1);
    snprintf(port, sizeof port, "%d", port_of(mesh, rank));
    int failure = getaddrinfo(mesh->addresses.items[rank], port, &hints, &addresses);
    if (failure)
        return error_set(&meeting->problem, "cannot look up %s: %s", mesh->addresses.items[rank],
                         gai_strerror(failure));

    for (;;) {
        for (const struct addrinfo *at = addresses; at && peer < 0; at = at->ai_next)
            peer = call_once(at, &hello);
        if (peer >= 0 || errno != ECONNREFUSED || clock_now() > meeting->deadline)
            break;
        clock_sleep(0.01); /* it has not started listening yet */
    }
    if (peer < 0)
        error_errno(&meeting->problem, "cannot reach %s", mesh->names.items[rank]);
    freeaddrinfo(addresses);
    return peer;
}

static int call_everyone(struct meeting *meeting)
{
    struct mesh *mesh = meeting->mesh;

    for (size_t step = 1; step < mesh->names.count; step++) {
        int peer = call(meeting, (mesh->rank + step) % mesh->names.count, 0);
        if (peer < 0)
            return -1;
        close(peer);
    }
    while (mesh->next.stream_count < meeting->streams_wanted) {
        int peer = call(meeting, mesh->next.rank, meeting->streams_wanted);
        if (peer < 0)
            return -1;
        mesh->next.streams[mesh->next.stream_count++] = peer;
    }
    return 0;
}

static bool has_token(const struct mesh *mesh, const struct hello *hello)
{
    char expected[TOKEN_BYTES] = {0};
    unsigned difference = 0;

    strncpy(expected, mesh->token, sizeof expected - 1);
    for (size_t i = 0; i < sizeof expected; i++)
        difference |= (unsigned char)(expected[i] ^ hello->token[i]);
    return difference == 0;
}

/* Returns whether the socket is kept as a stream. */
static bool admit(struct meeting *meeting, int peer, const struct hello *hello)
{
    struct link *link = &meeting->mesh->previous;

    if (!has_token(meeting->mesh, hello) || hello->rank >= meeting->mesh->names.count)
        return false;

    bool greets = hello->stream_count == 0 && !meeting->greeted[hello->rank];
    bool streams = hello->stream_count > link->stream_count &&
                   hello->stream_count <= MOST_STREAMS && hello->rank == link->rank &&
                   link->stream_count < meeting->streams_expected;
    if (greets) {
        meeting->greeted[hello->rank] = true;
        meeting->greetings++;
    } else if (streams) {
        meeting->streams_expected = hello->stream_count;
        link->streams[link->stream_count++] = peer;
    }
    if (greets || streams)
        send(peer, "", 1, MSG_NOSIGNAL);
    return streams;
}

static void hear_caller(struct meeting *meeting, size_t slot)
{
    struct caller *caller = &meeting->callers[slot];
    int peer = meeting->sockets[slot].fd;
    ssize_t length = recv(peer, (char *)&caller->hello + caller->received,
                          sizeof caller->hello - caller->received, MSG_DONTWAIT);

    caller->received += length > 0 ? (size_t)length : 0;
    if (length > 0 && caller->received < sizeof caller->hello)
        return;
    if (length <= 0 || !admit(meeting, peer, &caller->hello))
        close(peer);
    meeting->sockets[slot].fd = -1;
}

/* With every slot taken, the oldest caller goes, so that strangers cannot keep a partner out. */
static void accept_caller(struct meeting *meeting)
{
    int peer = accept4(meeting->sockets[0].fd, NULL, NULL, SOCK_CLOEXEC);
    size_t slot = 1;

    if (peer < 0)
        return;
    for (size_t i = 1; i <= MOST_CALLERS && meeting->sockets[slot].fd >= 0; i++) {
        if (meeting->sockets[i].fd < 0 || meeting->callers[i].since < meeting->callers[slot].since)
            slot = i;
    }
    if (meeting->sockets[slot].fd >= 0)
        close(meeting->sockets[slot].fd);
    limit_waits(peer, ANSWER_SECONDS);
    meeting->sockets[slot].fd = peer;
    meeting->callers[slot].received = 0;
    meeting->callers[slot].since = clock_now();
}

static size_t first_unheard(const struct meeting *meeting)
{
    const struct mesh *mesh = meeting->mesh;

    for (size_t rank = 0; meeting->greetings + 1 < mesh->names.count; rank++) {
        if (!meeting->greeted[rank])
            return rank;
    }
    return mesh->previous.stream_count < meeting->streams_expected ? mesh->previous.rank : NO_INDEX;
}

static void answer_everyone(struct meeting *meeting)
{
    while (first_unheard(meeting) != NO_INDEX && !meeting->failed &&
           clock_now() < meeting->deadline + ANSWER_SECONDS) {
        if (poll(meeting->sockets, COUNT_OF(meeting->sockets), 100) <= 0)
            continue;
        for (size_t slot = 1; slot <= MOST_CALLERS; slot++) {
            if (meeting->sockets[slot].revents)
                hear_caller(meeting, slot);
        }
        if (meeting->sockets[0].revents)
            accept_caller(meeting);
    }
}

static void meet(void *context, size_t member)
{
    struct meeting *meeting = context;

    if (member == 0)
        answer_everyone(meeting);
    else if (call_everyone(meeting) < 0)
        meeting->failed = true;
}

static struct link neighbour(const struct mesh *mesh, size_t step)
{
    size_t rank = (mesh->rank + step) % mesh->names.count;

    return (struct link){.rank = rank, .name = mesh->names.items[rank]};
}

int mesh_connect(struct mesh *mesh, size_t streams, struct bench_result *result)
{
    struct meeting *meeting = POOL_NEW(result->pool, struct meeting);
    size_t size = mesh->names.count;

    /* The ranks form a ring, but a pair needs only one link. */
    mesh->next = neighbour(mesh, 1);
    mesh->previous = neighbour(mesh, size - 1);
    meeting->mesh = mesh;
    meeting->streams_wanted = size == 2 && mesh->rank == 1 ? 0 : streams;
    meeting->streams_expected = size == 2 && mesh->rank == 0 ? 0 : 1;
    meeting->deadline = clock_now() + START_SECONDS + SECONDS_PER_RANK * (double)size;
    meeting->greeted = POOL_ARRAY(result->pool, bool, size);
    meeting->greeted[mesh->rank] = true;
    for (size_t slot = 0; slot <= MOST_CALLERS; slot++)
        meeting->sockets[slot] = (struct pollfd){.fd = -1, .events = POLLIN};

    meeting->sockets[0].fd = listen_on(port_of(mesh, mesh->rank));
    if (meeting->sockets[0].fd < 0)
        return bench_fail(result, BENCH_CANNOT_RUN, "cannot listen on its port: %s",
                          strerror(errno));

    int outcome = team_run(&(struct team){2, NULL, meet, meeting}, result);
    for (size_t slot = 0; slot <= MOST_CALLERS; slot++) {
        if (meeting->sockets[slot].fd >= 0)
            close(meeting->sockets[slot].fd);
    }
    if (meeting->failed)
        return bench_fail(result, BENCH_FAILED, "%s", meeting->problem.message);
    if (outcome == 0 && first_unheard(meeting) != NO_INDEX)
        return bench_fail(result, BENCH_FAILED, "%s never connected",
                          mesh->names.items[first_unheard(meeting)]);
    return outcome;
}

void mesh_close(struct mesh *mesh)
{
    while (mesh->next.stream_count > 0)
        close(mesh->next.streams[--mesh->next.stream_count]);
    while (mesh->previous.stream_count > 0)
        close(mesh->previous.streams[--mesh->previous.stream_count]);
}
