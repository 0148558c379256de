#include "base/clock.h"
#include "node/remote/remote_cluster.h"
#include "support/test_peers.h"

static Node *a, *b;
static Arena *arena;
static Error err;

static int start_pair(void **state UNUSED)
{
    peer_events = (PeerEvents){0};
    arena = arena_create(NULL);
    a = test_peer_start("a", "");
    b = test_peer_start("b", "");
    b->cluster_name = STR("far");
    return 0;
}

static int stop_pair(void **state UNUSED)
{
    arena_free(arena);
    test_peer_stop(a);
    test_peer_stop(b);
    return 0;
}

static void release(void *cluster)
{
    remote_cluster_release(cluster);
}

/* The last of `count` seeds is b, and the others no longer listen. */
static Remote *remote_b(size_t count)
{
    Str *seeds = arena_array(arena, Str, count);
    for (size_t i = 0; i + 1 < count; i++) {
        Node *gone = test_peer_start("gone", "");
        seeds[i] = arena_copy_str(arena, transport_address(gone->transport));
        test_peer_stop(gone);
    }
    seeds[count - 1] = transport_address(b->transport);
    RemoteConfig config = {STR("eu"), .way = {false, {seeds, count}, 1, 1}};
    RemoteCluster *cluster = remote_cluster_create(a, &config, &(Credentials){0}, &err);
    assert_ok(cluster, err);
    arena_defer(arena, release, cluster);
    return arena_copy(arena, &(Remote){cluster->alias, .cluster = cluster}, sizeof(Remote));
}

static void only_marked_actions_may_be_called(void **state UNUSED)
{
    Remote *remote = remote_b(1);
    assert_call_fails(a, (PeerCall){.remote = remote, .action = &echo_action}, ERR_FORBIDDEN,
                      "may not call [echo]");
    assert_call_fails(a, (PeerCall){.remote = remote, .action = &reserved_hold_action},
                      ERR_FORBIDDEN, "may not call");
    assert_int_equal(peer_events.started, 0);
}

static void frames_arrive_whole_past_dead_seeds(void **state UNUSED)
{
    Remote *remote = remote_b(3);
    for (Compression way = COMPRESS_ALWAYS; way <= COMPRESS_NEVER; way++) {
        remote->cluster->gauge.compression = way;
        int64_t before = transport_stats(a->transport).received_bytes;
        PeerCall call = {.remote = remote, .action = &frames_action, .body = STR("5")};
        PeerStream *stream = peer_stream_open(a, &call, arena, &err);
        assert_ok(stream, err);
        Str frame;
        for (int i = 0; i < 5; i++) {
            assert_ok(peer_stream_read(stream, &frame, &err), err);
            assert_int_equal(frame.len, TEST_FRAME_BYTES);
            assert_true(frame.ptr[0] == i && frame.ptr[frame.len - 1] == i);
        }
        int64_t bytes = transport_stats(a->transport).received_bytes - before;
        assert_true(way == COMPRESS_ALWAYS ? bytes < 1000 : bytes > 5 * TEST_FRAME_BYTES);
    }
}

static void the_first_to_answer_is_read_first(void **state UNUSED)
{
    Remote *remote = remote_b(1);
    PeerCall calls[] = {{.remote = remote, .action = &hold_action},
                        {.remote = remote, .action = &frames_action, .body = STR("1")}};
    PeerStream *streams[COUNT_OF(calls)];
    Str frame;
    peer_streams_open(a, calls, COUNT_OF(calls), arena, streams);
    assert_int_equal(peer_streams_await(streams, COUNT_OF(calls)), 1);
    assert_ok(peer_stream_read(streams[1], &frame, &err), err);
    assert_int_equal(frame.len, TEST_FRAME_BYTES);
    streams[1] = NULL;
    peer_events.released = 1;
    assert_int_equal(peer_streams_await(streams, COUNT_OF(calls)), 0);
    assert_ok(peer_stream_read(streams[0], &frame, &err), err);
    assert_str_is(frame, "a");
}

static void a_deadline_ends_the_call_and_its_handler(void **state UNUSED)
{
    Remote *remote = remote_b(1);
    remote->deadline_millis = 30;
    assert_call_fails(a, (PeerCall){.remote = remote, .action = &hold_action}, ERR_TIMEOUT,
                      "[eu] did not answer");
    assert_eventually(peer_events.cancelled == peer_events.started);
}

static void the_gauge_follows_the_link(void **state UNUSED)
{
    Gauge gauge = GAUGE_INIT;
    assert_true(gauge_wants_compression(&gauge));
    gauge_note_trip(&gauge, NANOS_PER_MILLI / 10, true);
    gauge_note_trip(&gauge, 50 * NANOS_PER_MILLI, true);
    assert_false(gauge_wants_compression(&gauge));
    gauge_note_arrival(&gauge, (Arrival){1 << 20, 4 << 20, 1 << 20, 1000 * NANOS_PER_MILLI});
    assert_int_equal(gauge.wire_bytes_per_second, 1 << 20);
    gauge_note_arrival(&gauge, (Arrival){1 << 15, 1 << 17, 1 << 15, NANOS_PER_MILLI / 100});
    assert_int_equal(gauge.wire_bytes_per_second, 1 << 20); /* A burst proves nothing. */
    assert_true(gauge.plain_bytes_per_second > 1 << 20 && gauge_wants_compression(&gauge));
    for (int exact = 0; exact < 2; exact++) {
        for (int i = 0; i < GAUGE_TRIPS; i++)
            gauge_note_trip(&gauge, 2000 * NANOS_PER_MILLI, exact);
        assert_int_equal(gauge_allow_millis(&gauge, 3000), exact ? 19250 : 3250);
    }
}

#define WITH_PAIR(test) cmocka_unit_test_setup_teardown(test, start_pair, stop_pair)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_PAIR(only_marked_actions_may_be_called),
        WITH_PAIR(frames_arrive_whole_past_dead_seeds),
        WITH_PAIR(the_first_to_answer_is_read_first),
        WITH_PAIR(a_deadline_ends_the_call_and_its_handler),
        cmocka_unit_test(the_gauge_follows_the_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
