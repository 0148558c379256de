#include "search/relevance.h"
#include "search/request.h"
#include <math.h>

bool index_boosts_parse(Arena *arena, const Json *json, IndexBoosts *boosts, Error *err)
{
    if (!json_expect(json, JSON_ARRAY, err))
        return false;
    JSON_FOR_EACH(element, json) {
        if (element->type != JSON_OBJECT || element->len != 1)
            return error_set(err, ERR_PARSING,
                             "each element of [indices_boost] must be an object with one index");
        IndexBoost given = {.indices = element[1].key};
        if (!json_read_float(element + 1, &given.boost, err))
            return false;
        if (signbit(given.boost) || !isfinite(given.boost))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[indices_boost] of [%.*s] must be finite and not negative",
                             STR_ARG(given.indices));
        vec_push(arena, boosts, given);
    }
    return true;
}

Corpus shard_gather_corpus(const SearchRequest *request, ShardContext *context)
{
    Corpus corpus = {0};
    Error ignored;
    context->gathering = &corpus;
    context->keeps_absent = true;
    query_bind(request->query, context, true, &ignored);
    VEC_FOR_EACH(rescorer, &request->rescorers)
        if (rescorer->query)
            query_bind(rescorer->query, context, true, &ignored);
    context->gathering = NULL;
    return corpus;
}
