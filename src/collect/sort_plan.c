/* A sort bound to one shard's mapping, and its values in requests and replies. */
#include "collect/geo_distance.h"
#include "collect/script_sort.h"
#include "query/field/columnar.h"
#include "query/shard_identity.h"
#include <math.h>

static bool is_number(ValueKind kind)
{
    return !value_kind_has_terms(kind) && kind != VALUE_BOOLEAN && kind != VALUE_UNSIGNED;
}

/* Documents without a value sort as the type's extreme, which a client may send back. */
static SortValue extreme_value(const SortKey *spec, ValueKind kind, Str type)
{
    bool highest = spec->descending == spec->missing_first;
    if (value_kind_has_terms(kind))
        return (SortValue){.type = SORT_NO_TERM};
    if (value_kind_is_real(kind))
        return (SortValue){.type = SORT_REAL,
                           .key = key_from_double(highest ? INFINITY : -INFINITY)};
    if (!spec->cast && (str_is(type, "integer") || str_is(type, "short") || str_is(type, "byte")))
        return (SortValue){.type = SORT_LONG, .key = highest ? INT32_MAX : INT32_MIN};
    int64_t lowest = kind == VALUE_DATE_NANOS && !spec->format.len ? 0 : INT64_MIN;
    return (SortValue){.type = SORT_LONG, .key = highest ? INT64_MAX : lowest};
}

static bool read_real(const BoundKey *key, const Json *json, SortValue *value, Error *err)
{
    double real;
    if (str_is(json->text, "Infinity") || str_is(json->text, "-Infinity"))
        real = json->text.ptr[0] == '-' ? -INFINITY : INFINITY;
    else if (!json_read_double(json, &real, err))
        return false;
    *value =
        (SortValue){.type = SORT_REAL,
                    .key = key_from_double(key->format.kind == VALUE_FLOAT ? (float)real : real)};
    return true;
}

static bool read_value(const BoundKey *key, const Json *json, const ShardContext *shard,
                       SortValue *value, Error *err)
{
    if (json_is_container(json))
        return error_set(err, ERR_PARSING, "a sort value cannot be %s", json_token_name(json));
    if (json->type == JSON_NULL && value_kind_is_date(key->format.kind)) {
        *value = key->missing;
        return true;
    }
    if (value_kind_has_terms(key->format.kind)) {
        *value = (SortValue){.type = json->type == JSON_NULL ? SORT_NO_TERM : SORT_TERM};
        return json->type == JSON_NULL ||
               value_parse_term(&key->format, json, shard->arena, &value->term, err);
    }
    /* Another index may hold the field as a real number. */
    bool is_fraction = key->format.kind == VALUE_LONG && json->type == JSON_REAL &&
                       json->real != floor(json->real);
    if (value_kind_is_real(key->format.kind) || is_fraction)
        return read_real(key, json, value, err);
    *value = (SortValue){.type = SORT_LONG};
    if (json->type == JSON_INT && key->format.kind != VALUE_UNSIGNED) {
        value->key = json->integer;
        return true;
    }
    return value_parse_key(&key->format, json, shard->now_millis, &value->key, err);
}

static bool find_field(BoundKey *key, const ShardContext *shard, Str *type, Error *err)
{
    const SortKey *spec = key->spec;
    key->field = mapping_resolve(shard->mapping, spec->field, shard->arena);
    if (key->field) {
        key->format = key->field->format;
        *type = str_from(field_type_name(key->field));
        if (key->format.kind == VALUE_GEO_POINT)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "can't sort on geo_point field without using specific sorting "
                             "feature, like geo_distance");
        return field_open_values(key->field, shard, err) &&
               nested_sort_bind(spec->nested, key->field, shard, &key->nested, err);
    }
    if (spec->unmapped_type.len == 0)
        return error_set(err, ERR_QUERY_SHARD, "No mapping found for [%.*s] in order to sort on",
                         STR_ARG(spec->field));
    ValueKind kind;
    if (!field_type_value_kind(spec->unmapped_type, &kind))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "No mapper found for type [%.*s]",
                         STR_ARG(spec->unmapped_type));
    key->format = value_format_of(kind);
    *type = spec->unmapped_type;
    return true;
}

static bool bind_field(BoundKey *key, const ShardContext *shard, Error *err)
{
    const SortKey *spec = key->spec;
    if (spec->geo)
        return geo_sort_bind(key, shard, err);
    if (str_is(spec->field, "_index")) {
        key->format = value_format_of(VALUE_STRING);
        key->missing = (SortValue){.type = SORT_TERM, .term = shard->index_name};
        return true;
    }
    Str type = STR_NONE;
    if (!find_field(key, shard, &type, err))
        return false;
    if (spec->mode > MODE_MAX && value_kind_has_terms(key->format.kind))
        return error_set(err, ERR_QUERY_SHARD,
                         "we only support AVG, MEDIAN and SUM on number based fields");
    if (spec->cast && !is_number(key->format.kind))
        return error_set(err, ERR_QUERY_SHARD,
                         "[numeric_type] option cannot be set on a non-numeric field, got %.*s",
                         STR_ARG(type));
    if (spec->cast && spec->cast_to != key->format.kind)
        key->format = value_format_of(spec->cast_to);
    if (spec->format.len && (key->field || value_kind_is_date(key->format.kind)) &&
        !value_format_customize(&key->format, shard->arena, spec->format, STR_NONE, err))
        return false;
    if (key->field && key->field->constant.ptr) {
        key->missing = (SortValue){.type = SORT_TERM, .term = key->field->constant};
        return true;
    }
    key->missing = extreme_value(spec, key->format.kind, type);
    return !spec->missing || read_value(key, spec->missing, shard, &key->missing, err);
}

const SortPlan *sort_bind(Sort sort, const ShardContext *shard, Error *err)
{
    SortPlan *plan = arena_alloc(shard->arena, sizeof *plan + sort.len * sizeof(BoundKey));
    plan->sort = sort;
    for (size_t i = 0; i < sort.len; i++) {
        BoundKey *key = &plan->keys[i];
        key->spec = &sort.items[i];
        if (sort_key_is_shard_doc(key->spec))
            key->first_doc = (int64_t)context_place(shard) << 32;
        if (key->spec->source == SORT_BY_SCORE || key->spec->source == SORT_BY_DOC)
            key->format =
                value_format_of(key->spec->source == SORT_BY_SCORE ? VALUE_FLOAT : VALUE_LONG);
        else if (!(key->spec->script ? script_sort_bind : bind_field)(key, shard, err))
            return NULL;
    }
    return plan;
}

SortKinds sort_plan_kinds(const SortPlan *plan)
{
    SortKinds kinds = {.are_known = true};
    /* A key past the limit is the implied `_shard_doc`. */
    for (size_t i = 0; i < MIN(plan->sort.len, (size_t)SORT_MAX_KEYS); i++) {
        ValueKind kind = plan->keys[i].format.kind;
        kinds.unsigned_keys |= (uint64_t)(kind == VALUE_UNSIGNED) << i;
        kinds.term_keys |= (uint64_t)value_kind_has_terms(kind) << i;
    }
    return kinds;
}

bool sort_kinds_merge(Sort sort, SortKinds *kinds, SortKinds other, Error *err)
{
    if (!kinds->are_known)
        *kinds = other;
    if (!other.are_known)
        return true;
    if (kinds->unsigned_keys != other.unsigned_keys)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Can't do sort across indices, as a field has [unsigned_long] type "
                         "in one index, and different type in another index!");
    for (size_t i = 0; i < MIN(sort.len, (size_t)SORT_MAX_KEYS); i++)
        if ((kinds->term_keys ^ other.term_keys) >> i & 1)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Can't sort on field [%.*s]; the field has incompatible sort types: "
                             "[STRING] and a number across shards!",
                             STR_ARG(sort.items[i].field));
    return true;
}

const SortValue *sort_read_values(const SortPlan *plan, const Json *array,
                                  const ShardContext *shard, Error *err)
{
    if (array->len != plan->sort.len) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "search_after has %u value(s) but sort has %zu.",
                  array->len, plan->sort.len);
        return NULL;
    }
    SortValue *values = arena_array(shard->arena, SortValue, array->len);
    size_t i = 0;
    JSON_FOR_EACH(element, array) {
        if (!read_value(&plan->keys[i], element, shard, &values[i], err)) {
            error_wrap(err, ERR_ILLEGAL_ARGUMENT,
                       "Failed to parse search_after value for field [%.*s].",
                       STR_ARG(plan->sort.items[i].field));
            return NULL;
        }
        i++;
    }
    return values;
}

static void write_formatted(const BoundKey *key, const SortValue *value, JsonWriter *out)
{
    Buf text = {0};
    if (value->type == SORT_TERM)
        value_format_term(&key->format, value->term, &text);
    else
        value_format_key(&key->format, value->key, &text);
    json_string(out, buf_str(&text));
    buf_free(&text);
}

static void write_value(const BoundKey *key, const SortValue *value, JsonWriter *out)
{
    ValueKind kind = key->format.kind;
    bool is_formatted_date = key->spec->format.len && value_kind_is_date(kind);
    bool is_missing = !key->spec->missing && value->key == key->missing.key;
    if (value->type == SORT_NO_TERM || (is_formatted_date && is_missing))
        json_null(out);
    else if (kind == VALUE_STRING)
        json_string(out, value->term);
    else if (value->type == SORT_TERM || is_formatted_date)
        write_formatted(key, value, out);
    else if (kind == VALUE_UNSIGNED)
        value_write_key(&(ValueFormat){.kind = kind}, value->key, out);
    else if (kind == VALUE_FLOAT)
        json_float(out, (float)key_to_double(value->key));
    else if (value->type == SORT_REAL)
        json_double(out, key_to_double(value->key));
    else
        json_int(out, value->key);
}

void sort_write_values(const SortPlan *plan, const SortValue *values, JsonWriter *out)
{
    json_begin_array(out);
    for (size_t i = 0; i < plan->sort.len; i++)
        write_value(&plan->keys[i], &values[i], out);
    json_end_array(out);
}
