/* `combined_fields`: text in several fields, scored as if they were one. */
#include "query/field/values.h"
#include "query/types/text/options.h"

typedef struct CombinedQuery {
    Query base;
    const Json *text;
    StrList fields;
    TextOptions options;
} CombinedQuery;

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("query", option_value, CombinedQuery, text),
        REQUIRED_OPTION("fields", option_fields, CombinedQuery, fields),
        OPTION("operator", option_operator, CombinedQuery, options.require_all),
        OPTION("minimum_should_match", option_min_match, CombinedQuery, options.min_match),
        OPTION("zero_terms_query", option_zero_terms, CombinedQuery, options.blank_matches_all),
        OPTION("auto_generate_synonyms_phrase_query", option_bool, CombinedQuery,
               options.synonym_phrases),
        {0},
    };
    CombinedQuery *combined = (CombinedQuery *)query;
    combined->options = TEXT_DEFAULTS;
    return options_read(parser, body, options, query, err) &&
           (combined->fields.len ||
            error_set(err, ERR_ILLEGAL_ARGUMENT,
                      "In [combined_fields] query, at least one field must be provided"));
}

static bool check_fields(const BoostedFields *fields, Error *err)
{
    VEC_FOR_EACH(each, fields) {
        const Field *field = each->field;
        if (each->boost < 1)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[combined_fields] requires field boosts to be >= 1.0");
        if (!field->analyzer)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Field [%.*s] of type [%s] does not support [combined_fields] queries",
                             STR_ARG(field->path), field_type_name(field));
        if (field->search_analyzer != fields->items->field->search_analyzer)
            return error_set(
                err, ERR_ILLEGAL_ARGUMENT,
                "All fields in [combined_fields] query must have the same search analyzer");
        if (field->similarity.len)
            return error_set(
                err, ERR_ILLEGAL_ARGUMENT,
                "[combined_fields] queries cannot be used with per-field similarities");
    }
    return true;
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const CombinedQuery *combined = (const CombinedQuery *)query;
    BoostedFields fields = {0};
    bool lenient;
    if (!fields_resolve(binding, combined->fields, CHOICE_FALSE, &fields, &lenient, err) ||
        !check_fields(&fields, err))
        return bind_outcome(binding, NULL, false, err);
    return fields.len ? bind_text_in_pool(binding, &fields, combined->text, &combined->options, err)
                      : weight_none(binding);
}

const QueryType combined_fields_query_type = {"combined_fields", sizeof(CombinedQuery), parse,
                                              bind};
