/* Listing runs. */
#include "store/sql.h"

/* With more names than this, it is quicker to read a run's nodes than to look up each. */
enum {
    MOST_LOOKED_UP = 64
};

static void add_nodes(struct store *store, struct pool *pool, int64_t key,
                      const struct dictionary *wanted, struct run_summary *summary)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT name, status FROM nodes WHERE run = ? ORDER BY node", "k", key);

    while (sql_next_row(store, row)) {
        const char *name = (const char *)sqlite3_column_text(row, 0);
        if (name && (wanted->names.count == 0 || dictionary_find(wanted, name) != NO_INDEX))
            strings_add(pool, &summary->nodes[sql_choice(store, row, 1, NODE_STATUS_NAMES)],
                        pool_strdup(pool, name));
    }
}

static void add_summary(struct store *store, struct pool *pool, int64_t key,
                        const struct dictionary *wanted, struct run_summaries *summaries)
{
    sqlite3_stmt *row = sql_query(store,
                                  "SELECT id, command, coalesce(suite, (SELECT "
                                  "group_concat(DISTINCT test) FROM stages WHERE run = ?1), ''),"
                                  " via, state, verdict, started, seconds FROM runs WHERE run = ?1",
                                  "k", key);

    while (sql_next_row(store, row)) {
        struct run_summary summary = {
            .id = sql_text(pool, row, 0),
            .command = sql_text(pool, row, 1),
            .tests = sql_text(pool, row, 2),
            .via = sql_text(pool, row, 3),
            .state = store_true_state(store, key,
                                      (enum run_state)sql_choice(store, row, 4, RUN_STATE_NAMES)),
            .verdict = (enum verdict)sql_choice(store, row, 5, VERDICT_NAMES),
            .started = sqlite3_column_double(row, 6),
            .seconds = sqlite3_column_double(row, 7),
        };
        add_nodes(store, pool, key, wanted, &summary);
        LIST_ADD(pool, summaries, summary);
    }
}

static bool has_any_node(struct store *store, int64_t key, const struct dictionary *wanted)
{
    bool found = false;

    if (wanted->names.count <= MOST_LOOKED_UP) {
        for (size_t i = 0; !found && i < wanted->names.count; i++) {
            sqlite3_stmt *row = sql_query(store, "SELECT 1 FROM nodes WHERE name = ? AND run = ?",
                                          "tk", wanted->names.items[i], key);
            found = sql_single_integer(store, row);
        }
        return found;
    }

    sqlite3_stmt *row = sql_query(store, "SELECT name FROM nodes WHERE run = ?", "k", key);
    while (!found && sql_next_row(store, row)) {
        const char *name = (const char *)sqlite3_column_text(row, 0);
        found = name && dictionary_find(wanted, name) != NO_INDEX;
    }
    sqlite3_reset(row);
    return found;
}

/* By the time, since an imported run can be older than those that were stored before it. */
int store_list_runs(struct store *store, struct pool *pool, const struct strings *nodes,
                    size_t limit, struct run_summaries *summaries, struct error *error)
{
    struct dictionary wanted = {0};

    for (size_t i = 0; i < nodes->count; i++)
        dictionary_add(pool, &wanted, nodes->items[i]);
    sql_run(store, "BEGIN", "");

    sqlite3_stmt *row =
        sql_query(store, "SELECT run FROM runs ORDER BY started DESC, run DESC", "");
    while (summaries->count < limit && sql_next_row(store, row)) {
        int64_t key = sqlite3_column_int64(row, 0);
        if (nodes->count == 0 || has_any_node(store, key, &wanted))
            add_summary(store, pool, key, &wanted, summaries);
    }
    sqlite3_reset(row);
    return store_commit(store, error);
}
