#include "node/search/written_query.h"
#include "query/combine.h"

bool written_query_add(WrittenQuery *written, Str text, Arena *arena, Error *err)
{
    const Json *json = json_parse(arena, text, err);
    const Query *query = json ? query_parse(arena, json, err) : NULL;
    LookupList lookups = lookups_take(arena);
    if (!query)
        return false;
    VEC_FOR_EACH(lookup, &lookups)
        vec_push(arena, &written->lookups, *lookup);
    vec_push(arena, &written->texts, json->text);
    written->query = query_either(arena, written->query, query);
    return true;
}

const WrittenQuery *written_query_parse(const Json *json, Arena *arena, Error *err)
{
    /* The text of a scalar need not be JSON; parsing it as a query gives the proper refusal. */
    if (!json_is_container(json) && !query_parse(arena, json, err))
        return NULL;
    WrittenQuery *written = arena_new(arena, WrittenQuery);
    return written_query_add(written, json->text, arena, err) ? written : NULL;
}
