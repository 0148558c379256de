#include "query/lookup.h"

enum { LOOKUPS_MAX = 4096 };

static LookupList *pending(Arena *arena)
{
    static const char key;
    return arena_local(arena, &key, sizeof(LookupList));
}

const Lookup *lookup_register(Arena *arena, Str index, Str id, Str routing, Error *err)
{
    LookupList *lookups = pending(arena);
    if (lookups->len == LOOKUPS_MAX) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "A request may look up at most [%d] documents",
                  LOOKUPS_MAX);
        return NULL;
    }
    Lookup *lookup = arena_new(arena, Lookup);
    *lookup = (Lookup){.index = index, .id = id, .routing = routing};
    vec_push(arena, lookups, lookup);
    return lookup;
}

LookupList lookups_take(Arena *arena)
{
    LookupList *lookups = pending(arena);
    LookupList taken = *lookups;
    *lookups = (LookupList){0};
    return taken;
}

bool lookup_source(const Lookup *lookup, const ShardContext *shard, const Json **source, Error *err)
{
    *source =
        str_map_get(&lookup->sources,
                    lookup->index.len ? lookup->index : index_without_cluster(shard->index_name));
    return lookup->sources.len > 0 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "looking up the document [%.*s] is not supported in this place",
                     STR_ARG(lookup->id));
}

typedef VEC(Json) TokenVec;

/* `path` is what remains to be followed. A key may hold several of its steps. */
static void gather(const Json *value, Str path, Arena *arena, TokenVec *out)
{
    if (!json_is_container(value) && value->type != JSON_NULL && path.len == 0)
        vec_push(arena, out, *value);
    JSON_FOR_EACH(child, value) {
        if (value->type == JSON_ARRAY)
            gather(child, path, arena, out);
        else if (path.len > 0 && str_equals(child->key, path))
            gather(child, STR_NONE, arena, out);
        else if (path.len > child->key.len + 1 && path.ptr[child->key.len] == '.' &&
                 str_starts_with(path, child->key))
            gather(child, str_skip(path, child->key.len + 1), arena, out);
    }
}

const Json *lookup_values(const Json *source, Str path, Arena *arena)
{
    TokenVec tokens = {0};
    vec_push(arena, &tokens, (Json){.type = JSON_ARRAY});
    if (source)
        gather(source, path, arena, &tokens);
    tokens.items->span = (uint32_t)tokens.len;
    tokens.items->len = tokens.items->span - 1;
    return tokens.items;
}
