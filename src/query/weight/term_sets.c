/* Selects by many terms: those in some ranges, or those that an automaton accepts. */
#include "mapping/values/trigram.h"
#include "query/explain/explainer.h"
#include "query/weight/filters.h"
#include "query/weight/trigrams.h"
#include "segment/terms/run.h"
#include <stdlib.h>

typedef struct TermSetWeight {
    Weight base;
    Str field;
    TermRangeList ranges;
    const TermShape *shape; /* Not a range. */
    const Field *trigrams;  /* Optional. */
    /* Or a test of each term that has the prefix, without it. */
    bool (*accepts)(const void *context, Str term);
    const void *context;
    Str prefix;
} TermSetWeight;

enum { COUNTED_TERMS_MAX = 64 };

static bool select_ranges(const TermSetWeight *set, Selection *selection, Error *err)
{
    VEC_FOR_EACH(range, &set->ranges)
        if (!selection_add_range(selection, *range, err))
            return false;
    selection_end_ranges(selection);
    return true;
}

static bool select_shaped(const TermSetWeight *set, Selection *selection, Workspace *workspace,
                          Error *err)
{
    Matcher *candidates = set->trigrams ? trigram_candidates(set->trigrams, set->shape->literals,
                                                             selection, workspace)
                                        : NULL;
    if (candidates)
        return select_among(candidates, set->shape->automaton, selection, err);
    TermWalk walk = {.shape = set->shape,
                     .cursor = selection->cursor,
                     .task = selection->task,
                     .arena = selection->arena};
    while (term_walk_next(&walk, err))
        selection_add_term(selection, terms_info(selection->cursor));
    return !walk.failed;
}

static bool select_tested(const TermSetWeight *set, Selection *selection, Error *err)
{
    TermsCursor *cursor = selection->cursor;
    size_t visited = 0;
    for (bool more = set->prefix.len ? terms_seek_ceiling(cursor, set->prefix) : terms_next(cursor);
         more && str_starts_with(terms_term(cursor), set->prefix); more = terms_next(cursor)) {
        if (++visited % TERMS_PER_CHECK == 0 && !task_check(selection->task, err))
            return false;
        if (set->accepts(set->context, str_skip(terms_term(cursor), set->prefix.len)))
            selection_add_term(selection, terms_info(cursor));
    }
    return true;
}

static bool is_one_term(const TermRange *range)
{
    return range->lower.ptr && range->upper.ptr && range->include_lower && range->include_upper &&
           str_equals(range->lower, range->upper);
}

static bool is_on_derived_ids(const TermSetWeight *set, const Segment *segment)
{
    return str_equals(set->field, meta_schemas[META_ID].name) &&
           segment_meta_field(segment, META_TSID);
}

static Matcher *open_derived_ids(const TermSetWeight *set, Workspace *workspace, Error *err)
{
    const ViewSegment *segment = workspace->segment;
    bool listed = !set->accepts && !set->shape;
    VEC(uint32_t) docs = {0};
    VEC_FOR_EACH(range, &set->ranges) {
        listed &= is_one_term(range);
        uint32_t doc = segment_find_id(segment->segment, range->lower, segment->live);
        if (doc != NO_DOC)
            vec_push(workspace->arena, &docs, doc);
    }
    if (listed)
        return matcher_of_docs(workspace, docs.items, docs.len);
    error_set(err, ERR_ILLEGAL_ARGUMENT,
              "[_id] can only be queried by exact values in [time_series] indices");
    return NULL;
}

static Matcher *term_set_open(const Weight *weight, Workspace *workspace, UNUSED bool scored,
                              Error *err)
{
    const TermSetWeight *set = (const TermSetWeight *)weight;
    if (is_on_derived_ids(set, workspace->segment->segment))
        return open_derived_ids(set, workspace, err);
    const SegmentField *field = segment_field(workspace->segment->segment, set->field);
    if (!field || !field->terms)
        return matcher_none(workspace);
    Selection selection = selection_start(weight, workspace->segment, field,
                                          field->column->kind == COLUMN_ORDINAL, workspace->arena);
    bool selected = set->accepts ? select_tested(set, &selection, err)
                    : set->shape ? select_shaped(set, &selection, workspace, err)
                                 : select_ranges(set, &selection, err);
    return selected ? selection_open(&selection, workspace, err) : NULL;
}

/* Distinct terms of a field with one value in each document have no document in common. */
static bool term_set_count(const Weight *weight, const ViewSegment *segment, uint32_t *count)
{
    const TermSetWeight *set = (const TermSetWeight *)weight;
    const SegmentField *field = segment_field(segment->segment, set->field);
    *count = 0;
    if (!field || !field->terms)
        return !is_on_derived_ids(set, segment->segment);
    if (set->accepts || set->shape || set->ranges.len > COUNTED_TERMS_MAX ||
        field->terms->detail == POSTINGS_NONE || field->column->kind != COLUMN_ORDINAL ||
        (set->ranges.len > 1 && !field->column->single))
        return false;
    VEC_FOR_EACH(range, &set->ranges) {
        TermInfo info;
        if (!is_one_term(range))
            return false;
        if (terms_find(field->terms, range->lower, &info))
            *count += info.doc_freq;
    }
    return true;
}

static TermSetWeight *term_set_create(Binding binding, const Field *field)
{
    static const WeightType type = {term_set_open, term_set_count};
    TermSetWeight *set = weight_create(binding, &type, sizeof *set);
    set->field = field->schema.name;
    return set;
}

static bool any_range_holds(const void *context, Str term)
{
    VEC_FOR_EACH(range, (const TermRangeList *)context)
        if (term_range_holds(range, term))
            return true;
    return false;
}

static bool shape_accepts(const void *context, Str term)
{
    const TermShape *shape = context;
    size_t read;
    return shape->near ? levenshtein_run(shape->near, term).edits != LEVENSHTEIN_TOO_FAR
                       : automaton_run(shape->automaton, term, &read) != STATE_REJECTS;
}

Weight *weight_of_tested_terms(Binding binding, const Field *field,
                               bool (*accepts)(const void *context, Str term), const void *context)
{
    if (field->is_constant)
        return field->constant.ptr && accepts(context, field->constant) ? weight_all(binding)
                                                                        : weight_none(binding);
    TermSetWeight *set = term_set_create(binding, field);
    set->accepts = accepts;
    set->context = context;
    set->prefix = field->term_prefix;
    return &set->base;
}

/* An open end stops where the terms with the prefix do. */
static TermRange range_under(Str prefix, TermRange range, Arena *arena)
{
    TermRange all = prefix_range(arena, prefix);
    return (TermRange){range.lower.ptr ? term_with_prefix(prefix, range.lower, arena) : all.lower,
                       range.upper.ptr ? term_with_prefix(prefix, range.upper, arena) : all.upper,
                       !range.lower.ptr || range.include_lower,
                       range.upper.ptr && range.include_upper};
}

static bool is_prefix(const TermRange *range)
{
    Str lower = range->lower, upper = range->upper;
    return range->include_lower && !range->include_upper && lower.len > 0 &&
           lower.len == upper.len && memcmp(lower.ptr, upper.ptr, lower.len - 1) == 0 &&
           lower.ptr[lower.len - 1] + 1 == upper.ptr[lower.len - 1];
}

static void ranges_describe(const Weight *weight, UNUSED bool scored, Buf *out)
{
    const TermSetWeight *set = (const TermSetWeight *)weight;
    bool listed = set->ranges.len > 1 || is_one_term(set->ranges.items);
    buf_format(out, "%.*s:%s", STR_ARG(set->field), listed ? "(" : "");
    VEC_FOR_EACH(range, &set->ranges) {
        if (range > set->ranges.items)
            buf_append_char(out, ' ');
        if (is_one_term(range) || is_prefix(range))
            buf_format(out, "%.*s%s", STR_ARG(range->lower), is_prefix(range) ? "*" : "");
        else
            buf_format(out, "%c%.*s TO %.*s%c", range->include_lower ? '[' : '{',
                       STR_ARG(range->lower.ptr ? range->lower : STR("*")),
                       STR_ARG(range->upper.ptr ? range->upper : STR("*")),
                       range->include_upper ? ']' : '}');
    }
    if (listed)
        buf_append_char(out, ')');
}

Weight *weight_of_term_ranges(Binding binding, const Field *field, TermRangeList ranges)
{
    if (ranges.len == 0)
        return weight_none(binding);
    if (field->is_constant)
        return weight_of_tested_terms(binding, field, any_range_holds, &ranges);
    qsort(ranges.items, ranges.len, sizeof(TermRange), str_compare_indirect);
    size_t kept = 1;
    for (size_t i = 1; i < ranges.len; i++) {
        const TermRange *last = &ranges.items[kept - 1], *range = &ranges.items[i];
        if (!is_one_term(last) || !is_one_term(range) || !str_equals(last->lower, range->lower))
            ranges.items[kept++] = *range;
    }
    ranges.len = kept;
    binding_report(binding, (Target){.kind = TARGET_RANGES,
                                     .field = field,
                                     .ranges = ranges.items,
                                     .range_count = kept});
    TermSetWeight *set = term_set_create(binding, field);
    set->ranges = ranges;
    static const Explainer explainer = {.describe = ranges_describe};
    if (field->format.kind == VALUE_STRING && field->term_prefix.len == 0)
        set->base.explainer = &explainer;
    if (field->term_prefix.len) {
        Arena *arena = binding.shard->arena;
        set->ranges = (TermRangeList){0};
        VEC_FOR_EACH(range, &ranges)
            vec_push(arena, &set->ranges, range_under(field->term_prefix, *range, arena));
    }
    return &set->base;
}

Weight *weight_of_terms_shaped(Binding binding, const Field *field, TermShape shape)
{
    Arena *arena = binding.shard->arena;
    if (!shape.automaton && !shape.near) {
        TermRangeList ranges = {0};
        vec_push(arena, &ranges, shape.range);
        return weight_of_term_ranges(binding, field, ranges);
    }
    const TermShape *kept = arena_copy(arena, &shape, sizeof shape);
    if (field->is_constant || field->term_prefix.len)
        return weight_of_tested_terms(binding, field, shape_accepts, kept);
    TermSetWeight *set = term_set_create(binding, field);
    set->shape = kept;
    set->trigrams = field_trigrams(field);
    if (shape.automaton)
        binding_report(
            binding,
            (Target){.kind = TARGET_AUTOMATON, .field = field, .automaton = shape.automaton});
    return &set->base;
}

Weight *weight_of_prefix(Binding binding, const Field *field, Str prefix)
{
    TermShape shape = {.range = prefix_range(binding.shard->arena, prefix)};
    return weight_of_terms_shaped(binding, field, shape);
}

Weight *weight_of_automaton(Binding binding, const Field *field, const Automaton *automaton)
{
    return weight_of_terms_shaped(binding, field, (TermShape){.automaton = automaton});
}
