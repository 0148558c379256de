#include "connector/sources/sql/remote.h"
#include "base/wait.h"
#include <glib.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WAIT_SLICE_MILLIS = 100 };

static const char SYSTEM_AUTHORITIES[] = "/etc/ssl/certs/ca-certificates.crt";

static bool is_network_host(Str host)
{
    return host.len > 0 && str_is_alnum_or(host, ".-_:%");
}

static void close_file(void *descriptor)
{
    close(*(int *)descriptor);
}

/* A form with one line for its input turns line breaks into blanks, so each blank ends a line. */
static void restore_lines(Str pem, Buf *out)
{
    for (size_t i = 0; i < pem.len; i++) {
        Str before = str_slice(pem, 0, i);
        bool in_label = str_ends_with(before, STR("-BEGIN")) || str_ends_with(before, STR("-END"));
        if (!g_ascii_isspace(pem.ptr[i]) || in_label)
            buf_append_char(out, pem.ptr[i]);
        else if (out->len && out->data[out->len - 1] != '\n')
            buf_append_char(out, '\n');
    }
    buf_append_char(out, '\n');
}

/* The libraries take authorities only by path, so they get a file in memory. */
static const char *authorities_path(Str pem, Arena *arena, Error *err)
{
    if (str_trim(pem).len == 0)
        return SYSTEM_AUTHORITIES;
    Str opening = STR("-----BEGIN CERTIFICATE-----");
    if (!memmem(pem.ptr, pem.len, opening.ptr, opening.len)) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "[ssl_ca] must hold certificates in PEM, not a path");
        return NULL;
    }
    int *file = arena_new(arena, int);
    if ((*file = memfd_create("ssl_ca", MFD_CLOEXEC)) >= 0)
        arena_defer(arena, close_file, file);
    Buf lines = {0};
    restore_lines(pem, &lines);
    bool ok = (*file >= 0 && write(*file, lines.data, lines.len) == (ssize_t)lines.len) ||
              error_from_errno(err, "cannot keep [ssl_ca] in memory");
    buf_free(&lines);
    return ok ? arena_format(arena, "/proc/self/fd/%d", *file).ptr : NULL;
}

bool sql_remote_read(const SourceSetup *setup, const char *user_option, Arena *arena,
                     SqlRemote *remote, Error *err)
{
    Str host = sql_option_text(setup, "host");
    if (!is_network_host(host))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[host] must be one host name or IP address, not a socket or a URL");
    *remote = (SqlRemote){
        .host = arena_copy_str(arena, host).ptr,
        .user = arena_copy_str(arena, sql_option_text(setup, user_option)).ptr,
        .password = arena_copy_str(arena, sql_option_text(setup, "password")).ptr,
        .database = arena_copy_str(arena, sql_option_text(setup, "database")).ptr,
        .port = (int)sql_option_integer(setup, "port"),
    };
    /* The libraries would take the name of the server's account for these. */
    if (!*remote->user || !*remote->database)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] must not be empty",
                         *remote->user ? "database" : user_option);
    const Json *tls = json_get(setup->values, "ssl_enabled");
    if (!tls || tls->type != JSON_BOOL || !tls->boolean)
        return true;
    remote->authorities = authorities_path(sql_option_text(setup, "ssl_ca"), arena, err);
    return remote->authorities;
}

SqlWait sql_remote_wait(Task *task, int socket, bool to_read, int64_t deadline_millis, Error *err)
{
    if (!task_check(task, err))
        return SQL_WAIT_FAILED;
    struct pollfd watched = {.fd = socket, .events = to_read ? POLLIN : POLLOUT};
    if (poll(&watched, 1, WAIT_SLICE_MILLIS) > 0)
        return SQL_WAIT_READY;
    if (clock_millis() < deadline_millis)
        return SQL_WAIT_AGAIN;
    error_set(err, ERR_UNAVAILABLE,
              "the database did not answer in time: see [connect_timeout] and [read_timeout]");
    return SQL_WAIT_FAILED;
}
