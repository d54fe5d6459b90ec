#include "base/random.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/random.h>

static const uint64_t GOLDEN_GAMMA = 0x9e3779b97f4a7c15U;

struct random random_stream(uint64_t seed, uint64_t stream)
{
    return (struct random){random_mix(random_mix(seed + GOLDEN_GAMMA) + stream)};
}

uint64_t random_next(struct random *random)
{
    random->state += GOLDEN_GAMMA;
    return random_mix(random->state);
}

size_t random_below(struct random *random, size_t bound)
{
    return (size_t)(random_uniform(random) * (double)bound);
}

double random_uniform(struct random *random)
{
    return (double)(random_next(random) >> 11) * 0x1p-53;
}

double random_normal(struct random *random)
{
    double radius = sqrt(-2 * log(1 - random_uniform(random)));

    return radius * cos(2 * M_PI * random_uniform(random));
}

void random_shuffle(struct random *random, struct indexes *list)
{
    for (size_t left = list->count; left > 1; left--) {
        size_t chosen = random_below(random, left);
        size_t item = list->items[chosen];
        list->items[chosen] = list->items[left - 1];
        list->items[left - 1] = item;
    }
}

void random_fill(struct random *random, uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        words[i] = random_next(random);
}

uint64_t random_secret(void)
{
    uint64_t secret;

    while (getrandom(&secret, sizeof secret, 0) != sizeof secret) {
        if (errno != EINTR)
            abort(); /* Linux before 3.17: a guessable token would be worse. */
    }
    return secret;
}
