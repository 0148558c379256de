/* The listening socket and the libmicrohttpd daemon. Requests are in exchange.c. */
#include "http/server.h"
#include "base/memory.h"
#include "http/exchange.h"
#include "http/url.h"
#include "http/watchdog.h"
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    CONNECTION_MEMORY_BYTES = 32 << 10, /* The library clears it for each request. */
    THREAD_STACK_BYTES = 8 << 20,
    MAX_CONNECTIONS = 16384,
    DEFAULT_STALL_MILLIS = 60000,
    STOP_GRACE_MILLIS = 3000,
};

struct HttpServer {
    HttpServerConfig config;
    int listener;
    int port;
    char *url;
    Watchdog *watchdog;
    struct MHD_Daemon *daemon;
};

typedef union Address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

static Address loopback_address(const char *host, int port)
{
    uint16_t wire_port = htons((uint16_t)port);
    if (strchr(host, ':'))
        return (Address){.v6 = {.sin6_family = AF_INET6,
                                .sin6_port = wire_port,
                                .sin6_addr = IN6ADDR_LOOPBACK_INIT}};
    Address address = {.v4 = {.sin_family = AF_INET, .sin_port = wire_port}};
    if (inet_pton(AF_INET, host, &address.v4.sin_addr) != 1)
        address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return address;
}

static bool start_listening(HttpServer *server, Error *err)
{
    const char *host = server->config.host;
    if (!url_host_is_loopback(str_from(host)))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "cannot listen on [%s]: a server with no login listens only on loopback, "
                         "such as 127.0.0.1",
                         host);
    Address address = loopback_address(host, server->config.port);
    socklen_t size = sizeof address;
    int on = 1;
    int fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    server->listener = fd;
    /* Accepted sockets inherit the options. */
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on) != 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        bind(fd, &address.any, size) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &address.any, &size) != 0)
        return error_from_errno(err, "cannot listen on port %d of %s", server->config.port, host);
    char name[INET_ADDRSTRLEN];
    bool v6 = address.any.sa_family == AF_INET6;
    server->port = ntohs(v6 ? address.v6.sin6_port : address.v4.sin_port);
    server->url = memory_format(
        "http://%s:%d", v6 ? "[::1]" : inet_ntop(AF_INET, &address.v4.sin_addr, name, sizeof name),
        server->port);
    return true;
}

static void on_connection(void *watchdog, struct MHD_Connection *connection, void **watched,
                          enum MHD_ConnectionNotificationCode event)
{
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        *watched = watchdog_add(watchdog, fd);
    } else if (*watched) {
        watchdog_remove(*watched);
    }
}

/* The target is decoded in url.c, after it has been split. */
static size_t leave_escapes(void *unused UNUSED, struct MHD_Connection *connection UNUSED,
                            char *text)
{
    return strlen(text);
}

/* A quarter of the descriptors is kept for data files. */
static unsigned connection_limit(void)
{
    struct rlimit descriptors = {.rlim_cur = 1024};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return (unsigned)MIN(descriptors.rlim_cur / 4 * 3, MAX_CONNECTIONS);
}

static bool start_daemon(HttpServer *server, Error *err)
{
    int64_t stall_millis = server->config.stall_millis;
    server->watchdog = watchdog_start(stall_millis > 0 ? stall_millis : DEFAULT_STALL_MILLIS);
    if (!server->watchdog)
        return error_set(err, ERR_INTERNAL, "cannot start a thread");
    /* clang-format off */
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
            MHD_USE_SUPPRESS_DATE_NO_CLOCK,
        0, NULL, NULL, exchange_advance, NULL,
        MHD_OPTION_LISTEN_SOCKET, server->listener,
        MHD_OPTION_CONNECTION_LIMIT, connection_limit(),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY_BYTES,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)THREAD_STACK_BYTES,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server->watchdog,
        MHD_OPTION_URI_LOG_CALLBACK, exchange_begin, &server->config,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_end, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_escapes, NULL,
        MHD_OPTION_END);
    /* clang-format on */
    return server->daemon || error_from_errno(err, "cannot start the HTTP server");
}

HttpServer *http_server_start(const HttpServerConfig *config, Error *err)
{
    HttpServer *server = memory_new(HttpServer);
    *server = (HttpServer){.config = *config, .listener = -1};
    if (start_listening(server, err) && start_daemon(server, err))
        return server;
    http_server_stop(server);
    return NULL;
}

int http_server_port(const HttpServer *server)
{
    return server->port;
}

const char *http_server_url(const HttpServer *server)
{
    return server->url;
}

void http_server_stop(HttpServer *server)
{
    if (server->daemon) {
        MHD_quiesce_daemon(server->daemon);
        /* Stopping cuts every connection, so first let the replies that are due get out. */
        watchdog_await_idle(server->watchdog, STOP_GRACE_MILLIS);
        MHD_stop_daemon(server->daemon);
    }
    if (server->watchdog)
        watchdog_stop(server->watchdog);
    if (server->listener >= 0)
        close(server->listener);
    free(server->url);
    free(server);
}
