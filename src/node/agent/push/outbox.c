#include "node/agent/push/outbox.h"

#include "base/clock.h"
#include "export/servers.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

struct packet {
    struct pool *pool;
    struct packet *next;
    const char *data;
    size_t length;
    size_t value_count;
};

struct outbox {
    struct pool *pool;
    struct outbox_settings settings;
    pthread_t thread;

    pthread_mutex_t lock; /* guards all below, and is never held during a delivery */
    pthread_cond_t changed;
    struct packet *oldest;
    struct packet *newest;
    struct outbox_status status;
    bool sending; /* the oldest, which must then stay */
    bool closing;
    bool ended;
};

/* Takes out the packet after this one, or the oldest for NULL, and counts its values there. */
static void remove_after(struct outbox *outbox, struct packet *previous, size_t *counter)
{
    struct packet **link = previous ? &previous->next : &outbox->oldest;
    struct packet *packet = *link;

    *link = packet->next;
    if (outbox->newest == packet)
        outbox->newest = previous;
    *counter += packet->value_count;
    outbox->status.waiting -= packet->value_count;
    outbox->status.waiting_bytes -= packet->length;
    pool_destroy(packet->pool);
}

void outbox_add(struct outbox *outbox, const char *data, size_t length, size_t value_count)
{
    struct pool *pool = pool_create();
    struct packet *packet = POOL_NEW(pool, struct packet);
    struct outbox_status *status = &outbox->status;

    *packet = (struct packet){pool, NULL, pool_copy(pool, data, length, 1), length, value_count};

    pthread_mutex_lock(&outbox->lock);
    *(outbox->newest ? &outbox->newest->next : &outbox->oldest) = packet;
    outbox->newest = packet;
    status->waiting += value_count;
    status->waiting_bytes += length;

    struct packet *kept = outbox->sending ? outbox->oldest : NULL;
    while (status->waiting_bytes > outbox->settings.limit && (kept ? kept->next : outbox->oldest))
        remove_after(outbox, kept, &status->overflowed);
    pthread_cond_broadcast(&outbox->changed);
    pthread_mutex_unlock(&outbox->lock);
}

struct outbox_status outbox_status(struct outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    struct outbox_status status = outbox->status;
    pthread_mutex_unlock(&outbox->lock);
    return status;
}

static void wait_for_flag(struct outbox *outbox, const bool *flag, double deadline)
{
    struct timespec until = clock_timespec(deadline);

    while (!*flag && clock_now() < deadline)
        pthread_cond_timedwait(&outbox->changed, &outbox->lock, &until);
}

static enum delivery send_oldest(struct outbox *outbox)
{
    const struct outbox_settings *settings = &outbox->settings;
    const struct packet *packet = outbox->oldest;
    struct outbox_status *status = &outbox->status;
    struct error error;

    outbox->sending = true;
    pthread_mutex_unlock(&outbox->lock);
    enum delivery delivery =
        settings->deliver(settings->context, packet->data, packet->length, &error);
    pthread_mutex_lock(&outbox->lock);
    outbox->sending = false;

    status->failing = delivery != DELIVERY_DONE;
    if (status->failing) {
        status->failures++;
        status->trouble = error;
    }
    if (delivery != DELIVERY_FAILED)
        remove_after(outbox, NULL, delivery == DELIVERY_DONE ? &status->sent : &status->refused);
    return delivery;
}

static void *send_all(void *context)
{
    struct outbox *outbox = context;
    size_t failures = 0;

    pthread_mutex_lock(&outbox->lock);
    while (outbox->oldest || !outbox->closing) {
        bool last_try = outbox->closing;

        if (!outbox->oldest)
            pthread_cond_wait(&outbox->changed, &outbox->lock);
        else if (send_oldest(outbox) != DELIVERY_FAILED)
            failures = 0;
        else if (last_try)
            break;
        else
            wait_for_flag(outbox, &outbox->closing, clock_now() + servers_retry_delay(failures++));
    }
    outbox->ended = true;
    pthread_cond_broadcast(&outbox->changed);
    pthread_mutex_unlock(&outbox->lock);
    return NULL;
}

/* The thread inherits the mask, which leaves every signal to the agent's loop. */
static int start_thread(struct outbox *outbox)
{
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&outbox->thread, NULL, send_all, outbox);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

struct outbox *outbox_start(const struct outbox_settings *settings, struct error *error)
{
    struct pool *pool = pool_create();
    struct outbox *outbox = POOL_NEW(pool, struct outbox);
    pthread_condattr_t monotonic;

    outbox->pool = pool;
    outbox->settings = *settings;
    pthread_mutex_init(&outbox->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&outbox->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);

    int failure = start_thread(outbox);
    if (failure) {
        errno = failure;
        error_errno(error, "cannot start a thread to push with");
        pool_destroy(pool);
        return NULL;
    }
    return outbox;
}

void outbox_close(struct outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    outbox->closing = true;
    pthread_cond_broadcast(&outbox->changed);
    pthread_mutex_unlock(&outbox->lock);
}

bool outbox_wait(struct outbox *outbox, double deadline)
{
    pthread_mutex_lock(&outbox->lock);
    wait_for_flag(outbox, &outbox->ended, deadline);
    bool ended = outbox->ended;
    pthread_mutex_unlock(&outbox->lock);
    return ended;
}

void outbox_destroy(struct outbox *outbox)
{
    pthread_join(outbox->thread, NULL);
    while (outbox->oldest)
        remove_after(outbox, NULL, &outbox->status.overflowed);
    pthread_cond_destroy(&outbox->changed);
    pthread_mutex_destroy(&outbox->lock);
    pool_destroy(outbox->pool);
}
