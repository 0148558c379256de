#include "node/get.h"
#include "mapping/series.h"
#include "node/copy/primary.h"
#include "node/indices.h"
#include "node/locate.h"
#include <inttypes.h>

struct Getter {
    Node *node;
    DocReader *reader;
    Arena *holder;      /* Of a shard, while it is read. */
    Arena *index_arena; /* Holds the index that was read last. */
    Str name;           /* That it was asked for by. */
    Index *index;
    const Alias *alias;
    const IndexMeta *meta;
};

Getter *getter_create(Node *node, Arena *arena)
{
    Getter *getter = arena_new(arena, Getter);
    getter->node = node;
    getter->index_arena = arena_create_child(arena);
    getter->holder = arena_create_child(arena);
    getter->reader = doc_reader_create(arena);
    return getter;
}

static bool open_index(Getter *getter, Str name, Error *err)
{
    Arena *arena = getter->index_arena;
    SingleIndex single;
    arena_reset(arena);
    getter->index = NULL;
    if (!node_resolve_single(getter->node, name, ACCESS_READ, false, arena, &single, err))
        return false;
    getter->name = arena_copy_str(arena, name);
    getter->index = single.index;
    getter->alias = single.alias;
    getter->meta = index_meta(single.index, arena);
    return true;
}

static bool select_index(Getter *getter, GetRequest *request, Error *err)
{
    if (!(getter->index && str_equals(getter->name, request->index)) &&
        !open_index(getter, request->index, err))
        return false;
    request->index = getter->meta->name;
    return alias_route(getter->alias, &request->routing, err);
}

const Mapping *getter_mapping(const Getter *getter)
{
    return getter->meta->mapping;
}

/* Where the index has a routing field, an id without a routing value may be on any shard. */
static bool read_from_shards(Getter *getter, const GetRequest *request, int *number, StoredDoc *doc,
                             Error *err)
{
    bool anywhere = getter->meta->routing.field.len && request->routing.len == 0;
    *number = 0;
    if (!anywhere && !locate_document(getter->meta, request->id, request->routing, number, err))
        return false;
    for (;; ++*number) {
        Shard *shard = index_latest_shard(getter->index, *number, getter->holder, err);
        bool ok = shard && (!request->refresh || shard_refresh(shard, err)) &&
                  shard_get(shard, request->id, request->flags, getter->reader, doc, err);
        arena_reset(getter->holder);
        if (!ok)
            return false;
        if (!anywhere || doc->state.presence == DOC_LIVE ||
            *number + 1 == getter->meta->shard_count)
            return true;
    }
}

static bool load_source(Getter *getter, StoredDoc *doc, Error *err)
{
    /* A point may have fields that are newer than the mapping at hand. */
    if (mapping_is_time_series(getter->meta->mapping))
        getter->meta = index_meta(getter->index, getter->index_arena);
    return doc_reader_load_source(getter->reader, getter->meta->mapping, doc, err);
}

bool getter_read(Getter *getter, GetRequest *request, StoredDoc *doc, Error *err)
{
    int number;
    if (!select_index(getter, request, err) ||
        !read_from_shards(getter, request, &number, doc, err))
        return false;
    if (doc->state.presence == DOC_LIVE && request->flags & GET_SOURCE &&
        !load_source(getter, doc, err))
        return false;
    if (doc->state.presence != DOC_LIVE || !request->has_version ||
        request->version == doc->state.stamp.version)
        return true;
    error_set(err, ERR_VERSION_CONFLICT,
              "[%.*s]: version conflict, current version [%" PRId64
              "] is different than the one provided [%" PRId64 "]",
              STR_ARG(request->id), doc->state.stamp.version, request->version);
    error_locate(err, request->index, number);
    return false;
}
