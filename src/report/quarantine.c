#include "report/quarantine.h"

#include "base/clock.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "report/table.h"

#define TO_THE_MINUTE "%Y-%m-%d %H:%M"

enum {
    LONGEST_DETAIL = 600
};

static const char *const RULING_WORDS[] = {
    [RULING_DRAINED] = "taken out of service",
    [RULING_WOULD_DRAIN] = "would be taken out",
    [RULING_ALREADY_OUT] = "already out",
    [RULING_NOT_OURS] = "left alone, since someone else has it out",
    [RULING_OVER_BUDGET] = "left in service, beyond the budget",
    [RULING_SHARED_CAUSE] = "left in service, for a shared cause",
    [RULING_DEFERRED] = "left in service for now",
    [RULING_UNKNOWN_NODE] = "unknown",
    [RULING_FAILED] = "failed",
    [RULING_RELEASED] = "back in service",
    [RULING_WOULD_RETEST] = "would be retested",
    [RULING_WOULD_RELEASE] = "would be put back",
    [RULING_REFUSED] = "refused",
    [RULING_ACKNOWLEDGED] = "acknowledged",
    [RULING_WOULD_ACKNOWLEDGE] = "would be acknowledged",
    [RULING_IN_SERVICE] = "nothing to do",
};

static json_t *report_incident_json(struct pool *pool, const struct incident *incident)
{
    return json_pack("{s:I, s:s, s:o, s:o, s:o, s:o, s:o, s:b, s:b}", "id",
                     (json_int_t)incident->id, "kind", INCIDENT_KIND_NAMES[incident->kind],
                     "summary", json_text(incident->summary), "nodes", json_texts(&incident->nodes),
                     "run", json_text(incident->run), "raised", json_time(pool, incident->raised),
                     "last_seen", json_time(pool, incident->last_seen), "open", incident->is_open,
                     "dry_run", incident->is_dry);
}

json_t *report_rulings_json(struct pool *pool, const struct rulings *rulings)
{
    json_t *list = json_array();

    for (const struct ruling *each = rulings->items; each < LIST_END(rulings); each++) {
        json_t *id = each->quarantine ? json_integer(each->quarantine) : json_null();
        json_array_append_new(list, json_pack("{s:o, s:s, s:o, s:o}", "node", json_text(each->node),
                                              "ruling", RULING_NAMES[each->kind], "detail",
                                              json_text(each->detail), "quarantine", id));
    }
    return json_pack("{s:o, s:o}", "rulings", list, "incident",
                     rulings->incident ? report_incident_json(pool, rulings->incident)
                                       : json_null());
}

static void write_incident(struct buffer *out, const struct incident *incident)
{
    buffer_printf(out, "%s\n", incident_describe(out->pool, incident));
}

/* Nodes with the same ruling share a line. */
const char *report_rulings_text(struct pool *pool, const struct rulings *rulings)
{
    struct strings *nodes = POOL_ARRAY(pool, struct strings, rulings->count);
    struct dictionary lines = {0};
    struct buffer out = {.pool = pool};
    bool is_over_budget = false;
    bool has_drained = false;

    for (const struct ruling *each = rulings->items; each < LIST_END(rulings); each++) {
        const char *line = pool_printf(pool, "%s: %s", RULING_WORDS[each->kind],
                                       text_excerpt(pool, each->detail, LONGEST_DETAIL));
        strings_add(pool, &nodes[dictionary_add(pool, &lines, line)], each->node);
        is_over_budget |= each->kind == RULING_OVER_BUDGET;
        has_drained |= each->kind == RULING_DRAINED;
    }
    for (size_t i = 0; i < lines.names.count; i++)
        buffer_printf(&out, "%s %s\n", hostlist_fold(pool, &nodes[i]), lines.names.items[i]);
    if (has_drained && rulings->tells_nobody)
        buffer_add(&out, "No scheduler was told, so only Muster's own runs stay away. To stop jobs "
                         "too, add --via slurm, sge, pbs or kubernetes, or --take-out-command.\n");
    if (rulings->incident)
        write_incident(&out, rulings->incident);
    if (is_over_budget)
        buffer_add(&out, "To make room, look at the nodes that are out and `muster quarantine ack` "
                         "them; the hourly limit is only waited out. `muster quarantine add "
                         "--force` needs no room.\n");
    return buffer_text(&out);
}

static json_t *events_json(struct pool *pool, const struct quarantine_events *events, int64_t id)
{
    json_t *list = json_array();

    for (size_t i = 0; i < events->count; i++) {
        const struct quarantine_event *event = &events->items[i];
        if (event->quarantine == id)
            json_array_append_new(
                list,
                json_pack("{s:s, s:o, s:o, s:o, s:o}", "event", QUARANTINE_EVENT_NAMES[event->kind],
                          "at", json_time(pool, event->at), "by", json_text(event->by), "detail",
                          json_text(event->detail), "run", json_text(event->run)));
    }
    return list;
}

static json_t *quarantine_json(struct pool *pool, const struct quarantine *quarantine,
                               const struct quarantine_events *events)
{
    json_t *object = json_object();

    json_object_set_new(object, "id", json_integer(quarantine->id));
    json_object_set_new(object, "node", json_text(quarantine->node));
    json_object_set_new(object, "via", json_text(quarantine->via));
    json_object_set_new(object, "state", json_string(QUARANTINE_STATE_NAMES[quarantine->state]));
    json_object_set_new(object, "acknowledged", json_boolean(quarantine->is_acknowledged));
    json_object_set_new(object, "fault", json_text(quarantine->fault));
    json_object_set_new(object, "test", json_text(quarantine->test));
    json_object_set_new(object, "run", json_text(quarantine->run));
    json_object_set_new(object, "reason", json_text(quarantine->reason));
    json_object_set_new(object, "by", json_text(quarantine->by));
    json_object_set_new(object, "started", json_time(pool, quarantine->started));
    json_object_set_new(object, "ended", json_time(pool, quarantine->ended));
    json_object_set_new(object, "events", events_json(pool, events, quarantine->id));
    return object;
}

static json_t *allowance_json(const struct allowance *allowance)
{
    return json_pack("{s:o, s:o}", "used", json_count(allowance->used), "limit",
                     json_count(allowance->limit));
}

static json_t *balance_json(const struct balance *balance)
{
    if (!balance)
        return json_null();
    return json_pack("{s:o, s:o}", "hourly", allowance_json(&balance->hourly), "fleet",
                     allowance_json(&balance->fleet));
}

json_t *report_quarantines_json(struct pool *pool, const struct quarantine_listing *listing)
{
    json_t *quarantines = json_array();
    json_t *incidents = json_array();

    for (size_t i = 0; i < listing->quarantines.count; i++)
        json_array_append_new(
            quarantines, quarantine_json(pool, &listing->quarantines.items[i], &listing->events));
    for (size_t i = 0; i < listing->incidents.count; i++)
        json_array_append_new(incidents, report_incident_json(pool, &listing->incidents.items[i]));
    return json_pack("{s:i, s:o, s:o, s:o, s:o}", "format", 1, "quarantines", quarantines,
                     "incidents", incidents, "budget", balance_json(listing->balance),
                     "unconfirmed", json_text(listing->unconfirmed));
}

static void write_quarantines(struct buffer *out, const struct quarantines *quarantines)
{
    struct pool *pool = out->pool;
    struct table table = {.pool = pool, .alignment = "llllll"};

    TABLE_ROW(&table, "NODE", "STATE", "SINCE (UTC)", "TEST", "RUN", "FAULT");
    for (size_t i = 0; i < quarantines->count; i++) {
        const struct quarantine *each = &quarantines->items[i];
        bool is_acknowledged = each->state == QUARANTINE_HELD && each->is_acknowledged;
        TABLE_ROW(&table, each->node,
                  is_acknowledged ? "acknowledged" : QUARANTINE_STATE_NAMES[each->state],
                  clock_format(pool, each->started, TO_THE_MINUTE), each->test ? each->test : "-",
                  each->run ? each->run : "-", text_excerpt(pool, each->fault, 100));
    }
    table_write(&table, "", out);
}

static void write_events(struct buffer *out, const struct quarantine_events *events)
{
    struct pool *pool = out->pool;
    struct table table = {.pool = pool, .alignment = "lllll"};

    TABLE_ROW(&table, "TIME (UTC)", "NODE", "EVENT", "BY", "DETAIL");
    for (const struct quarantine_event *each = events->items; each < LIST_END(events); each++)
        TABLE_ROW(&table, clock_format(pool, each->at, TO_THE_MINUTE), each->node,
                  QUARANTINE_EVENT_NAMES[each->kind], each->by,
                  text_excerpt(pool, each->detail, LONGEST_DETAIL));
    buffer_add(out, "\n");
    table_write(&table, "", out);
}

const char *report_quarantines_text(struct pool *pool, const struct quarantine_listing *listing)
{
    const struct balance *balance = listing->balance;
    struct buffer out = {.pool = pool};

    if (listing->quarantines.count > 0)
        write_quarantines(&out, &listing->quarantines);
    else
        buffer_add(&out, "No node is in quarantine.\n");
    if (listing->shows_past && listing->events.count > 0)
        write_events(&out, &listing->events);
    if (balance || listing->incidents.count > 0 || listing->unconfirmed)
        buffer_add(&out, "\n");
    for (size_t i = 0; i < listing->incidents.count; i++)
        write_incident(&out, &listing->incidents.items[i]);
    if (balance)
        buffer_printf(&out,
                      "Budget: %zu of %zu drained in the last hour, %zu of %zu held "
                      "unacknowledged.\n",
                      balance->hourly.used, balance->hourly.limit, balance->fleet.used,
                      balance->fleet.limit);
    if (listing->unconfirmed)
        buffer_printf(&out, "This is only the record, and may be out of date: %s\n",
                      text_excerpt(pool, listing->unconfirmed, LONGEST_DETAIL));
    return buffer_text(&out);
}
