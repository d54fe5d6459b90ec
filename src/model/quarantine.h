/* Accusations, what was ruled on them, and the record that is kept. */
#ifndef MUSTER_MODEL_QUARANTINE_H
#define MUSTER_MODEL_QUARANTINE_H

#include "model/service.h"

/* Shares, each of which allows at least one node. One that is not above zero gets its default. */
struct budget {
    double hourly; /* of the fleet, newly drained in an hour: 2% */
    double fleet;  /* of the fleet, held out: 10% */
    double leaf;   /* of any leaf, held out: 25% */
};

/* Shell lines, run with MUSTER_NODE and MUSTER_REASON set. Either may be NULL. */
struct site_commands {
    const char *take_out;
    const char *put_back;
};

/* That a node is proved faulty. Suspicion is no accusation. */
struct accusation {
    const char *node;
    const char *fault; /* in a line: "gpu2: 3 uncorrectable errors" */
    const char *test;  /* that found it, and that a release runs again; or NULL */
    const char *run;   /* the id of that run, or NULL */
    /* Those with the same test and kind failed alike: a health check's name, or "slow". Or NULL. */
    const char *kind;
    /* What the caller knows to be the cause instead, such as "the uplink of leaf2"; or NULL. */
    const char *shared_cause;
    const char *health_config; /* the text of the site's file that it was held to; or NULL */
};

struct accusations {
    struct accusation *items;
    size_t count;
    size_t capacity;
};

enum ruling_kind {
    RULING_DRAINED,
    RULING_WOULD_DRAIN, /* in a dry run */
    RULING_ALREADY_OUT, /* by Muster */
    RULING_NOT_OURS,    /* someone else has it out */
    RULING_OVER_BUDGET,
    RULING_SHARED_CAUSE,
    RULING_DEFERRED, /* its fault is its own, but others have a shared cause */
    RULING_UNKNOWN_NODE,
    RULING_FAILED, /* the scheduler refused */
    RULING_RELEASED,
    RULING_WOULD_RETEST,
    RULING_WOULD_RELEASE,
    RULING_REFUSED, /* a release: it is not shown to be sound */
    RULING_ACKNOWLEDGED,
    RULING_WOULD_ACKNOWLEDGE,
    RULING_IN_SERVICE, /* so there is nothing to release or acknowledge */
};

struct ruling {
    const char *node;
    enum ruling_kind kind;
    const char *detail;                  /* the reason that was written, or why none was */
    int64_t quarantine;                  /* its id in the store, or 0 */
    const struct accusation *accusation; /* that it answers, or NULL */
};

enum incident_kind {
    INCIDENT_BUDGET,
    INCIDENT_SHARED_CAUSE,
};

/* Why faulty nodes were left in service. While it goes on it keeps its id, and gains nodes. */
struct incident {
    int64_t id;
    enum incident_kind kind;
    const char *subject; /* which tells it from others of its kind */
    const char *summary;
    struct strings nodes;
    const char *run; /* that first raised it, or NULL */
    double raised;
    double last_seen;
    /* Both are false once it has not been seen for a day. */
    bool is_open;
    bool is_acknowledged;
    bool is_dry;
};

struct incidents {
    struct incident *items;
    size_t count;
    size_t capacity;
};

struct rulings {
    struct ruling *items;
    size_t count;
    size_t capacity;
    struct incident *incident; /* at most one for a call; or NULL */
    bool tells_nobody;         /* neither a scheduler nor a command of the site's */
};

enum quarantine_state {
    QUARANTINE_INTENDED, /* recorded, and perhaps not yet done */
    QUARANTINE_HELD,
    QUARANTINE_RETESTING,
    QUARANTINE_RELEASING, /* it has passed or is forced, and is perhaps not yet back */
    /* The rest are over. */
    QUARANTINE_RELEASED,
    QUARANTINE_RESUMED,    /* by someone else */
    QUARANTINE_TAKEN_OVER, /* someone changed the reason, so the drain is theirs */
    QUARANTINE_ABANDONED,  /* it never took effect, or was taken back at once */
    QUARANTINE_DRY_RUN,
};

/* One spell of one node out of service. Ids only grow, and are never used again. */
struct quarantine {
    int64_t id;
    const char *node;
    const char *via;
    const char *frontend; /* these three say which cluster, and may be NULL */
    const char *kubeconfig;
    const char *context;
    enum quarantine_state state;
    const char *fault;
    const char *test;          /* or NULL */
    const char *run;           /* or NULL */
    const char *reason;        /* as the scheduler has it */
    const char *by;            /* USER@HOST */
    const char *health_config; /* as in the accusation */
    bool is_acknowledged;
    struct site_commands commands;
    double started;
    double ended; /* or 0 */
};

enum quarantine_event_kind {
    EVENT_INTENDED,
    EVENT_DRAINED, /* once for each quarantine that took effect */
    EVENT_ADOPTED, /* found in the scheduler, where a Muster with another store put it */
    EVENT_WOULD_DRAIN,
    EVENT_ABANDONED,
    EVENT_ACKNOWLEDGED,
    EVENT_RETESTING,
    EVENT_REFUSED,
    EVENT_PASSED,
    EVENT_FORCED,
    EVENT_RELEASED,
    EVENT_RESUMED,
    EVENT_TAKEN_OVER,
    EVENT_MENDED, /* held again after a release that was killed */
};

struct quarantine_event {
    int64_t id;
    int64_t quarantine;
    const char *node;
    enum quarantine_event_kind kind;
    double at;
    const char *by;
    const char *detail;
    const char *run; /* that accused or retested it, or NULL */
};

extern const char *const RULING_NAMES[];
extern const char *const INCIDENT_KIND_NAMES[];
extern const char *const QUARANTINE_STATE_NAMES[];
extern const char *const QUARANTINE_EVENT_NAMES[];

bool quarantine_is_open(const struct quarantine *quarantine);
/* Whether the node was ever out under this record. */
bool quarantine_took_effect(const struct quarantine *quarantine);
bool incident_halts_drains(const struct incident *incident);
/* "Incident 3: ...", with what an operator can do about it. */
const char *incident_describe(struct pool *pool, const struct incident *incident);

#endif
