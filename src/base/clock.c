#include "base/clock.h"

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

struct timespec clock_timespec(double seconds)
{
    time_t whole = (time_t)seconds;

    return (struct timespec){.tv_sec = whole, .tv_nsec = (long)((seconds - (double)whole) * 1e9)};
}

void clock_sleep(double seconds)
{
    struct timespec pause = clock_timespec(seconds);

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
