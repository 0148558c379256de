/* What the REST API cannot be made to show: stalls, failing streams, and stopping mid-request. */
#include "http/client.h"
#include "http/server.h"
#include "support/test.h"
#include <arpa/inet.h>
#include <unistd.h>

enum { STALL_MILLIS = 100, PATIENCE_MILLIS = 20000 };

static Budget budget;
static HttpServer *server;
static _Atomic int started, finished;

#define AWAIT(condition)                                 \
    for (int waited = 0; !(condition); waited++) {       \
        if (waited > PATIENCE_MILLIS)                    \
            fail_msg("never came true: %s", #condition); \
        usleep(1000);                                    \
    }

static HttpChunk never_end(void *state UNUSED, Buf *chunk)
{
    buf_format(chunk, "%65536s", "");
    return HTTP_CHUNK_MORE;
}

static HttpChunk break_off(void *state UNUSED, Buf *chunk UNUSED)
{
    return HTTP_CHUNK_FAILED;
}

static void finish(void *state UNUSED)
{
    finished++;
}

static void handle(void *context UNUSED, const HttpRequest *request, HttpResponse *response)
{
    started++;
    *response = (HttpResponse){.status = 200, .finish = finish};
    buf_format(&response->body, "start");
    if (str_is(request->path, "/endless"))
        response->next = never_end;
    if (str_is(request->path, "/broken"))
        response->next = break_off;
    if (str_is(request->path, "/slow"))
        usleep(3 * STALL_MILLIS * 1000);
    while (str_is(request->path, "/until-abandoned") && !http_request_abandoned(request))
        usleep(1000);
}

static int start(void **state UNUSED)
{
    started = finished = 0;
    budget_init(&budget, "bodies", 1 << 20, NULL);
    Error err;
    server = http_server_start(&(HttpServerConfig){.host = "127.0.0.1",
                                                   .max_body_bytes = 1 << 20,
                                                   .stall_millis = STALL_MILLIS,
                                                   .budget = &budget,
                                                   .handle = handle},
                               &err);
    return !server;
}

static int stop(void **state UNUSED)
{
    if (server)
        http_server_stop(server);
    return started != finished || budget.used != 0;
}

static int send_raw(const char *request)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)http_server_port(server)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(write(fd, request, strlen(request)), strlen(request));
    return fd;
}

static bool call(const char *method, const char *target)
{
    Error err;
    HttpClient *client = http_client_create(http_server_url(server), &err);
    HttpReply reply;
    bool ok = http_client_call(client, &(HttpCall){.method = method, .target = str_from(target)},
                               &reply, &err);
    http_client_free(client);
    return ok && reply.status == 200;
}

static void a_stalled_reader_is_dropped(void **state UNUSED)
{
    int fd = send_raw("GET /endless HTTP/1.1\r\n\r\n");
    AWAIT(finished == 1);
    close(fd);
}

static void a_stalled_sender_gives_its_reservation_back(void **state UNUSED)
{
    int fd = send_raw("PUT / HTTP/1.1\r\nContent-Length: 500000\r\n\r\nabc");
    char byte;
    assert_true(read(fd, &byte, 1) <= 0);
    AWAIT(budget.used == 0);
    assert_int_equal(started, 0);
    close(fd);
}

static void a_failed_stream_is_no_whole_reply(void **state UNUSED)
{
    assert_false(call("GET", "/broken"));
    assert_true(call("HEAD", "/endless"));
}

static void a_handler_sees_its_client_leave(void **state UNUSED)
{
    int fd = send_raw("GET /until-abandoned HTTP/1.1\r\n\r\n");
    AWAIT(started == 1);
    usleep(20000);
    assert_int_equal(finished, 0);
    close(fd);
    AWAIT(finished == 1);
}

static void a_slow_handler_is_answered_even_while_stopping(void **state UNUSED)
{
    int fd = send_raw("GET /slow HTTP/1.1\r\n\r\n");
    AWAIT(started == 1);
    http_server_stop(server);
    server = NULL;
    char reply[256] = {0};
    assert_true(read(fd, reply, sizeof reply - 1) > 0);
    assert_true(str_ends_with(str_from(reply), STR("\r\n\r\nstart")));
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_stalled_reader_is_dropped, start, stop),
        cmocka_unit_test_setup_teardown(a_stalled_sender_gives_its_reservation_back, start, stop),
        cmocka_unit_test_setup_teardown(a_failed_stream_is_no_whole_reply, start, stop),
        cmocka_unit_test_setup_teardown(a_handler_sees_its_client_leave, start, stop),
        cmocka_unit_test_setup_teardown(a_slow_handler_is_answered_even_while_stopping, start,
                                        stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
