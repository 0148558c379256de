/* rank_feature and rank_features: positive numbers that only the rank_feature query reads. */
#include "mapping/types/type.h"
#include "mapping/values/feature.h"
#include "mapping/values/numeral.h"
#include <float.h>

static bool is_positive_normal(double value)
{
    return value >= FLT_MIN && value <= FLT_MAX;
}

static bool read_key(const Field *field, const Json *value, int64_t *key, Error *err)
{
    double real;
    if (!value_check_scalar(value, err) || !numeral_read_real(value, true, &real, err))
        return false;
    float feature = field->positive_score_impact ? (float)real : 1 / (float)real;
    *key = feature_key(feature);
    return is_positive_normal(feature) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "featureValue must be a positive normal float, got: %.*s on field %.*s",
                     STR_ARG(value->text), STR_ARG(field->path));
}

static bool feature_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    int64_t key;
    if ((*value_sink_position(sink, field))++ > 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[rank_feature] fields do not support indexing multiple values for the "
                         "same field [%.*s] in the same document",
                         STR_ARG(field->path));
    return read_key(field, value, &key, err) && value_sink_put(sink, field, STR_NONE, key, err);
}

static bool add_feature(const Field *field, const Json *member, ValueSink *sink, Error *err)
{
    int64_t key;
    if (str_find(member->key, '.') != STR_NOT_FOUND)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[rank_features] fields do not support dots in feature names but found "
                         "[%.*s]",
                         STR_ARG(member->key));
    if (member->key.len > TERM_MAX_BYTES)
        return value_sink_refuse_term(field, member->key, err);
    return member->type == JSON_NULL ||
           (read_key(field, member, &key, err) &&
            value_sink_put(sink, field, member->key.len ? member->key : STR(""), key, err));
}

static bool features_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    if (value->type != JSON_OBJECT)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[rank_features] fields must be json objects, expected a START_OBJECT but "
                         "got: %s",
                         json_token_name(value));
    JSON_FOR_EACH(member, value)
        if (!add_feature(field, member, sink, err))
            return false;
    return true;
}

static bool is_object(const Json *container)
{
    return container->type == JSON_OBJECT;
}

static bool refuse_query(const Field *field, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "Queries on [%s] fields are not supported",
                     field->type->name);
}

static bool feature_key_range(const Field *field, UNUSED const RangeSpec *spec, UNUSED Arena *arena,
                              UNUSED KeyRange *range, Error *err)
{
    return refuse_query(field, err);
}

static bool features_term(const Field *field, UNUSED const Json *value, UNUSED Arena *arena,
                          UNUSED Str *term, Error *err)
{
    return refuse_query(field, err);
}

static size_t feature_fetch(UNUSED const FieldFetch *fetch, const Json *value,
                            UNUSED Arena *scratch, JsonWriter *out)
{
    double real;
    Error ignored;
    if (value->type == JSON_OBJECT)
        json_value(out, value);
    else if (numeral_read_real(value, true, &real, &ignored))
        json_float(out, (float)real);
    else
        return 0;
    return 1;
}

static bool apply_null_value(Field *field, const Json *value, Arena *arena, Error *err)
{
    double real;
    if (value->type != JSON_NULL &&
        !(numeral_read_real(value, true, &real, err) && is_positive_normal(real)))
        return error_set(err, ERR_MAPPER_PARSING,
                         "[null_value] must be a positive normal float for field of type "
                         "[rank_feature], got %.*s",
                         STR_ARG(value->text));
    return field_apply_null_value(field, value, arena, err);
}

static const Param positive_score_impact = {"positive_score_impact", PARAM_BOOL, "true",
                                            .member = offsetof(Field, positive_score_impact)};
static const Param null_value = {"null_value", PARAM_SCALAR, "null", .apply = apply_null_value};

const FieldType rank_feature_field_type = {
    .name = "rank_feature",
    .prototype = {.schema = {.column = COLUMN_LONG},
                  .format = {.kind = VALUE_FLOAT},
                  .indexed = true,
                  .positive_score_impact = true},
    .params = (const Param *const[]){&positive_score_impact, &null_value, &param_meta, NULL},
    .counts_values = true,
    .index = feature_index,
    .key_range = feature_key_range,
    .fetch = feature_fetch,
};

const FieldType rank_features_field_type = {
    .name = "rank_features",
    .prototype = {.schema = {.column = COLUMN_NORM,
                             .postings = POSTINGS_FREQS,
                             .omit_norms = true,
                             .keyed_freqs = true},
                  .format = {.kind = VALUE_STRING},
                  .indexed = true,
                  .positive_score_impact = true},
    .params = (const Param *const[]){&positive_score_impact, &param_meta, NULL},
    .takes_whole = is_object,
    .index = features_index,
    .term = features_term,
    .fetch = feature_fetch,
};
