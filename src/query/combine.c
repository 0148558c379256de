#include "query/combine.h"
#include "query/score/formula.h"
#include "query/types/type.h"
#include "query/weight/compound.h"

typedef struct PairQuery {
    Query base;
    const Query *parts[2];
    Occur occurs[2];
} PairQuery;

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const PairQuery *pair = (const PairQuery *)query;
    ClauseList clauses = {0};
    for (size_t i = 0; i < 2; i++) {
        bool scores = pair->occurs[i] == OCCUR_MUST;
        Weight *weight =
            query_bind_inner(pair->parts[i], scores ? binding : binding_unscored(binding), err);
        if (!weight)
            return NULL;
        vec_push(binding.shard->arena, &clauses, (Clause){weight, pair->occurs[i]});
    }
    return weight_of_clauses(binding, &clauses, 0);
}

static const QueryType pair_type = {.name = "bool", .size = sizeof(PairQuery), .bind = bind};

static const Query *pair_of(Arena *arena, const Query *a, Occur a_occurs, const Query *b,
                            Occur b_occurs)
{
    PairQuery pair = {{.type = &pair_type, .boost = 1}, {a, b}, {a_occurs, b_occurs}};
    return arena_copy(arena, &pair, sizeof pair);
}

const Query *query_filtered(Arena *arena, const Query *query, const Query *filter)
{
    return filter ? pair_of(arena, query, OCCUR_MUST, filter, OCCUR_FILTER) : query;
}

const Query *query_either(Arena *arena, const Query *a, const Query *b)
{
    return a ? pair_of(arena, a, OCCUR_SHOULD, b, OCCUR_SHOULD) : b;
}

const Query *query_boosted(Arena *arena, const Query *query, float boost)
{
    Query *boosted = arena_copy(arena, query, query->type->size);
    boosted->boost = fminf(query->boost * boost, BOOST_MAX);
    return boosted;
}

typedef struct MinScoreQuery {
    Query base;
    const Query *query;
    float least;
} MinScoreQuery;

static Weight *bind_min_score(const Query *query, Binding binding, Error *err)
{
    const MinScoreQuery *own = (const MinScoreQuery *)query;
    Formula formula = formula_of(NULL);
    formula.min_score = own->least;
    return bind_formula(binding, own->query, binding.boost, formula, err);
}

const Query *query_with_min_score(Arena *arena, const Query *query, float least)
{
    static const QueryType type = {
        .name = "min_score", .size = sizeof(MinScoreQuery), .bind = bind_min_score};
    MinScoreQuery wrapper = {{.type = &type, .boost = 1}, query, least};
    return least > 0 ? arena_copy(arena, &wrapper, sizeof wrapper) : query;
}
