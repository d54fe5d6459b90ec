#include "store/sql.h"

#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void sql_fail(struct store *store, const char *format, ...)
{
    va_list arguments;

    if (store->failed)
        return;
    store->failed = true;
    va_start(arguments, format);
    vsnprintf(store->failure.message, sizeof store->failure.message, format, arguments);
    va_end(arguments);
    error_prefix(&store->failure, "cannot use the store %s", store->path);
}

static void fail_with_cause(struct store *store)
{
    int code = sqlite3_errcode(store->database) & 0xff;
    int cause =
        code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(store->database) : 0;

    /* After a failed commit, only the file still knows what the system said. */
    if (code == SQLITE_IOERR && cause == 0)
        sqlite3_file_control(store->database, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG)
        sql_fail(store, "the disk is full; free some space, or use --state DIR");
    else if (cause)
        sql_fail(store, "%s (%s)", sqlite3_errmsg(store->database), strerror(cause));
    else
        sql_fail(store, "%s", sqlite3_errmsg(store->database));
}

static sqlite3_stmt *prepare(struct store *store, const char *sql)
{
    sqlite3_stmt *statement = NULL;

    for (size_t i = 0; i < store->statements.count; i++) {
        if (store->statements.items[i].sql == sql) {
            sqlite3_reset(store->statements.items[i].statement);
            return store->statements.items[i].statement;
        }
    }
    if (sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL) != SQLITE_OK) {
        fail_with_cause(store);
        return NULL;
    }
    LIST_ADD(store->pool, &store->statements, {sql, statement});
    return statement;
}

static int bind_one(sqlite3_stmt *statement, int position, char type, va_list *arguments)
{
    if (type == 't')
        return sqlite3_bind_text(statement, position, va_arg(*arguments, const char *), -1,
                                 SQLITE_TRANSIENT);
    if (type == 'k')
        return sqlite3_bind_int64(statement, position, va_arg(*arguments, int64_t));
    if (type == 'f')
        return sqlite3_bind_double(statement, position, va_arg(*arguments, double));
    if (type == 'b') {
        const void *data = va_arg(*arguments, const void *);
        return sqlite3_bind_blob64(statement, position, data, va_arg(*arguments, size_t),
                                   SQLITE_TRANSIENT);
    }

    size_t index = va_arg(*arguments, size_t);
    return index == NO_INDEX ? sqlite3_bind_null(statement, position)
                             : sqlite3_bind_int64(statement, position, (int64_t)index);
}

static sqlite3_stmt *bind_all(struct store *store, const char *sql, const char *types,
                              va_list *arguments)
{
    sqlite3_stmt *statement = store->failed ? NULL : prepare(store, sql);

    for (int i = 0; statement && types[i]; i++) {
        if (bind_one(statement, i + 1, types[i], arguments) != SQLITE_OK) {
            fail_with_cause(store);
            return NULL;
        }
    }
    return statement;
}

sqlite3_stmt *sql_query(struct store *store, const char *sql, const char *types, ...)
{
    va_list arguments;

    va_start(arguments, types);
    sqlite3_stmt *statement = bind_all(store, sql, types, &arguments);
    va_end(arguments);
    return statement;
}

void sql_run(struct store *store, const char *sql, const char *types, ...)
{
    va_list arguments;

    va_start(arguments, types);
    sql_single_integer(store, bind_all(store, sql, types, &arguments));
    va_end(arguments);
}

bool sql_next_row(struct store *store, sqlite3_stmt *statement)
{
    int result = statement && !store->failed ? sqlite3_step(statement) : SQLITE_DONE;

    if (result != SQLITE_ROW && result != SQLITE_DONE)
        fail_with_cause(store);
    if (result != SQLITE_ROW)
        sqlite3_reset(statement);
    return result == SQLITE_ROW;
}

int64_t sql_single_integer(struct store *store, sqlite3_stmt *statement)
{
    int64_t value = sql_next_row(store, statement) ? sqlite3_column_int64(statement, 0) : 0;

    sqlite3_reset(statement);
    return value;
}

void sql_run_script(struct store *store, const char *script)
{
    if (!store->failed && sqlite3_exec(store->database, script, NULL, NULL, NULL) != SQLITE_OK)
        fail_with_cause(store);
}

const char *sql_text(struct pool *pool, sqlite3_stmt *row, int column)
{
    return pool_strdup(pool, (const char *)sqlite3_column_text(row, column));
}

size_t sql_index(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL
               ? NO_INDEX
               : (size_t)sqlite3_column_int64(row, column);
}

json_t *sql_json(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);

    return text ? json_loads(text, 0, NULL) : NULL;
}

int sql_choice(struct store *store, sqlite3_stmt *row, int column, const char *const *names)
{
    int choice = text_lookup(names, (const char *)sqlite3_column_text(row, column));

    if (choice >= 0)
        return choice;
    sql_fail(store, "it is damaged: a %s is not understood", sqlite3_column_name(row, column));
    return 0;
}
