#include "cluster/shard_route.h"
#include "base/memory.h"
#include "base/random.h"

Copy *route_copy(const ShardRoute *route, Str id)
{
    VEC_FOR_EACH(copy, &route->copies)
        if (str_equals(copy->id, id))
            return copy;
    return NULL;
}

Copy *route_copy_on(const ShardRoute *route, Str node)
{
    VEC_FOR_EACH(copy, &route->copies)
        if (str_equals(copy->node, node))
            return copy;
    return NULL;
}

Copy *route_primary(const ShardRoute *route)
{
    return route_copy(route, route->primary);
}

size_t route_count_in_sync(const ShardRoute *route)
{
    size_t count = 0;
    VEC_FOR_EACH(copy, &route->copies)
        count += copy->in_sync;
    return count;
}

ShardRoute *route_draft(const ShardRoute *route, Arena *arena)
{
    ShardRoute *draft = arena_new(arena, ShardRoute);
    *draft = (ShardRoute){.index_uuid = route->index_uuid,
                          .term = route->term,
                          .primary = route->primary,
                          .session = route->session,
                          .successor = route->successor,
                          .revision = route->revision};
    VEC_FOR_EACH(copy, &route->copies)
        vec_push(arena, &draft->copies, *copy);
    return draft;
}

Copy *route_add_copy(ShardRoute *draft, Str node, Arena *arena)
{
    char id[UUID_LEN + 1];
    random_uuid(id);
    vec_push(arena, &draft->copies,
             (Copy){.id = arena_copy_str(arena, str_from(id)), .node = node});
    return &draft->copies.items[draft->copies.len - 1];
}

void route_remove_copy(ShardRoute *draft, const Copy *copy)
{
    Str id = copy->id;
    size_t at = (size_t)(copy - draft->copies.items);
    Copy *place = draft->copies.items + at;
    memmove(place, place + 1, (--draft->copies.len - at) * sizeof *place);
    VEC_FOR_EACH(other, &draft->copies)
        if (str_equals(other->replaces, id))
            other->replaces = STR_NONE;
    if (str_equals(draft->successor, id))
        draft->successor = STR_NONE;
    if (str_equals(draft->primary, id))
        draft->primary = draft->session = STR_NONE;
}

void route_promote(ShardRoute *draft, const Copy *copy, Str session)
{
    draft->term++;
    draft->primary = copy->id;
    draft->session = session;
    draft->successor = STR_NONE;
}

static void put_if_any(JsonWriter *out, const char *key, Str text)
{
    if (text.len)
        json_put_string(out, key, text);
}

Str route_encode(const ShardRoute *route, Arena *arena)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_string(&out, "index_uuid", route->index_uuid);
    json_put_int(&out, "term", route->term);
    put_if_any(&out, "primary", route->primary);
    put_if_any(&out, "session", route->session);
    put_if_any(&out, "successor", route->successor);
    json_put_array(&out, "copies");
    VEC_FOR_EACH(copy, &route->copies) {
        json_begin_object(&out);
        json_put_string(&out, "id", copy->id);
        json_put_string(&out, "node", copy->node);
        json_put_bool(&out, "in_sync", copy->in_sync);
        put_if_any(&out, "replaces", copy->replaces);
        if (copy->failures)
            json_put_int(&out, "failures", copy->failures);
        put_if_any(&out, "failure", copy->failure);
        put_if_any(&out, "failed_session", copy->failed_session);
        json_end_object(&out);
    }
    json_end_array(&out);
    json_end_object(&out);
    return buf_move_to_arena(&out.buf, arena);
}

static Str read_text(const Json *object, const char *key, Arena *arena)
{
    const Json *value = json_get(object, key);
    return value ? arena_copy_str(arena, value->text) : STR_NONE;
}

static bool read_route(const Json *json, ShardRoute *route)
{
    Arena *arena = route->arena;
    const Json *term = json_get(json, "term"), *copies = json_get(json, "copies");
    if (!term || term->type != JSON_INT || !copies)
        return false;
    route->term = term->integer;
    route->index_uuid = read_text(json, "index_uuid", arena);
    route->primary = read_text(json, "primary", arena);
    route->session = read_text(json, "session", arena);
    route->successor = read_text(json, "successor", arena);
    route->copies.items = arena_array(arena, Copy, copies->len);
    JSON_FOR_EACH(item, copies) {
        const Json *in_sync = json_get(item, "in_sync"), *failures = json_get(item, "failures");
        Copy copy = {.id = read_text(item, "id", arena),
                     .node = read_text(item, "node", arena),
                     .in_sync = in_sync && str_is(in_sync->text, "true"),
                     .replaces = read_text(item, "replaces", arena),
                     .failures = failures ? (int)failures->integer : 0,
                     .failure = read_text(item, "failure", arena),
                     .failed_session = read_text(item, "failed_session", arena)};
        if (!in_sync || copy.id.len == 0 || copy.id.len > UUID_LEN || copy.node.len == 0 ||
            copy.node.len > UUID_LEN)
            return false;
        route->copies.items[route->copies.len++] = copy;
    }
    return true;
}

ShardRoute *route_decode(Str value, int64_t revision, Error *err)
{
    Arena *arena = arena_create(NULL), *scratch = arena_create(NULL);
    ShardRoute *route = arena_new(arena, ShardRoute);
    *route = (ShardRoute){.revision = revision, .references = 1, .arena = arena};
    const Json *json = json_parse(scratch, value, err);
    bool ok = json && (read_route(json, route) ||
                       error_set(err, ERR_CORRUPT, "the route of a shard is incomplete"));
    arena_free(scratch);
    if (ok)
        return route;
    arena_free(arena);
    return NULL;
}

static ShardRoute *route_retain(const ShardRoute *route)
{
    ShardRoute *shared = (ShardRoute *)route;
    if (shared)
        atomic_fetch_add(&shared->references, 1);
    return shared;
}

void route_release(ShardRoute *route)
{
    if (route && atomic_fetch_sub(&route->references, 1) == 1)
        arena_free(route->arena);
}

RouteTable *route_table_create(const RouteTable *base, size_t len)
{
    RouteTable *table = memory_zeroed(sizeof *table + len * sizeof(ShardRoute *));
    table->references = 1;
    table->len = len;
    for (size_t i = 0; base && i < len; i++)
        table->items[i] = route_retain(base->items[i]);
    return table;
}

RouteTable *route_table_retain(const RouteTable *table)
{
    RouteTable *shared = (RouteTable *)table;
    if (shared)
        atomic_fetch_add(&shared->references, 1);
    return shared;
}

void route_table_release(RouteTable *table)
{
    if (!table || atomic_fetch_sub(&table->references, 1) != 1)
        return;
    for (size_t i = 0; i < table->len; i++)
        route_release(table->items[i]);
    free(table);
}

const ShardRoute *route_table_at(const RouteTable *table, int number)
{
    static const ShardRoute none;
    return table && table->items[number] ? table->items[number] : &none;
}
