/* Runs a story of changes that touch several indices, once for each file operation in it, with that
 * operation failing. Then the power goes, and each change must be there whole or not at all. */
#include "node/admin/aliases.h"
#include "node/admin/alter.h"
#include "node/admin/create.h"
#include "node/admin/rollover.h"
#include "node/faulty_disk.h"
#include "node/node.h"
#include "support/test.h"

#ifdef __SANITIZE_THREAD__
enum { CALL_STRIDE = 13 };
#else
enum { CALL_STRIDE = 1 };
#endif

enum { STEPS = 4 };

/* Each index and its aliases, after each step. */
static const char *const stages[STEPS + 1] = {"", "a-1(w)", "a-000002(w)a-1()", "a-000002(a-1,w)",
                                              "a-000002(a-1,w,x)"};

static Node *start_node(const char *folder)
{
    Arena *arena = arena_create(NULL);
    Settings settings = {0};
    Error err;
    settings_put(arena, &settings, str_from(setting_path_data.name), str_from(folder));
    settings_put(arena, &settings, STR("node.processors"), STR("1"));
    Node *node = node_start(&settings, &err);
    arena_free(arena);
    return node;
}

static bool take_step(Node *node, int step, Arena *arena)
{
    Error err;
    Str first = STR("a-1"), second = STR("a-000002"), extra = STR("x");
    Alias alias = {.name = STR("w")};
    AliasAction actions[] = {{.indices = {&second, 1}, .names = {step == 2 ? &first : &extra, 1}},
                             {.verb = ALIAS_REMOVE_INDEX, .indices = {&first, 1}}};
    if (step == 0)
        return node_create_index(node, first, &(IndexRecipe){.aliases = {&alias, 1, 1}}, arena,
                                 &err);
    if (step == 1)
        return node_rollover(node, &(Rollover){.target = alias.name}, arena, &err);
    return node_update_aliases(node, &(AliasActions){actions, step == 2 ? 2 : 1, 2}, arena, &err);
}

static Str describe(Node *node, Arena *arena)
{
    const ClusterState *state = cluster_state(node->cluster, arena);
    Buf text = {0};
    for (size_t i = 0; i < state->len; i++) {
        const IndexMeta *meta = state->items[i];
        Error err;
        assert_non_null(index_shard(node_index(node, meta->name, arena, &err), 0, arena, &err));
        buf_format(&text, "%.*s(", STR_ARG(meta->name));
        VEC_FOR_EACH(alias, &meta->aliases)
            buf_format(&text, "%s%.*s", alias == meta->aliases.items ? "" : ",",
                       STR_ARG(alias->name));
        buf_append_char(&text, ')');
    }
    return buf_move_to_arena(&text, arena);
}

/* Returns the steps that were acknowledged. It ends at the first that is not. */
static int tell_story(const char *folder)
{
    Node *node = start_node(folder);
    if (!node)
        return 0;
    Arena *arena = arena_create(NULL);
    int done = 0;
    while (done < STEPS && take_step(node, done, arena))
        done++;
    disk_freeze(true);
    arena_free(arena);
    node_stop(node);
    disk_freeze(false);
    return done;
}

static void check_remains(char *folder, int done, long call)
{
    Node *node = start_node(folder);
    assert_non_null(node);
    Arena *arena = arena_create(NULL);
    Str found = describe(node, arena);
    if (!str_is(found, stages[done]) && !str_is(found, stages[MIN(done + 1, STEPS)]))
        fail_msg("call %ld, after %d steps: %s", call, done, found.ptr);
    arena_free(arena);
    node_stop(node);
    temp_folder_remove(folder);
}

static void fail_each_operation(Fault fault)
{
    bool struck = true;
    for (long call = 0; struck; call += CALL_STRIDE) {
        char *folder = temp_folder_create(), *remains[SURVIVAL_COUNT];
        disk_attach(folder);
        disk_plan_fault(fault, call);
        int done = tell_story(folder);
        struck = disk_fault_struck();
        assert_true(struck || (done == STEPS && call > 20));
        for (Survival survival = 0; survival < SURVIVAL_COUNT; survival++)
            disk_copy_remains(survival, remains[survival] = temp_folder_create());
        disk_detach();
        for (Survival survival = 0; survival < SURVIVAL_COUNT; survival++)
            check_remains(remains[survival], done, call);
        temp_folder_remove(folder);
    }
}

static void survives_an_io_error_anywhere(void **state UNUSED)
{
    fail_each_operation(FAULT_IO);
}

static void survives_a_crash_anywhere(void **state UNUSED)
{
    fail_each_operation(FAULT_STOP);
}

static void a_failed_delete_leaves_the_index_as_the_next_start_finds_it(void **state UNUSED)
{
    int kept = 0;
    for (long call = 0, deleted = 0; !deleted; call++) {
        char *folder = temp_folder_create(), *remains = temp_folder_create();
        disk_attach(folder);
        Node *node = start_node(folder);
        Arena *arena = arena_create(NULL);
        Str name = STR("a-1");
        Error err;
        assert_true(take_step(node, 0, arena));
        arena_reset(arena);
        disk_plan_fault(FAULT_IO, call);
        deleted = node_delete_indices(node, (IndexSelection){.expressions = {&name, 1}}, &err);
        bool is_listed = describe(node, arena).len > 0;
        kept += is_listed;
        assert_int_equal(is_listed, !deleted);
        disk_freeze(true);
        arena_free(arena);
        node_stop(node);
        disk_copy_remains(SURVIVE_SYNCED, remains);
        disk_detach();
        node = start_node(remains);
        arena = arena_create(NULL);
        assert_true(str_is(describe(node, arena), stages[is_listed]));
        arena_free(arena);
        node_stop(node);
        temp_folder_remove(remains);
        temp_folder_remove(folder);
    }
    assert_true(kept >= 2); /* The write and the sync. */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(survives_an_io_error_anywhere),
        cmocka_unit_test(survives_a_crash_anywhere),
        cmocka_unit_test(a_failed_delete_leaves_the_index_as_the_next_start_finds_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
