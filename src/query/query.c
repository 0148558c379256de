#include "query/types/type.h"

static const QueryType *type_of(const Json *json, Error *err)
{
    const Json *body = json + 1;
    const QueryType *type = NULL;
    if (json->type != JSON_OBJECT)
        error_set(err, ERR_PARSING, "[_na] query malformed, must start with start_object");
    else if (json->len == 0)
        error_set(err, ERR_ILLEGAL_ARGUMENT, "query malformed, empty clause found");
    else if (body->type != JSON_OBJECT)
        error_set(err, ERR_PARSING, "[%.*s] query malformed, no start_object after query name",
                  STR_ARG(body->key));
    else if (!(type = query_type_find(body->key)))
        error_set(err, ERR_PARSING, "unknown query [%.*s]", STR_ARG(body->key));
    else if (json->len == 1)
        return type;
    else
        error_set(err, ERR_PARSING,
                  "[%s] malformed query, expected [END_OBJECT] but found [FIELD_NAME]", type->name);
    return NULL;
}

static void link_names(QueryParser *parser, Query *query, uint32_t named_before)
{
    if (query->name.ptr) {
        query->previous_named = parser->last_named;
        parser->last_named = query;
        parser->named_count++;
    }
    query->last_named = parser->last_named;
    query->named_count = parser->named_count - named_before;
}

const Query *query_parse_inner(QueryParser *parser, const Json *json, Error *err)
{
    const QueryType *type = type_of(json, err);
    if (!type)
        return NULL;
    if (parser->depth == QUERY_MAX_DEPTH) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "The nested depth of the query exceeds the maximum nested depth of [%d] for "
                  "queries",
                  QUERY_MAX_DEPTH);
        return NULL;
    }
    Query *query = arena_alloc(parser->arena, type->size);
    *query = (Query){.type = type, .boost = 1, .body = json + 1};
    size_t leaves_before = parser->leaf_count;
    uint32_t named_before = parser->named_count;
    parser->depth++;
    bool parsed = type->parse(parser, json + 1, query, err);
    parser->depth--;
    link_names(parser, query, named_before);
    query->inner_hits = parser->inner_hits;
    parser->leaf_count += parser->leaf_count == leaves_before;
    if (parsed && parser->leaf_count > QUERY_MAX_CLAUSES)
        parsed = clause_limit_error(err);
    return parsed ? query : NULL;
}

const Query *query_parse(Arena *arena, const Json *json, Error *err)
{
    return query_parse_inner(&(QueryParser){.arena = arena}, json, err);
}

void query_add_named(const Query *query, Arena *arena, StrMap *named)
{
    const Query **in_order = arena_array(arena, const Query *, query->named_count);
    const Query *link = query->last_named;
    for (size_t i = query->named_count; i-- > 0; link = link->previous_named)
        in_order[i] = link;
    for (size_t i = 0; i < query->named_count; i++)
        str_map_put(arena, named, in_order[i]->name, (void *)in_order[i]);
}

const Query *query_match_all(void)
{
    static const Query match_all = {.type = &match_all_query_type, .boost = 1};
    return &match_all;
}

static bool is_expensive(const QueryType *type)
{
    static const char *const names[] = {"fuzzy",  "nested",       "prefix",  "regexp",
                                        "script", "script_score", "wildcard"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(type->name, names[i]) == 0)
            return true;
    return false;
}

Weight *query_bind_inner(const Query *query, Binding binding, Error *err)
{
    if (binding.shard->refuses_expensive && is_expensive(query->type) &&
        !error_expensive(err, query->type->name))
        return NULL;
    binding.query = query;
    Weight *weight = query->type->bind(query, binding_boosted(binding, query->boost), err);
    return weight_seal_if_boosted(weight, query->boost);
}

static const Weight *bind_root(const Query *query, Binding binding, Error *err)
{
    BindingState state = {0};
    binding.state = &state;
    binding.boost = 1;
    const Weight *weight = query_bind_inner(query, binding, err);
    if (!weight && err->kind == ERR_QUERY_SHARD)
        error_locate(err, binding.shard->index_name, -1);
    return weight;
}

const Weight *query_bind(const Query *query, const ShardContext *shard, bool scored, Error *err)
{
    return bind_root(query, (Binding){.shard = shard, .scored = scored}, err);
}

bool query_targets(const Query *query, const ShardContext *shard, TargetList *targets, Error *err)
{
    return bind_root(query, (Binding){.shard = shard, .targets = targets}, err) != NULL;
}
