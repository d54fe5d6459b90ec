#include "node/bench/team.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

struct gate {
    pthread_rwlock_t lock; /* held for writing until every member exists */
    bool abandoned;
};

struct member {
    const struct team *team;
    struct gate *gate;
    size_t index;
    pthread_t thread;
};

static void *run_member(void *context)
{
    const struct member *member = context;

    pthread_rwlock_rdlock(&member->gate->lock);
    pthread_rwlock_unlock(&member->gate->lock);
    if (!member->gate->abandoned)
        member->team->work(member->team->context, member->index);
    return NULL;
}

static int start_member(struct pool *pool, struct member *member)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    if (member->team->pinned_to) {
        size_t cpu = member->team->pinned_to->items[member->index].number;
        size_t size = CPU_ALLOC_SIZE(cpu + 1);
        cpu_set_t *set = pool_alloc(pool, size, 1);
        CPU_SET_S(cpu, size, set);
        pthread_attr_setaffinity_np(&attributes, size, set);
    }

    int failure = pthread_create(&member->thread, &attributes, run_member, member);
    pthread_attr_destroy(&attributes);
    return failure;
}

int team_run(const struct team *team, struct bench_result *result)
{
    struct member *members = POOL_ARRAY(result->pool, struct member, team->size);
    struct gate gate = {.lock = PTHREAD_RWLOCK_INITIALIZER};
    size_t started = 0;
    int failure = 0;

    pthread_rwlock_wrlock(&gate.lock);
    while (started < team->size && !failure) {
        members[started] = (struct member){.team = team, .gate = &gate, .index = started};
        failure = start_member(result->pool, &members[started]);
        started += !failure;
    }
    gate.abandoned = failure != 0;
    pthread_rwlock_unlock(&gate.lock);

    for (size_t i = 0; i < started; i++)
        pthread_join(members[i].thread, NULL);
    if (failure)
        return bench_fail(result, BENCH_CANNOT_RUN, "cannot start a thread: %s", strerror(failure));
    return 0;
}
