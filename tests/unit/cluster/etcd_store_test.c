#include "cluster/store/etcd/protocol/reply.h"
#include "support/test.h"
#include "support/test_etcd.h"
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

static StoreStatus status_of(TestNode *node)
{
    return node->store->type->status(node->store);
}

static void catch_up(TestNode *node)
{
    assert_int_equal(test_node_commit(node, (StoreCommit){0}), ERR_NONE);
}

static ErrorKind swap(TestNode *node, const char *key, int64_t revision, Str value, bool leased)
{
    StoreGuard guard = {str_from(key), revision};
    StoreEntry entry = {.key = guard.key, .value = value, .leased = leased};
    return test_node_commit(node, (StoreCommit){{&guard, 1, 1}, {&entry, 1, 1}});
}

static void watchers_reach_every_reported_revision(void **state)
{
    TestNode *a = test_node_start(*state, "a"), *b = test_node_start(*state, "b");
    assert_int_equal(swap(a, "key", 0, STR(""), false), ERR_NONE);
    test_etcd_call(*state, "kv/put", "{\"key\":\"b3RoZXI=\"}");
    assert_int_equal(swap(b, "key", 0, STR("late"), false), ERR_VERSION_CONFLICT);
    StoreEntry entry = test_node_get(b, "key");
    assert_true(entry.value.ptr && entry.value.len == 0);
    assert_int_equal(swap(b, "key", entry.revision, STR_NONE, false), ERR_NONE);
    test_etcd_call(*state, "kv/put", "{\"key\":\"b3RoZXI=\"}");
    test_node_put(a, "absent", NULL);
    assert_null(test_node_get(a, "key").value.ptr);
    test_node_stop(a);
    test_node_stop(b);
}

/* Writes the keys k0, k1... provided that each is as `node` knows it. */
static StoreCommit rewrite(TestEtcd *etcd, TestNode *node, int count, const char *value)
{
    StoreCommit commit = {0};
    for (int i = 0; i < count; i++) {
        Str key = arena_format(etcd->arena, "k%d", i);
        vec_push(etcd->arena, &commit.guards,
                 (StoreGuard){key, test_node_get(node, key.ptr).revision});
        vec_push(etcd->arena, &commit.entries, (StoreEntry){.key = key, .value = str_from(value)});
    }
    return commit;
}

static void commits_of_any_width_are_atomic(void **state)
{
    TestNode *node = test_node_start(*state, "a");
    const int counts[] = {20, 21, 64, 65, 401, 500, 8001};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        assert_int_equal(test_node_commit(node, rewrite(*state, node, counts[i], "1")), ERR_NONE);
        const char *last = arena_format(((TestEtcd *)*state)->arena, "k%d", counts[i] - 1).ptr;
        assert_int_equal(test_node_get(node, last).revision, test_node_get(node, "k0").revision);
        if (counts[i] > 500)
            continue;
        StoreCommit stale = rewrite(*state, node, counts[i], "2");
        test_node_put(node, last, i % 2 ? NULL : "changed");
        assert_int_equal(test_node_commit(node, stale), ERR_VERSION_CONFLICT);
        assert_str_is(test_node_get(node, "k0").value, "1");
    }
    test_node_stop(node);
}

static void large_values_are_compressed_or_refused(void **state)
{
    enum { LARGE = 4 << 20 };
    TestNode *node = test_node_start(*state, "a");
    uint64_t *words = arena_alloc(((TestEtcd *)*state)->arena, LARGE);
    Str large = {(const char *)words, LARGE}, like_a_frame = STR("\x28\xb5\x2f\xfd?");
    assert_int_equal(swap(node, "zeros", 0, large, false), ERR_NONE);
    assert_true(str_equals(test_node_get(node, "zeros").value, large));
    assert_int_equal(swap(node, "frame", 0, like_a_frame, false), ERR_NONE);
    assert_true(str_equals(test_node_get(node, "frame").value, like_a_frame));
    Rng rng = {1};
    for (size_t i = 0; i < LARGE / sizeof *words; i++)
        words[i] = rng_next(&rng);
    assert_int_equal(swap(node, "noise", 0, large, false), ERR_TOO_LARGE);
    assert_int_equal(swap(node, "noise", 0, str_slice(large, 0, 1600000), false), ERR_TOO_LARGE);
    test_node_stop(node);
}

static void *resume_later(void *etcd)
{
    usleep(700000);
    kill(((TestEtcd *)etcd)->process, SIGCONT);
    return NULL;
}

static void a_commit_that_is_delivered_again_counts_once(void **state)
{
    TestEtcd *etcd = *state;
    TestNode *node = test_node_start(etcd, "a");
    int64_t before = etcd_revision(test_etcd_call(etcd, "kv/put", "{\"key\":\"b3RoZXI=\"}"));
    pthread_t thread;
    kill(etcd->process, SIGSTOP);
    pthread_create(&thread, NULL, resume_later, etcd);
    assert_int_equal(swap(node, "key", 0, STR("1"), false), ERR_NONE);
    pthread_join(thread, NULL);
    assert_int_equal(test_node_get(node, "key").revision, before + 1);
    assert_int_equal(etcd_revision(test_etcd_call(etcd, "kv/put", "{\"key\":\"b3RoZXI=\"}")),
                     before + 2);
    test_node_stop(node);
}

static void an_outage_fails_commits_and_ends_by_itself(void **state)
{
    TestEtcd *etcd = *state;
    TestNode *node = test_node_start(etcd, "a");
    assert_true(status_of(node).holds_lease);
    kill(etcd->process, SIGSTOP);
    assert_int_equal(swap(node, "key", 0, STR("1"), false), ERR_NO_LEADER);
    assert_false(status_of(node).holds_lease);
    assert_int_equal(status_of(node).reachable_millis, 0);
    test_etcd_restart(etcd, "etcd");
    WAIT_UNTIL(status_of(node).holds_lease && status_of(node).reachable_millis > 0);
    test_node_put(node, "key", "2");
    assert_null(status_of(node).halt);
    test_node_stop(node);
}

static void a_lost_lease_is_replaced_and_leaving_revokes_it(void **state)
{
    TestEtcd *etcd = *state;
    TestNode *a = test_node_start(etcd, "a");
    assert_int_equal(swap(a, "member", 0, STR("1"), true), ERR_NONE);
    const Json *leases = json_get(test_etcd_call(etcd, "lease/leases", "{}"), "leases");
    test_etcd_call(
        etcd, "lease/revoke",
        arena_format(etcd->arena, "{\"ID\":\"%" PRId64 "\"}", etcd_integer(leases + 1, "ID")).ptr);
    WAIT_UNTIL(status_of(a).leases_taken > 1);
    assert_int_equal(swap(a, "member", test_node_get(a, "member").revision, STR("2"), true),
                     ERR_NONE);
    TestNode *b = test_node_start(etcd, "b");
    assert_str_is(test_node_get(b, "member").value, "2");
    a->store->type->leave(a->store);
    catch_up(b);
    assert_null(test_node_get(b, "member").value.ptr);
    assert_false(status_of(a).holds_lease);
    test_node_stop(a);
    test_node_stop(b);
}

static void a_compacted_watch_reads_all_keys_again(void **state)
{
    TestEtcd *etcd = *state;
    Error err;
    TestNode *a = test_node_start(etcd, "a");
    test_node_put(a, "old", "1");
    TestNode *b = test_node_open(etcd, "b", &err);
    assert_ok(b, err);
    test_node_put(a, "old", NULL);
    test_node_put(a, "new", "1");
    test_etcd_call(
        etcd, "kv/compaction",
        arena_format(etcd->arena, "{\"revision\":%" PRId64 "}", test_node_get(a, "new").revision)
            .ptr);
    test_node_watch(b);
    catch_up(b);
    assert_true(b->wholes > 1);
    assert_null(test_node_get(b, "old").value.ptr);
    assert_str_is(test_node_get(b, "new").value, "1");
    test_node_stop(a);
    test_node_stop(b);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ETCD_TEST(watchers_reach_every_reported_revision),
        ETCD_TEST(commits_of_any_width_are_atomic),
        ETCD_TEST(large_values_are_compressed_or_refused),
        ETCD_TEST(a_commit_that_is_delivered_again_counts_once),
        ETCD_TEST(an_outage_fails_commits_and_ends_by_itself),
        ETCD_TEST(a_lost_lease_is_replaced_and_leaving_revokes_it),
        ETCD_TEST(a_compacted_watch_reads_all_keys_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
