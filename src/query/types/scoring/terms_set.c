/* `terms_set`: documents with enough of some terms, where each may say how many are enough. */
#include "query/field/min_match.h"
#include "query/field/values.h"
#include "query/score/quorum.h"
#include "query/types/scoring/functions.h"

typedef struct TermsSetQuery {
    Query base;
    Str field;
    const Json *terms;
    /* One of these three. */
    Str min_match, min_match_field;
    ScriptSpec min_match_script;
} TermsSetQuery;

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("terms", option_values, TermsSetQuery, terms),
        OPTION("minimum_should_match", option_min_match, TermsSetQuery, min_match),
        OPTION("minimum_should_match_field", option_string, TermsSetQuery, min_match_field),
        OPTION("minimum_should_match_script", option_script, TermsSetQuery, min_match_script),
        {0},
    };
    TermsSetQuery *set = (TermsSetQuery *)query;
    if (!options_read_for_field(parser, body, options, query, &set->field, err))
        return false;
    int given = !!set->min_match.ptr + !!set->min_match_field.ptr +
                !!json_get(body + 1, "minimum_should_match_script");
    return given == 1 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[terms_set] requires one of [minimum_should_match], "
                     "[minimum_should_match_field] and [minimum_should_match_script]");
}

static bool bind_quorum(const TermsSetQuery *set, const ShardContext *shard, Quorum *quorum,
                        Error *err)
{
    if (!set->min_match_field.ptr)
        return (quorum->script = doc_script_bind(&set->min_match_script, SCRIPT_FOR_TERMS_SET,
                                                 shard, err)) != NULL;
    quorum->field = mapping_field(shard->mapping, set->min_match_field);
    return quorum->field
               ? field_check_numeric(quorum->field, err)
               : error_set(err, ERR_QUERY_SHARD, "failed to find minimum_should_match field [%.*s]",
                           STR_ARG(set->min_match_field));
}

static Weight *bind_terms(const TermsSetQuery *set, const Field *field, Binding binding, Error *err)
{
    Arena *arena = binding.shard->arena;
    Quorum quorum = {0};
    JSON_FOR_EACH(value, set->terms) {
        Weight *term = bind_value(binding, field, value, err);
        if (!term)
            return NULL;
        vec_push(arena, &quorum.clauses, (Clause){term, OCCUR_SHOULD});
    }
    uint32_t least = 1;
    if (set->min_match.ptr) {
        min_match_resolve(set->min_match, quorum.clauses.len, &least);
        return weight_of_clauses(binding, &quorum.clauses, MAX(least, 1));
    }
    return bind_quorum(set, binding.shard, &quorum, err) ? weight_of_quorum(binding, quorum) : NULL;
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const TermsSetQuery *set = (const TermsSetQuery *)query;
    const Field *field;
    if (!bind_field(binding, set->field, &field, err))
        return NULL;
    if (!field || set->terms->len == 0)
        return weight_none(binding);
    return bind_outcome(binding, bind_terms(set, field, binding, err), false, err);
}

const QueryType terms_set_query_type = {"terms_set", sizeof(TermsSetQuery), parse, bind};
