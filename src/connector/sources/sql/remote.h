/* What the drivers of databases on a network share. */
#pragma once
#include "connector/sources/sql/driver.h"

/* clang-format off */
#define SQL_REMOTE_OPTIONS(user_option)                                            \
    {"host", "Host", OPTION_TEXT, NULL, true, false},                              \
    {"port", "Port", OPTION_INTEGER, NULL, true, false},                           \
    {user_option, "Username", OPTION_TEXT, NULL, true, false},                     \
    {"password", "Password", OPTION_TEXT, NULL, false, true},                      \
    {"database", "Database", OPTION_TEXT, NULL, true, false},                      \
    {"ssl_enabled", "Use TLS and verify the server", OPTION_BOOL, "false", false, false}, \
    {"ssl_ca", "Certificate authorities, in PEM", OPTION_TEXT, NULL, false, false}, \
    {"connect_timeout", "Seconds to connect", OPTION_INTEGER, "30", false, false}, \
    {"retry_count", "Further attempts to connect", OPTION_INTEGER, "3", false, false}
/* clang-format on */

typedef struct SqlRemote {
    const char *host, *user, *password, *database;
    int port;
    const char *authorities; /* The path of a PEM file; NULL without TLS. */
} SqlRemote;

/* The result lasts as long as `arena`. Refuses a host that is not for TCP, since a local socket
 * could log in as the server's own account. */
bool sql_remote_read(const SourceSetup *setup, const char *user_option, Arena *arena,
                     SqlRemote *remote, Error *err);

typedef enum SqlWait { SQL_WAIT_FAILED, SQL_WAIT_READY, SQL_WAIT_AGAIN } SqlWait;

/* Waits a moment for a socket. Fails if the task is cancelled or the deadline has passed. */
SqlWait sql_remote_wait(Task *task, int socket, bool to_read, int64_t deadline_millis, Error *err);
