/* What the model cannot see: how small a dictionary is, and how tight filters and impacts are. */
#include "segment/terms/filter.h"
#include "segment/terms/writer.h"
#include "support/test.h"
#include <stdio.h>

enum { IDS = 24000 };

typedef struct Field {
    SegmentWriter *out;
    TermsWriter *writer;
    SegmentFile *file;
    Terms terms;
} Field;

static void field_begin(Field *field, TermsOptions options)
{
    Error err;
    field->out = segment_writer_create(NULL, &err);
    field->writer = terms_writer_create(field->out);
    terms_writer_begin(field->writer, options);
}

static void field_add(Field *field, Str term, uint32_t doc)
{
    terms_writer_add(field->writer, (PostingsChunk){.count = 1, .docs = &doc});
    assert_true(terms_writer_end_term(field->writer, term));
}

static void field_finish(Field *field, uint32_t docs)
{
    Error err;
    Buf descriptor = {0};
    terms_writer_finish(field->writer);
    terms_writer_describe(field->writer, docs, &descriptor);
    terms_writer_free(field->writer);
    field->file = segment_writer_finish(field->out, buf_str(&descriptor), &err);
    WireReader in = wire_reader(buf_str(&descriptor));
    assert_true(terms_open(&field->terms, field->file, docs, &in));
    buf_free(&descriptor);
}

static void unique_ids_cost_few_bytes(void **state UNUSED)
{
    Field field;
    char id[64];
    field_begin(&field, (TermsOptions){.detail = POSTINGS_DOCS});
    for (uint32_t doc = 0; doc < IDS; doc++)
        field_add(&field, (Str){id, (size_t)sprintf(id, "a-time-stamp%08x", doc)}, doc);
    field_finish(&field, IDS);
    assert_int_equal(field.terms.postings_bytes, 0);
    assert_in_range(field.terms.stored_bytes, 1, 3 * IDS);
    segment_file_close(field.file);

    Rng rng = {1};
    field_begin(&field, (TermsOptions){.detail = POSTINGS_DOCS});
    for (uint32_t i = 0; i < IDS; i++) {
        int len = sprintf(id, "%04x%012llx%016llx", i, (unsigned long long)rng_next(&rng) >> 16,
                          (unsigned long long)rng_next(&rng));
        field_add(&field, (Str){id, (size_t)len}, rng_below(&rng, IDS));
    }
    field_finish(&field, IDS);
    assert_in_range(field.terms.stored_bytes, 1, 20 * IDS);
    segment_file_close(field.file);
}

static void the_filter_stops_most_absent_terms(void **state UNUSED)
{
    enum { BLOCKS = IDS / FILTER_TERMS_PER_BLOCK };
    static uint8_t filter[BLOCKS * FILTER_BLOCK_SIZE];
    uint32_t passed = 0;
    for (uint32_t i = 0; i < 2 * IDS; i++) {
        FilterKey key = filter_key((Str){(const char *)&i, sizeof i});
        if (i < IDS)
            filter_block_add(filter + filter_offset(&key, BLOCKS), &key);
        else
            passed += filter_block_has(filter + filter_offset(&key, BLOCKS), &key);
    }
    assert_in_range(passed, 1, IDS * 8 / 1000);
}

static void terms_of_the_greatest_length_are_found(void **state UNUSED)
{
    static char text[TERM_MAX_BYTES];
    Str term = {text, sizeof text};
    Field field;
    field_begin(&field, (TermsOptions){.detail = POSTINGS_DOCS});
    for (uint32_t doc = 0; doc < 70; doc++) {
        memset(text, (int)doc * 3, sizeof text);
        field_add(&field, term, doc);
    }
    field_finish(&field, 70);
    for (uint32_t doc = 0; doc < 70; doc++) {
        TermInfo info;
        memset(text, (int)doc * 3, sizeof text);
        assert_true(terms_find(&field.terms, term, &info));
        assert_int_equal(postings_last_live(&field.terms, &info, NULL), doc);
    }
    segment_file_close(field.file);
}

static void impacts_are_the_best_pairs_of_each_block(void **state UNUSED)
{
    enum { DOCS = 2 * WINDOW_DOCS };
    uint32_t docs[DOCS], freqs[DOCS];
    uint8_t norms[DOCS];
    for (uint32_t doc = 0; doc < DOCS; doc++) {
        docs[doc] = doc;
        freqs[doc] = doc < WINDOW_DOCS ? 1 : 1 + doc % 200;
        norms[doc] = (uint8_t)(doc < WINDOW_DOCS ? 10 + doc % 50 : freqs[doc]);
    }
    freqs[5] = 4;  /* Its norm is 15. */
    freqs[20] = 3; /* Beaten by that. */
    Field field;
    field_begin(&field, (TermsOptions){.detail = POSTINGS_FREQS, .norms = norms});
    terms_writer_add(field.writer, (PostingsChunk){DOCS, docs, freqs, NULL});
    terms_writer_end_term(field.writer, STR("word"));
    field_finish(&field, DOCS);

    Arena *arena = arena_create(NULL);
    Postings *postings = postings_create(arena);
    TermInfo info;
    assert_true(terms_find(&field.terms, STR("word"), &info));
    postings_open(postings, &field.terms, &info);
    uint32_t count, last;
    const Impact *impacts = postings_impacts(postings, 0, &count, &last);
    assert_true(count == 2 && last == 0);
    assert_true(impacts[0].freq == 1 && impacts[0].norm == 10);
    assert_true(impacts[1].freq == 4 && impacts[1].norm == 15);

    /* Too many to keep: the last stands for the rest. */
    impacts = postings_impacts(postings, 1, &count, &last);
    assert_int_equal(count, LIST_IMPACTS_MAX);
    assert_true(impacts[count - 1].freq == 200 && impacts[count - 1].norm == LIST_IMPACTS_MAX);
    postings_impacts(postings, 2, &count, &last);
    assert_int_equal(count, 0);
    arena_free(arena);
    segment_file_close(field.file);
}

/* Its last gap wraps around, and so ends within the segment. */
static void documents_that_do_not_ascend_are_damage(void **state UNUSED)
{
    Field field;
    field_begin(&field, (TermsOptions){.detail = POSTINGS_DOCS});
    terms_writer_add(field.writer, (PostingsChunk){.count = 3, .docs = (uint32_t[]){0, 5000, 9}});
    terms_writer_end_term(field.writer, STR("word"));
    field_finish(&field, IDS);

    Error err;
    TermInfo info;
    Arena *arena = arena_create(NULL);
    Postings *postings = postings_create(arena);
    assert_true(terms_find(&field.terms, STR("word"), &info));
    assert_ok(segment_file_check(field.file, &err), err);
    postings_open(postings, &field.terms, &info);
    assert_int_equal(postings_next_window(postings, 0), NO_WINDOW);
    assert_false(segment_file_check(field.file, &err));
    arena_free(arena);
    segment_file_close(field.file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unique_ids_cost_few_bytes),
        cmocka_unit_test(the_filter_stops_most_absent_terms),
        cmocka_unit_test(terms_of_the_greatest_length_are_found),
        cmocka_unit_test(impacts_are_the_best_pairs_of_each_block),
        cmocka_unit_test(documents_that_do_not_ascend_are_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
