/* What a type of query implements. To add one, write its file and a row in registry.c. */
#pragma once
#include "query/weight/weight.h"

enum { QUERY_MAX_DEPTH = 30 };

typedef struct QueryParser {
    Arena *arena;
    unsigned depth;
    size_t leaf_count;
    const Query *last_named;
    uint32_t named_count;
    const struct InnerHitsClause *inner_hits; /* Those that no other holds yet. */
} QueryParser;

typedef struct QueryType {
    const char *name;
    size_t size; /* Of its struct, which begins with a Query and starts zeroed. */
    bool (*parse)(QueryParser *parser, const Json *body, Query *query, Error *err);
    /* `binding` has the query's own boost in it already. */
    Weight *(*bind)(const Query *query, Binding binding, Error *err);
} QueryType;

struct Query {
    const QueryType *type;
    float boost;
    const Json *body; /* As it was written; NULL for a query that was not parsed. */
    Str name;         /* Its `_name`. */
    /* The named queries in it, itself included: so many links of a chain, the last parsed first. */
    uint32_t named_count;
    const Query *last_named, *previous_named;
    const struct InnerHitsClause *inner_hits; /* The parser's, when this query ended. */
};

/* NULL for an unknown name. */
const QueryType *query_type_find(Str name);

const Query *query_parse_inner(QueryParser *parser, const Json *json, Error *err);
Weight *query_bind_inner(const Query *query, Binding binding, Error *err);

extern const QueryType bool_query_type, constant_score_query_type, dis_max_query_type,
    exists_query_type, geo_bounding_box_query_type, geo_distance_query_type, ids_query_type,
    match_query_type, match_all_query_type, match_none_query_type, match_phrase_query_type,
    multi_match_query_type, nested_query_type, prefix_query_type, query_string_query_type,
    range_query_type, term_query_type, terms_query_type, wildcard_query_type;
extern const QueryType boosting_query_type, distance_feature_query_type, function_score_query_type,
    pinned_query_type, rank_feature_query_type, script_score_query_type, terms_set_query_type,
    wrapper_query_type;
extern const QueryType combined_fields_query_type, fuzzy_query_type, intervals_query_type,
    match_bool_prefix_query_type, match_phrase_prefix_query_type, more_like_this_query_type,
    regexp_query_type, simple_query_string_query_type, span_containing_query_type,
    span_field_masking_query_type, span_first_query_type, span_gap_query_type,
    span_multi_query_type, span_near_query_type, span_not_query_type, span_or_query_type,
    span_term_query_type, span_within_query_type;
