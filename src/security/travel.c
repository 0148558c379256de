#include "security/travel.h"
#include "base/hash.h"
#include "security/roles/compiled.h"
#include "json/writer.h"
#include <pthread.h>

enum { SLOTS = 1024, MAX_REMOTE_BYTES = 1 << 20, MAX_REMOTE_SETS = 8 };

struct Arrivals {
    pthread_mutex_t lock;
    Caller *slots[SLOTS]; /* By the hash of the description. */
};

static void put_member(JsonWriter *out, const Json *member)
{
    if (!member)
        return;
    json_key_str(out, member->key);
    json_value(out, member);
}

static void write_remote_roles(const RoleSet *set, Str alias, JsonWriter *out)
{
    json_begin_object(out);
    json_put_object(out, "remote_indices");
    json_put_array(out, "indices");
    VEC_FOR_EACH(grant, &set->remote) {
        if (!name_set_has(&grant->clusters, alias))
            continue;
        json_begin_object(out);
        JSON_FOR_EACH(member, grant->written)
            if (!json_key_is(member, "clusters"))
                put_member(out, member);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
    json_end_object(out);
}

void caller_describe_for_remote(const Caller *caller, Str alias, Buf *out)
{
    JsonWriter writer = {.buf = *out};
    json_begin_object(&writer);
    put_member(&writer, json_get(caller->description, "user"));
    json_put_string(&writer, "owner", caller->owner);
    json_put_array(&writer, "grants");
    VEC_FOR_EACH(set, &caller->sets) {
        if (set > caller->sets.items && set->layer != set[-1].layer)
            json_null(&writer);
        write_remote_roles(set, alias, &writer);
    }
    json_end_array(&writer);
    json_end_object(&writer);
    *out = writer.buf;
}

static void forget_all(void *subject)
{
    Arrivals *arrivals = subject;
    for (size_t i = 0; i < SLOTS; i++)
        caller_release(arrivals->slots[i]);
    pthread_mutex_destroy(&arrivals->lock);
}

Arrivals *arrivals_create(Arena *arena)
{
    Arrivals *arrivals = arena_new(arena, Arrivals);
    pthread_mutex_init(&arrivals->lock, NULL);
    arena_defer(arena, forget_all, arrivals);
    return arrivals;
}

bool arrivals_from_peer(Arrivals *arrivals, Str description, Arena *arena, const Caller **caller,
                        Error *err)
{
    *caller = NULL;
    if (description.len == 0)
        return true;
    Caller **slot =
        &arrivals->slots[hash_bytes(description.ptr, description.len, hash_table_seed()) % SLOTS];
    pthread_mutex_lock(&arrivals->lock);
    *caller = caller_hold(*slot, arena);
    pthread_mutex_unlock(&arrivals->lock);
    if (*caller && str_equals((*caller)->description->text, description))
        return true;
    Caller *compiled = caller_create(description, err);
    if (!(*caller = caller_hold(compiled, arena)))
        return false;
    pthread_mutex_lock(&arrivals->lock);
    Caller *former = *slot;
    *slot = compiled;
    pthread_mutex_unlock(&arrivals->lock);
    caller_release(former);
    return true;
}

/* The key's sets come from this cluster, so whatever the other sends can only narrow them. */
static void write_joined(const Caller *key, const Json *asker, Arena *arena, JsonWriter *out)
{
    const Json *sources[] = {key ? key->description : NULL, asker};
    const Json *owner = json_get(asker, "owner");
    json_begin_object(out);
    put_member(out, json_get(asker, "user"));
    put_member(out, json_get(sources[0], "api_key"));
    json_put_string(
        out, "owner",
        arena_format(arena, "remote:%.*s/%.*s", STR_ARG(caller_owner(key)), STR_ARG(owner->text)));
    json_put_array(out, "grants");
    for (size_t i = key ? 0 : 1; i < COUNT_OF(sources); i++) {
        const Json *grants = json_get(sources[i], "grants");
        JSON_FOR_EACH(roles, grants)
            json_value(out, roles);
        json_null(out);
    }
    json_end_array(out);
    json_end_object(out);
}

bool arrivals_from_remote(Arrivals *arrivals, const Caller *key, Str description, Arena *arena,
                          const Caller **caller, Error *err)
{
    *caller = caller_hold(key, arena);
    if (description.len == 0)
        return true;
    if (description.len > MAX_REMOTE_BYTES)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "a user's [remote_indices] for one cluster may have at most [%d] bytes",
                         MAX_REMOTE_BYTES);
    const Json *asker = json_parse(arena, description, err);
    const Json *grants = json_get(asker, "grants");
    if (!grants || grants->len == 0 || grants->len > MAX_REMOTE_SETS || !json_get(asker, "owner"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "another cluster sent a malformed user");
    JsonWriter joined = {0};
    write_joined(key, asker, arena, &joined);
    bool ok = arrivals_from_peer(arrivals, buf_str(&joined.buf), arena, caller, err);
    buf_free(&joined.buf);
    return ok;
}
