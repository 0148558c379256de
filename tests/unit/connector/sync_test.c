#include "node/admin/alter.h"
#include "support/sync_world.h"
#include <unistd.h>

static MemoryRow *const rows = memory_source.rows;

#define assert_sync(type, ...)                                           \
    do {                                                                 \
        assert_ok(world_sync(type), world.err);                          \
        SyncCounts wanted_ = {__VA_ARGS__}, got_ = world.outcome.counts; \
        assert_int_equal(got_.added, wanted_.added);                     \
        assert_int_equal(got_.changed, wanted_.changed);                 \
        assert_int_equal(got_.skipped, wanted_.skipped);                 \
        assert_int_equal(got_.deleted, wanted_.deleted);                 \
        assert_int_equal(got_.failed, wanted_.failed);                   \
        assert_int_equal(got_.excluded, wanted_.excluded);               \
    } while (0)

enum { ALL = MEMORY_ROWS };

static int first_sync(void **state UNUSED)
{
    sync_world_reset();
    assert_sync(SYNC_FULL, .added = ALL);
    return 0;
}

static Str member_text(int row, const char *key)
{
    return json_get(world_row(row, NULL), key)->text;
}

static void assert_refused(SyncType type, const char *words)
{
    assert_false(world_sync(type));
    assert_non_null(strstr(world.err.reason, words));
}

static void unchanged_items_are_not_read(void **state UNUSED)
{
    assert_str_is(world_row(1, NULL)->text,
                  "{\"id\":\"d1\",\"_timestamp\":\"1970-01-01T00:00:01.000Z\",\"n\":7,\"flagged\":"
                  "false,\"meta\":{\"version\":0},\"_allow_access_control\":[\"u0\",\"u1\"],"
                  "\"body\":0}");
    world.plan.values = world_json("{\"pace\":9,\"password\":\"new\"}");
    assert_sync(SYNC_FULL, .skipped = ALL);
    assert_int_equal(memory_source.reads, 0);
    world.plan.values = world_json("{\"flavour\":\"mint\"}");
    assert_sync(SYNC_FULL, .changed = ALL);
    world.plan.never_skips = true;
    assert_sync(SYNC_FULL, .changed = ALL);
}

static void a_shallow_sync_hides_nothing_from_a_full_one(void **state UNUSED)
{
    rows[1].version++;
    rows[2].version++;
    rows[2].modified_millis++;
    assert_sync(SYNC_SHALLOW, .changed = 1, .skipped = ALL - 1);
    assert_str_is(member_text(1, "body"), "0");
    assert_sync(SYNC_FULL, .changed = 1, .skipped = ALL - 1);
    assert_str_is(member_text(1, "body"), "1");
}

static void named_fields_alone_decide(void **state UNUSED)
{
    Str field = STR("meta.version");
    world.plan.change_fields = (StrList){&field, 1};
    assert_sync(SYNC_FULL, .changed = ALL);
    rows[1].version++;
    rows[2].readers = 1;
    rows[3].modified_millis++;
    assert_sync(SYNC_FULL, .changed = 1, .skipped = ALL - 1);

    field = STR("meta.verison");
    assert_refused(SYNC_FULL, "[meta.verison]");
    rows[1].version++;
    assert_refused(SYNC_FULL, "[meta.verison]");
    assert_str_is(member_text(1, "body"), "2");
}

static void an_old_copy_stays_for_those_who_may_see_it(void **state UNUSED)
{
    rows[1] = (MemoryRow){true, .version = 5, .readers = 1, .is_unreadable = true};
    rows[2] = (MemoryRow){true, .version = 5, .readers = 2, .is_unmappable = true};
    assert_sync(SYNC_FULL, .failed = 2, .skipped = ALL - 2);
    assert_str_is(member_text(1, "_allow_access_control"), "[\"u0\"]");
    assert_str_is(member_text(2, "_allow_access_control"), "[\"u1\"]");
    assert_str_is(member_text(2, "body"), "0");
    const Json *failures = world_failures();
    assert_int_equal(failures->len, 2);
    JSON_FOR_EACH(failure, failures) {
        bool is_first = str_is(json_get(failure, "id")->text, "d1");
        assert_str_is(json_get(failure, "stage")->text, is_first ? "read" : "index");
        if (is_first)
            assert_str_is(json_get(failure, "reason")->text, "it is torn");
    }
}

static void a_gap_deletes_nothing_and_hides_what_it_may_hold(void **state UNUSED)
{
    memory_source.gap_at = 4;
    rows[9].exists = false;
    assert_sync(SYNC_FULL, .failed = 1, .skipped = ALL - 2);
    assert_str_is(member_text(3, "_allow_access_control"), "[\"_nobody\"]");
    assert_non_null(world_row(9, NULL));
    memory_source.gap_at = 0;
    assert_sync(SYNC_FULL, .changed = 1, .deleted = 1, .skipped = ALL - 2);
    assert_str_is(member_text(3, "_allow_access_control"), "[\"u0\",\"u1\"]");
}

static void a_gap_hides_in_a_source_without_identities_too(void **state UNUSED)
{
    SourceType anonymous = memory_source_type;
    anonymous.identities = NULL;
    world.plan.source = &anonymous;
    memory_source.gap_at = 4;
    assert_sync(SYNC_FULL, .failed = 1, .skipped = ALL - 1);
    assert_str_is(member_text(3, "_allow_access_control"), "[\"_nobody\"]");
}

static void a_dropped_item_is_read_again_only_after_a_change(void **state UNUSED)
{
    world_put_pipeline("picky", "{\"processors\":[{\"drop\":{\"if\":\"ctx.flagged\"}}]}");
    world.plan.pipeline = world_json("{\"name\":\"picky\"}");
    rows[1].is_flagged = rows[2].is_flagged = true;
    assert_sync(SYNC_FULL, .changed = ALL - 2, .excluded = 2, .deleted = 2);
    assert_sync(SYNC_INCREMENTAL, .skipped = 0);
    assert_sync(SYNC_FULL, .skipped = ALL - 2, .excluded = 2);
    assert_int_equal(memory_source.reads, 0);
    rows[1].is_flagged = false;
    assert_sync(SYNC_FULL, .added = 1, .skipped = ALL - 2, .excluded = 1);
    assert_int_equal(memory_source.reads, 1);
    world.plan.force = true;
    assert_sync(SYNC_FULL, .changed = ALL - 1, .excluded = 1);
    assert_int_equal(memory_source.reads, ALL);
    world.plan.force = false;
    world_put_pipeline("picky", "{\"processors\":[]}");
    assert_sync(SYNC_FULL, .added = 1, .changed = ALL - 1);
}

static _Atomic int reading, overlaps;

static void linger_in_read(void)
{
    overlaps += ++reading > 1;
    usleep(500);
    reading--;
}

static size_t ten_megabytes(const SourceItem *item UNUSED)
{
    return 10 << 20;
}

static void large_items_are_read_one_at_a_time(void **state UNUSED)
{
    SourceType bulky = memory_source_type;
    bulky.download_bytes = ten_megabytes;
    world.plan.source = &bulky;
    world.plan.force = true;
    memory_source.before_read = linger_in_read;
    rows[1].is_unreadable = true;
    assert_sync(SYNC_FULL, .changed = ALL - 1, .failed = 1);
    assert_int_equal(overlaps, 0);
}

static void deleting_most_needs_confirming(void **state UNUSED)
{
    for (int i = 0; i <= ALL / 2; i++)
        rows[i].exists = false;
    assert_refused(SYNC_FULL, "confirm_deletes");
    rows[ALL - 1].version++;
    world.plan.dry_run = true;
    assert_sync(SYNC_FULL, .changed = 1, .deleted = ALL / 2 + 1, .skipped = ALL / 2 - 2);
    assert_int_equal(memory_source.reads, 0);
    assert_int_equal(world.outcome.total, ALL);
    world.plan.dry_run = false;
    world.plan.confirm_deletes = true;
    assert_sync(SYNC_FULL, .changed = 1, .deleted = ALL / 2 + 1, .skipped = ALL / 2 - 2);
}

static void a_cursor_passes_no_failure_and_outlives_no_rule(void **state UNUSED)
{
    rows[1] = (MemoryRow){true, .changed_at = ++memory_source.clock, .is_unreadable = true};
    assert_sync(SYNC_INCREMENTAL, .failed = 1);
    rows[1].is_unreadable = false;
    assert_sync(SYNC_INCREMENTAL, .changed = 1);
    assert_sync(SYNC_INCREMENTAL, .skipped = 0);

    world.plan.rules = world_json(
        "[{\"policy\":\"exclude\",\"field\":\"flagged\",\"rule\":\"equals\",\"value\":true}]");
    assert_sync(SYNC_INCREMENTAL, .changed = ALL);
    rows[2] = (MemoryRow){true, .changed_at = ++memory_source.clock, .is_flagged = true};
    assert_sync(SYNC_INCREMENTAL, .excluded = 1, .deleted = 1);

    rows[3].is_unreadable = world.plan.force = true;
    assert_sync(SYNC_FULL, .changed = ALL - 2, .excluded = 1, .failed = 1);
    rows[3].is_unreadable = world.plan.force = false;
    assert_sync(SYNC_INCREMENTAL, .changed = 1, .skipped = ALL - 2, .excluded = 1);
}

static void a_resumed_job_skips_what_it_forced(void **state UNUSED)
{
    world.plan.force = true;
    memory_source.stalls_at = 17;
    world.stops_at_written = 16;
    assert_refused(SYNC_FULL, "cancelled");
    memory_source.stalls_at = 0;
    world.stops_at_written = 0;
    world.plan.checkpoint = world.checkpoint;
    assert_sync(SYNC_FULL, .changed = ALL);
    assert_int_equal(memory_source.reads, ALL - 16);
    memory_source.is_reversed = true;
    assert_sync(SYNC_FULL, .changed = ALL);
    assert_int_equal(memory_source.reads, ALL);
}

static void ids_that_clash_are_reported(void **state UNUSED)
{
    memory_source.repeats_at = 30;
    assert_sync(SYNC_FULL, .failed = 1, .skipped = ALL);
    memory_source.repeats_at = 0;
    world.plan.connector_id = STR("rival");
    world.plan.shares_index = true;
    rows[0].exists = false;
    assert_sync(SYNC_FULL, .failed = ALL - 1);
    world.plan.force = true;
    assert_sync(SYNC_FULL, .changed = ALL - 1);
    assert_non_null(world_row(0, NULL));
}

static void edit_pipeline(void)
{
    if (memory_source.reads == 1)
        world_put_pipeline("edited", "{\"processors\":[{\"set\":{\"field\":\"t\",\"value\":2}}]}");
}

static void a_pipeline_edited_on_the_way_vouches_for_nothing(void **state UNUSED)
{
    const char *first = "{\"processors\":[{\"set\":{\"field\":\"t\",\"value\":1}}]}";
    world.plan.pipeline = world_json("{\"name\":\"edited\"}");
    assert_refused(SYNC_FULL, "[edited] does not exist");
    world_put_pipeline("edited", first);
    SourceType one_reader = memory_source_type;
    one_reader.readers = 1;
    world.plan.source = &one_reader;
    memory_source.before_read = edit_pipeline;
    assert_sync(SYNC_FULL, .changed = ALL);
    memory_source.before_read = NULL;
    world_put_pipeline("edited", first);
    assert_sync(SYNC_INCREMENTAL, .changed = ALL);
    assert_str_is(member_text(5, "t"), "1");
}

static void set_overloaded(bool overloaded)
{
    Error err;
    Arena *arena = arena_create(NULL);
    SettingsUpdate update = {0};
    IndexMetaList altered;
    settings_put(arena, &update.settings, STR("index.blocks.read_only_allow_delete"),
                 overloaded ? STR("true") : STR("false"));
    IndexSelection selection = {{&world.plan.index, 1}, INDICES_OPTIONS_DEFAULT};
    assert_ok(node_alter_settings(world.node, selection, &update, arena, &altered, &err), err);
    arena_free(arena);
}

/* The first report comes before any write, and the second half a second later. */
static void overload_until_second_report(void)
{
    static int reports;
    set_overloaded(++reports == 1);
}

static void writes_outlast_a_429(void **state UNUSED)
{
    rows[1].version++;
    world.on_report = overload_until_second_report;
    assert_sync(SYNC_FULL, .changed = 1, .skipped = ALL - 1);
}

static void long_ids_are_hashed(void **state UNUSED)
{
    memory_source.id_padding = 600;
    world.plan.confirm_deletes = true;
    assert_sync(SYNC_FULL, .added = ALL, .deleted = ALL);
    assert_sync(SYNC_FULL, .skipped = ALL);
    assert_non_null(world_get(world.plan.index, STR("052f684a40a197e936ae6ddf52f59060"), NULL));
}

static void identities_are_skipped_and_swept_too(void **state UNUSED)
{
    Str index = arena_format(world.arena, ".search-acl-filter-%s", world.plan.index.ptr);
    assert_sync(SYNC_ACCESS_CONTROL, .added = MEMORY_READERS);
    const Json *template =
        json_get(json_get(world_get(index, STR("u1"), NULL), "query"), "template");
    assert_str_is(json_get(template, "params")->text, "{\"access_control\":[\"u1\"]}");
    rows[1].exists = false;
    assert_sync(SYNC_ACCESS_CONTROL, .deleted = 1, .skipped = MEMORY_READERS - 1);
    SourceType anonymous = memory_source_type;
    anonymous.identities = NULL;
    world.plan.source = &anonymous;
    assert_refused(SYNC_ACCESS_CONTROL, "no identities");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(unchanged_items_are_not_read, first_sync),
        cmocka_unit_test_setup(a_shallow_sync_hides_nothing_from_a_full_one, first_sync),
        cmocka_unit_test_setup(named_fields_alone_decide, first_sync),
        cmocka_unit_test_setup(an_old_copy_stays_for_those_who_may_see_it, first_sync),
        cmocka_unit_test_setup(a_gap_deletes_nothing_and_hides_what_it_may_hold, first_sync),
        cmocka_unit_test_setup(a_gap_hides_in_a_source_without_identities_too, first_sync),
        cmocka_unit_test_setup(a_dropped_item_is_read_again_only_after_a_change, first_sync),
        cmocka_unit_test_setup(large_items_are_read_one_at_a_time, first_sync),
        cmocka_unit_test_setup(deleting_most_needs_confirming, first_sync),
        cmocka_unit_test_setup(a_cursor_passes_no_failure_and_outlives_no_rule, first_sync),
        cmocka_unit_test_setup(a_resumed_job_skips_what_it_forced, first_sync),
        cmocka_unit_test_setup(ids_that_clash_are_reported, first_sync),
        cmocka_unit_test_setup(a_pipeline_edited_on_the_way_vouches_for_nothing, first_sync),
        cmocka_unit_test_setup(writes_outlast_a_429, first_sync),
        cmocka_unit_test_setup(long_ids_are_hashed, first_sync),
        cmocka_unit_test_setup(identities_are_skipped_and_swept_too, first_sync),
    };
    return cmocka_run_group_tests(tests, sync_world_start, sync_world_stop);
}
