#include "node/session/claim.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <event2/event.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Long enough for the session of a run that has just ended to let go. */
static const double PATIENCE_SECONDS = 1.5;
static const struct sockaddr_un LOCK = {.sun_family = AF_UNIX, .sun_path = "\0muster-node"};

static void answer(evutil_socket_t listener, short what, void *context)
{
    const struct claim *claim = context;
    int asker = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

    (void)what;
    if (asker >= 0) {
        send(asker, claim->run, strlen(claim->run), MSG_NOSIGNAL);
        close(asker);
    }
}

static int try_lock(void)
{
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (listener < 0)
        return -1;
    if (bind(listener, (const struct sockaddr *)&LOCK, sizeof LOCK) == 0 &&
        listen(listener, 64) == 0)
        return listener;

    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

static const char *ask_holder(struct pool *pool)
{
    const struct timeval limit = {.tv_sec = 1};
    int holder = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    char run[64] = "";

    if (holder < 0)
        return "";
    setsockopt(holder, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(holder, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    if (connect(holder, (const struct sockaddr *)&LOCK, sizeof LOCK) == 0)
        recv(holder, run, sizeof run - 1, 0);
    close(holder);
    return text_excerpt(pool, run, sizeof run);
}

const char *claim_take(struct claim *claim, struct pool *pool, struct loop *loop, const char *run)
{
    double deadline = clock_now() + PATIENCE_SECONDS;
    int listener;

    if (claim->listener)
        return NULL;
    while ((listener = try_lock()) < 0) {
        if (errno != EADDRINUSE)
            return pool_printf(pool, "cannot take the node's lock: %s", strerror(errno));

        const char *holder = ask_holder(pool);
        if (text_equal(holder, run))
            return NULL; /* the run knows this machine by two names */
        if (clock_now() > deadline)
            return pool_printf(pool, "another run holds it%s%s", *holder ? ": " : "", holder);
        clock_sleep(0.1);
    }
    claim->run = pool_strdup(pool, run);
    claim->listener = event_new(loop_events(loop), listener, EV_READ | EV_PERSIST, answer, claim);
    event_add(claim->listener, NULL);
    return NULL;
}

void claim_release(struct claim *claim)
{
    if (!claim->listener)
        return;
    int listener = event_get_fd(claim->listener);
    event_free(claim->listener);
    close(listener);
    claim->listener = NULL;
}
