/* Rulings, quarantines and incidents, as text and as JSON. */
#ifndef MUSTER_REPORT_QUARANTINE_H
#define MUSTER_REPORT_QUARANTINE_H

#include "base/json.h"
#include "judge/budget.h"
#include "store/quarantine.h"

struct quarantine_listing {
    struct quarantines quarantines;
    struct quarantine_events events;
    struct incidents incidents;
    const struct balance *balance; /* NULL unless exactly one scheduler was read */
    const char *unconfirmed;       /* why the record could not be checked; or NULL */
    bool shows_past;
};

/* An object with "rulings" and "incident". */
json_t *report_rulings_json(struct pool *pool, const struct rulings *rulings);
const char *report_rulings_text(struct pool *pool, const struct rulings *rulings);
json_t *report_quarantines_json(struct pool *pool, const struct quarantine_listing *listing);
const char *report_quarantines_text(struct pool *pool, const struct quarantine_listing *listing);

#endif
