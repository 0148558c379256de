#include "base/map.h"
#include "base/vec.h"
#include "segment/norm.h"
#include "segment/series.h"
#include "segment/terms/postings.h"
#include "support/segment_model.h"
#include <stdlib.h>

/* Much cheaper than cmocka's assertions, of which there would be millions. */
#define expect(condition)               \
    do {                                \
        if (!(condition))               \
            fail_msg("%s", #condition); \
    } while (0)

typedef struct Posting {
    uint32_t doc;
    VEC(uint32_t) positions;
} Posting;

typedef struct ModelTerm {
    Str text;
    VEC(Posting) postings;
} ModelTerm;

typedef VEC(int64_t) Keys;

typedef struct ModelField {
    const FieldSchema *schema;
    StrMap by_text;
    ModelTerm *terms; /* Sorted. */
    uint32_t term_count;
    bool *present;
    Keys *keys; /* By document. */
    /* By document: the tokens at the position of the one before, which add no length. */
    uint32_t *stacked;
    uint32_t last_doc_end, last_position;
} ModelField;

typedef struct Checker {
    Arena *arena;
    Rng *rng;
    const Segment *segment;
    uint32_t doc_count;
    StrMap fields;
    TermsCursor *cursor;
    Postings *postings;
} Checker;

static void add_occurrence(Checker *checker, ModelField *field, Str text, uint32_t doc,
                           uint32_t position)
{
    StrMapEntry *entry = str_map_entry(checker->arena, &field->by_text, text);
    if (!entry->value)
        entry->value = arena_new(checker->arena, ModelTerm);
    ModelTerm *term = entry->value;
    term->text = text;
    if (term->postings.len == 0 || term->postings.items[term->postings.len - 1].doc != doc)
        vec_push(checker->arena, &term->postings, (Posting){.doc = doc});
    vec_push(checker->arena, &term->postings.items[term->postings.len - 1].positions, position);
}

static bool is_number(const FieldSchema *schema)
{
    return schema->column != COLUMN_NORM && schema->column != COLUMN_ORDINAL;
}

static void add_value(Checker *checker, const FieldSchema *schema, uint32_t doc, FieldValue value)
{
    StrMapEntry *entry = str_map_entry(checker->arena, &checker->fields, schema->name);
    if (!entry->value)
        entry->value = arena_copy(
            checker->arena,
            &(ModelField){.schema = schema,
                          .present = arena_array(checker->arena, bool, checker->doc_count),
                          .stacked = arena_array(checker->arena, uint32_t, checker->doc_count),
                          .keys = arena_array(checker->arena, Keys, checker->doc_count)},
            sizeof(ModelField));
    ModelField *field = entry->value;
    field->present[doc] = true;
    if (is_number(schema))
        vec_push(checker->arena, &field->keys[doc], value.key);
    if (!value.term || (is_number(schema) && schema->dimension))
        return;
    add_occurrence(checker, field, (Str){value.term, value.term_len}, doc, value.position);
    field->stacked[doc] += schema->postings >= POSTINGS_FREQS && field->last_doc_end == doc + 1 &&
                           field->last_position == value.position;
    field->last_doc_end = doc + 1;
    field->last_position = value.position;
}

static void add_doc(Checker *checker, uint32_t doc, const ModelDoc *model)
{
    const Document *document = &model->document;
    FieldValue metas[FIRST_MAPPED_FIELD] = {
        {.term = document->id.ptr, .term_len = (uint32_t)document->id.len},
        {.term = document->routing.ptr, .term_len = (uint32_t)document->routing.len},
        {.key = model->stamp.seq_no},
        {.key = model->stamp.primary_term},
        {.key = model->stamp.version},
        {.term = document->tsid.ptr, .term_len = (uint32_t)document->tsid.len}};
    int absent = document->tsid.len ? META_ID : META_TSID;
    for (int meta = 0; meta < META_SYNC_OWNER; meta++)
        if (meta != absent && (meta != META_ROUTING || document->routing.len))
            add_value(checker, &meta_schemas[meta], doc, metas[meta]);
    for (size_t i = 0; i < document->field_count; i++)
        VEC_FOR_EACH(value, &document->fields[i])
            add_value(checker, document->fields[i].field, doc, *value);
}

static uint32_t freq_of(const ModelField *field, const Posting *posting)
{
    return field->schema->postings >= POSTINGS_FREQS ? (uint32_t)posting->positions.len : 1;
}

static int compare_keys(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void derive_terms_and_keys(Checker *checker, ModelField *field, bool value_index)
{
    Arena *arena = checker->arena;
    for (uint32_t doc = 0; doc < checker->doc_count; doc++) {
        Keys *keys = &field->keys[doc];
        if (keys->len > 1)
            qsort(keys->items, keys->len, sizeof(int64_t), compare_keys);
        for (size_t i = 0; value_index && i < keys->len; i++)
            add_occurrence(checker, field, key_to_term(keys->items[i], arena_alloc(arena, 8)), doc,
                           0);
    }
    field->terms = arena_array(arena, ModelTerm, field->by_text.len + 1);
    VEC_FOR_EACH(entry, &field->by_text)
        field->terms[field->term_count++] = *(ModelTerm *)entry->value;
    qsort(field->terms, field->term_count, sizeof(ModelTerm), str_compare_indirect);

    uint32_t *lengths = arena_array(arena, uint32_t, checker->doc_count);
    for (uint32_t ordinal = 0; ordinal < field->term_count; ordinal++) {
        VEC_FOR_EACH(posting, &field->terms[ordinal].postings) {
            lengths[posting->doc] += freq_of(field, posting);
            if (field->schema->column == COLUMN_ORDINAL)
                vec_push(arena, &field->keys[posting->doc], ordinal);
        }
    }
    for (uint32_t doc = 0; doc < checker->doc_count; doc++)
        if (field->schema->column == COLUMN_NORM && field->present[doc])
            vec_push(arena, &field->keys[doc],
                     norm_encode(field->schema->omit_norms ? lengths[doc] > 0
                                                           : lengths[doc] - field->stacked[doc]));
}

static void check_column(Checker *checker, const ModelField *field, const Column *column)
{
    ColumnReader *reader = column_reader_create(checker->arena);
    column_reader_bind(reader, column);
    expect(column->kind == field->schema->column && !column->by_run == !field->schema->dimension);
    uint64_t doc_count = 0, value_count = 0;
    for (uint32_t doc = 0; doc < checker->doc_count; doc++) {
        uint16_t offset = (uint16_t)window_offset(doc);
        DocBatch batch = {.window = window_of(doc), .count = 1, .offsets = &offset};
        ColumnValues values = column_read_keys(reader, &batch);
        expect(values.count == field->keys[doc].len);
        doc_count += values.count > 0;
        value_count += values.count;
        for (uint32_t i = 0; i < values.count; i++)
            expect(values.keys[i] == field->keys[doc].items[i]);
    }
    expect(column->doc_count == doc_count && column->value_count == value_count);
}

static void check_impacts(Checker *checker, const ModelField *field, const ModelTerm *term)
{
    const Impact *impacts = NULL;
    uint32_t count = 0, last_window = 0;
    VEC_FOR_EACH(posting, &term->postings) {
        if (!impacts || window_of(posting->doc) > last_window)
            impacts =
                postings_impacts(checker->postings, window_of(posting->doc), &count, &last_window);
        int64_t norm =
            field->schema->column == COLUMN_NORM ? field->keys[posting->doc].items[0] : 1;
        bool covered = false;
        for (uint32_t i = 0; i < count; i++)
            covered |= impacts[i].freq >= freq_of(field, posting) && impacts[i].norm <= norm;
        expect(covered);
    }
}

static WindowBits random_bits(Rng *rng)
{
    WindowBits bits;
    window_fill(&bits, WINDOW_DOCS);
    for (uint32_t thinning = rng_below(rng, 7); thinning > 0; thinning--)
        for (int i = 0; i < WINDOW_WORDS; i++)
            bits.words[i] &= rng_next(rng);
    return bits;
}

static void check_positions(Checker *checker, const Posting *posting)
{
    uint32_t count;
    const uint32_t *positions = postings_positions(checker->postings, posting->doc, &count);
    expect(count == posting->positions.len);
    expect(memcmp(positions, posting->positions.items, count * sizeof *positions) == 0);
}

static void check_window(Checker *checker, const ModelField *field, const ModelTerm *term,
                         uint32_t window, const WindowBits *expected)
{
    const Posting *posting = term->postings.items, *end = posting + term->postings.len;
    while (posting < end && window_of(posting->doc) < window)
        posting++;
    uint32_t next = postings_next_window(checker->postings, window);
    expect(posting < end ? next >= window && next <= window_of(posting->doc) : next == NO_WINDOW);

    WindowBits wanted = random_bits(checker->rng), actual = wanted, model = wanted;
    postings_add_window(checker->postings, window, &actual);
    window_or(&model, expected);
    expect(memcmp(&actual, &model, sizeof model) == 0);
    actual = model = wanted;
    postings_keep_window(checker->postings, window, &actual);
    window_and(&model, expected);
    expect(memcmp(&actual, &model, sizeof model) == 0);

    bool all = rng_below(checker->rng, 2);
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    uint32_t freqs[WINDOW_OFFSETS_MAX], at = 0;
    uint32_t count =
        postings_read_window(checker->postings, window, all ? NULL : &wanted, offsets, freqs);
    for (; posting < end && window_of(posting->doc) == window; posting++) {
        if (!all && !window_has(&wanted, window_offset(posting->doc)))
            continue;
        expect(at < count && offsets[at] == window_offset(posting->doc));
        expect(freqs[at++] == freq_of(field, posting));
        if (field->schema->postings == POSTINGS_POSITIONS)
            check_positions(checker, posting);
    }
    expect(at == count);
}

static void check_postings(Checker *checker, const ModelField *field, const ModelTerm *term,
                           const Terms *terms, const TermInfo *info)
{
    uint32_t windows = window_count(checker->doc_count);
    WindowBits expected[windows + 1], actual[windows + 1];
    memset(expected, 0, sizeof expected);
    memset(actual, 0, sizeof actual);
    VEC_FOR_EACH(posting, &term->postings)
        window_add(&expected[window_of(posting->doc)], window_offset(posting->doc));
    postings_open(checker->postings, terms, info);
    postings_add_all(checker->postings, actual);
    expect(memcmp(actual, expected, sizeof actual) == 0);

    postings_open(checker->postings, terms, info);
    check_impacts(checker, field, term);
    postings_open(checker->postings, terms, info);
    uint32_t window = window_of(term->postings.items[0].doc);
    for (size_t step = 0; step <= MIN(term->postings.len, 2 * (size_t)windows); step++) {
        check_window(checker, field, term, window, &expected[window]);
        window += rng_below(checker->rng, 4) ? 1 : rng_below(checker->rng, windows + 1);
        window %= windows + 1;
    }
}

static void check_seek(Checker *checker, const ModelField *field, const Terms *terms, Str text)
{
    uint32_t rank = 0;
    for (uint32_t high = field->term_count; rank < high;) {
        uint32_t middle = (rank + high) / 2;
        if (str_compare(field->terms[middle].text, text) < 0)
            rank = middle + 1;
        else
            high = middle;
    }
    TermInfo info;
    bool exists = rank < field->term_count && str_equals(field->terms[rank].text, text);
    expect(terms_find(terms, text, &info) == exists && (!exists || info.ordinal == rank));
    expect(terms_rank(checker->cursor, text) == rank);
    expect(terms_seek_ceiling(checker->cursor, text) == (rank < field->term_count));
    for (uint32_t end = MIN(rank + 2, field->term_count); rank < end; rank++) {
        expect(str_equals(terms_term(checker->cursor), field->terms[rank].text));
        expect(terms_next(checker->cursor) == (rank + 1 < field->term_count));
    }
}

static void check_seeks(Checker *checker, const ModelField *field, const Terms *terms)
{
    static char text[TERM_MAX_BYTES + 1];
    check_seek(checker, field, terms, STR(""));
    check_seek(checker, field, terms, STR("\xff\xff\xff\xff\xff\xff\xff\xff\xff"));
    for (uint32_t i = 0; i < MIN(field->term_count, 2000); i++) {
        uint32_t ordinal = rng_below(checker->rng, field->term_count);
        Str term = field->terms[ordinal].text;
        expect(terms_seek_ordinal(checker->cursor, ordinal));
        expect(str_equals(terms_term(checker->cursor), term));
        memcpy(text, term.ptr, term.len);
        text[term.len] = 0;
        size_t len = term.len + 1 - rng_below(checker->rng, (uint32_t)term.len + 2);
        check_seek(checker, field, terms, (Str){text, len});
        text[rng_below(checker->rng, (uint32_t)term.len + 1)] +=
            rng_below(checker->rng, 2) ? 1 : -1;
        check_seek(checker, field, terms, (Str){text, len});
    }
    expect(!terms_seek_ordinal(checker->cursor, field->term_count));
}

static void check_terms(Checker *checker, const ModelField *field, const Terms *terms)
{
    bool *has_term = arena_array(checker->arena, bool, checker->doc_count);
    uint64_t tokens = 0, docs = 0;
    terms_cursor_bind(checker->cursor, terms);
    for (uint32_t ordinal = 0; ordinal < field->term_count; ordinal++) {
        const ModelTerm *term = &field->terms[ordinal];
        uint64_t total_freq = 0;
        VEC_FOR_EACH(posting, &term->postings) {
            total_freq += freq_of(field, posting);
            docs += !has_term[posting->doc];
            has_term[posting->doc] = true;
        }
        tokens += total_freq;
        TermInfo found;
        expect(terms_next(checker->cursor) && str_equals(terms_term(checker->cursor), term->text));
        expect(terms_find(terms, term->text, &found) && found.ordinal == ordinal);
        const TermInfo *info = ordinal % 2 ? &found : terms_info(checker->cursor);
        expect(info->ordinal == ordinal && info->doc_freq == term->postings.len);
        expect(info->total_freq == total_freq);
        if (terms->detail != POSTINGS_NONE)
            check_postings(checker, field, term, terms, info);
    }
    expect(!terms_next(checker->cursor));
    expect(terms->count == field->term_count &&
           terms->detail == (field->schema->dimension ? POSTINGS_NONE : field->schema->postings));
    expect(terms->total_tokens == tokens && terms->doc_count == docs);
    check_seeks(checker, field, terms);
}

static void check_docs(Checker *checker, const ModelDoc *docs)
{
    const Segment *segment = checker->segment;
    SourceReader *sources = source_reader_create(checker->arena);
    WindowBits *live = arena_array(checker->arena, WindowBits, window_count(checker->doc_count));
    for (uint32_t doc = 0; doc < checker->doc_count; doc++) {
        const Document *document = &docs[doc].document;
        Str source;
        Error err;
        assert_ok(source_read(sources, segment_source(segment), doc, &source, &err), err);
        expect(str_equals(source, document->tsid.len ? document->residue : document->source));
        expect(str_equals(segment_doc_meta(segment, doc, META_ID, checker->cursor), document->id));
        expect(str_equals(segment_doc_meta(segment, doc, META_ROUTING, checker->cursor),
                          document->routing));
        DocStamp stamp = segment_doc_stamp(segment, doc);
        expect(memcmp(&stamp, &docs[doc].stamp, sizeof stamp) == 0);
        expect(segment_find_id(segment, document->id, live) != doc);
        window_add(&live[window_of(doc)], window_offset(doc));
        expect(segment_find_id(segment, document->id, live) == doc);
    }
    expect(segment_find_id(segment, docs[checker->doc_count - 1].document.id, NULL) ==
           checker->doc_count - 1);
}

static void check_run(Checker *checker, const SeriesTable *series, uint32_t run,
                      const ModelDoc *docs)
{
    uint32_t first = series->starts[run], end = series->starts[run + 1];
    expect(run == 0 || memcmp(series->tsids[run - 1], series->tsids[run], TSID_LEN) < 0);
    expect(series->times[run].max == model_point_time(&docs[first]));
    expect(series->times[run].min == model_point_time(&docs[end - 1]));
    expect(series_seek_time(series, run, INT64_MAX) == first);
    expect(series_seek_time(series, run, INT64_MIN) == end);
    for (uint32_t doc = first; doc < end; doc++) {
        int64_t ordinal, time = model_point_time(&docs[doc]) + rng_below(checker->rng, 3) - 1;
        const Column *tsids = series_column(segment_meta_field(checker->segment, META_TSID));
        expect(column_first_key(tsids, run, &ordinal) && ordinal == run);
        expect(series_run_of(series, doc) == run);
        expect(memcmp(series->tsids[run], docs[doc].document.tsid.ptr, TSID_LEN) == 0);
        uint32_t found = series_seek_time(series, run, time);
        expect(found >= first && found <= end);
        expect(found == first || model_point_time(&docs[found - 1]) > time);
        expect(found == end || model_point_time(&docs[found]) <= time);
    }
}

void model_segment_check(const Segment *segment, const ModelDoc *docs, uint32_t count, Rng *rng)
{
    Arena *arena = arena_create(NULL);
    Checker checker = {
        arena, rng, segment, count, {0}, terms_cursor_create(arena), postings_create(arena)};
    assert_int_equal(segment_doc_count(segment), count);
    for (uint32_t doc = 0; doc < count; doc++)
        add_doc(&checker, doc, &docs[doc]);
    size_t field_count;
    segment_fields(segment, &field_count);
    assert_int_equal(field_count, checker.fields.len);

    VEC_FOR_EACH(entry, &checker.fields) {
        ModelField *model = entry->value;
        const SegmentField *field = segment_field(segment, entry->key);
        assert_non_null(field);
        derive_terms_and_keys(&checker, model, field->value_index);
        check_column(&checker, model, field->column);
        expect(!field->terms == (is_number(model->schema) && model->term_count == 0));
        if (field->terms)
            check_terms(&checker, model, field->terms);
    }
    check_docs(&checker, docs);
    const SeriesTable *series = segment_series(segment);
    expect(!series == !docs->document.tsid.len);
    for (uint32_t run = 0; series && run < series->count; run++)
        check_run(&checker, series, run, docs);
    Error err;
    assert_ok(segment_check(segment, &err), err);
    arena_free(arena);
}
