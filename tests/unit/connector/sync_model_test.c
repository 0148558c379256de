/* Random histories of changes, faults and syncs, against what the index should then hold. */
#include "support/sync_world.h"

enum { SEEDS = 16, ROUNDS = 10 };

typedef enum FlagPolicy { FLAG_PASSES, FLAG_FAILS, FLAG_IS_HANDLED, FLAG_DROPS } FlagPolicy;

static struct {
    Rng rng;
    int tag; /* That the pipeline sets. */
    FlagPolicy policy;
    bool rule_excludes_flagged;
    bool is_foreign[MEMORY_ROWS]; /* Written by someone else, and not taken back since. */
} model;

static bool one_in(uint32_t n)
{
    return rng_below(&model.rng, n) == 0;
}

static void put_pipeline(void)
{
    static const char *const processors[] = {
        "",
        ",{\"fail\":{\"if\":\"ctx.flagged\",\"message\":\"no\"}}",
        ",{\"fail\":{\"if\":\"ctx.flagged\",\"message\":\"no\",\"ignore_failure\":true}}",
        ",{\"drop\":{\"if\":\"ctx.flagged\"}}",
    };
    world_put_pipeline("p", arena_format(world.arena,
                                         "{\"processors\":[{\"set\":{\"field\":\"tag\","
                                         "\"value\":%d}}%s]}",
                                         model.tag, processors[model.policy])
                                .ptr);
}

static void change_row(int number)
{
    MemoryRow *row = &memory_source.rows[number];
    row->changed_at = ++memory_source.clock;
    row->modified_millis += one_in(2);
    switch (rng_below(&model.rng, 9)) {
    case 0:
        row->exists = !row->exists;
        break;
    case 1:
        row->is_unreadable = !row->is_unreadable;
        /* fall through */
    case 2:
        row->readers = 1 + rng_below(&model.rng, 7);
        break;
    case 3:
        row->is_unmappable = !row->is_unmappable;
        row->readers = 1 + rng_below(&model.rng, 7);
        break;
    case 4:
        row->is_flagged = !row->is_flagged;
        break;
    case 5:
        row->is_unsure = !row->is_unsure;
        break;
    case 6:
        model.is_foreign[number] = one_in(2);
        world_write(number, model.is_foreign[number] ? "{\"foreign\":true}" : NULL);
        break;
    default:
        row->version++;
    }
}

static void change_world(void)
{
    for (uint32_t changes = rng_below(&model.rng, 16); changes > 0; changes--)
        change_row((int)rng_below(&model.rng, MEMORY_ROWS));
    if (one_in(4)) {
        model.tag = (int)rng_below(&model.rng, 2);
        model.policy = rng_below(&model.rng, FLAG_DROPS + 1);
        put_pipeline();
    }
    model.rule_excludes_flagged ^= one_in(6);
    world.plan.rules = model.rule_excludes_flagged
                           ? world_json("[{\"policy\":\"exclude\",\"field\":\"flagged\","
                                        "\"rule\":\"equals\",\"value\":\"true\"}]")
                           : NULL;
    memory_source.batch_items = 1 + rng_below(&model.rng, 20);
    memory_source.is_reversed = one_in(3);
}

static void assert_readers(const Json *document, unsigned readers, bool exactly)
{
    unsigned found = 0;
    const Json *list = json_get(document, "_allow_access_control");
    JSON_FOR_EACH(reader, list)
        found |= reader->text.ptr[0] == 'u' ? 1U << (reader->text.ptr[1] - '0') : 0;
    assert_true(list->len > 0);
    assert_int_equal(exactly ? found : found | readers, readers);
}

typedef enum Fate { FATE_GONE, FATE_EXCLUDED, FATE_FAILS, FATE_DIRTY, FATE_CLEAN } Fate;

static Fate fate_of(const MemoryRow *row)
{
    FlagPolicy policy = row->is_flagged ? model.policy : FLAG_PASSES;
    if (!row->exists)
        return FATE_GONE;
    if (row->is_flagged && model.rule_excludes_flagged)
        return FATE_EXCLUDED;
    if (row->is_unreadable || policy == FLAG_FAILS)
        return FATE_FAILS;
    if (policy == FLAG_DROPS)
        return FATE_EXCLUDED;
    return row->is_unmappable ? FATE_FAILS : policy == FLAG_IS_HANDLED ? FATE_DIRTY : FATE_CLEAN;
}

static bool is_listed_as_failed(const Json *failures, int number)
{
    JSON_FOR_EACH(failure, failures)
        if (str_equals(json_get(failure, "id")->text, arena_format(world.arena, "d%d", number)))
            return true;
    return false;
}

static void assert_current(const Json *document, const MemoryRow *row)
{
    assert_non_null(document);
    assert_int_equal(json_get(document, "body")->integer, row->version);
    assert_int_equal(json_get(document, "tag")->integer, model.tag);
    assert_int_equal(json_get(document, "flagged")->boolean, row->is_flagged);
    assert_readers(document, row->readers, true);
}

static void check_full_sync(void)
{
    const Json *failures = world_failures();
    const SyncCounts *counts = &world.outcome.counts;
    int64_t listed = 0, present = 0;
    for (int i = 0; i < MEMORY_ROWS; i++) {
        const MemoryRow *row = &memory_source.rows[i];
        const Json *document = world_row(i, NULL);
        Fate fate = fate_of(row);
        bool has_failed = is_listed_as_failed(failures, i);
        listed += row->exists;
        present += document != NULL;
        /* What cannot be read now goes unnoticed only if its copy is right. */
        if (fate >= FATE_DIRTY || (fate == FATE_FAILS && !has_failed))
            assert_current(document, row);
        else if (model.is_foreign[i])
            assert_non_null(json_get(document, "foreign"));
        else if (fate != FATE_FAILS)
            assert_null(document);
        else if (document)
            assert_readers(document, row->readers, false);
        if (fate != FATE_FAILS)
            assert_int_equal(has_failed, fate == FATE_DIRTY);
    }
    assert_int_equal(counts->failed, failures->len);
    assert_int_equal(counts->added + counts->changed + counts->skipped + counts->failed +
                         counts->excluded,
                     listed);
    assert_int_equal(world.outcome.total, present);
}

/* Another writer's document may be replaced only by one that the source has. */
static void follow_takeovers(void)
{
    for (int i = 0; i < MEMORY_ROWS; i++) {
        if (!model.is_foreign[i] || json_get(world_row(i, NULL), "foreign"))
            continue;
        assert_true(fate_of(&memory_source.rows[i]) >= FATE_DIRTY);
        model.is_foreign[i] = false;
    }
}

static void play_round(void)
{
    static const SyncType types[] = {SYNC_FULL, SYNC_FULL, SYNC_SHALLOW, SYNC_INCREMENTAL};
    SyncType type = types[rng_below(&model.rng, COUNT_OF(types))];
    change_world();
    world.plan.force = one_in(6);
    world.plan.checkpoint = STR_NONE;
    if (one_in(3)) {
        memory_source.fails_at = 1 + (int)rng_below(&model.rng, MEMORY_ROWS);
        assert_false(world_sync(type));
        assert_int_equal(world.outcome.counts.deleted * !memory_source.took_cursor, 0);
        memory_source.fails_at = 0;
        follow_takeovers();
        if (one_in(2))
            return;
        world.plan.checkpoint = world.checkpoint;
    }
    assert_ok(world_sync(type), world.err);
    follow_takeovers();
    if (type == SYNC_FULL)
        check_full_sync();
}

static void heal_and_compare(void)
{
    int64_t before[MEMORY_ROWS], after;
    for (int i = 0; i < MEMORY_ROWS; i++) {
        MemoryRow *row = &memory_source.rows[i];
        row->is_unreadable = row->is_unmappable = row->is_unsure = false;
        row->is_flagged &= model.policy != FLAG_FAILS && model.policy != FLAG_IS_HANDLED;
    }
    world.plan.force = false;
    world.plan.checkpoint = STR_NONE;
    assert_ok(world_sync(SYNC_FULL), world.err);
    follow_takeovers();
    check_full_sync();
    assert_int_equal(world_failures()->len, 0);
    for (int i = 0; i < MEMORY_ROWS; i++)
        world_row(i, &before[i]);
    assert_ok(world_sync(SYNC_FULL), world.err);
    for (int i = 0; i < MEMORY_ROWS; i++) {
        world_row(i, &after);
        assert_int_equal(after, before[i]);
    }
}

static void any_history_ends_as_a_fresh_sync_would(void **state UNUSED)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        sync_world_reset();
        memset(&model, 0, sizeof model);
        model.rng.state = seed;
        world.plan.pipeline = world_json("{\"name\":\"p\"}");
        world.plan.confirm_deletes = true;
        put_pipeline();
        for (int round = 0; round < ROUNDS; round++)
            play_round();
        heal_and_compare();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_history_ends_as_a_fresh_sync_would)};
    return cmocka_run_group_tests(tests, sync_world_start, sync_world_stop);
}
