/* Odd listings, and the calls that write, against a store that only records them. */
#include "http/s3/listing.h"
#include "http/server.h"
#include "support/arena_fixture.h"
#include "support/test.h"
#include <pthread.h>

#define PAGE(members) "<ListBucketResult>" members "</ListBucketResult>"
#define WHOLE "<IsTruncated>false</IsTruncated>"

static void keys_are_decoded_only_if_the_page_says_so(void **state)
{
    S3Page page;
    Error err;
    assert_ok(s3_read_page(STR(PAGE(WHOLE "<Contents><Key> a+b%21&amp;</Key></Contents>")), *state,
                           &page, &err),
              err);
    assert_str_is(page.objects.items[0].key, " a+b%21&");
    assert_ok(s3_read_page(STR(PAGE("<Contents><Key>a+b%2B</Key><Size>7</Size></Contents>"
                                    "<EncodingType>url</EncodingType>" WHOLE)),
                           *state, &page, &err),
              err);
    assert_str_is(page.objects.items[0].key, "a b+");
    assert_int_equal(page.objects.items[0].size, 7);
    assert_int_equal(page.token.len, 0);
}

static void nothing_but_a_whole_page_passes_for_one(void **state)
{
    static const char *const cases[] = {
        "",
        "<html>" WHOLE "</html>",
        "<ListBucketResult>" WHOLE,
        PAGE(""),
        PAGE(WHOLE) "<more/>",
        PAGE("<IsTruncated>true</IsTruncated><NextMarker>a</NextMarker>"),
        PAGE(WHOLE "<Contents><Size>1</Size></Contents>"),
        PAGE(WHOLE "<Contents><Key>a</Key><Size>-1</Size></Contents>"),
        "<!DOCTYPE a [<!ENTITY b \"c\">]>" PAGE(WHOLE),
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error err;
        assert_false(s3_read_page(str_from(cases[i]), *state, &(S3Page){0}, &err));
        assert_int_equal(err.kind, ERR_IO);
    }
}

typedef struct Store {
    pthread_mutex_t lock;
    Buf calls;
    int puts;
} Store;

static void record(void *context, const HttpRequest *request, HttpResponse *response)
{
    Store *store = context;
    pthread_mutex_lock(&store->lock);
    buf_format(&store->calls, "%s %.*s", request->method_name, STR_ARG(request->path));
    VEC_FOR_EACH(param, &request->params)
        buf_format(&store->calls, " %.*s=%.*s", STR_ARG(param->name), STR_ARG(param->value));
    buf_format(&store->calls, " [%.*s]\n", STR_ARG(request->body));
    *response = (HttpResponse){.status = request->method == HTTP_DELETE ? 404 : 200};
    if (request->method == HTTP_PUT && !store->puts++) {
        response->status = 409;
        buf_format(&response->body, "<Error><Code>OperationAborted</Code></Error>");
    } else if (request->method == HTTP_GET) {
        buf_format(&response->body, "<ListAllMyBucketsResult>%s</ListAllMyBucketsResult>",
                   request->params.len == 1 ? "<ContinuationToken>t/1</ContinuationToken>"
                                            : "<Buckets><Bucket><Name>b</Name></Bucket></Buckets>");
    }
    pthread_mutex_unlock(&store->lock);
}

static void calls_are_repeated_and_paged_as_the_store_asks(void **state)
{
    Store store = {.lock = PTHREAD_MUTEX_INITIALIZER};
    Task task;
    task_begin(&task, NULL, INT64_MAX);
    Error err;
    HttpServer *server = http_server_start(&(HttpServerConfig){.host = "127.0.0.1",
                                                               .max_body_bytes = 1 << 20,
                                                               .budget = &task.budget,
                                                               .handle = record,
                                                               .context = &store},
                                           &err);
    assert_ok(server, err);
    S3Config config = {str_from(http_server_url(server)), STR("here"), STR("key"), STR("secret"),
                       .max_attempts = 2};
    S3Client *client = s3_client_create(&config, task.arena, &err);
    S3Bucket bucket;
    assert_ok(client && s3_bucket_open(client, STR("b"), &task, task.arena, &bucket, &err), err);
    assert_ok(s3_put(&bucket, STR("a b/../~"), STR("one"), &err), err);
    assert_ok(s3_delete(&bucket, STR("gone"), &err), err);
    assert_false(s3_delete(&bucket, STR(""), &err));
    StrList names;
    assert_ok(s3_list_buckets(client, &task, *state, &names, &err), err);
    assert_int_equal(names.len, 1);

    http_server_stop(server);
    assert_str_is(buf_str(&store.calls),
                  "PUT /b/a%20b/../~ [one]\nPUT /b/a%20b/../~ [one]\nDELETE /b/gone []\n"
                  "GET / max-buckets=1000 []\nGET / continuation-token=t/1 max-buckets=1000 []\n");
    buf_free(&store.calls);
    task_end(&task);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_are_decoded_only_if_the_page_says_so),
        cmocka_unit_test(nothing_but_a_whole_page_passes_for_one),
        cmocka_unit_test(calls_are_repeated_and_paged_as_the_store_asks),
    };
    return cmocka_run_group_tests(tests, arena_fixture_setup, arena_fixture_teardown);
}
