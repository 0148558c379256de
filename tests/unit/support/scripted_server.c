#include "support/scripted_server.h"
#include "base/memory.h"
#include <arpa/inet.h>
#include <stdio.h>
#include <unistd.h>

typedef struct Connection {
    ScriptedServer *server;
    int fd;
} Connection;

void scripted_server_open(ScriptedServer *server)
{
    *server =
        (ScriptedServer){.listener = socket(AF_INET, SOCK_STREAM, 0), .errands = ERRANDS_INIT};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    if (server->listener < 0 || bind(server->listener, (struct sockaddr *)&address, size) != 0 ||
        listen(server->listener, SOMAXCONN) != 0 ||
        getsockname(server->listener, (struct sockaddr *)&address, &size) != 0)
        abort();
    snprintf(server->url, sizeof server->url, "http://127.0.0.1:%d", ntohs(address.sin_port));
}

static bool read_request(int fd)
{
    uint32_t last_four = 0;
    for (uint8_t byte; last_four != 0x0D0A0D0A; last_four = last_four << 8 | byte)
        if (recv(fd, &byte, 1, 0) != 1)
            return false;
    return true;
}

static void converse(void *context)
{
    Connection *connection = context;
    ScriptedServer *server = connection->server;
    while (read_request(connection->fd)) {
        size_t turn = server->requests++;
        const ScriptedReply *reply = &server->replies[MIN(turn, server->reply_count - 1)];
        if (reply->bytes.len)
            send(connection->fd, reply->bytes.ptr, reply->bytes.len, MSG_NOSIGNAL);
        if (reply->hangs_up)
            break;
    }
    close(connection->fd);
    free(connection);
}

static void accept_all(void *context)
{
    ScriptedServer *server = context;
    for (int fd; (fd = accept(server->listener, NULL, NULL)) >= 0;) {
        Connection *connection = memory_new(Connection);
        *connection = (Connection){server, fd};
        errand_start(&server->errands, converse, connection);
    }
}

void scripted_server_play(ScriptedServer *server, const ScriptedReply *replies, size_t count)
{
    server->replies = replies;
    server->reply_count = count;
    errand_start(&server->errands, accept_all, server);
}

void scripted_server_close(ScriptedServer *server)
{
    shutdown(server->listener, SHUT_RDWR);
    errands_await(&server->errands);
    close(server->listener);
}
