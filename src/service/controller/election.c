/* Clocks differ, so a Lease has lapsed when it has not changed for its duration by our own. */
#include "service/controller/election.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"

#include <stdlib.h>
#include <unistd.h>

#define ACTING_SECONDS 10.0
#define RENEWAL_SECONDS 2.0
#define POLL_SECONDS 0.5
#define REQUEST_SECONDS 4.0

enum {
    LEASE_SECONDS = 15
};

struct election {
    struct pool *pool;
    struct kube *kube;
    const char *identity;
    const char *collection;
    const char *path;
    struct timer *next_step;
    struct kube_call *call;

    json_t *lease; /* as last seen, or NULL */
    double changed_at;
    double claimed_at; /* when the latest claim was sent */
    double won_until;
    struct error problem;
};

static bool is_holder(const struct election *election)
{
    return text_equal(kube_text(election->lease, "spec.holderIdentity"), election->identity);
}

static void see(struct election *election, json_t *lease)
{
    if (!json_equal(kube_field(lease, "spec"), kube_field(election->lease, "spec")))
        election->changed_at = clock_now();
    json_decref(election->lease);
    election->lease = json_incref(lease);
    election->problem.message[0] = '\0';
    if (!is_holder(election))
        election->won_until = 0;
}

static bool may_claim(const struct election *election)
{
    const json_t *spec = kube_field(election->lease, "spec");
    const char *holder = json_get_text(spec, "holderIdentity");
    double duration = json_get_number(spec, "leaseDurationSeconds", LEASE_SECONDS);

    return !holder || !*holder || is_holder(election) ||
           clock_now() - election->changed_at > duration;
}

static json_t *lease_with(const struct election *election, json_t *spec)
{
    return json_pack("{s:{s:s, s:s*}, s:o}", "metadata", "name", ELECTION_LEASE, "resourceVersion",
                     kube_text(election->lease, "metadata.resourceVersion"), "spec", spec);
}

static json_t *claim_of(const struct election *election)
{
    struct pool *scratch = pool_create();
    const json_t *before = kube_field(election->lease, "spec");
    const char *now = clock_format(scratch, clock_wall(), "%Y-%m-%dT%H:%M:%S.000000Z");
    bool renews = is_holder(election);
    size_t so_far = json_get_count(before, "leaseTransitions", NO_INDEX);
    int transitions = so_far < INT32_MAX ? (int)so_far + !renews : 0;
    json_t *spec = json_pack("{s:s, s:i, s:s*, s:s, s:i}", "holderIdentity", election->identity,
                             "leaseDurationSeconds", LEASE_SECONDS, "acquireTime",
                             renews ? json_get_text(before, "acquireTime") : now, "renewTime", now,
                             "leaseTransitions", transitions);

    pool_destroy(scratch);
    return lease_with(election, spec);
}

static void on_claimed(void *context, const struct kube_reply *reply)
{
    struct election *election = context;

    election->call = NULL;
    if (reply->ok) {
        see(election, reply->body);
        election->won_until = election->claimed_at + ACTING_SECONDS;
    } else if (reply->status != KUBE_CONFLICT) {
        election->problem = reply->error;
    }
    timer_start(election->next_step, reply->ok ? RENEWAL_SECONDS : POLL_SECONDS);
}

static void claim(struct election *election)
{
    struct kube_request request = {
        .verb = election->lease ? KUBE_REPLACE : KUBE_CREATE,
        .path = election->lease ? election->path : election->collection,
        .body = claim_of(election),
        .seconds = REQUEST_SECONDS,
    };

    election->claimed_at = clock_now();
    election->call = kube_call_start(election->kube, &request, on_claimed, election);
}

static void on_read(void *context, const struct kube_reply *reply)
{
    struct election *election = context;
    bool is_known = reply->ok || reply->status == KUBE_NOT_FOUND;

    election->call = NULL;
    if (!is_known)
        election->problem = reply->error;
    else if (reply->ok || election->lease)
        see(election, reply->body);

    if (is_known && may_claim(election))
        claim(election);
    else
        timer_start(election->next_step, POLL_SECONDS);
}

static void read_lease(void *context)
{
    struct election *election = context;
    struct kube_request request = {.path = election->path, .seconds = REQUEST_SECONDS};

    election->call = kube_call_start(election->kube, &request, on_read, election);
}

/* A pod's name is its own, so a container that restarts goes on at once. */
static const char *own_identity(struct pool *pool)
{
    const char *pod = getenv("MUSTER_POD_NAME");
    char host[256] = "";

    if (pod && *pod)
        return pod;
    gethostname(host, sizeof host - 1);
    return pool_printf(pool, "%s_%08x", host, (unsigned)random_secret());
}

struct election *election_start(struct loop *loop, struct kube *kube)
{
    struct pool *pool = pool_create();
    struct election *election = POOL_NEW(pool, struct election);

    election->pool = pool;
    election->kube = kube;
    election->identity = own_identity(pool);
    election->collection = pool_printf(pool, "/apis/coordination.k8s.io/v1/namespaces/%s/leases",
                                       kube_escape(pool, kube_namespace(kube)));
    election->path = pool_printf(pool, "%s/" ELECTION_LEASE, election->collection);
    election->next_step = timer_new(loop, read_lease, election);
    read_lease(election);
    return election;
}

bool election_is_won(const struct election *election)
{
    return clock_now() < election->won_until;
}

bool election_is_known(const struct election *election)
{
    return election->lease;
}

const char *election_identity(const struct election *election)
{
    return election->identity;
}

const char *election_problem(const struct election *election)
{
    return *election->problem.message ? election->problem.message : NULL;
}

void election_end(struct election *election)
{
    kube_call_cancel(election->call);
    timer_destroy(election->next_step);
    if (is_holder(election)) {
        /* Not by version, since the renewal that was just dropped may have got through. */
        struct kube_request release = {
            .verb = KUBE_JSON_PATCH,
            .path = election->path,
            .body = json_pack("[{s:s, s:s, s:s}, {s:s, s:s}]", "op", "test", "path",
                              "/spec/holderIdentity", "value", election->identity, "op", "remove",
                              "path", "/spec/holderIdentity"),
            .seconds = REQUEST_SECONDS,
        };
        kube_tell(election->kube, &release, NULL, &election->problem);
    }
    json_decref(election->lease);
    pool_destroy(election->pool);
}
