#ifndef MUSTER_BASE_CLOCK_H
#define MUSTER_BASE_CLOCK_H

#include "base/pool.h"

#include <time.h>

/* Seconds from an arbitrary start; never steps. For deadlines and durations. */
double clock_now(void);
/* Seconds since 1970. For records. */
double clock_wall(void);
/* The CPU time that the calling thread has been given. */
double clock_thread(void);
struct timespec clock_timespec(double seconds);
void clock_sleep(double seconds);
/* A wall-clock time in UTC, by a strftime format. */
const char *clock_format(struct pool *pool, double wall, const char *format);

#define CLOCK_ISO_8601 "%Y-%m-%dT%H:%M:%SZ"

#endif
