/* `bool`: clauses that must, may or must not match. */
#include "query/field/min_match.h"
#include "query/types/options.h"

typedef struct BoolQuery {
    Query base;
    QueryList clauses[OCCUR_SHOULD + 1];
    Str min_match;
    bool adjust_pure_negative;
} BoolQuery;

/* What must not match has no inner hits to show. */
static bool option_excluded(OptionInput in, Error *err)
{
    const struct InnerHitsClause *before = in.parser->inner_hits;
    bool ok = option_queries(in, err);
    in.parser->inner_hits = before;
    return ok;
}

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        OPTION("must", option_queries, BoolQuery, clauses[OCCUR_MUST]),
        OPTION("filter", option_queries, BoolQuery, clauses[OCCUR_FILTER]),
        OPTION("should", option_queries, BoolQuery, clauses[OCCUR_SHOULD]),
        OPTION("must_not", option_excluded, BoolQuery, clauses[OCCUR_MUST_NOT]),
        OPTION("minimum_should_match", option_min_match, BoolQuery, min_match),
        OPTION("adjust_pure_negative", option_bool, BoolQuery, adjust_pure_negative),
        {0},
    };
    ((BoolQuery *)query)->adjust_pure_negative = true;
    return options_read(parser, body, options, query, err);
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const BoolQuery *compound = (const BoolQuery *)query;
    ClauseList clauses = {0};
    for (Occur occur = OCCUR_MUST; occur <= OCCUR_SHOULD; occur++) {
        bool scores = occur == OCCUR_MUST || occur == OCCUR_SHOULD;
        Binding own = scores ? binding : binding_unscored(binding);
        if (occur == OCCUR_MUST_NOT)
            own = binding_unreported(own);
        VEC_FOR_EACH(inner, &compound->clauses[occur]) {
            Weight *weight = query_bind_inner(*inner, own, err);
            if (!weight)
                return NULL;
            vec_push(binding.shard->arena, &clauses, (Clause){weight, occur});
        }
    }
    if (clauses.len == 0)
        return weight_all(binding);
    if (clauses.len == compound->clauses[OCCUR_MUST_NOT].len)
        return compound->adjust_pure_negative ? weight_of_clauses(binding, &clauses, 0)
                                              : weight_none(binding);
    return weight_of_clauses_matching(binding, &clauses, compound->min_match);
}

const QueryType bool_query_type = {"bool", sizeof(BoolQuery), parse, bind};
