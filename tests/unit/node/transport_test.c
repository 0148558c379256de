#include "base/clock.h"
#include "base/cpu.h"
#include "node/transport/protocol.h"
#include "support/scripted_server.h"
#include "support/test_peers.h"

#define REPLY(type, rest) "HTTP/1.1 200 OK\r\nContent-Type: " type "\r\n" rest
#define EMPTY_REPLY REPLY(PEER_WHOLE_TYPE, "Content-Length: 0\r\n\r\n")
#define TO(id, ...) ((PeerCall){.node = STR(id), .action = __VA_ARGS__})

static Node *a, *b;
static Arena *arena;
static Error err;
static Errands errands;
static const Str targets[] = {STR_INIT("a"), STR_INIT("b")};

static int start_pair(void **state UNUSED)
{
    peer_events = (PeerEvents){0};
    errands = ERRANDS_INIT;
    arena = arena_create(NULL);
    a = test_peer_start("a", "");
    b = test_peer_start("b", "");
    test_peer_knows(a, test_peer_address(b));
    return 0;
}

static int stop_pair(void **state UNUSED)
{
    errands_await(&errands);
    arena_free(arena);
    test_peer_stop(a);
    test_peer_stop(b);
    return 0;
}

static void bodies_of_any_size_cross_on_one_connection(void **state UNUSED)
{
    static const size_t sizes[] = {0, 1, 1000, 65535, 65536, 1 << 17, 20 << 20, 3};
    Rng rng = {1};
    uint64_t *words = arena_array(arena, uint64_t, (20 << 20) / 8);
    for (size_t i = 0; i < (20 << 20) / 8; i++)
        words[i] = rng_next(&rng);
    int64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_echoes(a, "a", &echo_action, (Str){(char *)words, sizes[i]});
        assert_echoes(a, "b", &echo_action, (Str){(char *)words, sizes[i]});
        total += (int64_t)sizes[i];
    }
    TransportStats stats = transport_stats(a->transport);
    assert_int_equal(stats.connections_opened, 1);
    assert_int_equal(stats.sent_count, COUNT_OF(sizes));
    assert_int_equal(stats.received_bytes, total);
    PeerLoad load = peer_load(a, STR("b"));
    assert_true(load.reachable && load.in_flight == 0 && load.latency_nanos > 0);
    assert_false(peer_load(a, STR("c")).reachable);
}

static void errors_cross_whole(void **state UNUSED)
{
    Error sent = {.kind = ERR_SCRIPT,
                  .cause_kind = ERR_ARITHMETIC,
                  .shard = 7,
                  .reason = "outer",
                  .cause_reason = "inner",
                  .index = "things",
                  .excerpt = {12, 10, 13, "1/0"}};
    Buf body = {0};
    wire_put_error(&body, &sent);
    assert_false(peer_call(a, &TO("b", &fail_action, .body = buf_str(&body)), arena, &err));
    assert_true(err.kind == ERR_SCRIPT && err.cause_kind == ERR_ARITHMETIC && err.shard == 7);
    assert_string_equal(err.reason, "outer");
    assert_string_equal(err.cause_reason, "inner");
    assert_string_equal(err.index, "things");
    assert_memory_equal(&err.excerpt, &sent.excerpt, offsetof(ErrorExcerpt, text) + 3);
    for (size_t len = 0; len < body.len; len++)
        assert_false(peer_error_read((Str){body.data, len}, &err));
    buf_free(&body);
}

static void a_misdirected_call_never_runs(void **state UNUSED)
{
    PeerCall call = TO("b", &echo_action, .body = {arena_alloc(arena, 8 << 20), 8 << 20});
    assert_call_fails(a, TO("c", &echo_action), ERR_NODE_UNREACHABLE, "not in the cluster");
    assert_call_fails(a, TO("b", &(PeerAction){.name = "new"}), ERR_NODE_UNREACHABLE, "[new]");
    assert_call_fails(a, TO("b", &echo_action, .revision = TEST_NEWEST_REVISION + 1), ERR_NO_LEADER,
                      "behind");
    PeerAddress address = test_peer_address(b);
    address.session = STR("earlier");
    test_peer_knows(a, address);
    assert_call_fails(a, call, ERR_NODE_UNREACHABLE, "has restarted");
    address.id = STR("c");
    test_peer_knows(a, address);
    assert_call_fails(a, TO("c", &echo_action), ERR_NODE_UNREACHABLE, "but reached [b]");
    test_peer_knows(a, test_peer_address(b));
    b->cluster_name = STR("other");
    assert_call_fails(a, call, ERR_NODE_UNREACHABLE, "a node of [other]");
    assert_int_equal(peer_events.started, 0);
    Envelope envelope;
    assert_false(envelope_read(STR("fwAAAAAAAA=="), arena, &envelope, &err));
    assert_non_null(strstr(err.reason, "wire version [127]"));
}

static void reserved_calls_pass_full_budgets(void **state UNUSED)
{
    Str body = {arena_alloc(arena, 1 << 20), 1 << 20};
    Budget small;
    budget_init(&small, "small", 100000, NULL);
    Arena *tight = arena_create(&small);
    assert_false(peer_call(a, &TO("b", &echo_action, .body = body), tight, &err));
    assert_int_equal(err.kind, ERR_BREAKER);
    assert_ok(peer_call(a, &TO("b", &reserved_echo_action, .body = body), tight, &err), err);
    arena_free(tight);
    assert_int_equal(small.used, 0);
    b->body_budget.limit = b->request_budget.limit = 0;
    assert_call_fails(a, TO("b", &echo_action, .body = body), ERR_BREAKER, "inflight_requests");
    assert_echoes(a, "b", &reserved_echo_action, body);
}

static void await_others(void *count)
{
    assert_eventually(peer_events.started == *(int *)count);
    peer_events.released = 1;
}

static void calls_run_side_by_side(void **state UNUSED)
{
    PeerCall calls[22];
    int held = 20;
    Str large = {arena_alloc(arena, 1 << 20), 1 << 20};
    for (int i = 0; i < held; i++)
        calls[i] = TO("b", &hold_action, .body = i % 4 ? STR_NONE : large);
    calls[20] = TO("c", &hold_action);
    calls[21] = TO("a", &frames_action, .body = STR("3"));
    peer_call_all(a, calls, COUNT_OF(calls), arena, await_others, &held);
    for (int i = 0; i < held; i++)
        assert_str_is(calls[i].reply, "a");
    assert_int_equal(calls[20].error->kind, ERR_NODE_UNREACHABLE);
    assert_int_equal(calls[21].reply.len, 3 * TEST_FRAME_BYTES);
}

static PeerStream *open_frames(Str target, const char *body, Arena *owner)
{
    PeerCall call = {.node = target, .action = &frames_action, .body = str_from(body)};
    PeerStream *stream = peer_stream_open(a, &call, owner, &err);
    assert_ok(stream, err);
    return stream;
}

static void read_frames(PeerStream *stream, int from, int to)
{
    for (int i = from; i < to; i++) {
        Str frame;
        assert_ok(peer_stream_read(stream, &frame, &err), err);
        assert_int_equal(frame.len, TEST_FRAME_BYTES);
        assert_true(frame.ptr[0] == (char)i && !memcmp(frame.ptr, frame.ptr + 1, frame.len - 1));
    }
}

static void streams_end_or_fail_after_their_frames(void **state UNUSED)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        PeerStream *whole = open_frames(targets[i], "5", arena);
        PeerStream *failing = open_frames(targets[i], "3!", arena);
        read_frames(failing, 0, 3);
        read_frames(whole, 0, 5);
        for (int again = 0; again < 2; again++) {
            Str frame;
            assert_true(peer_stream_read(whole, &frame, &err) && !frame.ptr);
            assert_false(peer_stream_read(failing, &frame, &err));
            assert_string_equal(err.reason, "failed after 3");
        }
    }
}

static void an_unread_stream_waits_and_goes_with_its_arena(void **state UNUSED)
{
    Budget small;
    budget_init(&small, "small", 8LL * TEST_FRAME_BYTES, NULL);
    Arena *owner = arena_create(&small);
    PeerStream *stream = open_frames(STR("b"), "100000", owner);
    read_frames(stream, 0, 2);
    usleep(100000);
    assert_in_range(peer_events.frames, 2, 200);
    read_frames(stream, 2, 50);
    assert_int_equal(peer_load(a, STR("b")).in_flight, 1);
    arena_free(owner);
    assert_int_equal(peer_load(a, STR("b")).in_flight, 0);
    assert_eventually(peer_events.finished == 1);
}

static void once_started(void *context)
{
    assert_eventually(peer_events.started > peer_events.cancelled);
    (*(void (**)(void))context)();
}

static Task task;

static void cancel_task(void)
{
    task.cancelled = true;
}

static void restart_b(void)
{
    test_peer_knows(a, (PeerAddress){STR("b"), STR("later"), transport_url(b->transport)});
}

static void drop_b(void)
{
    transport_set_peers(a->transport, NULL, 0);
}

static void interrupt_a(void)
{
    transport_interrupt(a->transport);
}

static void stop_b(void)
{
    transport_stop(b->transport);
}

static void assert_held_call_ends(PeerCall call, void (*event)(void), ErrorKind kind,
                                  const char *reason)
{
    test_peer_knows(a, test_peer_address(b));
    task_begin(&task, NULL, 1 << 20);
    call.task = &task;
    errand_start(&errands, once_started, &event);
    assert_call_fails(a, call, kind, reason);
    errands_await(&errands);
    task_end(&task);
}

static void a_call_ends_with_its_task_or_peer_and_cancels_the_handler(void **state UNUSED)
{
    static const struct {
        void (*event)(void);
        ErrorKind kind;
        const char *reason;
    } endings[] = {{cancel_task, ERR_CANCELLED, ""},
                   {restart_b, ERR_NODE_LOST, "restarted"},
                   {drop_b, ERR_NODE_LOST, "left the cluster"},
                   {interrupt_a, ERR_NODE_LOST, "this node is stopping"}};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        assert_held_call_ends(TO("b", &hold_action), endings[i].event, endings[i].kind,
                              endings[i].reason);
        assert_eventually(peer_events.cancelled == (int)i + 1);
    }
    assert_call_fails(a, TO("b", &echo_action), ERR_NODE_UNREACHABLE, "this node is stopping");
    assert_held_call_ends(TO("a", &hold_action), cancel_task, ERR_CANCELLED, "");
}

static void a_reserved_handler_outlasts_its_caller(void **state UNUSED)
{
    assert_held_call_ends(TO("b", &reserved_hold_action), cancel_task, ERR_CANCELLED, "");
    usleep(50000);
    peer_events.released = 1;
    assert_eventually(peer_events.finished == 1);
}

static void a_stopped_peer_is_lost_and_then_unreachable(void **state UNUSED)
{
    assert_held_call_ends(TO("b", &hold_action), stop_b, ERR_NODE_LOST, "node [b]");
    assert_call_fails(a, TO("b", &echo_action), ERR_NODE_UNREACHABLE, "cannot reach node [b]");
}

static void deadlines_end_calls(void **state UNUSED)
{
    task_begin(&task, NULL, 1 << 20);
    task.deadline_nanos = clock_nanos() + 20LL * NANOS_PER_MILLI;
    assert_call_fails(a, TO("b", &hold_action, .task = &task), ERR_TIMEOUT, "");
    task_end(&task);
    assert_echoes(a, "b", &echo_action, STR("opens a connection"));
    assert_call_fails(a, TO("b", &hold_action, .timeout_millis = 20), ERR_NODE_LOST, "timed out");
}

static void know_scripted(Node *node, ScriptedServer *server)
{
    scripted_server_open(server);
    test_peer_knows(node, (PeerAddress){STR("s"), STR("1"), str_from(server->url)});
}

static void a_call_is_not_sent_twice(void **state UNUSED)
{
    static const ScriptedReply replies[] = {
        {STR_INIT(EMPTY_REPLY), false}, {STR_INIT(""), true}, {STR_INIT(EMPTY_REPLY), false}};
    ScriptedServer server;
    know_scripted(a, &server);
    scripted_server_play(&server, replies, COUNT_OF(replies));
    assert_echoes(a, "s", &echo_action, STR(""));
    /* A second delivery would get the third reply, and succeed. */
    assert_call_fails(a, TO("s", &echo_action), ERR_NODE_LOST, "connection was closed");
    assert_echoes(a, "s", &echo_action, STR(""));
    drop_b();
    scripted_server_close(&server);
}

static void a_cut_or_foreign_reply_is_never_whole(void **state UNUSED)
{
#define FRAME(kind) kind "\1\0\0\0\0\0\0\0x"
    static const ScriptedReply replies[] = {
        {STR_INIT(REPLY(PEER_WHOLE_TYPE, "Content-Length: 2\r\n\r\nx")), true},
        {STR_INIT(REPLY(PEER_STREAM_TYPE, "\r\n") FRAME("\1")), true},
        {STR_INIT(REPLY(PEER_STREAM_TYPE, "\r\n") FRAME("\1") "\2\1"), true},
        {STR_INIT(REPLY(PEER_STREAM_TYPE, "\r\n") FRAME("\7")), true},
        {STR_INIT(REPLY(PEER_STREAM_TYPE, "\r\n") FRAME("\3")), true},
        {STR_INIT(REPLY(PEER_STREAM_TYPE, "\r\n")), true},
        {STR_INIT(REPLY(PEER_ERROR_TYPE, "\r\n")), true},
        {STR_INIT(REPLY("application/json", "\r\n{}")), true},
    };
    for (size_t i = 0; i < COUNT_OF(replies); i++) {
        ScriptedServer server;
        know_scripted(a, &server);
        scripted_server_play(&server, &replies[i], 1);
        assert_call_fails(a, TO("s", &echo_action), ERR_NODE_LOST, "no whole reply");
        drop_b();
        scripted_server_close(&server);
    }
}

static void a_silent_peer_is_given_up_and_found_again(void **state UNUSED)
{
    Node *hasty = test_peer_try_start("h", "", 100, &err);
    ScriptedServer server;
    know_scripted(hasty, &server);
    assert_call_fails(hasty, TO("s", &echo_action), ERR_NODE_LOST, "does not answer pings");
    assert_call_fails(hasty, TO("s", &echo_action), ERR_NODE_UNREACHABLE, "does not answer pings");
    assert_false(peer_load(hasty, STR("s")).reachable);
    static const ScriptedReply answer = {STR_INIT(EMPTY_REPLY), false};
    scripted_server_play(&server, &answer, 1);
    assert_eventually(peer_load(hasty, STR("s")).reachable);
    assert_echoes(hasty, "s", &echo_action, STR(""));
    test_peer_stop(hasty);
    scripted_server_close(&server);
}

static void hog_the_slot_until_pinged(void *unused UNUSED)
{
    cpu_acquire();
    peer_events.frames = 1;
    assert_eventually(transport_stats(b->transport).sent_count > 0);
    cpu_release();
}

static void a_busy_peer_still_answers_pings(void **state UNUSED)
{
    cpu_start(1);
    errand_start(&errands, hog_the_slot_until_pinged, NULL);
    assert_eventually(peer_events.frames);
    assert_echoes(a, "b", &echo_action, STR("after a ping"));
    cpu_acquire();
    assert_echoes(a, "b", &echo_action, STR("needs the caller's slot"));
    assert_true(cpu_pause());
    assert_echoes(a, "a", &echo_action, STR("borrows a slot"));
    assert_false(cpu_pause());
    cpu_stop();
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, start_pair, stop_pair)
    const struct CMUnitTest tests[] = {
        TEST(bodies_of_any_size_cross_on_one_connection),
        TEST(errors_cross_whole),
        TEST(a_misdirected_call_never_runs),
        TEST(reserved_calls_pass_full_budgets),
        TEST(calls_run_side_by_side),
        TEST(streams_end_or_fail_after_their_frames),
        TEST(an_unread_stream_waits_and_goes_with_its_arena),
        TEST(a_call_ends_with_its_task_or_peer_and_cancels_the_handler),
        TEST(a_reserved_handler_outlasts_its_caller),
        TEST(a_stopped_peer_is_lost_and_then_unreachable),
        TEST(deadlines_end_calls),
        TEST(a_call_is_not_sent_twice),
        TEST(a_cut_or_foreign_reply_is_never_whole),
        TEST(a_silent_peer_is_given_up_and_found_again),
        TEST(a_busy_peer_still_answers_pings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
