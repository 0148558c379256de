/* An SQLite file under `connectors.allowed_paths`, opened read-only. */
#include "base/vec.h"
#include "base/wait.h"
#include "connector/local_paths.h"
#include "connector/sources/sql/source.h"
#include "json/number.h"
#include <poll.h>
#include <sqlite3.h>
#include <stdlib.h>

enum { STEPS_PER_CHECK = 20000, BUSY_PAUSE_MILLIS = 20, VALUE_MAX_BYTES = 256 << 20 };

/* Both links use one connection, and so one snapshot. */
typedef struct Database {
    const SourceSetup *setup;
    sqlite3 *handle;
    pthread_mutex_t lock;
    int64_t deadline;   /* Of the present call; 0 until it has taken a while. */
    Error interruption; /* Why that call was stopped. */
} Database;

typedef struct Sqlite {
    Database *database;
    sqlite3_stmt *statement;
    SqlColumns columns;
    VEC(SqlCell) parameters; /* On the heap. */
    Buf numbers;             /* The text of a row's numbers. */
} Sqlite;

static void enter(Database *database)
{
    pthread_mutex_lock(&database->lock);
    database->deadline = 0;
    database->interruption.kind = ERR_NONE;
}

/* Returns `ok`, or fails with the reason for the last call's failure. */
static bool leave(Database *database, bool ok, Error *err)
{
    if (!ok && database->interruption.kind != ERR_NONE)
        *err = database->interruption;
    else if (!ok)
        error_set(err, ERR_ILLEGAL_ARGUMENT, "SQLite: %s", sqlite3_errmsg(database->handle));
    pthread_mutex_unlock(&database->lock);
    return ok;
}

static int must_stop(void *subject)
{
    Database *database = subject;
    if (!task_check(database->setup->task, &database->interruption))
        return true;
    if (database->deadline == 0)
        database->deadline = sql_deadline_millis(database->setup, "read_timeout");
    return clock_millis() >= database->deadline &&
           !error_set(&database->interruption, ERR_UNAVAILABLE,
                      "the database did not answer in time: see [read_timeout]");
}

static int wait_for_writer(void *subject, UNUSED int attempts)
{
    poll(NULL, 0, BUSY_PAUSE_MILLIS);
    return !must_stop(subject);
}

static void close_database(void *subject)
{
    sqlite3_close_v2(((Database *)subject)->handle); /* It waits for the other link's statement. */
}

/* Neither the file's schema nor a custom query may reach another file. */
static bool confine(sqlite3 *handle)
{
    sqlite3_limit(handle, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, VALUE_MAX_BYTES);
    static const int switches[][2] = {{SQLITE_DBCONFIG_DEFENSIVE, 1},
                                      {SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0},
                                      {SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0},
                                      {SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0}};
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (sqlite3_db_config(handle, switches[i][0], switches[i][1], NULL) != SQLITE_OK)
            return false;
    return true;
}

static Database *open_database(const SourceSetup *setup, Arena *arena, Error *err)
{
    Str path = arena_copy_str(arena, sql_option_text(setup, "path")), real;
    if (!allowed_path_resolve(connector_allowed_paths(setup->node_settings, arena), path.ptr,
                              S_IFREG, arena, &real, err))
        return NULL;
    Database *database = arena_new(arena, Database);
    *database = (Database){.setup = setup, .lock = PTHREAD_MUTEX_INITIALIZER};
    arena_defer(arena, close_database, database);
    enter(database);
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_NOFOLLOW | SQLITE_OPEN_NOMUTEX;
    bool ok = sqlite3_open_v2(real.ptr, &database->handle, flags, NULL) == SQLITE_OK &&
              confine(database->handle);
    if (ok) {
        sqlite3_progress_handler(database->handle, STEPS_PER_CHECK, must_stop, database);
        sqlite3_busy_handler(database->handle, wait_for_writer, database);
        ok = sqlite3_exec(database->handle,
                          "PRAGMA cell_size_check = ON; BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1",
                          NULL, NULL, NULL) == SQLITE_OK;
    }
    return leave(database, ok, err) ? database : NULL;
}

static void finish_statement(Sqlite *link)
{
    sqlite3_finalize(link->statement);
    link->statement = NULL;
}

static void close_link(void *subject)
{
    Sqlite *link = subject;
    finish_statement(link);
    free(link->parameters.items);
    buf_free(&link->numbers);
}

static void *connect_link(const SourceSetup *setup, void *first, Arena *arena, Error *err)
{
    Sqlite *link = arena_new(arena, Sqlite);
    link->database = first ? ((Sqlite *)first)->database : open_database(setup, arena, err);
    arena_defer(arena, close_link, link);
    return link->database ? link : NULL;
}

static void write_value(void *subject, SqlCell value, Buf *sql)
{
    Sqlite *link = subject;
    vec_push(NULL, &link->parameters, value);
    buf_append_char(sql, '?');
}

static int bind_value(sqlite3_stmt *statement, int place, SqlCell value)
{
    bool is_number = value.kind == SQL_INTEGER || value.kind == SQL_DECIMAL;
    const char *bytes = value.text.len ? value.text.ptr : "";
    int64_t integer;
    double real;
    if (value.kind == SQL_BOOL)
        return sqlite3_bind_int(statement, place, str_is(value.text, "t"));
    if (is_number && str_to_int64(value.text, &integer))
        return sqlite3_bind_int64(statement, place, integer);
    if (is_number && number_parse_double(value.text, &real))
        return sqlite3_bind_double(statement, place, real);
    if (value.kind == SQL_BYTES)
        return sqlite3_bind_blob64(statement, place, bytes, value.text.len, SQLITE_TRANSIENT);
    return sqlite3_bind_text64(statement, place, bytes, value.text.len, SQLITE_TRANSIENT,
                               SQLITE_UTF8);
}

/* Call after `enter`. */
static bool prepare(Sqlite *link, const char *sql)
{
    const char *rest;
    finish_statement(link);
    bool ok =
        sqlite3_prepare_v2(link->database->handle, sql, -1, &link->statement, &rest) == SQLITE_OK &&
        (!*rest || error_set(&link->database->interruption, ERR_ILLEGAL_ARGUMENT,
                             "SQLite: a query must be one statement"));
    /* Ours are the last, should a custom query have left some of its own open. */
    int place = ok ? sqlite3_bind_parameter_count(link->statement) - (int)link->parameters.len : 0;
    VEC_FOR_EACH(value, &link->parameters)
        ok = ok && bind_value(link->statement, ++place, *value) == SQLITE_OK;
    link->parameters.len = 0;
    return ok;
}

/* A declared type is any words at all. Like SQLite, this goes by the first part that it knows. */
static uint8_t kind_of_declaration(const char *type)
{
    static const struct {
        const char *part;
        uint8_t kind;
    } kinds[] = {{"INT", SQL_INTEGER},    {"JSON", SQL_JSON},    {"CHAR", SQL_TEXT},
                 {"CLOB", SQL_TEXT},      {"TEXT", SQL_TEXT},    {"BLOB", SQL_BYTES},
                 {"ANY", SQL_BYTES},      {"BOOL", SQL_BOOL},    {"DATE", SQL_TIME},
                 {"TIMESTAMP", SQL_TIME}, {"DEC", SQL_DECIMAL},  {"NUM", SQL_DECIMAL},
                 {"REAL", SQL_DECIMAL},   {"FLOA", SQL_DECIMAL}, {"DOUB", SQL_DECIMAL},
                 {"MONEY", SQL_DECIMAL}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcasestr(type, kinds[i].part))
            return kinds[i].kind;
    return *type ? SQL_INTEGER : SQL_BYTES;
}

static bool inspect(void *subject, const char *sql, Arena *arena, SqlColumns *columns, Error *err)
{
    Sqlite *link = subject;
    enter(link->database);
    bool ok = prepare(link, sql);
    int count = ok ? sqlite3_column_count(link->statement) : 0;
    *columns = (SqlColumns){arena_array(arena, SqlColumn, count + 1), (size_t)count};
    for (int i = 0; i < count; i++) {
        const char *type = sqlite3_column_decltype(link->statement, i);
        columns->items[i] = (SqlColumn){
            .name = arena_copy_str(arena, str_from(sqlite3_column_name(link->statement, i))),
            .kind = kind_of_declaration(type ? type : ""),
        };
    }
    return leave(link->database, ok, err);
}

static bool start(void *subject, const char *sql, SqlColumns columns, Error *err)
{
    Sqlite *link = subject;
    link->columns = columns;
    buf_reserve(&link->numbers, columns.len * NUMBER_TEXT_MAX);
    enter(link->database);
    return leave(link->database, prepare(link, sql), err);
}

/* The value's own class decides, and the column's declared kind refines it. */
static SqlCell read_cell(sqlite3_value *value, uint8_t declared, char room[NUMBER_TEXT_MAX])
{
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER: {
        int64_t integer = sqlite3_value_int64(value);
        if (declared == SQL_BOOL && (integer == 0 || integer == 1))
            return (SqlCell){integer ? STR("t") : STR("f"), SQL_BOOL};
        return (SqlCell){{room, number_format_int(integer, room)},
                         declared == SQL_DECIMAL ? SQL_DECIMAL : SQL_INTEGER};
    }
    case SQLITE_FLOAT:
        return (SqlCell){{room, number_format_double(sqlite3_value_double(value), room)},
                         SQL_DECIMAL};
    case SQLITE_TEXT: {
        const char *text = (const char *)sqlite3_value_text(value);
        return (SqlCell){{text, (size_t)sqlite3_value_bytes(value)},
                         declared == SQL_JSON || declared == SQL_TIME ? declared : SQL_TEXT};
    }
    case SQLITE_BLOB: {
        const char *bytes = sqlite3_value_blob(value);
        return (SqlCell){{bytes, (size_t)sqlite3_value_bytes(value)}, SQL_BYTES};
    }
    default:
        return (SqlCell){0};
    }
}

static SqlStep next(void *subject, SqlCell *cells, Error *err)
{
    Sqlite *link = subject;
    enter(link->database);
    int status = sqlite3_step(link->statement);
    for (size_t i = 0; status == SQLITE_ROW && i < link->columns.len; i++)
        cells[i] = read_cell(sqlite3_column_value(link->statement, (int)i),
                             link->columns.items[i].kind, link->numbers.data + i * NUMBER_TEXT_MAX);
    if (!leave(link->database, status == SQLITE_ROW || status == SQLITE_DONE, err))
        return SQL_FAILED;
    return status == SQLITE_ROW ? SQL_ROW : SQL_END;
}

static const SqlDriver driver = {
    .quote = '`', /* An unknown name in double quotes would be taken for a string. */
    .tables_query = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'"
                    " AND name NOT LIKE 'sqlite!_%' ESCAPE '!' ORDER BY 1",
    .keys_query = "SELECT name, 0 FROM pragma_table_info($T) WHERE pk > 0 ORDER BY pk",
    .time_function = "julianday",
    .table_field = "table",
    .is_loosely_typed = true,
    .connect = connect_link,
    .write_value = write_value,
    .inspect = inspect,
    .start = start,
    .next = next,
};

static void *open_source(const SourceSetup *setup, Arena *arena, Error *err)
{
    return sql_source_open(&driver, setup, arena, err);
}

static const SourceOption options[] = {
    {"path", "Database file", OPTION_TEXT, NULL, true, false},
    SQL_TABLE_OPTIONS,
};

const SourceType sqlite_source_type = {
    .name = "sqlite",
    .open = open_source,
    SQL_SOURCE_MEMBERS(options),
};
