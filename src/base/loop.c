#include "base/loop.h"

#include "base/pool.h"

#include <event2/event.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

static const int WATCHED_SIGNALS[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};

struct loop {
    struct pool *pool;
    struct event_base *events;
    struct event *signals[COUNT_OF(WATCHED_SIGNALS)];
    struct timer *turn_limit;
    struct child_watch *children;
    bool interrupted;
};

struct timer {
    struct pool *pool;
    struct event *event;
    void (*fired)(void *context);
    void *context;
};

static void reap_children(struct loop *loop)
{
    for (;;) {
        /* Until it is reaped, the child's id cannot pass to a stranger's process group. */
        siginfo_t info = {0};
        if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid == 0)
            return;

        struct child_watch *watch = loop->children;
        while (watch && watch->pid != info.si_pid)
            watch = watch->next;
        if (watch)
            kill(-watch->pid, SIGKILL);

        int status = 0;
        waitpid(info.si_pid, &status, 0);
        if (watch) {
            loop_forget_child(loop, watch);
            watch->ended(watch->context, status);
        }
    }
}

static void on_signal(evutil_socket_t number, short what, void *context)
{
    struct loop *loop = context;

    (void)what;
    if (number == SIGCHLD)
        reap_children(loop);
    else
        loop->interrupted = true;
}

static bool under_nohup(int number)
{
    struct sigaction action;

    return number == SIGHUP && sigaction(number, NULL, &action) == 0 &&
           action.sa_handler == SIG_IGN;
}

struct loop *loop_create(struct error *error)
{
    struct event_base *events = event_base_new();
    if (!events) {
        error_errno(error, "cannot start the event loop");
        return NULL;
    }

    struct pool *pool = pool_create();
    struct loop *loop = POOL_NEW(pool, struct loop);
    loop->pool = pool;
    loop->events = events;
    loop->turn_limit = timer_new(loop, NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(WATCHED_SIGNALS); i++) {
        loop->signals[i] = evsignal_new(events, WATCHED_SIGNALS[i], on_signal, loop);
        if (!under_nohup(WATCHED_SIGNALS[i]))
            evsignal_add(loop->signals[i], NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    return loop;
}

void loop_destroy(struct loop *loop)
{
    if (!loop)
        return;
    for (size_t i = 0; i < COUNT_OF(WATCHED_SIGNALS); i++)
        event_free(loop->signals[i]);
    timer_destroy(loop->turn_limit);
    event_base_free(loop->events);
    pool_destroy(loop->pool);
}

struct event_base *loop_events(struct loop *loop)
{
    return loop->events;
}

void loop_turn(struct loop *loop, double seconds)
{
    timer_start(loop->turn_limit, seconds);
    event_base_loop(loop->events, EVLOOP_ONCE);
}

bool loop_interrupted(const struct loop *loop)
{
    return loop->interrupted;
}

void loop_watch_child(struct loop *loop, struct child_watch *watch)
{
    watch->next = loop->children;
    loop->children = watch;
}

void loop_forget_child(struct loop *loop, struct child_watch *watch)
{
    struct child_watch **link = &loop->children;

    while (*link && *link != watch)
        link = &(*link)->next;
    if (*link)
        *link = watch->next;
}

static void on_timer(evutil_socket_t unused, short what, void *context)
{
    struct timer *timer = context;

    (void)unused;
    (void)what;
    if (timer->fired)
        timer->fired(timer->context);
}

struct timer *timer_new(struct loop *loop, void (*fired)(void *context), void *context)
{
    struct pool *pool = pool_create();
    struct timer *timer = POOL_NEW(pool, struct timer);

    timer->pool = pool;
    timer->fired = fired;
    timer->context = context;
    timer->event = evtimer_new(loop->events, on_timer, timer);
    return timer;
}

void timer_start(struct timer *timer, double seconds)
{
    double whole;
    double fraction = modf(fmin(fmax(seconds, 0), 1e9), &whole);
    struct timeval delay = {.tv_sec = (time_t)whole, .tv_usec = (suseconds_t)(fraction * 1e6)};

    evtimer_add(timer->event, &delay);
}

void timer_destroy(struct timer *timer)
{
    if (!timer)
        return;
    event_free(timer->event);
    pool_destroy(timer->pool);
}
