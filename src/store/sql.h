/* The store's use of SQLite. After a failure, all calls do nothing until store_commit reports it.
 */
#ifndef MUSTER_STORE_SQL_H
#define MUSTER_STORE_SQL_H

#include "base/json.h"
#include "store/store.h"

#include <sqlite3.h>

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

struct store {
    struct pool *pool;
    const char *path;
    const char *lock_path;
    sqlite3 *database;
    int lock_file;
    LIST(struct prepared) statements;
    bool failed;
    struct error failure;
};

/*
 * `sql` must be a literal. Each letter of `types` takes an argument: t text or NULL, k int64_t,
 * z size_t (NO_INDEX is stored as NULL), f double, b a pointer and a size_t.
 */
void sql_run(struct store *store, const char *sql, const char *types, ...);
sqlite3_stmt *sql_query(struct store *store, const char *sql, const char *types, ...);
bool sql_next_row(struct store *store, sqlite3_stmt *statement);
/* The first column of the only row; 0 if there is none. */
int64_t sql_single_integer(struct store *store, sqlite3_stmt *statement);
void sql_run_script(struct store *store, const char *script);
void sql_fail(struct store *store, const char *format, ...) PRINTF_LIKE(2);

const char *sql_text(struct pool *pool, sqlite3_stmt *row, int column);
size_t sql_index(sqlite3_stmt *row, int column);
json_t *sql_json(sqlite3_stmt *row, int column);
/* The position of the column's text among the names. Any other text means a damaged store. */
int sql_choice(struct store *store, sqlite3_stmt *row, int column, const char *const *names);

/* A run stored as running was killed, unless some process holds it. */
enum run_state store_true_state(struct store *store, int64_t key, enum run_state stored);

#endif
