#include "base/clock.h"

#include <time.h>

static double read_clock(clockid_t which)
{
    struct timespec time;

    clock_gettime(which, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

double clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

double clock_thread(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void clock_sleep(double seconds)
{
    struct timespec pause = {.tv_sec = (time_t)seconds};

    pause.tv_nsec = (long)((seconds - (double)pause.tv_sec) * 1e9);
    nanosleep(&pause, NULL);
}

const char *clock_format(struct pool *pool, double wall, const char *format)
{
    time_t whole = (time_t)wall;
    struct tm parts;
    char text[64];

    if (!gmtime_r(&whole, &parts) || strftime(text, sizeof text, format, &parts) == 0)
        return "";
    return pool_strdup(pool, text);
}
