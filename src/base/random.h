/* Repeatable random numbers (SplitMix64), and unguessable ones from the kernel. */
#ifndef MUSTER_BASE_RANDOM_H
#define MUSTER_BASE_RANDOM_H

#include "base/lists.h"

struct random {
    uint64_t state;
};

/* Scrambles a value. Inline, since the pattern tests call it for every word of memory. */
static inline uint64_t random_mix(uint64_t value)
{
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

/* One of many independent streams of a seed. */
struct random random_stream(uint64_t seed, uint64_t stream);
uint64_t random_next(struct random *random);
size_t random_below(struct random *random, size_t bound);
/* In [0, 1). */
double random_uniform(struct random *random);
double random_normal(struct random *random);
void random_shuffle(struct random *random, struct indexes *list);
void random_fill(struct random *random, uint64_t *words, size_t count);

uint64_t random_secret(void);

#endif
