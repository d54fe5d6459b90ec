/* All that a node may say in a session, while commands and another session run through it. */
#include "fuzz.h"

#include "cluster/remote/session.h"

enum {
    COMMANDS = 2
};

static const double NEVER_SECONDS = 3600;

struct command_record {
    size_t endings;
    struct buffer output;
};

static void discard_line(void *context, const void *data, size_t length)
{
    (void)context;
    EXPECT(length > 0 && ((const char *)data)[length - 1] == '\n');
}

static void close_line(void *context)
{
    (void)context;
}

static void on_output(void *context, enum stream stream, const char *data, size_t length)
{
    struct command_record *record = context;

    EXPECT(record->endings == 0 && stream < STREAM_COUNT);
    buffer_add_bytes(&record->output, data, length);
}

static void on_ended(void *context, const struct ending *ending)
{
    struct command_record *record = context;

    EXPECT(ending->kind != ENDING_LOST || ending->problem);
    record->endings++;
}

static void expect_lost(const struct session *session)
{
    const char *reason = NULL;

    EXPECT(session_state(session) == SESSION_LOST);
    EXPECT(session_loss(session, &reason) != CAUSE_NONE && reason);
}

/* The commands have the ids 0 and 1, and the inner session has 2. */
static bool run_session(struct input *input)
{
    static const struct session_line line = {discard_line, close_line};
    static const struct remote_events events = {on_output, on_ended};
    static const char *const argv[] = {"true", NULL};
    struct node_program program = {.sha256 = "0", .content.pool = input->pool};
    struct node_programs programs = {input->pool, &program, &program};
    struct command_record records[COMMANDS] = {0};
    struct loop *loop = loop_create(&input->error);

    EXPECT(loop);
    buffer_add(&program.content, "the program\n");
    struct session *session = session_start_on(loop, &programs, &line, NULL, NEVER_SECONDS);
    for (size_t i = 0; i < COMMANDS; i++) {
        records[i].output.pool = input->pool;
        remote_start(session, &(struct remote_spec){argv}, &events, &records[i]);
    }
    struct session *inner = session_start_through(session, argv, NEVER_SECONDS);

    session_hear(session, STREAM_OUT, input->text, input->length);
    bool is_up =
        session_state(session) == SESSION_READY || session_state(session) == SESSION_CLAIMED;
    session_cut(session, NULL);
    loop_turn(loop, 0);

    expect_lost(session);
    for (size_t i = 0; i < COMMANDS; i++)
        EXPECT(records[i].endings == 1);
    session_destroy(inner);
    session_destroy(session);
    loop_destroy(loop);
    return is_up;
}

const struct target CONVERSATION_TARGETS[] = {
    {"session", run_session},
    {0},
};
