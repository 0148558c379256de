#include "http/link.h"
#include "node/transport/credentials.h"
#include "node/transport/protocol.h"
#include "support/test_peers.h"
#include <signal.h>
#include <sys/stat.h>

static Arena *arena;
static char *folder;
static Error err;
static const PeerCall echo_to_b = {.node = STR_INIT("b"), .action = &echo_action};

static const char *path_of(const char *name)
{
    return arena_format(arena, "%s/%s", folder, name).ptr;
}

/* The settings for the folder `ours`, with one of them naming another file. */
static const char *ours_with(const char *setting, const char *file)
{
    return arena_format(arena, "transport.ssl.directory=%s,transport.ssl.%s=%s", path_of("ours"),
                        setting, path_of(file))
        .ptr;
}

static const char *ours(void)
{
    return ours_with("directory", "ours");
}

static int make_folders(void **state UNUSED)
{
    signal(SIGPIPE, SIG_IGN);
    arena = arena_create(NULL);
    folder = temp_folder_create();
    return !credentials_create(path_of("ours"), &err) ||
           !credentials_create(path_of("theirs"), &err);
}

static int remove_folders(void **state UNUSED)
{
    temp_folder_remove(folder);
    arena_free(arena);
    return 0;
}

static void the_files_are_private_and_never_overwritten(void **state UNUSED)
{
    static const char *const names[] = {"ours", "ours/node.key", "ours/secret"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct stat status;
        assert_int_equal(stat(path_of(names[i]), &status), 0);
        assert_int_equal(status.st_mode & 077, 0);
    }
    assert_false(credentials_create(path_of("ours"), &err));
    assert_int_equal(err.kind, ERR_ALREADY_EXISTS);
}

static void an_unsafe_or_broken_start_is_refused(void **state UNUSED)
{
    assert_ok(file_replace(path_of("short"), STR("hunter2\n"), &err), err);
    const char *const cases[][2] = {
        {"transport.host=0.0.0.0", "trawl certificates"},
        {"network.host=::", "trawl certificates"},
        {"transport.publish_host=node.invalid", "trawl certificates"},
        {arena_format(arena, "%s,transport.host=0.0.0.0", ours()).ptr, "transport.publish_host"},
        {"transport.ssl.key=key", "also needs [transport.ssl.certificate_authorities]"},
        {ours_with("key", "absent"), "absent"},
        {ours_with("key", "theirs/node.key"), "its key cannot be used"},
        {ours_with("certificate_authorities", "theirs/ca.crt"), "not signed by the authority"},
        {ours_with("certificate_authorities", "short"), "not a PEM certificate"},
        {ours_with("secret_file", "short"), "secret must be"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(test_peer_try_start("a", cases[i][0], 0, &err));
        if (!strstr(err.reason, cases[i][1]) || strstr(err.reason, "hunter2"))
            fail_msg("%s: %s", cases[i][0], err.reason);
    }
}

static void the_published_address_can_differ(void **state UNUSED)
{
    Node *node = test_peer_start("a", "transport.publish_host=[::1],transport.publish_port=77");
    assert_str_is(transport_url(node->transport), "http://[::1]:77");
    test_peer_stop(node);
}

static void calls_and_streams_cross_tls(void **state UNUSED)
{
    Node *a = test_peer_start("a", ours()), *b = test_peer_start("b", ours());
    assert_true(str_starts_with(transport_url(b->transport), STR("https://127.0.0.1:")));
    test_peer_knows(a, test_peer_address(b));
    for (size_t size = 1; size < 8 << 20; size *= 7)
        assert_echoes(a, "b", &echo_action, (Str){arena_alloc(arena, size), size});
    Arena *owner = arena_create(NULL);
    PeerCall call = {.node = STR("b"), .action = &frames_action, .body = STR("9")};
    assert_ok(peer_call(a, &call, owner, &err), err);
    assert_int_equal(call.reply.len, 9 * TEST_FRAME_BYTES);
    arena_free(owner);
    test_peer_stop(a);
    test_peer_stop(b);
}

static void strangers_are_refused_on_loopback_too(void **state UNUSED)
{
    const char *const cases[][3] = {
        {ours_with("secret_file", "theirs/secret"), ours(), "cluster's secret"},
        {ours(), ours_with("directory", "theirs"), "certificate"},
        {arena_format(arena, "%s,transport.ssl.verification_mode=full", ours()).ptr, ours(),
         "does not match"},
        {"", ours(), "TLS is off here"},
        {ours(), "", "TLS is on here"},
    };
    peer_events.started = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Node *a = test_peer_start("a", cases[i][0]), *b = test_peer_start("b", cases[i][1]);
        test_peer_knows(a, test_peer_address(b));
        assert_call_fails(a, echo_to_b, ERR_NODE_UNREACHABLE, cases[i][2]);
        test_peer_stop(a);
        test_peer_stop(b);
    }
    assert_int_equal(peer_events.started, 0);
    assert_false(tls_secret_matches(STR("secret"), STR("secre")));
    assert_false(tls_secret_matches(STR("secret"), STR("")));
}

static HttpIntake discard(void *context UNUSED, Str data UNUSED)
{
    return HTTP_TAKEN;
}

/* Posts a well-addressed call with these headers. */
static bool is_answered(const Node *node, Str authority, const char *type, const char *other)
{
    const char *const headers[] = {type, other, NULL};
    HttpLinkConfig config = {transport_url(node->transport).ptr, headers, authority, false};
    HttpLink *link = http_link_create(&config, &err);
    assert_ok(link, err);
    Envelope envelope = {node->cluster_name,      STR("x"),    str_from(node->id),
                         str_from(node->session), STR("echo"), .revision = 0};
    Buf line = {0};
    envelope_write(&envelope, &line);
    http_link_post(link, &(HttpPost){.header = line.data, .receive = discard});
    while (http_link_state(link) != HTTP_LINK_IDLE && http_link_state(link) != HTTP_LINK_FAILED)
        http_links_wait(&link, 1, 1000);
    assert_int_equal(http_link_state(link), HTTP_LINK_IDLE);
    bool answered = str_is(http_link_reply_type(link), PEER_WHOLE_TYPE);
    http_link_free(link);
    buf_free(&line);
    return answered;
}

static void a_web_page_cannot_call(void **state UNUSED)
{
    Node *node = test_peer_start("b", "");
    const char *type = "Content-Type: " PEER_CALL_TYPE;
    assert_true(is_answered(node, STR_NONE, type, NULL));
    assert_false(is_answered(node, STR_NONE, "Content-Type: text/plain", NULL));
    assert_false(is_answered(node, STR_NONE, type, "Origin: http://page.invalid"));
    assert_false(is_answered(node, STR_NONE, type, "Host: page.invalid"));
    test_peer_stop(node);
}

static void the_secret_decides_and_not_the_host(void **state UNUSED)
{
    Node *node = test_peer_start("b", ours());
    Credentials held;
    assert_ok(credentials_load(&node->settings, arena, &held, &err), err);
    const char *type = "Content-Type: " PEER_CALL_TYPE;
    Str login =
        arena_format(arena, "Host: b.invalid\r\nAuthorization: Bearer %.*s", STR_ARG(held.secret));
    assert_true(is_answered(node, held.authority, type, login.ptr));
    assert_false(is_answered(node, held.authority, type, NULL));
    test_peer_stop(node);
}

static void a_certificate_that_names_its_host_passes_full_verification(void **state UNUSED)
{
    TlsIdentity authority, own;
    Str hosts[] = {STR("node.invalid"), STR("::1"), STR("127.0.0.1")};
    assert_ok(tls_make_authority("named", arena, &authority, &err) &&
                  tls_make_identity(&authority, "node", (StrList){hosts, 3}, arena, &own, &err) &&
                  folder_create(path_of("named"), &err) &&
                  file_replace(path_of("named/ca.crt"), authority.certificate, &err) &&
                  file_replace(path_of("named/node.crt"), own.certificate, &err) &&
                  file_replace(path_of("named/node.key"), own.key, &err) &&
                  file_replace(path_of("named/secret"), STR("0123456789abcdef\r\n"), &err),
              err);
    Str settings = arena_format(arena, "%s,transport.ssl.verification_mode=full",
                                ours_with("directory", "named"));
    Node *a = test_peer_start("a", settings.ptr), *b = test_peer_start("b", settings.ptr);
    test_peer_knows(a, test_peer_address(b));
    assert_echoes(a, "b", &echo_action, STR("verified"));
    test_peer_stop(a);
    test_peer_stop(b);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_files_are_private_and_never_overwritten),
        cmocka_unit_test(an_unsafe_or_broken_start_is_refused),
        cmocka_unit_test(the_published_address_can_differ),
        cmocka_unit_test(calls_and_streams_cross_tls),
        cmocka_unit_test(strangers_are_refused_on_loopback_too),
        cmocka_unit_test(a_web_page_cannot_call),
        cmocka_unit_test(the_secret_decides_and_not_the_host),
        cmocka_unit_test(a_certificate_that_names_its_host_passes_full_verification),
    };
    return cmocka_run_group_tests(tests, make_folders, remove_folders);
}
