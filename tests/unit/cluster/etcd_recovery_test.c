#include "cluster/shard_route.h"
#include "cluster/store/etcd/contents.h"
#include "cluster/store/etcd/mirror.h"
#include "cluster/store/etcd/recover.h"
#include "cluster/store/file_store.h"
#include "support/test.h"
#include "support/test_etcd.h"

static void assert_mentions(const char *text, const char *words)
{
    if (!strstr(text, words))
        fail_msg("[%s] does not mention [%s]", text, words);
}

static void assert_refused(TestEtcd *etcd, const char *name, const char *words)
{
    Error err;
    assert_null(test_node_open(etcd, name, &err));
    assert_mentions(err.reason, words);
}

static void assert_halts(TestNode *node, const char *words)
{
    WAIT_UNTIL(node->store->type->status(node->store).halt);
    StoreStatus status = node->store->type->status(node->store);
    assert_mentions(status.halt->reason, words);
    assert_false(status.holds_lease);
    assert_int_equal(test_node_commit(node, (StoreCommit){0}), ERR_NO_LEADER);
}

/* The report, or the reason for its failure. */
static const char *recover(TestEtcd *etcd, const char *names, bool force)
{
    Arena *arena = arena_create(NULL);
    Recovery recovery = {&etcd->settings, STR("test"), arena_split(arena, str_from(names), ','),
                         force};
    VEC_FOR_EACH(name, &recovery.mirror_folders)
        *name = str_from(test_etcd_path(etcd, arena_copy_str(arena, *name).ptr));
    Error err;
    Str report;
    bool ok = etcd_recover(&recovery, arena, &report, &err);
    report = arena_copy_str(etcd->arena, ok ? report : str_from(err.reason));
    arena_free(arena);
    return report.ptr;
}

static void visit(TestEtcd *etcd, const char *name, const char *key, const char *value)
{
    TestNode *node = test_node_start(etcd, name);
    test_node_put(node, key, value);
    test_node_stop(node);
}

static void assert_joins_with(TestEtcd *etcd, const char *name, const char *key, const char *value)
{
    TestNode *node = test_node_start(etcd, name);
    assert_str_is(test_node_get(node, key).value, value);
    test_node_stop(node);
}

static void make_single_node(TestEtcd *etcd, const char *name, int key_count)
{
    Error err;
    Store *store = file_store_open(test_etcd_path(etcd, name), &err);
    assert_ok(store, err);
    StoreCommit commit = {0};
    vec_push(etcd->arena, &commit.entries,
             (StoreEntry){.key = STR("cluster"), .value = str_from(name)});
    for (int i = 0; i < key_count; i++)
        vec_push(etcd->arena, &commit.entries,
                 (StoreEntry){.key = arena_format(etcd->arena, "k%d", i), .value = STR("1")});
    int64_t revision;
    assert_ok(store->type->commit(store, &commit, &revision, &err), err);
    store->type->close(store);
}

static void a_single_node_can_only_be_the_first(void **state)
{
    Error err;
    make_single_node(*state, "first", 1000);
    make_single_node(*state, "second", 1);
    assert_joins_with(*state, "first", "k0", "1");
    assert_joins_with(*state, "fresh", "k999", "1");
    assert_refused(*state, "second", "is a single node's");
    make_single_node(*state, "second", 2);
    assert_null(file_store_open(test_etcd_path(*state, "first"), &err));
    assert_mentions(err.reason, "--etcd");
}

static void half_an_upload_is_seen_by_nobody_and_taken_up_again(void **state)
{
    TestEtcd *etcd = *state;
    Error err;
    make_single_node(etcd, "first", 3);
    Mirror *mirror = mirror_open(test_etcd_path(etcd, "first"), &err);
    Refill refill = {.entries = mirror_entries(mirror, etcd->arena)};
    random_uuid(refill.epoch.id);
    assert_ok(mirror_save(mirror, &(Position){.epoch = refill.epoch}, &err), err);
    /* A value that etcd refuses stops the upload after the keys before it. */
    Str noise = {arena_alloc(etcd->arena, 2 << 20), 2 << 20};
    random_bytes((char *)noise.ptr, noise.len);
    refill.entries.items[refill.entries.len - 1].value = noise;
    assert_false(contents_replace(&etcd->link, &(Contents){0}, &refill, &err));
    mirror_close(mirror);

    Settings patient = etcd->settings;
    etcd->settings = (Settings){0};
    settings_apply(etcd->arena, &etcd->settings, &patient);
    settings_put(etcd->arena, &etcd->settings, STR("etcd.startup_timeout"), STR("1s"));
    assert_refused(etcd, "fresh", "cannot join");
    etcd->settings = patient;
    assert_joins_with(etcd, "first", "k2", "1");
    assert_joins_with(etcd, "fresh", "k2", "1");
}

static void an_emptied_etcd_is_rebuilt_from_the_newest_mirror(void **state)
{
    TestEtcd *etcd = *state;
    Error err;
    visit(etcd, "stale", "cluster", "ours");
    ShardRoute route = {.index_uuid = STR("uuid")};
    Copy *copy = route_add_copy(&route, STR("a"), etcd->arena);
    copy->in_sync = true;
    route_promote(&route, copy, STR("run"));
    TestNode *node = test_node_start(etcd, "a");
    test_node_put(node, "shard/i/0",
                  arena_copy_str(etcd->arena, route_encode(&route, etcd->arena)).ptr);
    test_node_put(node, "key", "1");
    test_etcd_restart(etcd, "empty");
    assert_halts(node, "etcd is empty");
    assert_str_is(test_node_get(node, "key").value, "1");
    test_node_stop(node);
    assert_refused(etcd, "a", "trawl recover");

    visit(etcd, "fresh", "cluster", "theirs");
    assert_refused(etcd, "a", "another cluster");
    assert_mentions(recover(etcd, "a,fresh", true), "different clusters");
    assert_mentions(recover(etcd, "stale", false), "--force");
    assert_mentions(recover(etcd, "stale", true), "Rebuilt");
    assert_refused(etcd, "a", "rebuilt without changes");
    assert_mentions(recover(etcd, "a", false), "Rebuilt");
    assert_mentions(recover(etcd, "stale", true), "as it is");
    assert_refused(etcd, "fresh", "another cluster");

    node = test_node_start(etcd, "stale");
    assert_str_is(test_node_get(node, "key").value, "1");
    ShardRoute *rebuilt = route_decode(test_node_get(node, "shard/i/0").value, 1, &err);
    assert_true(rebuilt->term > 1000 && !rebuilt->session.len && route_primary(rebuilt)->in_sync);
    route_release(rebuilt);
    test_node_stop(node);
    assert_joins_with(etcd, "a", "key", "1");
}

static void a_restored_etcd_halts_a_running_node(void **state)
{
    TestEtcd *etcd = *state;
    visit(etcd, "a", "cluster", "ours");
    test_etcd_copy(etcd, "etcd", "backup");
    TestNode *node = test_node_start(etcd, "a");
    test_node_put(node, "key", "1");
    test_etcd_restart(etcd, "backup");
    assert_halts(node, "restored from a backup");
    test_node_stop(node);
    assert_refused(etcd, "fresh", "restored from a backup");
    for (int i = 0; i < 10; i++)
        test_etcd_call(etcd, "kv/put", "{\"key\":\"b3RoZXI=\"}");
    assert_mentions(recover(etcd, "a", false), "Rebuilt");
    assert_joins_with(etcd, "fresh", "key", "1");
}

static void a_restored_etcd_that_has_counted_on_is_still_found_out(void **state)
{
    TestEtcd *etcd = *state;
    visit(etcd, "a", "cluster", "ours");
    test_etcd_copy(etcd, "etcd", "backup");
    visit(etcd, "a", "key", "true");
    test_etcd_restart(etcd, "backup");
    TestNode *fresh = test_node_start(etcd, "fresh");
    for (int i = 0; i < 10; i++)
        test_node_put(fresh, "key", "forked");
    assert_refused(etcd, "a", "restored from a backup");
    assert_halts(fresh, "restored from a backup");
    test_node_stop(fresh);
    assert_mentions(recover(etcd, "fresh,a", true), "leave one of them out");
    assert_mentions(recover(etcd, "a", false), "--force");
    assert_mentions(recover(etcd, "a", true), "Rebuilt");
    assert_joins_with(etcd, "fresh", "key", "true");
    assert_joins_with(etcd, "a", "key", "true");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ETCD_TEST(a_single_node_can_only_be_the_first),
        ETCD_TEST(half_an_upload_is_seen_by_nobody_and_taken_up_again),
        ETCD_TEST(an_emptied_etcd_is_rebuilt_from_the_newest_mirror),
        ETCD_TEST(a_restored_etcd_halts_a_running_node),
        ETCD_TEST(a_restored_etcd_that_has_counted_on_is_still_found_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
