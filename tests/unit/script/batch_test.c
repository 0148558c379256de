/* Batches against the interpreter. */
#include "support/script_docs.h"
#include "support/test.h"

static Rng rng;

static const char *pick(const char *const *choices, size_t count)
{
    return choices[rng_next(&rng) % count];
}

#define PICK(choices) pick(choices, COUNT_OF(choices))

/* In a form, `#` stands for a number, `@` for an integer and `$` for a test. */
static void expand(Buf *out, const char *form, int depth)
{
    static const char *const integer_leaves[] = {"doc['i'].value",
                                                 "doc.wide.value",
                                                 "doc['j'].value",
                                                 "doc['j'].size()",
                                                 "params.n",
                                                 "params.w[1]",
                                                 "0",
                                                 "7",
                                                 "-1",
                                                 "2147483647",
                                                 "3L",
                                                 "field('j').get(4)",
                                                 "doc['t'].value.toInstant().toEpochMilli()",
                                                 "doc['t'].value.hour",
                                                 "(int)doc.wide.value"};
    static const char *const real_leaves[] = {"doc['x'].value",    "doc['y'].value", "_score",
                                              "params.r",          "1.5f",           "0.0",
                                              "field('y').get(1)", "doc.i.value",    "2"};
    static const char *const test_leaves[] = {"doc['b'].value",
                                              "doc['y'].empty",
                                              "params.on",
                                              "doc['k'].value == params.s",
                                              "doc.k.value != 'fir'",
                                              "doc['j'].size() > 0",
                                              "doc.t.value.dayOfWeekEnum == DayOfWeek.MONDAY"};
    static const char *const integers[] = {
        "(@ + @)", "(@ - @)",  "(@ * @)",   "(@ / @)",     "(@ % @)",      "(@ & @)",
        "(@ ^ @)", "(@ | @)",  "(@ << @)",  "(@ >> @)",    "(@ >>> @)",    "(- @)",
        "(~@)",    "((int)#)", "((long)#)", "($ ? @ : @)", "Math.round(#)"};
    static const char *const reals[] = {"@",
                                        "@",
                                        "(# + #)",
                                        "(# - #)",
                                        "(# * #)",
                                        "(# / #)",
                                        "(# % #)",
                                        "(- #)",
                                        "((float)#)",
                                        "((double)#)",
                                        "($ ? # : #)",
                                        "Math.log(#)",
                                        "Math.sqrt(#)",
                                        "Math.abs(#)",
                                        "Math.floor(#)",
                                        "Math.min(#, #)",
                                        "Math.max(#, #)",
                                        "Math.pow(#, #)",
                                        "saturation(#, #)"};
    static const char *const tests[] = {"(# < #)",  "(# >= #)", "(@ == @)", "(# != #)",
                                        "($ && $)", "($ || $)", "!($)",     "(($) ^ ($))"};
    for (; *form; form++) {
        bool leaf = depth <= 0 || rng_next(&rng) % 5 == 0;
        if (*form == '@')
            expand(out, leaf ? PICK(integer_leaves) : PICK(integers), depth - 1);
        else if (*form == '#')
            expand(out, leaf ? PICK(real_leaves) : PICK(reals), depth - 1);
        else if (*form == '$')
            expand(out, leaf ? PICK(test_leaves) : PICK(tests), depth - 1);
        else
            buf_append_char(out, *form);
    }
}

static void random_scripts_agree(UNUSED void **state)
{
    enum { SCRIPTS = 3000 };
    static const char *const forms[] = {
        "#",
        "@",
        "if ($) { return #; } return #;",
        "def v = #; if ($) v = #; else if ($) return 1; v * 2",
        "double v = #; int n = (int)@; if ($) { n += #; v *= n++; } v + n",
        "if ($) { return @ }"};
    int batched = 0;
    for (int i = 0; i < SCRIPTS; i++) {
        Buf source = {0};
        expand(&source, PICK(forms), 1 + i % 3);
        Agreement agreement = script_compare_paths(buf_str(&source), SCRIPT_FOR_SCORE,
                                                   (uint64_t)i << 32, i % 10 ? 40 : 600);
        if (agreement == PATHS_DIFFER)
            fail_msg("%.*s", STR_ARG(buf_str(&source)));
        batched += agreement == PATHS_AGREE;
        buf_free(&source);
    }
    assert_in_range(batched, SCRIPTS * 3 / 4, SCRIPTS);
}

static void usual_scripts_are_batched(UNUSED void **state)
{
    static const char *const sources[] = {
        "_score * Math.log(2 + doc['i'].value)",
        "doc['y'].size() == 0 ? 0 : doc['y'].value * params.n",
        "if (!doc.containsKey('j') || doc['j'].empty) return 1; return 10 / doc['j'].value",
        "$('j', 0) + (doc['k'].value == 'oak' ? params.r : 1)",
        "decayDateGauss('2020-01-01', '900d', '0', 0.5, doc['t'].value)",
        "ChronoUnit.DAYS.between(doc['t'].value, ZonedDateTime.parse('2030-01-01T00:00:00Z'))",
        "doc['t'].value.withZoneSameInstant(ZoneId.of('Europe/Paris')).getHour()",
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (script_compare_paths(str_from(sources[i]), SCRIPT_FOR_SCORE, i, 1000) != PATHS_AGREE)
            fail_msg("%s", sources[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_scripts_agree),
                                       cmocka_unit_test(usual_scripts_are_batched)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
