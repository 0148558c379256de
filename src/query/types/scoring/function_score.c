/* `function_score`: a query whose scores functions alter. */
#include "query/field/values.h"
#include "query/types/scoring/functions.h"

typedef struct Entry {
    const Query *filter;
    const FunctionSpec *function;
    float weight; /* NaN until it is given. */
    Str name;
} Entry;

typedef struct FunctionScoreQuery {
    Query base;
    const Query *query;
    VEC(Entry) entries;
    int score_mode, boost_mode;
    float max_boost, min_score;
} FunctionScoreQuery;

static bool read_function(QueryParser *parser, const Json *member, Entry *entry, Error *err)
{
    if (json_key_is(member, "weight"))
        return json_read_float(member, &entry->weight, err) &&
               ((entry->weight >= 0 && isfinite(entry->weight)) ||
                error_set(err, ERR_ILLEGAL_ARGUMENT,
                          "[weight] cannot be negative or infinite for a filtering function"));
    if (entry->function)
        return error_set(err, ERR_PARSING,
                         "failed to parse [function_score] query. already found a function, now "
                         "encountering [%.*s]. use [functions] array if you want to define several "
                         "functions.",
                         STR_ARG(member->key));
    return (entry->function = function_spec_parse(parser, member, err)) != NULL;
}

static bool is_function(const Json *member)
{
    return json_key_is(member, "weight") || function_spec_is_named(member->key);
}

static bool is_empty(const Entry *entry)
{
    return !entry->function && isnan(entry->weight);
}

static bool read_entry(QueryParser *parser, const Json *object, Entry *entry, Error *err)
{
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, object) {
        bool ok;
        if (json_key_is(member, "filter"))
            ok = (entry->filter = query_parse_inner(parser, member, err)) != NULL;
        else if (json_key_is(member, "_name"))
            ok = json_read_string(member, &entry->name, err);
        else
            ok = is_function(member) ? read_function(parser, member, entry, err)
                                     : option_unsupported("function_score", member->key, err);
        if (!ok)
            return false;
    }
    return !is_empty(entry) ||
           error_set(err, ERR_PARSING,
                     "failed to parse [function_score] query. an entry in functions list is "
                     "missing a function.");
}

static bool read_entries(QueryParser *parser, const Json *array, FunctionScoreQuery *query,
                         Error *err)
{
    if (!json_expect(array, JSON_ARRAY, err))
        return false;
    if (array->len > QUERY_MAX_CLAUSES)
        return clause_limit_error(err);
    JSON_FOR_EACH(object, array) {
        Entry entry = {.weight = NAN};
        if (!read_entry(parser, object, &entry, err))
            return false;
        vec_push(parser->arena, &query->entries, entry);
    }
    return true;
}

static bool read_member(QueryParser *parser, const Json *member, FunctionScoreQuery *query,
                        Error *err)
{
    if (json_key_is(member, "query"))
        return (query->query = query_parse_inner(parser, member, err)) != NULL;
    if (json_key_is(member, "functions"))
        return read_entries(parser, member, query, err);
    if (json_key_is(member, "score_mode"))
        return json_read_choice(member, score_mode_names, &query->score_mode, err);
    if (json_key_is(member, "boost_mode"))
        return json_read_choice(member, boost_mode_names, &query->boost_mode, err);
    if (json_key_is(member, "max_boost"))
        return option_boost((OptionInput){parser, "function_score", member, &query->max_boost},
                            err);
    if (json_key_is(member, "min_score"))
        return json_read_float(member, &query->min_score, err);
    return options_read_common(parser, member, &query->base, err);
}

static bool parse(QueryParser *parser, const Json *body, Query *base, Error *err)
{
    FunctionScoreQuery *query = (FunctionScoreQuery *)base;
    query->query = query_match_all();
    query->max_boost = formula_of(NULL).max_boost;
    Entry single = {.weight = NAN};
    JSON_FOR_EACH(member, body)
        if (!(is_function(member) ? read_function(parser, member, &single, err)
                                  : read_member(parser, member, query, err)))
            return false;
    if (is_empty(&single))
        return true;
    vec_push(parser->arena, &query->entries, single);
    return !json_get(body, "functions") ||
           error_set(err, ERR_PARSING,
                     "failed to parse [function_score] query. You can either define [functions] "
                     "array or a single function, not both.");
}

static bool bind_entry(const Entry *entry, Binding binding, Factor *factor, Error *err)
{
    *factor = (Factor){.weight = isnan(entry->weight) ? 1 : entry->weight, .name = entry->name};
    bool filtered = entry->filter && entry->filter->type != &match_all_query_type;
    if (filtered && !(factor->filter = query_bind_inner(
                          entry->filter, binding_unreported(binding_unscored(binding)), err)))
        return false;
    return binding_add_clauses(binding, !filtered, err) &&
           (!entry->function ||
            (factor->function = function_spec_bind(entry->function, binding.shard, err)));
}

static Weight *bind(const Query *base, Binding binding, Error *err)
{
    const FunctionScoreQuery *query = (const FunctionScoreQuery *)base;
    Formula formula = formula_of(NULL);
    formula.score_mode = (ScoreMode)query->score_mode;
    formula.boost_mode = (BoostMode)query->boost_mode;
    formula.max_boost = query->max_boost;
    formula.min_score = query->min_score;
    VEC_FOR_EACH(entry, &query->entries) {
        Factor factor;
        if (!bind_entry(entry, binding, &factor, err))
            return bind_outcome(binding, NULL, false, err);
        vec_push(binding.shard->arena, &formula.factors, factor);
    }
    /* As in Elasticsearch, one function for all documents has no score mode. */
    if (formula.factors.len == 1 && !formula.factors.items[0].filter)
        formula.score_mode = SCORE_FIRST;
    /* The boost is the query's, and leaves the functions alone. */
    return bind_formula(binding, query->query, binding.scored ? binding.boost : base->boost,
                        formula, err);
}

const QueryType function_score_query_type = {"function_score", sizeof(FunctionScoreQuery), parse,
                                             bind};
