#include "agg/values/source.h"
#include "agg/options.h"
#include <math.h>

static bool read_value_type(ValuesSpec *spec, const Json *member, Error *err)
{
    static const char *const names[] = {"string", "long",    "integer", "short",   "byte",
                                        "double", "float",   "number",  "numeric", "date",
                                        "ip",     "boolean", NULL};
    static const ValueKind kinds[] = {VALUE_STRING, VALUE_LONG,   VALUE_LONG,   VALUE_LONG,
                                      VALUE_LONG,   VALUE_DOUBLE, VALUE_DOUBLE, VALUE_DOUBLE,
                                      VALUE_DOUBLE, VALUE_DATE,   VALUE_IP,     VALUE_BOOLEAN};
    int choice;
    if (!json_read_choice(member, names, &choice, err))
        return false;
    spec->has_kind = true;
    spec->kind = kinds[choice];
    return true;
}

bool values_spec_read(ValuesSpec *spec, const char *agg_type, const Json *member, Error *err)
{
    if (json_key_is(member, "field"))
        return json_read_string(member, &spec->field, err);
    if (json_key_is(member, "format"))
        return json_read_string(member, &spec->format, err);
    if (json_key_is(member, "value_type"))
        return read_value_type(spec, member, err);
    if (json_key_is(member, "script"))
        return agg_option_unsupported(agg_type, "[script]", err);
    if (!json_key_is(member, "missing"))
        return agg_option_unknown(agg_type, member, err);
    spec->missing = member;
    return agg_option_expect_scalar(agg_type, member, err);
}

static ValueKind unmapped_kind(const ValuesSpec *spec, ValuesUse use)
{
    if (spec->has_kind)
        return spec->kind;
    if (use == VALUES_ANY)
        return VALUE_STRING;
    return use == VALUES_NUMBERS ? VALUE_DOUBLE : VALUE_DATE;
}

static void convert(ValuesSource *source, KeyConversion conversion, ValueKind kind)
{
    source->conversion = conversion;
    source->format.kind = kind;
}

static bool bind_missing(ValuesSource *source, const Json *missing, ValuesUse use,
                         const ShardContext *shard, Error *err)
{
    ValueFormat *format = &source->format;
    source->has_missing = true;
    if (values_have_terms(source))
        return value_parse_term(format, missing, shard->arena, &source->missing_term, err);
    if (format->kind == VALUE_UNSIGNED)
        return value_parse_key(format, missing, shard->now_millis, &source->missing_key, err);
    double value;
    if (!value_parse_double(format, missing, shard->now_millis, &value, err))
        return false;
    if (!isfinite(value))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[missing] must be finite, but was [%.*s]",
                         STR_ARG(missing->text));
    if (format->kind == VALUE_LONG && value != trunc(value) && use != VALUES_WHOLE_DATES)
        convert(source, KEYS_LONG_TO_REAL, VALUE_DOUBLE);

    source->missing_key = key_from_double(value);
    bool is_exact = format->kind == VALUE_LONG && str_to_int64(missing->text, &source->missing_key);
    if (!is_exact && !value_kind_is_real(format->kind))
        source->missing_key = values_convert_key(KEYS_REAL_TO_LONG, key_from_double(value));
    return true;
}

bool values_source_bind(ValuesSource *source, const ValuesSpec *spec, ValuesUse use,
                        const char *agg_type, const ShardContext *shard, Error *err)
{
    bool is_index = str_is(spec->field, "_index");
    const Field *field =
        is_index ? NULL : mapping_resolve(shard->mapping, spec->field, shard->arena);
    if (field && !(field_check_columnar(field, err) && field_check_metric(field, agg_type, err)))
        return false;
    source->field = field;
    source->format =
        field ? field->format : value_format_of(is_index ? VALUE_STRING : unmapped_kind(spec, use));

    bool has_terms = values_have_terms(source);
    const char *type = field ? field_type_name(field) : is_index ? "_index" : "keyword";
    bool only_counts = strcmp(agg_type, "value_count") == 0 || strcmp(agg_type, "missing") == 0;
    if ((has_terms && use != VALUES_ANY) ||
        (source->format.kind == VALUE_GEO_POINT && (!only_counts || spec->missing)) ||
        (source->format.kind == VALUE_UNSIGNED && use == VALUES_WHOLE_DATES))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Field [%.*s] of type [%s] is not supported for aggregation [%s]",
                         STR_ARG(spec->field), type, agg_type);
    if (spec->has_kind && value_kind_has_terms(spec->kind) != has_terms)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Field [%.*s] of type [%s] is incompatible with the given [value_type]",
                         STR_ARG(spec->field), type);

    if (source->format.kind == VALUE_DATE_NANOS)
        convert(source, KEYS_NANOS_TO_MILLIS, VALUE_DATE);
    else if (source->format.kind == VALUE_UNSIGNED && use != VALUES_ANY)
        convert(source, KEYS_UNSIGNED_TO_REAL, VALUE_DOUBLE);
    else if (use == VALUES_WHOLE_DATES && value_kind_is_real(source->format.kind))
        convert(source, KEYS_REAL_TO_LONG, VALUE_LONG);
    /* An unmapped field has no type that its format could be wrong for. */
    bool is_formatted = field || spec->missing || !has_terms;
    Str zone = value_kind_is_date(source->format.kind) ? spec->time_zone : STR_NONE;
    if (is_formatted && (spec->format.len || zone.len) &&
        !value_format_customize(&source->format, shard->arena, spec->format, zone, err))
        return false;

    if (is_index || (field && field->constant.ptr)) {
        source->has_missing = true;
        source->missing_term =
            arena_copy_str(shard->arena, field ? field->constant : shard->index_name);
        return true;
    }
    return !spec->missing || bind_missing(source, spec->missing, use, shard, err);
}

const SegmentField *values_segment_field(const ValuesSource *source, const ViewSegment *segment)
{
    return source->field ? segment_field(segment->segment, source->field->schema.name) : NULL;
}

static KeyRange range_union(KeyRange a, KeyRange b)
{
    return (KeyRange){MIN(a.min, b.min), MAX(a.max, b.max)};
}

KeyRange values_segment_bounds(const ValuesSource *source, const ViewSegment *segment)
{
    const SegmentField *field = values_segment_field(source, segment);
    KeyRange bounds = KEY_RANGE_NONE;
    if (field && field->column->value_count > 0)
        bounds = (KeyRange){values_convert_key(source->conversion, field->column->bounds.min),
                            values_convert_key(source->conversion, field->column->bounds.max)};
    if (source->has_missing && !(field && field->column->dense))
        bounds = range_union(bounds, (KeyRange){source->missing_key, source->missing_key});
    return bounds;
}

KeyRange values_view_bounds(const ValuesSource *source, const View *view)
{
    KeyRange bounds = KEY_RANGE_NONE;
    for (size_t i = 0; i < view->len; i++)
        bounds = range_union(bounds, values_segment_bounds(source, &view->items[i]));
    return bounds;
}

static double stored_value(const ValuesSource *source, int64_t stored)
{
    return values_key_to_double(source, values_convert_key(source->conversion, stored));
}

/* The first key in `all` with a value of at least `limit`; the last one has such a value. Longs
 * compare as doubles, as in Elasticsearch, and bisection inverts that rounding. */
static int64_t first_key_from(const ValuesSource *source, KeyRange all, double limit)
{
    while (all.min < all.max) {
        int64_t middle = all.min + (int64_t)(((uint64_t)all.max - (uint64_t)all.min) / 2);
        if (stored_value(source, middle) >= limit)
            all.max = middle;
        else
            all.min = middle + 1;
    }
    return all.min;
}

KeyRange values_stored_range(const ValuesSource *source, double from, double to)
{
    KeyRange all = KEY_RANGE_ALL;
    if (source->field && value_kind_is_real(source->field->format.kind))
        all = (KeyRange){key_from_double(-INFINITY), key_from_double(INFINITY)};
    double greatest = stored_value(source, all.max);
    if (!source->field || !(from < to) || greatest < from || stored_value(source, all.min) >= to)
        return KEY_RANGE_NONE;
    return (KeyRange){first_key_from(source, all, from),
                      greatest < to ? all.max : first_key_from(source, all, to) - 1};
}

bool values_match_statistics(const ValuesSource *source, const ViewSegment *segment)
{
    if (segment->live || values_term_prefix(source).len)
        return false;
    const SegmentField *field = source->has_missing ? values_segment_field(source, segment) : NULL;
    return !source->has_missing || (field && field->column->dense);
}
