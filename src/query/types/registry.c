#include "query/types/type.h"

extern const QueryType script_query_type;

static const QueryType *const query_types[] = {
    &bool_query_type,
    &boosting_query_type,
    &combined_fields_query_type,
    &constant_score_query_type,
    &dis_max_query_type,
    &distance_feature_query_type,
    &exists_query_type,
    &function_score_query_type,
    &fuzzy_query_type,
    &geo_bounding_box_query_type,
    &geo_distance_query_type,
    &ids_query_type,
    &intervals_query_type,
    &match_all_query_type,
    &match_bool_prefix_query_type,
    &match_none_query_type,
    &match_phrase_prefix_query_type,
    &match_phrase_query_type,
    &match_query_type,
    &more_like_this_query_type,
    &multi_match_query_type,
    &nested_query_type,
    &pinned_query_type,
    &prefix_query_type,
    &query_string_query_type,
    &range_query_type,
    &rank_feature_query_type,
    &regexp_query_type,
    &simple_query_string_query_type,
    &span_containing_query_type,
    &span_field_masking_query_type,
    &span_first_query_type,
    &span_gap_query_type,
    &span_multi_query_type,
    &span_near_query_type,
    &span_not_query_type,
    &span_or_query_type,
    &span_term_query_type,
    &span_within_query_type,
    &script_query_type,
    &term_query_type,
    &terms_query_type,
    &script_score_query_type,
    &terms_set_query_type,
    &wildcard_query_type,
    &wrapper_query_type,
};

const QueryType *query_type_find(Str name)
{
    for (size_t i = 0; i < COUNT_OF(query_types); i++)
        if (str_is(name, query_types[i]->name))
            return query_types[i];
    return NULL;
}
