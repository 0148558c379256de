#include "query/field/intervals.h"
#include "mapping/interval.h"
#include "query/weight/compound.h"
#include "query/weight/filters.h"

/* Each relation asks that a range's two ends lie in two spans, which may be open. */
typedef struct EndSpans {
    TermRange lower, upper;
} EndSpans;

static EndSpans spans_of(const Interval *query, RangeRelation relation)
{
    Str low = interval_lower(query), high = interval_upper(query);
    if (relation == RELATION_WITHIN)
        return (EndSpans){{low, high, true, true}, {low, high, true, true}};
    bool contains = relation == RELATION_CONTAINS;
    return (EndSpans){{STR_NONE, contains ? low : high, true, true},
                      {contains ? high : low, STR_NONE, true, true}};
}

static Weight *weight_of_span(Binding binding, const Field *column, TermRange span)
{
    Arena *arena = binding.shard->arena;
    if (column->schema.column == COLUMN_ORDINAL) {
        TermRangeList terms = {0};
        vec_push(arena, &terms, span);
        return weight_of_term_ranges(binding, column, terms);
    }
    KeyRangeList keys = {0};
    vec_push(arena, &keys,
             (KeyRange){span.lower.ptr ? key_of_term(span.lower) : INT64_MIN,
                        span.upper.ptr ? key_of_term(span.upper) : INT64_MAX});
    return weight_of_keys(binding, column, keys);
}

static bool both_ends_fit(const void *context, Str term)
{
    const EndSpans *spans = context;
    return term_range_holds(&spans->lower, str_slice(term, 0, term.len / 2)) &&
           term_range_holds(&spans->upper, str_skip(term, term.len / 2));
}

Weight *bind_interval(Binding binding, const Field *field, const RangeSpec *spec, Error *err)
{
    Arena *arena = binding.shard->arena;
    Interval *query = arena_new(arena, Interval);
    RangeSpec timed = *spec;
    timed.now_millis = binding.shard->now_millis;
    if (!field_interval(field, &timed, arena, query, err))
        return NULL;
    if (interval_is_empty(query))
        return weight_none(binding);
    EndSpans *spans = arena_new(arena, EndSpans);
    *spans = spans_of(query, spec->relation);

    Binding filter = binding_unscored(binding);
    const Field *upper = &field->parts[INTERVAL_UPPER_PART];
    ClauseList ends = {0};
    vec_push(arena, &ends, (Clause){weight_of_span(filter, field, spans->lower), OCCUR_FILTER});
    vec_push(arena, &ends, (Clause){weight_of_span(filter, upper, spans->upper), OCCUR_FILTER});
    WeightList either = {0};
    vec_push(arena, &either, weight_of_clauses(filter, &ends, 0));
    vec_push(
        arena, &either,
        weight_of_tested_terms(filter, &field->parts[INTERVAL_FURTHER_PART], both_ends_fit, spans));
    return weight_with_constant_score(weight_of_best(filter, &either, 0), binding.boost);
}
