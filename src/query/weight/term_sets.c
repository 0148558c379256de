/* Selects by many terms: those in some ranges, or those that an automaton accepts. */
#include "query/weight/filters.h"
#include "segment/terms/run.h"
#include <stdlib.h>

typedef struct TermSetWeight {
    Weight base;
    Str field;
    TermRangeList ranges;
    const Automaton *automaton;
    /* Or a test of each term that has the prefix, without it. */
    bool (*accepts)(const void *context, Str term);
    const void *context;
    Str prefix;
} TermSetWeight;

/* Stepping over this many rejected terms costs about as much as a seek. */
enum { STEPS_BEFORE_SEEK = 8, COUNTED_TERMS_MAX = 64 };

/* The terms that begin with `prefix`. The upper end is written to `room`, which is as long. */
static TermRange prefix_range(Str prefix, char *room)
{
    TermRange range = term_range_of(prefix);
    size_t len = prefix.len;
    while (len > 0 && (uint8_t)prefix.ptr[len - 1] == 0xff)
        len--;
    range.include_upper = false;
    range.upper = (Str){len ? room : NULL, len};
    if (len) {
        memcpy(room, prefix.ptr, len);
        room[len - 1] = (char)((uint8_t)room[len - 1] + 1);
    }
    return range;
}

static bool select_ranges(const TermSetWeight *set, Selection *selection, Error *err)
{
    VEC_FOR_EACH(range, &set->ranges)
        if (!selection_add_range(selection, *range, err))
            return false;
    return true;
}

/* Walks the dictionary, and seeks past every run of terms whose beginning the automaton refuses. */
static bool select_accepted(const Automaton *automaton, Selection *selection, Error *err)
{
    TermsCursor *cursor = selection->cursor;
    VEC(char) target = {0};
    unsigned refused = STEPS_BEFORE_SEEK;
    size_t visited = 0;
    for (bool more = terms_next(cursor); more;) {
        if (++visited % TERMS_PER_CHECK == 0 && !task_check(selection->task, err))
            return false;
        Str term = terms_term(cursor);
        size_t read;
        StateVerdict verdict = automaton_run(automaton, term, &read);
        if (verdict != STATE_REJECTS)
            selection_add_term(selection, terms_info(cursor));
        bool dead = verdict == STATE_REJECTS && read < term.len;
        refused = dead ? refused + 1 : 0;
        if (refused < STEPS_BEFORE_SEEK) {
            more = terms_next(cursor);
            continue;
        }
        size_t len = read + 1;
        vec_reserve(selection->arena, &target, len);
        memcpy(target.items, term.ptr, len);
        more = automaton_skip_ahead(automaton, target.items, &len) &&
               terms_seek_ceiling(cursor, (Str){target.items, len});
        refused = 0;
    }
    return true;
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

static Matcher *term_set_open(const Weight *weight, Workspace *workspace, UNUSED bool scored,
                              Error *err)
{
    const TermSetWeight *set = (const TermSetWeight *)weight;
    const SegmentField *field = segment_field(workspace->segment->segment, set->field);
    if (!field || !field->terms)
        return matcher_none(workspace);
    Selection selection = selection_start(weight, workspace->segment, field,
                                          field->column->kind == COLUMN_ORDINAL, workspace->arena);
    bool selected = set->accepts     ? select_tested(set, &selection, err)
                    : set->automaton ? select_accepted(set->automaton, &selection, err)
                                     : select_ranges(set, &selection, err);
    return selected ? selection_open(&selection, workspace, err) : NULL;
}

static bool is_one_term(const TermRange *range)
{
    return range->lower.ptr && range->upper.ptr && range->include_lower && range->include_upper &&
           str_equals(range->lower, range->upper);
}

/* Distinct terms of a field with one value in each document have no document in common. */
static bool term_set_count(const Weight *weight, const ViewSegment *segment, uint32_t *count)
{
    const TermSetWeight *set = (const TermSetWeight *)weight;
    const SegmentField *field = segment_field(segment->segment, set->field);
    *count = 0;
    if (!field || !field->terms)
        return true;
    if (set->accepts || set->automaton || set->ranges.len > COUNTED_TERMS_MAX ||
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

static bool automaton_accepts(const void *automaton, Str term)
{
    size_t read;
    return automaton_run(automaton, term, &read) != STATE_REJECTS;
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
    TermRange all = prefix_range(prefix, arena_alloc_raw(arena, prefix.len));
    return (TermRange){range.lower.ptr ? term_with_prefix(prefix, range.lower, arena) : all.lower,
                       range.upper.ptr ? term_with_prefix(prefix, range.upper, arena) : all.upper,
                       !range.lower.ptr || range.include_lower,
                       range.upper.ptr && range.include_upper};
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
    if (field->term_prefix.len) {
        Arena *arena = binding.shard->arena;
        set->ranges = (TermRangeList){0};
        VEC_FOR_EACH(range, &ranges)
            vec_push(arena, &set->ranges, range_under(field->term_prefix, *range, arena));
    }
    return &set->base;
}

Weight *weight_of_prefix(Binding binding, const Field *field, Str prefix)
{
    Arena *arena = binding.shard->arena;
    TermRangeList ranges = {0};
    vec_push(arena, &ranges, prefix_range(prefix, arena_alloc_raw(arena, prefix.len + 1)));
    return weight_of_term_ranges(binding, field, ranges);
}

Weight *weight_of_automaton(Binding binding, const Field *field, const Automaton *automaton)
{
    if (field->is_constant || field->term_prefix.len)
        return weight_of_tested_terms(binding, field, automaton_accepts, automaton);
    TermSetWeight *set = term_set_create(binding, field);
    set->automaton = automaton;
    binding_report(binding,
                   (Target){.kind = TARGET_AUTOMATON, .field = field, .automaton = automaton});
    return &set->base;
}
