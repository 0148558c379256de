#include "agg/values/source.h"
#include "agg/options.h"
#include "agg/values/script.h"
#include "mapping/geo/point.h"
#include "mapping/interval.h"
#include "mapping/preaggregated.h"
#include "mapping/types/type.h"
#include "query/field/columnar.h"
#include "script/script.h"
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
    if (json_key_is(member, "script")) {
        spec->script = member;
        return script_spec_parse(member, &(ScriptSpec){0}, err);
    }
    if (!json_key_is(member, "missing"))
        return agg_option_unknown(agg_type, member, err);
    spec->missing = member;
    /* A point may be a container. */
    return (json_is_container(member) && strncmp(agg_type, "geo", 3) == 0) ||
           agg_option_expect_scalar(agg_type, member, err);
}

static ValueKind unmapped_kind(const ValuesSpec *spec, ValuesUse use)
{
    if (spec->has_kind)
        return spec->kind;
    if (use == VALUES_ANY)
        return VALUE_STRING;
    if (use == VALUES_POINTS || use == VALUES_ADDRESSES)
        return use == VALUES_POINTS ? VALUE_GEO_POINT : VALUE_IP;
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
    if (format->kind == VALUE_GEO_POINT) {
        GeoPoint point;
        if (!geo_parse_point(missing, &point, err) || !geo_validate(&point, false, err))
            return false;
        source->missing_key = geo_encode(point);
        return true;
    }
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

/* A range counts in each bucket of a histogram that it meets, and otherwise only as present. */
static bool takes_ranges(const ValuesSource *source, const ValuesSpec *spec, const char *agg_type)
{
    ValueKind kind = source->format.kind;
    if (spec->script || spec->missing)
        return false;
    return strcmp(agg_type, "missing") == 0 ||
           (strcmp(agg_type, "histogram") == 0 && kind != VALUE_IP && kind != VALUE_DATE) ||
           (strcmp(agg_type, "date_histogram") == 0 && kind == VALUE_DATE);
}

static bool takes_values(const ValuesSource *source, const ValuesSpec *spec, ValuesUse use,
                         const char *agg_type)
{
    ValueKind kind = source->format.kind;
    if (source->field && field_holds_intervals(source->field))
        return takes_ranges(source, spec, agg_type);
    if (use == VALUES_POINTS || use == VALUES_ADDRESSES)
        return use == VALUES_POINTS ? kind == VALUE_GEO_POINT : kind == VALUE_IP;
    if (kind == VALUE_GEO_POINT)
        return !spec->missing && !spec->script &&
               (strcmp(agg_type, "value_count") == 0 || strcmp(agg_type, "missing") == 0);
    return (use == VALUES_ANY || !values_have_terms(source)) &&
           (kind != VALUE_UNSIGNED || use != VALUES_WHOLE_DATES);
}

bool values_source_derive(ValuesSource *source, Deriver *deriver, ValueKind kind,
                          const ShardContext *shard, Error *err)
{
    bool has_terms = value_kind_has_terms(kind), is_real = value_kind_is_real(kind);
    deriver->kind = has_terms ? COLUMN_ORDINAL : is_real ? COLUMN_DOUBLE : COLUMN_LONG;
    const DerivedValues *derived = derived_values_build(deriver, shard, err);
    ValueFormat format = source->format;
    if (format.kind != kind) {
        format = value_format_of(kind);
        format.decimal = source->format.decimal;
    }
    Field *field = arena_new(shard->arena, Field);
    field->type = field_type_find(str_from(has_terms ? "keyword" : is_real ? "double" : "long"));
    field->format = format;
    field->schema.column = deriver->kind;
    *source = (ValuesSource){.field = field, .derived = derived, .format = format};
    return derived != NULL;
}

static bool check_preaggregated(const Field *field, const ValuesSpec *spec, const char *agg_type,
                                Error *err)
{
    if (!field_is_preaggregated(field))
        return true;
    if (spec->missing || spec->script)
        return agg_option_unsupported(agg_type, "[missing] or [script] on a field of summaries",
                                      err);
    return field_check_submetrics(field, agg_type, err);
}

bool values_source_bind(ValuesSource *source, const ValuesSpec *spec, ValuesUse use,
                        const char *agg_type, const ShardContext *shard, Error *err)
{
    bool is_index = str_is(spec->field, "_index");
    if (spec->script && use == VALUES_POINTS)
        return agg_option_unsupported(agg_type, "[script]", err);
    const Field *field = is_index || spec->field.len == 0
                             ? NULL
                             : mapping_resolve(shard->mapping, spec->field, shard->arena);
    bool has_ranges = field && field->doc_values && field_holds_intervals(field);
    if (field && !has_ranges &&
        !(field_open_values(field, shard, err) && field_check_metric(field, agg_type, err) &&
          check_preaggregated(field, spec, agg_type, err)))
        return false;
    source->field = field;
    source->format =
        field ? field->format : value_format_of(is_index ? VALUE_STRING : unmapped_kind(spec, use));

    bool has_terms = values_have_terms(source);
    const char *type = field ? field_type_name(field) : is_index ? "_index" : "keyword";
    if (!takes_values(source, spec, use, agg_type))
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
    bool is_formatted = field || spec->script || spec->missing || !has_terms;
    Str zone = value_kind_is_date(source->format.kind) ? spec->time_zone : STR_NONE;
    if (is_formatted && (spec->format.len || zone.len) &&
        !value_format_customize(&source->format, shard->arena, spec->format, zone, err))
        return false;

    if (is_index || (field && field->constant.ptr)) {
        source->has_missing = true;
        source->missing_term =
            arena_copy_str(shard->arena, field ? field->constant : shard->index_name);
    }
    if (spec->script &&
        !values_script_bind(source, spec, use, strcmp(agg_type, "value_count") == 0, shard, err))
        return false;
    return source->has_missing || !spec->missing ||
           bind_missing(source, spec->missing, use, shard, err);
}

const SegmentField *values_segment_field(const ValuesSource *source, const ViewSegment *segment)
{
    if (source->derived)
        return derived_values_segment(source->derived, segment)->field;
    return source->field ? segment_values(segment->segment, source->field->schema.name) : NULL;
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
    if (segment->live || source->derived || values_term_prefix(source).len)
        return false;
    const SegmentField *field = source->has_missing ? values_segment_field(source, segment) : NULL;
    return !source->has_missing || (field && field->column->dense);
}
