/* MySQL and MariaDB, through MariaDB's client. It reads no option file unless it is told to. */
#include "connector/sources/sql/remote.h"
#include "connector/sources/sql/source.h"
#include <errmsg.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <pthread.h>
#include <stdio.h>

enum { BINARY_CHARSET = 63, BITS_TEXT_MAX = 21 };

typedef struct Mysql {
    const SourceSetup *setup;
    MYSQL *connection;
    MYSQL_RES *result;
    SqlColumns columns;
    Buf numbers;            /* The text of a row's BIT values. */
    int64_t login_deadline; /* 0 once it is connected. */
    Error interruption;     /* Why a wait was given up. */
} Mysql;

/* The library's hook for waiting has no context. NULL while a link is closed. */
static _Thread_local Mysql *calling;

static int wait_for_socket(my_socket socket, my_bool to_read, UNUSED int timeout)
{
    Mysql *link = calling;
    SqlWait wait = SQL_WAIT_FAILED;
    if (link) {
        int64_t deadline = link->login_deadline ? link->login_deadline
                                                : sql_deadline_millis(link->setup, "read_timeout");
        do
            wait =
                sql_remote_wait(link->setup->task, socket, to_read, deadline, &link->interruption);
        while (wait == SQL_WAIT_AGAIN);
    }
    if (wait == SQL_WAIT_READY)
        return 1;
    errno = ETIMEDOUT;
    return 0;
}

static bool may_pass(unsigned code)
{
    static const unsigned passing[] = {CR_CONNECTION_ERROR,   CR_CONN_HOST_ERROR,
                                       CR_UNKNOWN_HOST,       CR_SERVER_GONE_ERROR,
                                       CR_SERVER_LOST,        ER_CON_COUNT_ERROR,
                                       ER_SERVER_SHUTDOWN,    ER_LOCK_WAIT_TIMEOUT,
                                       ER_LOCK_DEADLOCK,      ER_QUERY_INTERRUPTED,
                                       ER_TABLE_DEF_CHANGED,  ER_CONNECTION_KILLED,
                                       ER_USER_LIMIT_REACHED, ER_TOO_MANY_USER_CONNECTIONS};
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        if (code == passing[i])
            return true;
    return false;
}

static bool report(const Mysql *link, Error *err)
{
    if (link->interruption.kind != ERR_NONE) {
        *err = link->interruption;
        return false;
    }
    unsigned code = mysql_errno(link->connection);
    bool lost_tls = code == CR_SSL_CONNECTION_ERROR && !link->login_deadline;
    return error_set(err, may_pass(code) || lost_tls ? ERR_UNAVAILABLE : ERR_ILLEGAL_ARGUMENT,
                     "MySQL: %s", mysql_error(link->connection));
}

static bool run(Mysql *link, const char *sql, Error *err)
{
    calling = link;
    return mysql_real_query(link->connection, sql, strlen(sql)) == 0 || report(link, err);
}

static void close_link(void *subject)
{
    Mysql *link = subject;
    calling = NULL;
    if (link->result) {
        mariadb_cancel(link->connection); /* Freeing a result reads all the rest of it. */
        mysql_free_result(link->result);
    }
    mysql_close(link->connection);
    buf_free(&link->numbers);
}

static void start_library(void)
{
    mysql_library_init(0, NULL, NULL);
}

static bool log_in(Mysql *link, const SqlRemote *remote, Error *err)
{
    MYSQL *connection = link->connection;
    unsigned tcp = MYSQL_PROTOCOL_TCP, no = 0;
    /* Under TLS a read blocks for this long before it turns to the hook, which has the deadline. */
    unsigned seconds = 1;
    /* Despite its name, SSL_ENFORCE accepts a server without TLS unless it is to be verified. */
    my_bool tries_tls = true, tls = remote->authorities != NULL;
    /* Other methods would ask at the server's terminal, or lend its Kerberos tickets. */
#define SAFE_METHODS "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519"
    const char *methods = tls ? SAFE_METHODS ",mysql_clear_password" : SAFE_METHODS;
    if (mysql_optionsv(connection, MYSQL_OPT_PROTOCOL, &tcp) ||
        mysql_optionsv(connection, MYSQL_OPT_LOCAL_INFILE, &no) ||
        mysql_optionsv(connection, MYSQL_OPT_CONNECT_TIMEOUT, &seconds) ||
        mysql_optionsv(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4") ||
        mysql_optionsv(connection, MARIADB_OPT_RESTRICTED_AUTH, methods) ||
        mysql_optionsv(connection, MARIADB_OPT_IO_WAIT, wait_for_socket) ||
        mysql_optionsv(connection, MYSQL_OPT_SSL_ENFORCE, &tries_tls) ||
        mysql_optionsv(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &tls) ||
        (tls && mysql_optionsv(connection, MYSQL_OPT_SSL_CA, remote->authorities)))
        return report(link, err);
    calling = link;
    link->login_deadline = sql_deadline_millis(link->setup, "connect_timeout");
    if (!mysql_real_connect(connection, remote->host, remote->user, remote->password,
                            remote->database, (unsigned)remote->port, NULL, 0))
        return report(link, err);
    link->login_deadline = 0;
    return fcntl(mysql_get_socket(connection), F_SETFL, O_NONBLOCK) == 0 ||
           error_from_errno(err, "cannot set up the connection to MySQL");
}

static void *connect_link(const SourceSetup *setup, void *first, Arena *arena, Error *err)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_library);
    Mysql *link = arena_new(arena, Mysql);
    *link = (Mysql){.setup = setup, .connection = mysql_init(NULL)};
    if (!link->connection) {
        error_set(err, ERR_UNAVAILABLE, "MySQL: no memory for a connection");
        return NULL;
    }
    arena_defer(arena, close_link, link);
    /* The server must wait while the index is slow, and may not cut a listing short. MariaDB
     * and MySQL each read only their own one of the two comments. */
    Str session = arena_format(
        arena,
        "SET NAMES utf8mb4, time_zone = '+00:00', net_write_timeout = 86400, wait_timeout = 86400,"
        " sql_select_limit = 18446744073709551615, sql_big_selects = 1, lock_wait_timeout = "
        "%" PRId64 " /*M!100101 , max_statement_time = 0 */ /*!50708 , max_execution_time = 0 */",
        first ? SQL_SECOND_LINK_LOCK_SECONDS : sql_option_integer(setup, "read_timeout"));
    SqlRemote remote;
    bool ok =
        sql_remote_read(setup, "user", arena, &remote, err) && log_in(link, &remote, err) &&
        run(link, session.ptr, err) &&
        run(link, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY", err) &&
        run(link, "START TRANSACTION WITH CONSISTENT SNAPSHOT", err);
    return ok ? link : NULL;
}

static bool is_plain_number(Str text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((text.ptr[i] < '0' || text.ptr[i] > '9') && text.ptr[i] != '.' &&
            (i > 0 || text.ptr[i] != '-'))
            return false;
    return text.len > 0;
}

/* Hexadecimal means the same in every sql_mode. A number in quotes would compare as a double. */
static void write_value(UNUSED void *subject, SqlCell value, Buf *sql)
{
    if (value.kind == SQL_BOOL) {
        buf_append_char(sql, str_is(value.text, "t") ? '1' : '0');
    } else if ((value.kind == SQL_INTEGER || value.kind == SQL_DECIMAL) &&
               is_plain_number(value.text)) {
        buf_append_str(sql, value.text);
    } else {
        buf_append_str(sql, value.kind == SQL_BYTES ? STR("_binary X'") : STR("_utf8mb4 X'"));
        sql_write_hex(value.text, sql);
        buf_append_char(sql, '\'');
    }
}

static bool has_attribute(const MYSQL_FIELD *field, enum mariadb_field_attr_t name, Str *value)
{
    MARIADB_CONST_STRING found = {0};
    bool has = mariadb_field_attr(&found, field, name) == 0 && found.length > 0;
    *value = (Str){found.str, found.length};
    return has;
}

static uint8_t kind_of_field(const MYSQL_FIELD *field)
{
    Str format;
    switch (field->type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_YEAR:
        return SQL_INTEGER;
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
        return field->decimals ? SQL_DECIMAL : SQL_INTEGER;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
        return SQL_DECIMAL;
    case MYSQL_TYPE_BIT:
        return field->length == 1 ? SQL_BOOL : SQL_INTEGER;
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
        return SQL_TIME;
    case MYSQL_TYPE_TIME:
        return SQL_TEXT;
    case MYSQL_TYPE_JSON:
        return SQL_JSON;
    default:
        if (has_attribute(field, MARIADB_FIELD_ATTR_FORMAT_NAME, &format) && str_is(format, "json"))
            return SQL_JSON;
        if (field->flags & SET_FLAG)
            return SQL_SET;
        return field->charsetnr == BINARY_CHARSET ? SQL_BYTES : SQL_TEXT;
    }
}

static bool open_result(Mysql *link, const char *sql, Error *err)
{
    return run(link, sql, err) &&
           ((link->result = mysql_use_result(link->connection)) || report(link, err));
}

static void close_result(Mysql *link)
{
    mysql_free_result(link->result);
    link->result = NULL;
}

static bool inspect(void *subject, const char *sql, Arena *arena, SqlColumns *columns, Error *err)
{
    Mysql *link = subject;
    if (!open_result(link, sql, err))
        return false;
    unsigned count = mysql_num_fields(link->result);
    *columns = (SqlColumns){arena_array(arena, SqlColumn, count), count};
    for (unsigned i = 0; i < count; i++) {
        const MYSQL_FIELD *field = mysql_fetch_field_direct(link->result, i);
        columns->items[i] = (SqlColumn){
            .name = arena_copy_str(arena, str_from(field->name)),
            .kind = kind_of_field(field),
            .type = field->type,
            .inexact = field->type == MYSQL_TYPE_FLOAT || field->type == MYSQL_TYPE_DOUBLE,
        };
    }
    close_result(link);
    return mysql_errno(link->connection) == 0 || report(link, err);
}

static bool start(void *subject, const char *sql, SqlColumns columns, Error *err)
{
    Mysql *link = subject;
    link->columns = columns;
    buf_reserve(&link->numbers, columns.len * BITS_TEXT_MAX); /* So that cells may point into it. */
    return open_result(link, sql, err) &&
           (mysql_num_fields(link->result) == columns.len ||
            error_set(err, ERR_UNAVAILABLE, "MySQL: a table's columns changed during the sync"));
}

static Str read_bits(Mysql *link, SqlCell cell)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < cell.text.len; i++)
        bits = bits << 8 | (uint8_t)cell.text.ptr[i];
    if (cell.kind == SQL_BOOL)
        return bits ? STR("t") : STR("f");
    size_t from = link->numbers.len;
    link->numbers.len +=
        (size_t)snprintf(link->numbers.data + from, BITS_TEXT_MAX, "%" PRIu64, bits);
    return str_skip(buf_str(&link->numbers), from);
}

static SqlStep next(void *subject, SqlCell *cells, Error *err)
{
    Mysql *link = calling = subject;
    MYSQL_ROW row = mysql_fetch_row(link->result);
    if (!row) {
        if (mysql_errno(link->connection) || link->interruption.kind != ERR_NONE) {
            report(link, err);
            return SQL_FAILED;
        }
        close_result(link);
        return SQL_END;
    }
    const unsigned long *lengths = mysql_fetch_lengths(link->result);
    link->numbers.len = 0;
    for (size_t i = 0; i < link->columns.len; i++) {
        const SqlColumn *column = &link->columns.items[i];
        cells[i] = row[i] ? (SqlCell){{row[i], lengths[i]}, column->kind} : (SqlCell){0};
        if (row[i] && column->type == MYSQL_TYPE_BIT)
            cells[i].text = read_bits(link, cells[i]);
    }
    return SQL_ROW;
}

static const SqlDriver driver = {
    .quote = '`',
    .tables_query = "SELECT TABLE_NAME FROM information_schema.TABLES"
                    " WHERE TABLE_SCHEMA = DATABASE()"
                    " AND TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED') ORDER BY 1",
    .keys_query = "SELECT COLUMN_NAME, 0 FROM information_schema.STATISTICS"
                  " WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = $T AND INDEX_NAME = 'PRIMARY'"
                  " ORDER BY SEQ_IN_INDEX",
    .table_field = "Table",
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

static const SourceOption options[] = {SQL_REMOTE_OPTIONS("user"), SQL_TABLE_OPTIONS};

const SourceType mysql_source_type = {
    .name = "mysql",
    .open = open_source,
    SQL_SOURCE_MEMBERS(options),
};
