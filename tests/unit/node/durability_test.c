/* Runs one story (an index is created, mapped, written, refreshed, merged, flushed and reopened)
 * once for each file operation in it, with that operation failing. Then the power goes, and what is
 * left must hold every acknowledged write. */
#include "base/file.h"
#include "node/faulty_disk.h"
#include "node/node.h"
#include "node/read/get.h"
#include "node/write/bulk.h"
#include "support/test.h"
#include <stdio.h>
#include <stdlib.h>

enum { IDS = 8, ABSENT = 0, VALUES_MAX = 64, LARGE_BYTES = 520 * 1024 };

#define INDEX STR("story")

/* The stories run on one thread, so ThreadSanitizer, which is slow, gets a sample. */
#ifdef __SANITIZE_THREAD__
enum { CALL_STRIDE = 13 };
#else
enum { CALL_STRIDE = 1 };
#endif

typedef struct World {
    char *folder;
    Node *node;
    int last_value;
    int refused;
    ErrorKind last_refusal;
    /* For each id, a bit for each value it may have: the last acknowledged, and any tried since. */
    uint64_t allowed[IDS];
    bool refusals_are_certain;
    const char *label;
} World;

static Node *start_node(const char *folder, Error *err)
{
    Arena *arena = arena_create(NULL);
    Settings settings = {0};
    settings_put(arena, &settings, str_from(setting_path_data.name), str_from(folder));
    settings_put(arena, &settings, STR("node.processors"), STR("1"));
    Node *node = node_start(&settings, err);
    arena_free(arena);
    return node;
}

/* Nothing that a clean stop would write reaches the disk. */
static void kill_node(World *world)
{
    disk_freeze(true);
    if (world->node)
        node_stop(world->node);
    world->node = NULL;
    disk_freeze(false);
}

static World world_create(void)
{
    World world = {.folder = temp_folder_create(), .label = ""};
    for (int id = 0; id < IDS; id++)
        world.allowed[id] = 1 << ABSENT;
    disk_attach(world.folder);
    return world;
}

/* Every fourth value brings a new field. The bulk of a large one takes a segment to disk. */
static Str make_source(Arena *arena, int value, bool large)
{
    Buf text = {0};
    buf_format(&text, "{\"value\":%d,\"field%d\":true%*s}", value, value / 4,
               large ? LARGE_BYTES : 0, "");
    Str source = {arena_copy(arena, text.data, text.len + JSON_PADDING), text.len};
    buf_free(&text);
    return source;
}

/* In `script`, `i`, `I` (large) or `d` and a digit index or delete that id. */
static void write_bulk(World *world, const char *script)
{
    if (!world->node)
        return;
    Task task;
    task_begin(&task, NULL, INT64_MAX);
    BulkItem items[IDS] = {0};
    int values[IDS] = {0};
    /* After most faults no primary will come. */
    Bulk bulk = {.items = items, .timeout_millis = world->refusals_are_certain ? 0 : 1};
    for (; *script; script += 2, bulk.len++) {
        int value = values[bulk.len] = *script == 'd' ? ABSENT : ++world->last_value;
        assert_in_range(value, 0, VALUES_MAX - 1);
        items[bulk.len] = (BulkItem){.action = value ? ACTION_INDEX : ACTION_DELETE,
                                     .index = INDEX,
                                     .id = {script + 1, 1},
                                     .body = make_source(task.arena, value, *script == 'I')};
    }
    bulk_execute(world->node, &bulk, &task);
    for (size_t i = 0; i < bulk.len; i++) {
        uint64_t *allowed = &world->allowed[items[i].id.ptr[0] - '0'];
        if (!items[i].error) {
            *allowed = 1ULL << values[i];
            continue;
        }
        world->refused++;
        world->last_refusal = items[i].error->kind;
        if (!world->refusals_are_certain)
            *allowed |= 1ULL << values[i];
    }
    task_end(&task);
}

typedef enum Upkeep { REFRESH, FLUSH, MERGE } Upkeep;

static bool keep_up(World *world, Upkeep upkeep, Error *err)
{
    Arena *arena = arena_create(NULL);
    Index *index = world->node ? node_index(world->node, INDEX, arena, err) : NULL;
    Shard *shard = index ? index_shard(index, 0, arena, err) : NULL;
    bool ok = shard && (upkeep == REFRESH ? shard_refresh(shard, err)
                        : upkeep == FLUSH ? shard_flush(shard, err)
                                          : shard_force_merge(shard, 1, false, err));
    arena_free(arena);
    return ok;
}

static void tell_story(World *world)
{
    Error err;
    world->node = start_node(world->folder, &err);
    write_bulk(world, "i0i1i2i3");
    keep_up(world, REFRESH, &err);
    write_bulk(world, "d0i1I4i5");
    keep_up(world, FLUSH, &err);
    write_bulk(world, "d1i6d4");
    keep_up(world, MERGE, &err);
    write_bulk(world, "i0d2");
    keep_up(world, FLUSH, &err);
    write_bulk(world, "d3i7");
    kill_node(world);
    world->node = start_node(world->folder, &err);
    write_bulk(world, "d5i2");
    keep_up(world, FLUSH, &err);
    write_bulk(world, "d6i4");
}

static int stored_value(const World *world, Getter *getter, int id, Arena *arena,
                        const Mapping *mapping)
{
    GetRequest request = {
        .index = INDEX, .id = arena_format(arena, "%d", id), .flags = GET_REALTIME | GET_SOURCE};
    StoredDoc doc;
    Error err;
    if (!getter_read(getter, &request, &doc, &err) && err.kind != ERR_INDEX_NOT_FOUND)
        fail_msg("%s: %s", world->label, err.reason);
    if (!mapping || doc.state.presence != DOC_LIVE)
        return ABSENT;
    int value = (int)strtol(doc.source.ptr + strlen("{\"value\":"), NULL, 10);
    if (!mapping_field(mapping, arena_format(arena, "field%d", value / 4)))
        fail_msg("%s: the mapping lacks a field of value %d", world->label, value);
    return value;
}

static void check_node(const World *world, Node *node)
{
    Error err;
    Arena *arena = arena_create(NULL);
    Index *index = node_index(node, INDEX, arena, &err);
    const Mapping *mapping = index ? index_meta(index, arena)->mapping : NULL;
    Getter *getter = getter_create(node, arena);
    int live = 0;
    for (int id = 0; id < IDS; id++) {
        int value = stored_value(world, getter, id, arena, mapping);
        if (!(world->allowed[id] >> value & 1))
            fail_msg("%s: id %d has value %d", world->label, id, value);
        live += value != ABSENT;
    }
    if (index) {
        assert_ok(shard_refresh(index_shard(index, 0, arena, &err), &err), err);
        assert_int_equal(shard_stats(index_shard(index, 0, arena, &err)).docs, live);
    }
    arena_free(arena);
}

static void cut_power_and_check(World *world)
{
    kill_node(world);
    char *remains[SURVIVAL_COUNT];
    for (Survival survival = 0; survival < SURVIVAL_COUNT; survival++)
        disk_copy_remains(survival, remains[survival] = temp_folder_create());
    disk_detach();
    for (Survival survival = 0; survival < SURVIVAL_COUNT; survival++) {
        Error err;
        Node *node = start_node(remains[survival], &err);
        if (!node)
            fail_msg("%s, survival %d: %s", world->label, survival, err.reason);
        check_node(world, node);
        node_stop(node);
        temp_folder_remove(remains[survival]);
    }
    temp_folder_remove(world->folder);
}

static void fail_each_operation(Fault fault)
{
    int stories_with_refusals = 0;
    for (long call = 0;; call += CALL_STRIDE) {
        World world = world_create();
        char label[64];
        snprintf(label, sizeof label, "fault %d at call %ld", fault, call);
        world.label = label;
        disk_plan_fault(fault, call);
        tell_story(&world);
        bool struck = disk_fault_struck();
        cut_power_and_check(&world);
        stories_with_refusals += world.refused > 0;
        if (!struck) {
            assert_int_equal(world.refused, 0);
            break;
        }
    }
    assert_true(stories_with_refusals > 20 / CALL_STRIDE);
}

static void survives_an_io_error_anywhere(void **state UNUSED)
{
    fail_each_operation(FAULT_IO);
}

static void survives_a_lack_of_space_anywhere(void **state UNUSED)
{
    fail_each_operation(FAULT_NO_SPACE);
}

static void survives_a_crash_anywhere(void **state UNUSED)
{
    fail_each_operation(FAULT_STOP);
}

static void a_full_disk_refuses_writes_until_there_is_room(void **state UNUSED)
{
    Error err;
    World world = world_create();
    world.refusals_are_certain = true;
    world.node = start_node(world.folder, &err);
    write_bulk(&world, "i0i1I2i3");

    disk_plan_fault(FAULT_FULL, 0);
    write_bulk(&world, "i0d1i4d3");
    assert_int_equal(world.refused, 4);
    assert_int_equal(world.last_refusal, ERR_DISK_FULL);
    assert_ok(keep_up(&world, REFRESH, &err), err);
    assert_false(keep_up(&world, FLUSH, &err));
    assert_int_equal(err.kind, ERR_DISK_FULL);
    check_node(&world, world.node);

    kill_node(&world);
    assert_ok(world.node = start_node(world.folder, &err), err);
    check_node(&world, world.node);

    disk_plan_fault(FAULT_NONE, 0);
    write_bulk(&world, "d0i5");
    assert_ok(keep_up(&world, FLUSH, &err), err);
    write_bulk(&world, "i6");
    assert_int_equal(world.refused, 4);
    cut_power_and_check(&world);
}

static void a_failed_sync_fails_the_shard(void **state UNUSED)
{
    Error err;
    World world = world_create();
    world.node = start_node(world.folder, &err);
    write_bulk(&world, "i0");
    disk_fail_own_sync();
    write_bulk(&world, "i1");
    write_bulk(&world, "i2");
    assert_int_equal(world.refused, 2);
    assert_int_equal(world.last_refusal, ERR_IO);
    assert_false(keep_up(&world, REFRESH, &err));
    assert_non_null(strstr(err.reason, "shard [story][0] has failed: cannot sync"));
    cut_power_and_check(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_disk_refuses_writes_until_there_is_room),
        cmocka_unit_test(a_failed_sync_fails_the_shard),
        cmocka_unit_test(survives_an_io_error_anywhere),
        cmocka_unit_test(survives_a_lack_of_space_anywhere),
        cmocka_unit_test(survives_a_crash_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
