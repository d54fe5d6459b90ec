/* The program's one event loop: timers, child processes and the signals that end a run. */
#ifndef MUSTER_BASE_LOOP_H
#define MUSTER_BASE_LOOP_H

#include "base/error.h"

#include <stdbool.h>
#include <sys/types.h>

struct event_base;
struct loop;
struct timer;

struct loop *loop_create(struct error *error);
void loop_destroy(struct loop *loop);
struct event_base *loop_events(struct loop *loop);

/* Waits at most this long for something to happen, and handles it. */
void loop_turn(struct loop *loop, double seconds);
/* Whether SIGINT, SIGTERM or SIGHUP has arrived. */
bool loop_interrupted(const struct loop *loop);

/* `ended` is called once, after what was left of the child's process group has been killed. */
struct child_watch {
    pid_t pid;
    void (*ended)(void *context, int wait_status);
    void *context;
    struct child_watch *next;
};

void loop_watch_child(struct loop *loop, struct child_watch *watch);
void loop_forget_child(struct loop *loop, struct child_watch *watch);

struct timer *timer_new(struct loop *loop, void (*fired)(void *context), void *context);
/* Fires once. Starting it again moves the time. */
void timer_start(struct timer *timer, double seconds);
void timer_destroy(struct timer *timer);

#endif
