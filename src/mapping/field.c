#include "mapping/types/type.h"

const char *field_type_name(const Field *field)
{
    return field->type->name;
}

bool field_takes_whole(const Field *field, const Json *container)
{
    return field->type->takes_whole && field->type->takes_whole(container);
}

bool field_check_searchable(const Field *field, Error *err)
{
    if (str_is(field->path, "_tsid"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[_tsid] is not searchable");
    return field->indexed || field->doc_values ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Cannot search on field [%.*s] since it is not indexed%s.",
                     STR_ARG(field->schema.name), field->analyzer ? "" : " nor has doc values");
}

bool field_check_columnar(const Field *field, Error *err)
{
    if (field->analyzer)
        return error_set(
            err, ERR_ILLEGAL_ARGUMENT,
            "Fielddata is disabled on [%.*s]. Text fields are not optimised for operations that "
            "require per-document field data like aggregations and sorting, so these operations "
            "are disabled by default. Please use a keyword field instead, or set fielddata=true "
            "for sorts, aggregations and scripts.",
            STR_ARG(field->schema.name));
    if (field->in_time_series && field->schema.id == META_ID)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Fielddata is not supported on [_id] field in [time_series] indices");
    if (field->type->element)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Field [%.*s] of type [%s] is not supported in sorts, aggregations, "
                         "scripts or [docvalue_fields]",
                         STR_ARG(field->path), field->type->name);
    return field->doc_values ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Can't load fielddata on [%.*s] because fielddata is unsupported on fields of "
                     "type [%s]. Use doc values instead.",
                     STR_ARG(field->schema.name), field->type->name);
}

bool term_range_holds(const TermRange *range, Str term)
{
    return (!range->lower.ptr || str_compare(term, range->lower) >= !range->include_lower) &&
           (!range->upper.ptr || str_compare(range->upper, term) >= !range->include_upper);
}

/* A null bound is an open one. */
static bool check_bound(const Json **bound, Error *err)
{
    if (*bound && (*bound)->type == JSON_NULL)
        *bound = NULL;
    return !*bound || value_check_scalar(*bound, err);
}

static bool refuse_range(const Field *field, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Field [%.*s] of type [%s] does not support this kind of range",
                     STR_ARG(field->schema.name), field->type->name);
}

bool field_key_range(const Field *field, const RangeSpec *spec, Arena *arena, KeyRange *range,
                     Error *err)
{
    if (!field->type->key_range)
        return refuse_range(field, err);
    RangeSpec checked = *spec;
    return check_bound(&checked.lower, err) && check_bound(&checked.upper, err) &&
           field->type->key_range(field, &checked, arena, range, err);
}

static bool bound_term(const Field *field, const Json *bound, Arena *arena, Str *term, Error *err)
{
    return check_bound(&bound, err) &&
           (!bound || field->type->term(field, bound, arena, term, err));
}

bool field_term_range(const Field *field, const RangeSpec *spec, Arena *arena, TermRange *range,
                      Error *err)
{
    if (!field->type->term)
        return refuse_range(field, err);
    *range =
        (TermRange){.include_lower = spec->include_lower, .include_upper = spec->include_upper};
    return bound_term(field, spec->lower, arena, &range->lower, err) &&
           bound_term(field, spec->upper, arena, &range->upper, err);
}

bool field_match_value(const Field *field, const Json *value, int64_t now_millis, Arena *arena,
                       ValueMatch *match, Error *err)
{
    if (!value_check_scalar(value, err))
        return false;
    const FieldType *type = field->type;
    *match = (ValueMatch){.terms = {.include_lower = true, .include_upper = true}};
    if (!type->term && !type->key_range)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Field [%.*s] of type [%s] does not support searching for exact values",
                         STR_ARG(field->path), type->name);
    if (type->match)
        return type->match(field, value, arena, match, err);
    /* A field with both has no terms unless it is indexed. */
    if (type->term && (field->indexed || !type->key_range)) {
        match->how = MATCH_TERM;
        bool ok = type->term(field, value, arena, &match->terms.lower, err);
        match->terms.upper = match->terms.lower;
        return ok;
    }
    match->how = MATCH_KEY_RANGE;
    RangeSpec spec = {value, value, true, true, .now_millis = now_millis};
    return type->key_range(field, &spec, arena, &match->keys, err);
}
