/* What the client sends, and what it sends again. */
#include "http/client.h"
#include "http/server.h"
#include "support/scripted_server.h"
#include "support/test.h"

#define FINE STR("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")

/* The second call is read by the server, which then hangs up. */
static bool survives_a_lost_reply(const char *method, size_t *requests)
{
    ScriptedReply replies[] = {{FINE, false}, {STR_NONE, true}, {FINE, false}};
    ScriptedServer server;
    scripted_server_open(&server);
    scripted_server_play(&server, replies, COUNT_OF(replies));
    Error err;
    HttpClient *client = http_client_create(server.url, &err);
    HttpCall call = {.method = method, .target = STR("/")};
    assert_ok(client && http_client_call(client, &call, &(HttpReply){0}, &err), err);
    bool ok = http_client_call(client, &call, &(HttpReply){0}, &err);
    http_client_free(client);
    scripted_server_close(&server);
    *requests = server.requests;
    return ok;
}

static void only_a_post_is_never_sent_twice(void **state UNUSED)
{
    size_t requests;
    assert_true(survives_a_lost_reply("GET", &requests));
    assert_int_equal(requests, 3);
    assert_false(survives_a_lost_reply("POST", &requests));
    assert_int_equal(requests, 2);
}

static void echo_headers(void *context UNUSED, const HttpRequest *request, HttpResponse *response)
{
    response->status = http_request_header(request, "X-Empty").ptr ? 200 : 400;
    buf_append_str(&response->body, http_request_header(request, "Content-Length"));
}

static void an_empty_header_and_an_empty_body_are_sent(void **state UNUSED)
{
    Error err;
    HttpServer *server =
        http_server_start(&(HttpServerConfig){.host = "127.0.0.1", .handle = echo_headers}, &err);
    assert_ok(server, err);
    HttpClient *client = http_client_create(http_server_url(server), &err);
    HttpReply reply = {0};
    assert_ok(client && http_client_add_header(client, STR("X-Empty"), STR(""), &err) &&
                  http_client_call(client, &(HttpCall){.method = "POST", .target = STR("/")},
                                   &reply, &err),
              err);
    assert_int_equal(reply.status, 200);
    assert_str_is(reply.body, "0");
    http_client_free(client);
    http_server_stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_post_is_never_sent_twice),
        cmocka_unit_test(an_empty_header_and_an_empty_body_are_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
