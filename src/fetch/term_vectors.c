#include "fetch/term_vectors.h"
#include "analysis/chain.h"
#include "analysis/unicode.h"
#include "fetch/source_picker.h"
#include "mapping/types/analyzed.h"
#include "segment/memo.h"
#include "shard/disclosure.h"
#include <math.h>
#include <stdlib.h>

/* Offsets are in UTF-16 units. */
typedef struct Occurrence {
    int64_t position, start, end;
} Occurrence;

typedef struct VectorTerm {
    Str text;
    VEC(Occurrence) occurrences;
    int64_t doc_freq, total_freq;
    float score;
} VectorTerm;

typedef struct Vector {
    const TermVectorOptions *options;
    const Field *field;
    const Analyzer *analyzer;
    const View *view;
    Task *task;
    Arena *arena;
    Error *err;
    Postings *postings;
    StrMap by_text;
    VEC(VectorTerm) terms;
    int64_t position, offset;
} Vector;

static bool add_value(Vector *vector, const Json *value)
{
    if (value->type == JSON_ARRAY) {
        JSON_FOR_EACH(element, value) {
            if (!add_value(vector, element))
                return false;
        }
        return true;
    }
    const Field *field = vector->field;
    value = value->type == JSON_NULL ? field->null_value : value;
    if (!value || value->type == JSON_OBJECT ||
        (field->ignore_above && unicode_length(value->text) > field->ignore_above))
        return true;
    TokenList tokens = {0};
    if (!task_check(vector->task, vector->err) ||
        !analyzer_run(vector->analyzer, vector->arena, value->text, &tokens, vector->err))
        return false;
    UnitCursor starts = {.text = value->text}, ends = starts;
    VEC_FOR_EACH(token, &tokens) {
        StrMapEntry *entry = str_map_entry(vector->arena, &vector->by_text, token->term);
        VectorTerm *term = entry->value =
            entry->value ? entry->value : arena_new(vector->arena, VectorTerm);
        term->text = token->term;
        vec_push(vector->arena, &term->occurrences,
                 (Occurrence){vector->position + token->position,
                              vector->offset + (int64_t)unit_cursor_seek(&starts, token->start),
                              vector->offset + (int64_t)unit_cursor_seek(&ends, token->end)});
    }
    vector->position += (int64_t)tokens.end_position + field->position_gap;
    vector->offset += (int64_t)unicode_length(value->text) + 1;
    return true;
}

static const Terms *terms_in(const Vector *vector, size_t segment)
{
    const SegmentField *field =
        segment_field(vector->view->items[segment].segment, vector->field->schema.name);
    return field ? field->terms : NULL;
}

static void count_term(const Vector *vector, VectorTerm *term)
{
    for (size_t i = 0; i < vector->view->len; i++) {
        const Terms *terms = terms_in(vector, i);
        TermInfo info;
        if (terms && terms_find(terms, term->text, &info)) {
            TermTally counts =
                disclosed_counts(&vector->view->items[i], terms, &info, vector->postings);
            term->doc_freq += (int64_t)counts.documents;
            term->total_freq += (int64_t)counts.occurrences;
        }
    }
}

/* Those that have the field. */
static int64_t count_documents(const Vector *vector, size_t at)
{
    const ViewSegment *segment = &vector->view->items[at];
    const SegmentField *field = segment_field(segment->segment, vector->field->schema.name);
    return (int64_t)disclosed_field_counts(segment, field, vector->arena).documents;
}

static int by_score(const void *a, const void *b)
{
    const VectorTerm *x = a, *y = b;
    return x->score != y->score ? COMPARE(y->score, x->score) : str_compare(x->text, y->text);
}

/* Keeps the terms with the highest tf-idf. */
static bool filter_terms(Vector *vector)
{
    enum { COUNT, MIN_TF, MAX_TF, MIN_DF, MAX_DF, MIN_LENGTH, MAX_LENGTH, LIMITS };
    static const char *const names[LIMITS] = {"max_num_terms",  "min_term_freq", "max_term_freq",
                                              "min_doc_freq",   "max_doc_freq",  "min_word_length",
                                              "max_word_length"};
    int limits[LIMITS] = {25, 0, INT32_MAX, 0, INT32_MAX, 0, 0};
    JSON_FOR_EACH(member, vector->options->filter) {
        size_t i = 0;
        while (i < LIMITS && !json_key_is(member, names[i]))
            i++;
        if (i == LIMITS)
            return error_set(vector->err, ERR_PARSE,
                             "failed to parse term vectors request. the field [%.*s] is not valid "
                             "for filter parameter",
                             STR_ARG(member->key));
        if (!json_read_int(member, 0, INT32_MAX, &limits[i], vector->err))
            return false;
    }
    double docs = 0;
    for (size_t i = 0; i < vector->view->len; i++)
        docs += terms_in(vector, i) ? (double)count_documents(vector, i) : 0;
    size_t kept = 0;
    VEC_FOR_EACH(term, &vector->terms) {
        int64_t freq = (int64_t)term->occurrences.len, length = (int64_t)unicode_length(term->text);
        term->score = (float)freq * (float)(log((docs + 1) / ((double)term->doc_freq + 1)) + 1);
        if (freq >= limits[MIN_TF] && freq <= limits[MAX_TF] &&
            term->doc_freq >= MAX(limits[MIN_DF], 1) && term->doc_freq <= limits[MAX_DF] &&
            length >= limits[MIN_LENGTH] && (!limits[MAX_LENGTH] || length <= limits[MAX_LENGTH]))
            vector->terms.items[kept++] = *term;
    }
    qsort(vector->terms.items, kept, sizeof(VectorTerm), by_score);
    vector->terms.len = MIN(kept, (size_t)limits[COUNT]);
    return true;
}

/* Sums over all terms. A large dictionary is walked only once, unless some of it is hidden. */
static bool sum_terms(const Vector *vector, const ViewSegment *segment, TermTally *sum)
{
    const SegmentField *field = segment_field(segment->segment, vector->field->schema.name);
    const TermTally *known =
        segment->disclosed ? NULL : segment_memo_find(segment->segment, &field->terms);
    *sum = known ? *known : (TermTally){0};
    if (known)
        return true;
    TermsCursor *cursor = terms_cursor_create(vector->arena);
    terms_cursor_bind(cursor, field->terms);
    uint32_t n = 0;
    for (; terms_next(cursor); n++) {
        TermTally counts =
            disclosed_counts(segment, field->terms, terms_info(cursor), vector->postings);
        sum->documents += counts.documents;
        sum->occurrences += counts.occurrences;
        if ((segment->disclosed || n % WINDOW_DOCS == 0) && !task_check(vector->task, vector->err))
            return false;
    }
    if (!segment->disclosed && n > WINDOW_DOCS)
        segment_memo_keep(segment->segment, &field->terms, sum, sizeof *sum);
    return true;
}

static bool put_field_statistics(const Vector *vector, JsonWriter *out)
{
    int64_t postings = 0, docs = 0, tokens = 0;
    for (size_t i = 0; i < vector->view->len; i++) {
        TermTally sum;
        if (!terms_in(vector, i))
            continue;
        if (!sum_terms(vector, &vector->view->items[i], &sum))
            return false;
        docs += count_documents(vector, i);
        postings += (int64_t)sum.documents;
        tokens += (int64_t)sum.occurrences;
    }
    json_put_object(out, "field_statistics");
    json_put_int(out, "sum_doc_freq", postings);
    json_put_int(out, "doc_count", docs);
    json_put_int(out, "sum_ttf", tokens);
    json_end_object(out);
    return true;
}

/* A field that maps `term_vector` shows only what that names. */
static bool keeps(const Vector *vector, const char *detail)
{
    Str mapped = field_param_text(vector->field, "term_vector");
    return !mapped.len || vector->analyzer != vector->field->analyzer ||
           memmem(mapped.ptr, mapped.len, detail, strlen(detail));
}

static void put_term(const Vector *vector, const VectorTerm *term, JsonWriter *out)
{
    const TermVectorOptions *options = vector->options;
    bool positions = options->positions && keeps(vector, "positions"),
         offsets = options->offsets && keeps(vector, "offsets");
    json_key_str(out, term->text);
    json_begin_object(out);
    if (options->term_statistics && term->doc_freq) {
        json_put_int(out, "doc_freq", term->doc_freq);
        json_put_int(out, "ttf", term->total_freq);
    }
    json_put_int(out, "term_freq", (int64_t)term->occurrences.len);
    if (positions || offsets) {
        json_put_array(out, "tokens");
        VEC_FOR_EACH(occurrence, &term->occurrences) {
            json_begin_object(out);
            if (positions)
                json_put_int(out, "position", occurrence->position);
            if (offsets) {
                json_put_int(out, "start_offset", occurrence->start);
                json_put_int(out, "end_offset", occurrence->end);
            }
            json_end_object(out);
        }
        json_end_array(out);
    }
    if (options->filter) {
        json_key(out, "score");
        json_float(out, term->score);
    }
    json_end_object(out);
}

static bool put_vector(Vector *vector, JsonWriter *out)
{
    vector->postings = postings_create(vector->arena);
    VEC_FOR_EACH(entry, &vector->by_text) {
        if (!task_check(vector->task, vector->err))
            return false;
        if (vector->options->term_statistics || vector->options->filter)
            count_term(vector, entry->value);
        vec_push(vector->arena, &vector->terms, *(VectorTerm *)entry->value);
    }
    if (vector->terms.len == 0)
        return true;
    if (vector->options->filter && !filter_terms(vector))
        return false;
    qsort(vector->terms.items, vector->terms.len, sizeof(VectorTerm), str_compare_indirect);
    json_key_str(out, vector->field->path);
    json_begin_object(out);
    if (vector->options->field_statistics && !put_field_statistics(vector, out))
        return false;
    json_put_object(out, "terms");
    VEC_FOR_EACH(term, &vector->terms) {
        put_term(vector, term, out);
    }
    json_end_object(out);
    json_end_object(out);
    return true;
}

static bool is_wanted(const TermVectorOptions *options, const Field *field)
{
    if (!field->indexed || (!field->analyzer && field->type != &keyword_field_type))
        return false;
    return options->fields.len ? str_matches_any_glob(field->path, options->fields)
                               : options->artificial || field_param_text(field, "term_vector").len;
}

static bool choose_analyzer(Vector *vector, const Mapping *mapping)
{
    const Field *field = vector->field;
    const Json *name = json_get_str(vector->options->per_field_analyzer, field->path);
    if (!(vector->analyzer =
              name ? mapping_analyzer(mapping, name->text) : field_index_analyzer(field)))
        return error_set(vector->err, ERR_ILLEGAL_ARGUMENT,
                         "failed to find the analyzer for [%.*s]", STR_ARG(field->path));
    VEC_FOR_EACH(filter, &vector->analyzer->filters) {
        if (((*filter)->traits & FILTER_HAS_PAYLOADS) && vector->options->payloads &&
            keeps(vector, "payloads"))
            return error_set(vector->err, ERR_ILLEGAL_ARGUMENT,
                             "the payloads of [%.*s] are not supported: set [payloads] to false",
                             STR_ARG(field->path));
    }
    return true;
}

bool term_vectors_write(const TermVectorOptions *options, const Mapping *mapping, const View *view,
                        const Json *source, Task *task, Arena *arena, JsonWriter *out, Error *err)
{
    FieldList fields = mapping_match_fields(mapping, STR("*"), arena);
    SourcePicker picker = {.arena = arena, .mapping = mapping};
    for (uint32_t i = 0; i < fields.len; i++)
        if (is_wanted(options, fields.items[i]))
            source_picker_add_field(&picker, fields.items[i], i);
    Arena *scratch = arena_create_child(arena);
    json_begin_object(out);
    for (PickedList rest = source_pick(&picker, source, STR(""), arena), run;
         picked_next_run(&rest, &run);) {
        arena_reset(scratch);
        Vector vector = {options,   fields.items[run.items[0].slot], NULL, view, task, scratch,
                         .err = err};
        bool ok = choose_analyzer(&vector, mapping);
        for (size_t i = 0; ok && i < run.len; i++)
            ok = add_value(&vector, run.items[i].value);
        if (!ok || !put_vector(&vector, out))
            return false;
    }
    arena_free(scratch);
    json_end_object(out);
    for (size_t i = 0; i < view->len; i++)
        if (!segment_check(view->items[i].segment, err))
            return false;
    return true;
}
