#include "cluster/news.h"
#include "base/log.h"
#include "cluster/keys.h"
#include <stdlib.h>

typedef struct Reading {
    const ClusterState *base;
    bool is_whole;
    const StrMap *known;
    Arena *scratch;
    StrMap latest; /* Of StoreEntry, by key. */
    DefinitionEdits definitions;
    ClusterState *next;
    Error *err;
} Reading;

static bool strip_prefix(Str key, const char *prefix, Str *name)
{
    bool has = str_starts_with(key, str_from(prefix));
    *name = has ? str_skip(key, strlen(prefix)) : key;
    return has;
}

static void report(Reading *reading, Str key, const Error *cause)
{
    error_set(reading->err, ERR_CORRUPT, "metadata [%.*s] cannot be read: %s", STR_ARG(key),
              cause->reason);
    log_error("%s", reading->err->reason);
}

static void release_meta(void *meta)
{
    index_meta_release(meta);
}

static void read_index(Reading *reading, Str name, const StoreEntry *entry, IndexEdits *edits)
{
    IndexEdit edit = {.name = name, .before = cluster_state_index(reading->base, name)};
    if (entry->value.ptr && edit.before && edit.before->revision == entry->revision)
        return;
    if (entry->value.ptr) {
        const KnownIndex *known = str_map_get(reading->known, entry->key);
        Error cause;
        edit.after = known && str_equals(known->value, entry->value)
                         ? index_meta_copy(known->meta)
                         : index_meta_decode(name, entry->value, edit.before, &cause);
        if (!edit.after) {
            report(reading, entry->key, &cause);
            return;
        }
        edit.after->revision = entry->revision;
        arena_defer(reading->scratch, release_meta, edit.after);
    }
    vec_push(reading->scratch, edits, edit);
}

static IndexEdits read_indices(Reading *reading)
{
    IndexEdits edits = {0};
    VEC_FOR_EACH(slot, &reading->latest) {
        Str name;
        if (strip_prefix(slot->key, INDEX_KEY_PREFIX, &name))
            read_index(reading, name, slot->value, &edits);
    }
    for (size_t i = 0; reading->is_whole && i < reading->base->len; i++) {
        const IndexMeta *meta = reading->base->items[i];
        if (!str_map_get(&reading->latest,
                         prefixed_key(reading->scratch, INDEX_KEY_PREFIX, meta->name)))
            vec_push(reading->scratch, &edits, (IndexEdit){meta->name, meta, NULL});
    }
    if (edits.len)
        qsort(edits.items, edits.len, sizeof(IndexEdit), str_compare_indirect);
    return edits;
}

static bool read_route(Reading *reading, Str name, const StoreEntry *entry, Error *err)
{
    size_t slash = str_find_last(name, '/');
    int64_t number;
    if (slash == STR_NOT_FOUND || !str_to_int64(str_skip(name, slash + 1), &number))
        return error_set(err, ERR_CORRUPT, "it names no shard");
    ClusterState *next = reading->next;
    size_t at = cluster_state_position(next, str_slice(name, 0, slash));
    if (at == SIZE_MAX || number < 0 || number >= next->items[at]->shard_count ||
        !entry->value.ptr ||
        cluster_state_route(next, at, (int)number)->revision == entry->revision)
        return true;
    ShardRoute *route = route_decode(entry->value, entry->revision, err);
    if (!route)
        return false;
    if (!str_equals(route->index_uuid, next->items[at]->uuid)) {
        route_release(route);
        return error_set(err, ERR_CORRUPT, "it belongs to another index of that name");
    }
    RouteTable *table = next->routes[at];
    /* The base holds a second reference to a table that is not yet this state's own. */
    if (!table || table->references > 1) {
        next->routes[at] = route_table_create(table, (size_t)next->items[at]->shard_count);
        route_table_release(table);
    }
    route_release(next->routes[at]->items[number]);
    next->routes[at]->items[number] = route;
    return true;
}

static Members *own_members(Reading *reading)
{
    ClusterState *next = reading->next;
    if (next->members == reading->base->members) {
        members_release(next->members);
        next->members = members_copy(reading->is_whole ? NULL : reading->base->members);
    }
    return next->members;
}

static bool read_entry(Reading *reading, const StoreEntry *entry, Error *err)
{
    Str name;
    if (strip_prefix(entry->key, SHARD_KEY_PREFIX, &name))
        return read_route(reading, name, entry, err);
    if (strip_prefix(entry->key, NODE_KEY_PREFIX, &name))
        return members_put(own_members(reading), name, entry->value, entry->revision, err);
    if (str_equals(entry->key, LEADER_KEY)) {
        Members *members = own_members(reading);
        members->leader_session = arena_copy_str(members->arena, entry->value);
        members->leader_revision = entry->value.ptr ? entry->revision : 0;
    }
    for (DefinitionKind kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
        if (strip_prefix(entry->key, definition_kind_prefix(kind), &name))
            vec_push(reading->scratch, &reading->definitions,
                     (DefinitionEdit){kind, name, entry->value});
    return true;
}

/* Only if one cannot be read are they taken singly, to name it and keep the others. */
static void apply_definitions(Reading *reading)
{
    Error cause;
    if (cluster_state_define(reading->next, reading->definitions, &cause))
        return;
    VEC_FOR_EACH(edit, &reading->definitions)
        if (!cluster_state_define(reading->next, (DefinitionEdits){edit, 1, 1}, &cause))
            report(reading,
                   prefixed_key(reading->scratch, definition_kind_prefix(edit->kind), edit->name),
                   &cause);
}

static void forget_all_but_indices(Reading *reading)
{
    own_members(reading);
    for (DefinitionKind kind = 0; kind < DEFINITION_KIND_COUNT; kind++) {
        definitions_release(reading->next->definitions[kind]);
        reading->next->definitions[kind] = definitions_with(NULL, STR_NONE, STR_NONE, NULL);
    }
}

ClusterState *cluster_state_after(const ClusterState *base, const StoreNews *news,
                                  const StrMap *known, Error *err)
{
    Reading reading = {base, news->is_whole, known, arena_create(NULL), .err = err};
    err->kind = ERR_NONE;
    VEC_FOR_EACH(entry, &news->entries)
        str_map_put(reading.scratch, &reading.latest, entry->key, entry);
    reading.next = cluster_state_edited(base, read_indices(&reading));
    reading.next->revision = news->revision;
    if (news->is_whole)
        forget_all_but_indices(&reading);
    VEC_FOR_EACH(slot, &reading.latest) {
        Error cause;
        if (!read_entry(&reading, slot->value, &cause))
            report(&reading, slot->key, &cause);
    }
    apply_definitions(&reading);
    arena_free(reading.scratch);
    return reading.next;
}
