#include "base/hash.h"
#include "cli/migrate/prune.h"
#include "cli/migrate/shape.h"
#include "support/arena_fixture.h"
#include "support/test.h"

enum { MAX_FIELDS = 1000 };

/* Piece 0 is the whole, and each other a field. It may need one field, before or after it. */
typedef struct Model {
    size_t count, questions;
    bool is_bad[MAX_FIELDS + 1];
    size_t needs[MAX_FIELDS + 1];
} Model;

static bool judge(void *context, const Outline *outline, Str *refusal, Error *err UNUSED)
{
    Model *model = context;
    const Piece *pieces = outline->pieces.items;
    model->questions++;
    *refusal = STR("");
    for (size_t i = 1; i <= model->count; i++)
        if (pieces[i].state == PIECE_IN &&
            (model->is_bad[i] || pieces[model->needs[i]].state != PIECE_IN))
            *refusal = STR("refused");
    return true;
}

static void expect_all_that_can_stay(Model *model, Arena *arena)
{
    JsonWriter out = {0};
    buf_append_str(&out.buf, STR("{\"mappings\":{\"properties\":{"));
    for (size_t i = 1; i <= model->count; i++)
        buf_format(&out.buf, "%s\"f%zu\":{\"type\":\"long\"}", i > 1 ? "," : "", i);
    buf_append_str(&out.buf, STR("}}}"));
    Outline outline = outline_of(parse_written(&out, arena), arena);
    Error err;
    assert_ok(outline_prune(&outline, judge, model, arena, &err), err);
    for (size_t i = 1; i <= model->count; i++) {
        size_t cause = i;
        while (cause && !model->is_bad[cause])
            cause = model->needs[cause];
        assert_int_equal(outline.pieces.items[i].state, cause ? PIECE_UNINDEXED : PIECE_IN);
        assert_true(!cause || outline.pieces.items[i].refusal.len);
    }
}

static void only_faults_and_what_needs_them_are_left_out(void **state)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        Model model = {.count = 1 + seed % 40};
        uint64_t ranks[MAX_FIELDS + 1] = {0}; /* Needs go down in rank, so they form no cycle. */
        for (size_t i = 1; i <= model.count; i++)
            ranks[i] = hash_bytes(&i, sizeof i, seed);
        for (size_t i = 1; i <= model.count; i++) {
            size_t other = (ranks[i] >> 8) % (model.count + 1);
            model.needs[i] = ranks[other] < ranks[i] ? other : 0;
            model.is_bad[i] = ranks[i] % 7 == 0;
        }
        expect_all_that_can_stay(&model, *state);
    }
}

static void a_few_faults_take_few_questions(void **state)
{
    Model model = {.count = MAX_FIELDS, .is_bad = {[3] = true, [500] = true, [999] = true}};
    expect_all_that_can_stay(&model, *state);
    assert_in_range(model.questions, 3, 80);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_faults_and_what_needs_them_are_left_out),
        cmocka_unit_test(a_few_faults_take_few_questions),
    };
    return cmocka_run_group_tests(tests, arena_fixture_setup, arena_fixture_teardown);
}
