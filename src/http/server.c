/* The listening socket and the libmicrohttpd daemon. Requests are in exchange.c. */
#include "http/server.h"
#include "http/exchange.h"
#include "http/url.h"
#include "http/watchdog.h"
#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    CONNECTION_MEMORY_BYTES = 32 << 10, /* The library clears it for each request. */
    THREAD_STACK_BYTES = 8 << 20,
    MAX_CONNECTIONS = 16384,
    DEFAULT_STALL_MILLIS = 60000,
    STOP_GRACE_MILLIS = 3000,
    KEEPALIVE_SECONDS = 15,
};

/* Only forward secrecy and authenticated ciphers, the cheapest first. */
#define TLS_PRIORITIES                                                                       \
    "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-RSA:-CIPHER-ALL:+AES-128-GCM:+AES-256-GCM:" \
    "+CHACHA20-POLY1305:%SERVER_PRECEDENCE"

struct HttpServer {
    Arena *arena;
    HttpServerConfig config;
    int listener;
    int port;
    const char *url;
    Watchdog *watchdog;
    struct MHD_Daemon *daemon;
};

typedef union Address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

static in_port_t *port_of(Address *address)
{
    return address->any.sa_family == AF_INET6 ? &address->v6.sin6_port : &address->v4.sin_port;
}

static bool find_address(const HttpServerConfig *config, Address *address, Error *err)
{
    Str host = str_from(config->host);
    if (!url_host_is_loopback(host) && !(config->has_login && config->tls.key.len))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "cannot listen on [%s]: a server with no login listens only on loopback, "
                         "such as 127.0.0.1",
                         config->host);
    const char *name = str_equals_ignoring_case(host, STR("localhost")) ? "127.0.0.1"
                       : str_is(host, "[::1]")                          ? "::1"
                                                                        : config->host;
    struct addrinfo *found;
    int status = getaddrinfo(name, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "cannot listen on [%s]: %s", config->host,
                         gai_strerror(status));
    memcpy(address, found->ai_addr, MIN(found->ai_addrlen, sizeof *address));
    freeaddrinfo(found);
    *port_of(address) = htons((uint16_t)config->port);
    return true;
}

static bool set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) == 0;
}

static bool start_listening(HttpServer *server, Error *err)
{
    const HttpServerConfig *config = &server->config;
    Address address = {0};
    if (!find_address(config, &address, err))
        return false;
    socklen_t size = sizeof address;
    int fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    server->listener = fd;
    /* Accepted sockets inherit the options. */
    if (fd < 0 || !set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) ||
        !set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1) ||
        !set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS) ||
        !set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_SECONDS) ||
        !set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1) || bind(fd, &address.any, size) != 0 ||
        listen(fd, SOMAXCONN) != 0 || getsockname(fd, &address.any, &size) != 0)
        return error_from_errno(err, "cannot listen on port %d of %s", config->port, config->host);
    char name[NI_MAXHOST] = "";
    getnameinfo(&address.any, size, name, sizeof name, NULL, 0, NI_NUMERICHOST);
    server->port = ntohs(*port_of(&address));
    server->url =
        url_of_server(server->arena, config->tls.key.len, str_from(name), server->port).ptr;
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

/* A quarter of the descriptors is kept for data files. Some connections are always left over, on
 * which to say that there are too many. */
static unsigned settle_connection_limit(HttpServerConfig *config)
{
    struct rlimit descriptors = {.rlim_cur = 1024};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    size_t most = MIN(descriptors.rlim_cur / 4 * 3, MAX_CONNECTIONS);
    size_t wanted = config->max_connections ? config->max_connections : most;
    config->max_connections = MIN(wanted, most - most / 8);
    return (unsigned)MIN(2 * wanted, most);
}

static bool start_daemon(HttpServer *server, Error *err)
{
    int64_t stall_millis = server->config.stall_millis;
    server->watchdog = watchdog_start(stall_millis > 0 ? stall_millis : DEFAULT_STALL_MILLIS);
    if (!server->watchdog)
        return error_set(err, ERR_INTERNAL, "cannot start a thread");
    const TlsIdentity *tls = &server->config.tls;
    struct MHD_OptionItem tls_options[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)tls->certificate.ptr},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)tls->key.ptr},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_END, 0, NULL},
    };
    if (tls->key.len == 0)
        tls_options[0].option = MHD_OPTION_END;
    /* clang-format off */
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
            MHD_USE_SUPPRESS_DATE_NO_CLOCK | (tls->key.len ? MHD_USE_TLS : 0),
        0, NULL, NULL, exchange_advance, NULL,
        MHD_OPTION_LISTEN_SOCKET, server->listener,
        MHD_OPTION_CONNECTION_LIMIT, settle_connection_limit(&server->config),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY_BYTES,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)THREAD_STACK_BYTES,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server->watchdog,
        MHD_OPTION_URI_LOG_CALLBACK, exchange_begin, &server->config,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_end, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_escapes, NULL,
        MHD_OPTION_ARRAY, tls_options,
        MHD_OPTION_END);
    /* clang-format on */
    return server->daemon || error_from_errno(err, "cannot start the HTTP server");
}

HttpServer *http_server_start(const HttpServerConfig *config, Error *err)
{
    Arena *arena = arena_create(NULL);
    HttpServer *server = arena_new(arena, HttpServer);
    *server = (HttpServer){.arena = arena, .config = *config, .listener = -1};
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

HttpCensus http_server_census(const HttpServer *server, Arena *arena)
{
    return watchdog_census(server->watchdog, arena);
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
    arena_free(server->arena);
}
