#include "query/field/values.h"
#include "mapping/interval.h"
#include "query/field/intervals.h"
#include "query/weight/compound.h"
#include "query/weight/descendants.h"
#include "query/weight/filters.h"
#include "query/weight/relevance.h"
#include "segment/terms/run.h"

bool bind_field(Binding binding, Str name, const Field **field, Error *err)
{
    *field = mapping_resolve(binding.shard->mapping, name, binding.shard->arena);
    if (!*field || field_check_searchable(*field, err))
        return true;
    bind_outcome(binding, NULL, false, err);
    return false;
}

Weight *bind_outcome(Binding binding, Weight *weight, bool lenient, Error *err)
{
    if (weight || error_kind_status(err->kind) != 400 || err->kind == ERR_TOO_MANY_CLAUSES ||
        err->kind == ERR_CANCELLED)
        return weight;
    if (lenient)
        return weight_none(binding);
    if (err->kind != ERR_QUERY_SHARD && err->kind != ERR_PARSE)
        error_wrap(err, ERR_QUERY_SHARD, "failed to create query: %s", err->reason);
    return NULL;
}

/* What some values look for: terms or keys, as the field has. */
typedef struct Wanted {
    TermRangeList terms;
    KeyRangeList keys;
} Wanted;

static bool has_terms(const Field *field)
{
    return value_kind_has_terms(field->format.kind) ||
           (field->format.kind == VALUE_BOOLEAN && field->schema.postings != POSTINGS_NONE);
}

static bool want_range(Binding binding, const Field *field, RangeSpec spec, Wanted *wanted,
                       Error *err)
{
    Arena *arena = binding.shard->arena;
    spec.now_millis = binding.shard->now_millis;
    if (value_kind_has_terms(field->format.kind)) {
        vec_push(arena, &wanted->terms, (TermRange){0});
        return field_term_range(field, &spec, arena, &wanted->terms.items[wanted->terms.len - 1],
                                err);
    }
    vec_push(arena, &wanted->keys, KEY_RANGE_NONE);
    return field_key_range(field, &spec, arena, &wanted->keys.items[wanted->keys.len - 1], err);
}

static RangeSpec range_of_value(const Json *value)
{
    return (RangeSpec){
        .lower = value, .upper = value, .include_lower = true, .include_upper = true};
}

static bool want_match(Binding binding, const Field *field, const Json *value,
                       const ValueMatch *match, Wanted *wanted, Error *err)
{
    Arena *arena = binding.shard->arena;
    if (match->how == MATCH_KEY_RANGE)
        vec_push(arena, &wanted->keys, match->keys);
    else if (match->how == MATCH_TERM_RANGE)
        vec_push(arena, &wanted->terms, match->terms);
    else if (has_terms(field))
        vec_push(arena, &wanted->terms, term_range_of(match->terms.lower));
    else
        return want_range(binding, field, range_of_value(value), wanted, err);
    return true;
}

static Weight *weight_of_wanted(Binding binding, const Field *field, const Wanted *wanted)
{
    /* A nested document has the id of its root. */
    if (field->schema.id == META_ID && binding.shard->root) {
        Binding at_root = binding_unscored(binding);
        at_root.shard = binding.shard->root;
        return weight_of_descendants(binding, weight_of_wanted(at_root, field, wanted));
    }
    return wanted->keys.len ? weight_of_keys(binding, field, wanted->keys)
                            : weight_of_term_ranges(binding, field, wanted->terms);
}

Weight *bind_value(Binding binding, const Field *field, const Json *value, Error *err)
{
    const ShardContext *shard = binding.shard;
    if (field_holds_intervals(field))
        return bind_range(binding, field, range_of_value(value), err);
    ValueMatch match;
    if (!binding_add_clauses(binding, 1, err) ||
        !field_match_value(field, value, shard->now_millis, shard->arena, &match, err))
        return NULL;
    if (match.how == MATCH_TERM && field->schema.postings != POSTINGS_NONE &&
        field->schema.id != META_ID)
        return weight_of_term(
            binding, field, term_with_prefix(field->term_prefix, match.terms.lower, shard->arena));
    Wanted wanted = {0};
    if (!want_match(binding, field, value, &match, &wanted, err))
        return NULL;
    return weight_of_wanted(binding, field, &wanted);
}

static Weight *bind_any_interval(Binding binding, const Field *field, const Json *values,
                                 Error *err)
{
    Binding filter = binding_unscored(binding);
    WeightList parts = {0};
    JSON_FOR_EACH(value, values) {
        Weight *part = bind_value(filter, field, value, err);
        if (!part)
            return NULL;
        vec_push(binding.shard->arena, &parts, part);
    }
    if (parts.len == 0)
        return weight_none(binding);
    return weight_with_constant_score(weight_of_best(filter, &parts, 0), binding.boost);
}

Weight *bind_any_value(Binding binding, const Field *field, const Json *values, Error *err)
{
    const ShardContext *shard = binding.shard;
    if (field_holds_intervals(field))
        return bind_any_interval(binding, field, values, err);
    if (!binding_add_clauses(binding, 1, err))
        return NULL;
    Wanted wanted = {0};
    JSON_FOR_EACH(value, values) {
        ValueMatch match;
        if (!task_check(shard->task, err) ||
            !field_match_value(field, value, shard->now_millis, shard->arena, &match, err) ||
            !want_match(binding, field, value, &match, &wanted, err))
            return NULL;
    }
    return weight_of_wanted(binding, field, &wanted);
}

Weight *bind_range(Binding binding, const Field *field, RangeSpec spec, Error *err)
{
    if (!binding_add_clauses(binding, 1, err))
        return NULL;
    if (!spec.lower && !spec.upper)
        return weight_of_presence(binding, field);
    if (field_holds_intervals(field))
        return bind_interval(binding, field, &spec, err);
    Wanted wanted = {0};
    if (!want_range(binding, field, spec, &wanted, err))
        return NULL;
    return weight_of_wanted(binding, field, &wanted);
}

Weight *bind_exists(Binding binding, Str pattern, Error *err)
{
    const ShardContext *shard = binding.shard;
    if (is_index_field(pattern))
        return weight_all(binding);
    if (str_is(pattern, "_source")) {
        error_set(err, ERR_QUERY_SHARD, "The _source field is not searchable");
        return NULL;
    }
    FieldList fields = mapping_match_fields(shard->mapping, pattern, shard->arena);
    if (fields.len == 0) {
        Str members = arena_format(shard->arena, "%.*s.*", STR_ARG(pattern));
        fields = mapping_match_fields(shard->mapping, members, shard->arena);
    }
    if (!binding_add_clauses(binding, fields.len, err))
        return NULL;
    Binding filter = binding_unscored(binding);
    WeightList parts = {0};
    VEC_FOR_EACH(field, &fields)
        if ((*field)->indexed || (*field)->doc_values)
            vec_push(shard->arena, &parts, weight_of_presence(filter, *field));
    if (parts.len == 0)
        return weight_none(binding);
    return weight_with_constant_score(weight_of_best(filter, &parts, 0), binding.boost);
}

Weight *bind_index_name(Binding binding, Str pattern)
{
    return str_matches_glob(binding.shard->index_name, pattern) ? weight_all(binding)
                                                                : weight_none(binding);
}
