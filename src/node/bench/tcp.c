/*
 * TCP latency, then bandwidth each way, over each link of the mesh's ring. The receiver checks
 * every byte and reports the bandwidth.
 */
#include "base/clock.h"
#include "base/random.h"
#include "base/stats.h"
#include "node/bench/mesh.h"
#include "node/bench/team.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    /* No multiple of a segment or a page, so that a misplaced one cannot match. */
    PATTERN_BYTES = 8 * 16411,
    /* The file holds the pattern many times, for fewer system calls. */
    FILE_COPIES = 8,
    MOST_PINGS = 2000,
    CPUS_PER_STREAM = 4,
    USUAL_MOST_STREAMS = 8,
};

/* Of the whole time: the latency, and each direction. Of a direction: the unmeasured start. */
static const double PING_SHARE = 0.1;
static const double DIRECTION_SHARE = 0.45;
static const double WARM_UP_SHARE = 0.2;

enum ping {
    LAST_PING,
    MORE_PINGS
};

struct flow {
    char buffer[PATTERN_BYTES];
    double counted_from; /* 0 until the warm-up is over */
    double ended;
    double bytes;
    int failure;
    bool wrong;
};

/* One side of one link. Each has a result of its own, since the two run at once. */
struct side {
    const struct link *link;
    bool leads;
    double seconds;
    const char *pattern;
    int pattern_file;
    struct flow *flows;
    struct bench_result result;
};

static void send_stream(void *context, size_t member)
{
    const struct side *side = context;
    int stream = side->link->streams[member];
    double deadline = clock_now() + DIRECTION_SHARE * side->seconds;
    const off_t size = (off_t)PATTERN_BYTES * FILE_COPIES;
    off_t offset = 0;

    while (clock_now() < deadline) {
        if (sendfile(stream, side->pattern_file, &offset, (size_t)(size - offset)) < 0) {
            side->flows[member].failure = errno;
            break;
        }
        offset %= size;
    }
    shutdown(stream, SHUT_WR);
}

static void receive_stream(void *context, size_t member)
{
    const struct side *side = context;
    struct flow *flow = &side->flows[member];
    double warm = 0;
    size_t offset = 0;
    ssize_t length;

    while ((length = recv(side->link->streams[member], flow->buffer, PATTERN_BYTES - offset, 0)) >
           0) {
        flow->wrong |= memcmp(flow->buffer, side->pattern + offset, (size_t)length) != 0;
        offset = (offset + (size_t)length) % PATTERN_BYTES;
        flow->ended = clock_now();
        if (warm == 0)
            warm = flow->ended + WARM_UP_SHARE * DIRECTION_SHARE * side->seconds;
        if (flow->counted_from > 0)
            flow->bytes += (double)length;
        else if (flow->ended >= warm)
            flow->counted_from = flow->ended;
    }
    flow->failure = length < 0 ? errno : 0;
}

static int report_broken(struct side *side, int cause)
{
    return bench_fail(&side->result, BENCH_FAILED, "the connection with %s %s", side->link->name,
                      cause == EAGAIN ? "stalled" : "broke");
}

static int transfer(struct side *side, void (*work)(void *, size_t))
{
    if (team_run(&(struct team){side->link->stream_count, NULL, work, side}, &side->result) < 0)
        return -1;
    for (size_t i = 0; i < side->link->stream_count; i++) {
        if (side->flows[i].wrong)
            return bench_fail(&side->result, BENCH_WRONG, "data from %s arrived changed",
                              side->link->name);
        if (side->flows[i].failure)
            return report_broken(side, side->flows[i].failure);
    }
    return 0;
}

/* Over the span of all the streams, since those that end last have the link to themselves. */
static int receive_and_report(struct side *side)
{
    double from = 0;
    double until = 0;
    double bytes = 0;

    if (transfer(side, receive_stream) < 0)
        return -1;
    for (const struct flow *flow = side->flows; flow < side->flows + side->link->stream_count;
         flow++) {
        if (flow->counted_from > 0 && (from == 0 || flow->counted_from < from))
            from = flow->counted_from;
        until = flow->ended > until ? flow->ended : until;
        bytes += flow->bytes;
    }
    if (bytes == 0)
        return report_broken(side, EAGAIN);
    bench_add_figure(&side->result, "bandwidth", 8 * bytes / (until - from) / 1e6, "Mbit/s")->peer =
        side->link->rank;
    return 0;
}

static int ping(struct side *side)
{
    int stream = side->link->streams[0];
    double deadline = clock_now() + PING_SHARE * side->seconds;
    struct samples trips = {0};

    for (char byte = MORE_PINGS; byte == MORE_PINGS;) {
        double sent = clock_now();
        byte = trips.count < MOST_PINGS && (sent < deadline || trips.count < 5) ? MORE_PINGS
                                                                                : LAST_PING;
        errno = 0;
        if (send(stream, &byte, 1, 0) != 1 || recv(stream, &byte, 1, 0) != 1)
            return report_broken(side, errno);
        samples_add(side->result.pool, &trips, clock_now() - sent);
    }
    bench_add_figure(&side->result, "latency", 1e6 * samples_median(&trips) / 2, "us")->peer =
        side->link->rank;
    return 0;
}

static int echo(struct side *side)
{
    int stream = side->link->streams[0];

    for (char byte = MORE_PINGS; byte == MORE_PINGS;) {
        errno = 0;
        if (recv(stream, &byte, 1, 0) != 1 || send(stream, &byte, 1, 0) != 1)
            return report_broken(side, errno);
    }
    return 0;
}

static void run_side(void *context, size_t member)
{
    struct side *side = (struct side *)context + member;
    const struct timeval patience = {.tv_sec = (time_t)side->seconds + 15};
    const int on = 1;

    if (side->link->stream_count == 0)
        return;
    /* The reply comes only once the other side has read all that this one sent. */
    for (size_t i = 0; i < side->link->stream_count; i++)
        setsockopt(side->link->streams[i], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(side->link->streams[0], IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);

    if (side->leads && ping(side) == 0 && transfer(side, send_stream) == 0)
        receive_and_report(side);
    else if (!side->leads && echo(side) == 0 && receive_and_report(side) == 0)
        transfer(side, send_stream);
}

static int make_pattern(const struct mesh *mesh, struct side *side, struct bench_result *result)
{
    uint64_t *words = pool_alloc(result->pool, PATTERN_BYTES, 1);
    struct random random = random_stream(mesh->base_port, 0);

    random_fill(&random, words, PATTERN_BYTES / sizeof *words);
    side->pattern = (const char *)words;
    side->pattern_file = memfd_create("muster-tcp", MFD_CLOEXEC);
    for (int copy = 0; copy < FILE_COPIES; copy++) {
        if (write(side->pattern_file, words, PATTERN_BYTES) != PATTERN_BYTES)
            return bench_fail(result, BENCH_CANNOT_RUN, "cannot make its data: %s",
                              strerror(errno));
    }
    return 0;
}

static void run_sides(const struct mesh *mesh, const struct side *model,
                      struct bench_result *result)
{
    struct side sides[] = {*model, *model};

    sides[0].link = &mesh->next;
    sides[0].leads = true;
    sides[1].link = &mesh->previous;
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        sides[i].flows = POOL_ARRAY(result->pool, struct flow, sides[i].link->stream_count);
        sides[i].result.pool = pool_create();
    }

    team_run(&(struct team){COUNT_OF(sides), NULL, run_side, sides}, result);
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const struct bench_result *own = &sides[i].result;
        if (own->outcome != BENCH_MEASURED)
            bench_fail(result, own->outcome, "%s", own->message);
        for (size_t j = 0; j < own->figures.count; j++)
            LIST_ADD(result->pool, &result->figures, own->figures.items[j]);
        pool_destroy(own->pool);
    }
}

/* One stream cannot fill a fast link, and more than the CPUs can feed only add noise. */
static size_t choose_streams(const struct root *root, size_t stated)
{
    size_t streams = cpus_allowed(root).count / CPUS_PER_STREAM;

    if (stated)
        return stated < MOST_STREAMS ? stated : MOST_STREAMS;
    if (streams > USUAL_MOST_STREAMS)
        return USUAL_MOST_STREAMS;
    return streams ? streams : 1;
}

void bench_tcp(const struct root *root, const struct bench_settings *settings,
               struct bench_result *result)
{
    struct side model = {.seconds = settings->seconds, .pattern_file = -1};
    size_t streams = choose_streams(root, settings->streams);
    struct mesh mesh = {0};

    signal(SIGPIPE, SIG_IGN);
    if (mesh_read_environment(&mesh, result) == 0 && make_pattern(&mesh, &model, result) == 0 &&
        mesh_connect(&mesh, streams, result) == 0) {
        bench_remark(result, "rank %zu of %zu, streams a link: %zu", mesh.rank, mesh.names.count,
                     streams);
        run_sides(&mesh, &model, result);
    }
    mesh_close(&mesh);
    if (model.pattern_file >= 0)
        close(model.pattern_file);
}
