#include "mapping/completion/entry.h"
#include "mapping/types/type.h"
#include "mapping/values/feature.h"

static const FieldType *const field_types[] = {
    &text_field_type,
    &match_only_text_field_type,
    &search_as_you_type_field_type,
    &keyword_field_type,
    &long_field_type,
    &integer_field_type,
    &short_field_type,
    &byte_field_type,
    &double_field_type,
    &float_field_type,
    &boolean_field_type,
    &date_field_type,
    &date_nanos_field_type,
    &ip_field_type,
    &geo_point_field_type,
    &unsigned_long_field_type,
    &half_float_field_type,
    &scaled_float_field_type,
    &integer_range_field_type,
    &long_range_field_type,
    &float_range_field_type,
    &double_range_field_type,
    &date_range_field_type,
    &ip_range_field_type,
    &flattened_field_type,
    &alias_field_type,
    &constant_keyword_field_type,
    &wildcard_field_type,
    &binary_field_type,
    &version_field_type,
    &token_count_field_type,
    &aggregate_metric_field_type,
    &histogram_field_type,
    &completion_field_type,
    &rank_feature_field_type,
    &rank_features_field_type,
};

const FieldType *field_type_find(Str name)
{
    for (size_t i = 0; i < COUNT_OF(field_types); i++)
        if (str_is(name, field_types[i]->name))
            return field_types[i];
    return NULL;
}
