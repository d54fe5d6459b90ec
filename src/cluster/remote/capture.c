#include "cluster/remote/capture.h"

#include "base/text.h"
#include "base/units.h"

#define LARGEST_CAPTURE (256 * MIB)

static void on_output(void *context, enum stream stream, const char *data, size_t length)
{
    struct capture *capture = context;

    if (capture->streams[stream].length < LARGEST_CAPTURE)
        buffer_add_bytes(&capture->streams[stream], data, length);
}

static void on_ended(void *context, const struct ending *ending)
{
    struct capture *capture = context;
    struct pool *pool = capture->streams[STREAM_ERR].pool;

    capture->remote = NULL;
    if (ending->problem) {
        capture->failure = text_excerpt(pool, ending->problem, 240);
    } else if (ending->kind == ENDING_TIMED_OUT) {
        capture->failure = "it did not answer in time";
    } else if (ending->wait_status != 0) {
        enum stream says_why = capture->streams[STREAM_ERR].length > 0 ? STREAM_ERR : STREAM_OUT;
        capture->failure = text_last_line(pool, buffer_text(&capture->streams[says_why]));
    }
}

void capture_start(struct capture *capture, struct pool *pool, struct session *session,
                   const struct remote_spec *spec)
{
    static const struct remote_events events = {.output = on_output, .ended = on_ended};

    *capture = (struct capture){.streams = {{.pool = pool}, {.pool = pool}}};
    buffer_add(&capture->streams[STREAM_OUT], "");
    capture->remote = remote_start(session, spec, &events, capture);
}

void capture_abandon(struct capture *capture)
{
    if (capture->remote)
        remote_abandon(capture->remote);
    capture->remote = NULL;
}
