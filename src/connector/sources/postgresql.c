/* PostgreSQL, through libpq. Rows come by COPY, which costs no result object for each. */
#include "connector/sources/sql/copy_row.h"
#include "connector/sources/sql/remote.h"
#include "connector/sources/sql/source.h"
#include <libpq-fe.h>
#include <stdlib.h>

typedef struct Postgres {
    const SourceSetup *setup;
    PGconn *connection;
    Str snapshot; /* Its name, for a second link. */
    SqlColumns columns;
    char *line;
} Postgres;

/* Where libpq would otherwise look in the home folder. Nothing can exist under this path. */
static const char NO_FILE[] = "/dev/null/none";

/* Fixes how values are printed, whatever the defaults of the database or the role are. A setting
 * that an older server lacks is passed over. SQL_ASCII may hold any bytes, which must not fail the
 * whole table. The last setting ends a query whose client has left; some systems refuse it. */
static const char SESSION[] =
    "SELECT pg_catalog.set_config(name, wanted, true) FROM pg_catalog.pg_settings JOIN (VALUES"
    " ('client_encoding', CASE pg_catalog.getdatabaseencoding()"
    "  WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END),"
    " ('TimeZone', 'UTC'), ('DateStyle', 'ISO'), ('IntervalStyle', 'iso_8601'),"
    " ('bytea_output', 'hex'), ('extra_float_digits', '3'), ('statement_timeout', '0'),"
    " ('idle_in_transaction_session_timeout', '0'), ('transaction_timeout', '0'), ('jit', 'off'),"
    " ('client_connection_check_interval',"
    "  CASE WHEN pg_catalog.version() LIKE '%linux%' THEN '1000' ELSE '0' END)"
    ") AS session(name, wanted) USING (name)";

static bool report(Error *err, bool may_pass, const char *message)
{
    return error_set(err, may_pass ? ERR_UNAVAILABLE : ERR_ILLEGAL_ARGUMENT, "PostgreSQL: %.*s",
                     (int)strcspn(message, "\n"), message);
}

static bool report_link(const Postgres *link, Error *err)
{
    return report(err, true, PQerrorMessage(link->connection));
}

static bool report_result(const PGresult *result, Error *err)
{
    /* The connection, a conflict, resources, a lock, and a shutdown. */
    static const char *const passing[] = {"08", "40", "53", "55P03", "57"};
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    bool may_pass = !state;
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        may_pass |= str_starts_with(str_from(state), str_from(passing[i]));
    return report(err, may_pass, message ? message : PQresultErrorMessage(result));
}

/* Reads more from the server. `deadline` starts as 0, and lasts while nothing comes. */
static bool receive(Postgres *link, int64_t *deadline, Error *err)
{
    if (*deadline == 0) { /* Bytes are usually there already, which saves the wait. */
        *deadline = sql_deadline_millis(link->setup, "read_timeout");
    } else {
        SqlWait wait =
            sql_remote_wait(link->setup->task, PQsocket(link->connection), true, *deadline, err);
        if (wait == SQL_WAIT_FAILED)
            return false;
        if (wait == SQL_WAIT_READY)
            *deadline = sql_deadline_millis(link->setup, "read_timeout");
    }
    return PQconsumeInput(link->connection) || report_link(link, err);
}

/* Up to the end of the query or the start of its COPY. The caller clears `*kept`, in any case. */
static bool await_result(Postgres *link, PGresult **kept, Error *err)
{
    for (int64_t deadline = 0;;) {
        while (PQisBusy(link->connection))
            if (!receive(link, &deadline, err))
                return false;
        PGresult *result = PQgetResult(link->connection);
        if (!result)
            return true;
        PQclear(*kept);
        *kept = result;
        ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_COPY_OUT)
            return true;
        if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
            return report_result(result, err);
    }
}

/* This form of sending takes one statement only. */
static bool send_query(Postgres *link, const char *sql, Error *err)
{
    if (!PQsendQueryParams(link->connection, sql, 0, NULL, NULL, NULL, NULL, 0))
        return report_link(link, err);
    int64_t deadline = sql_deadline_millis(link->setup, "read_timeout");
    int unsent;
    while ((unsent = PQflush(link->connection)) > 0)
        if (!sql_remote_wait(link->setup->task, PQsocket(link->connection), false, deadline, err))
            return false;
    return unsent == 0 || report_link(link, err);
}

/* The caller clears the result. NULL on failure. */
static PGresult *ask(Postgres *link, const char *sql, Error *err)
{
    PGresult *result = NULL;
    if (send_query(link, sql, err) && await_result(link, &result, err) &&
        (result || report_link(link, err)))
        return result;
    PQclear(result);
    return NULL;
}

static bool run(Postgres *link, const char *sql, Error *err)
{
    PGresult *result = ask(link, sql, err);
    bool ok = result;
    PQclear(result);
    return ok;
}

static void write_value(UNUSED void *subject, SqlCell value, Buf *sql)
{
    buf_append_char(sql, 'E');
    sql_write_quoted(sql, value.text, '\'', "'\\");
}

static void close_link(void *subject)
{
    Postgres *link = subject;
    PQfreemem(link->line);
    PQfinish(link->connection);
}

static void ignore_notice(UNUSED void *context, UNUSED const char *message)
{
}

/* libpq gives no code for a failed connection, but a verbose message holds the server's. */
static bool report_refusal(const Postgres *link, Error *err)
{
    static const char *const lasting[] = {":  28", ":  3D", ":  42", "certificate", "support SSL"};
    const char *message = PQerrorMessage(link->connection);
    bool lasts = PQconnectionNeedsPassword(link->connection);
    for (size_t i = 0; i < COUNT_OF(lasting); i++)
        lasts |= strstr(message, lasting[i]) != NULL;
    return report(err, !lasts, message);
}

static bool log_in(Postgres *link, const SqlRemote *remote, Arena *arena, Error *err)
{
    const char *const pairs[][2] = {
        {"host", remote->host},
        {"port", arena_format(arena, "%d", remote->port).ptr},
        {"user", remote->user},
        {"password", remote->password},
        {"dbname", remote->database},
        {"sslmode", remote->authorities ? "verify-full" : "prefer"},
        {"sslrootcert", remote->authorities ? remote->authorities : NO_FILE},
        {"sslcert", NO_FILE},
        {"sslkey", NO_FILE},
        {"sslcrl", NO_FILE},
        {"passfile", NO_FILE},
        {"gssencmode", "disable"},
        {"client_encoding", "UTF8"},
        {"application_name", "trawl"},
    };
    const char *names[COUNT_OF(pairs) + 1] = {0}, *values[COUNT_OF(pairs) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        names[i] = pairs[i][0];
        values[i] = pairs[i][1];
    }
    int64_t deadline = sql_deadline_millis(link->setup, "connect_timeout");
    PGconn *connection = link->connection = PQconnectStartParams(names, values, false);
    if (PQstatus(connection) == CONNECTION_BAD)
        return report_link(link, err);
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    PQsetErrorVerbosity(connection, PQERRORS_VERBOSE);
    for (PostgresPollingStatusType status = PGRES_POLLING_WRITING; status != PGRES_POLLING_OK;) {
        SqlWait wait = sql_remote_wait(link->setup->task, PQsocket(connection),
                                       status == PGRES_POLLING_READING, deadline, err);
        if (wait == SQL_WAIT_FAILED)
            return false;
        if (wait == SQL_WAIT_READY && (status = PQconnectPoll(connection)) == PGRES_POLLING_FAILED)
            return report_refusal(link, err);
    }
    return PQsetnonblocking(connection, true) == 0 || report_link(link, err);
}

static bool export_snapshot(Postgres *link, Arena *arena, Error *err)
{
    PGresult *result = ask(link, "SELECT pg_catalog.pg_export_snapshot()", err);
    if (!result)
        return false;
    link->snapshot = arena_copy_str(arena, str_from(PQgetvalue(result, 0, 0)));
    PQclear(result);
    return true;
}

static bool prepare_for_lookups(Postgres *link, Str snapshot, Arena *arena, Error *err)
{
    Buf sql = {0};
    buf_append_str(&sql, STR("SET TRANSACTION SNAPSHOT "));
    write_value(link, (SqlCell){snapshot, SQL_TEXT}, &sql);
    Str limit = arena_format(arena, "SET LOCAL lock_timeout = '%ds'", SQL_SECOND_LINK_LOCK_SECONDS);
    /* Short of statistics, the planner would scan the whole table for each batch of keys. */
    return run(link, buf_move_to_arena(&sql, arena).ptr, err) && run(link, limit.ptr, err) &&
           run(link, "SET LOCAL enable_seqscan = off", err);
}

/* The queries of advanced rules then find the schema's tables by their bare names. */
static bool search_schema(Postgres *link, Arena *arena, Error *err)
{
    Buf sql = {0};
    buf_append_str(&sql,
                   STR("SELECT pg_catalog.set_config('search_path', pg_catalog.quote_ident("));
    write_value(link, (SqlCell){sql_option_text(link->setup, "schema"), SQL_TEXT}, &sql);
    buf_append_str(&sql, STR(") || ', public', true)"));
    return run(link, buf_move_to_arena(&sql, arena).ptr, err);
}

static void *connect_link(const SourceSetup *setup, void *first, Arena *arena, Error *err)
{
    Postgres *link = arena_new(arena, Postgres);
    link->setup = setup;
    arena_defer(arena, close_link, link);
    bool may_look_up = !first && setup->change_fields.len && !setup->expects_changes;
    SqlRemote remote;
    bool ok = sql_remote_read(setup, "username", arena, &remote, err) &&
              log_in(link, &remote, arena, err) &&
              run(link, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", err) &&
              (!first || prepare_for_lookups(link, ((Postgres *)first)->snapshot, arena, err)) &&
              run(link, SESSION, err) && search_schema(link, arena, err) &&
              (!may_look_up || export_snapshot(link, arena, err));
    return ok ? link : NULL;
}

/* The numbers of built-in types never change. SQL_NULL for one that is not known here. */
static uint8_t kind_of_type(Oid type, int modifier)
{
    switch (type) {
    case 16: /* bool */
        return SQL_BOOL;
    case 17: /* bytea */
        return SQL_HEX_BYTES;
    case 20: /* int8 */
    case 21: /* int2 */
    case 23: /* int4 */
    case 26: /* oid */
        return SQL_INTEGER;
    case 25:   /* text */
    case 1043: /* varchar */
        return SQL_TEXT;
    case 114:  /* json */
    case 3802: /* jsonb */
        return SQL_JSON;
    case 700: /* float4 */
    case 701: /* float8 */
        return SQL_DECIMAL;
    case 1082: /* date */
    case 1114: /* timestamp */
    case 1184: /* timestamptz */
        return SQL_TIME;
    case 1700: /* numeric, whose modifier is 4 more than its precision and scale. */
        return modifier >= 4 && ((modifier - 4) & 0xffff) == 0 ? SQL_INTEGER : SQL_DECIMAL;
    default:
        return SQL_NULL;
    }
}

/* Any other type is an array, or is taken as its text. */
static bool find_kind(Postgres *link, Oid type, int modifier, Arena *arena, uint8_t *kind,
                      Error *err)
{
    if ((*kind = kind_of_type(type, modifier)) != SQL_NULL)
        return true;
    Str sql = arena_format(arena,
                           "SELECT coalesce(nullif(typbasetype, 0), oid) FROM pg_catalog.pg_type"
                           " WHERE typarray = '%u' AND typdelim = ','",
                           type);
    PGresult *result = ask(link, sql.ptr, err);
    if (!result)
        return false;
    *kind = SQL_TEXT;
    if (PQntuples(result) > 0 && PQnfields(result) > 0) {
        uint8_t element = kind_of_type((Oid)strtoul(PQgetvalue(result, 0, 0), NULL, 10), modifier);
        *kind = SQL_ARRAY | (element == SQL_NULL ? SQL_TEXT : element);
    }
    PQclear(result);
    return true;
}

static bool inspect(void *subject, const char *sql, Arena *arena, SqlColumns *columns, Error *err)
{
    PGresult *result = ask(subject, sql, err);
    if (!result)
        return false;
    int count = PQnfields(result);
    *columns = (SqlColumns){arena_array(arena, SqlColumn, count + 1), (size_t)count};
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        SqlColumn *column = &columns->items[i];
        column->name = arena_copy_str(arena, str_from(PQfname(result, i)));
        column->type = PQftype(result, i);
        ok = find_kind(subject, PQftype(result, i), PQfmod(result, i), arena, &column->kind, err);
    }
    PQclear(result);
    return ok;
}

static bool start(void *subject, const char *sql, SqlColumns columns, Error *err)
{
    Postgres *link = subject;
    link->columns = columns;
    Buf copy = {0};
    buf_format(&copy, "COPY (%s) TO STDOUT", sql);
    buf_append_char(&copy, '\0');
    bool ok = run(link, copy.data, err);
    buf_free(&copy);
    return ok;
}

static SqlStep next(void *subject, SqlCell *cells, Error *err)
{
    Postgres *link = subject;
    PQfreemem(link->line);
    link->line = NULL;
    int len;
    for (int64_t deadline = 0; (len = PQgetCopyData(link->connection, &link->line, true)) == 0;)
        if (!receive(link, &deadline, err))
            return SQL_FAILED;
    if (len > 0) {
        if (copy_row_split(link->line, (size_t)len, link->columns, cells))
            return SQL_ROW;
        report(err, true, "a row does not have the columns of its table");
        return SQL_FAILED;
    }
    PGresult *result = NULL;
    bool ok = len == -1 ? await_result(link, &result, err) : report_link(link, err);
    PQclear(result);
    return ok ? SQL_END : SQL_FAILED;
}

static const SqlDriver driver = {
    .quote = '"',
    .tables_query = "SELECT relname FROM pg_catalog.pg_class c"
                    " JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE nspname = $S"
                    " AND relkind IN ('r', 'p') AND NOT relispartition ORDER BY 1",
    /* A key is not unique across the tables that inherit from this one. */
    .keys_query = "SELECT attname, (relkind = 'r' AND relhassubclass)::int"
                  " FROM pg_catalog.pg_class c"
                  " JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace"
                  " JOIN pg_catalog.pg_constraint ON conrelid = c.oid AND contype = 'p'"
                  " JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum = ANY (conkey)"
                  " WHERE nspname = $S AND relname = $T"
                  " ORDER BY pg_catalog.array_position(conkey, attnum)",
    .table_field = "table",
    .has_schemas = true,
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
    SQL_REMOTE_OPTIONS("username"),
    {"schema", "Schema", OPTION_TEXT, "\"public\"", false, false},
    SQL_TABLE_OPTIONS,
};

const SourceType postgresql_source_type = {
    .name = "postgresql",
    .open = open_source,
    SQL_SOURCE_MEMBERS(options),
};
