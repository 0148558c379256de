#include "node/read/get.h"
#include "base/wait.h"
#include "node/copy/primary.h"
#include "node/index/indices.h"
#include "node/node.h"
#include "node/read/locate.h"
#include "node/read/shard_read.h"
#include "node/search/placement.h"
#include <inttypes.h>

/* Time enough for a dead primary's lease to run out, and for a replica to take over. */
enum { LEASES_OF_PATIENCE = 3, RETRY_MILLIS = 50, READS_AHEAD_MAX = 4096 };

/* What other nodes have answered for the coming requests. */
typedef struct ReadsAhead {
    Arena *arena;
    VEC(ShardRead) reads;
    VEC(size_t) ends; /* Of each request's reads. */
    size_t next;      /* Request. */
} ReadsAhead;

struct Getter {
    Node *node;
    Arena *arena;
    LocalReader local; /* Its arena holds the index that was read last, */
    Str name;          /* which was asked for by this. */
    const Alias *alias;
    /* In a cluster. */
    Arena *scratch;       /* For one shard's read. */
    int64_t until_millis; /* For all its waits together; 0 before the first. */
    ReadsAhead ahead;
};

Getter *getter_create(Node *node, Arena *arena)
{
    Getter *getter = arena_new(arena, Getter);
    getter->node = node;
    getter->arena = arena;
    getter->local = (LocalReader){.arena = arena_create_child(arena),
                                  .holder = arena_create_child(arena),
                                  .reader = doc_reader_create(arena)};
    if (!node_is_alone(node))
        getter->scratch = arena_create_child(arena);
    return getter;
}

bool getter_spans_nodes(const Getter *getter)
{
    return getter->scratch != NULL;
}

static bool open_index(Getter *getter, Str name, Error *err)
{
    LocalReader *local = &getter->local;
    SingleIndex single;
    arena_reset(local->arena);
    local->index = NULL;
    if (!node_resolve_single(getter->node, name, ACCESS_READ, false, local->arena, &single, err))
        return false;
    getter->name = arena_copy_str(local->arena, name);
    getter->alias = single.alias;
    local_reader_enter(local, single.index);
    return true;
}

/* Where the index has a routing field, an id without a routing value may be on any shard. */
static bool select_shards(Getter *getter, GetRequest *request, int *first, int *last, Error *err)
{
    if (!(getter->local.index && str_equals(getter->name, request->index)) &&
        !open_index(getter, request->index, err))
        return false;
    const IndexMeta *meta = getter->local.meta;
    request->index = meta->name;
    if (!alias_route(getter->alias, &request->routing, err))
        return false;
    *first = 0;
    *last = meta->shard_count - 1;
    if (meta->routing.field.len && request->routing.len == 0)
        return true;
    bool ok = locate_document(meta, request->id, request->routing, first, err);
    *last = *first;
    return ok;
}

const Mapping *getter_mapping(const Getter *getter)
{
    return getter->local.meta->mapping;
}

static ShardRead read_of(const Getter *getter, const GetRequest *request, int number)
{
    return (ShardRead){.shard = shard_name_of(getter->local.index, number),
                       .id = request->id,
                       .flags = request->flags,
                       .refresh = request->refresh,
                       .any_copy = getter_spans_nodes(getter) &&
                                   (!(request->flags & GET_REALTIME) || request->preference.len)};
}

/* Each attempt takes the next of the copies that may serve. */
static bool choose_copy(Getter *getter, const GetRequest *request, unsigned attempt,
                        ShardRead *read, Error *err)
{
    ReadableCopies copies;
    if (!shard_readable_copies(getter->local.index, read->shard.number, request->preference,
                               getter->scratch, &copies, err))
        return false;
    read->node = copies.items[attempt % copies.len];
    read->revision = copies.revision;
    return true;
}

static bool choose_primary(Getter *getter, ShardRead *read, Error *err)
{
    Index *index = getter->local.index;
    Arena *holder = getter->local.holder;
    PrimaryPlace place;
    if (index_locate_primary(index, read->shard.number, (PrimaryWait){0}, holder, &place, err)) {
        read->node = arena_copy_str(getter->scratch, place.node);
        read->revision = place.revision;
    } else {
        /* The only copy in sync can be read without a term. */
        const ShardRoute *route = index_route(index, read->shard.number, getter->scratch);
        const Copy *own = route_copy_on(route, str_from(getter->node->id));
        if (own && own->in_sync && route_count_in_sync(route) == 1)
            read->node = own->node;
    }
    arena_reset(holder);
    return read->node.len > 0;
}

static bool choose_node(Getter *getter, const GetRequest *request, unsigned attempt,
                        ShardRead *read, Error *err)
{
    arena_reset(getter->scratch);
    bool ok = read->any_copy ? choose_copy(getter, request, attempt, read, err)
                             : choose_primary(getter, read, err);
    read->revision = MAX(read->revision, getter->local.meta->revision);
    return ok;
}

static bool take_answer(const ShardRead *read, StoredDoc *doc, Error *err)
{
    if (read->error)
        *err = *read->error;
    *doc = read->doc;
    return !read->error;
}

static bool may_pass(const ShardRead *read, const Error *err)
{
    return err->kind == ERR_NOT_PRIMARY || err->kind == ERR_NODE_UNREACHABLE ||
           err->kind == ERR_NODE_LOST || err->kind == ERR_UNAVAILABLE_SHARDS ||
           (err->kind == ERR_SHARD_UNAVAILABLE && read->any_copy && read->node.len);
}

static bool await_retry(Getter *getter)
{
    Cluster *cluster = getter->node->cluster;
    if (!getter->until_millis)
        getter->until_millis =
            clock_millis() + LEASES_OF_PATIENCE * cluster_store_status(cluster).lease_millis;
    if (clock_millis() >= getter->until_millis || getter->node->leaving || getter->node->stopping)
        return false;
    cluster_await_revision(cluster, cluster_revision(cluster) + 1, RETRY_MILLIS);
    return true;
}

static const ShardRead *answer_ahead(const ReadsAhead *ahead, const ShardRead *wanted)
{
    if (ahead->next >= ahead->ends.len)
        return NULL;
    for (size_t i = ahead->next ? ahead->ends.items[ahead->next - 1] : 0;
         i < ahead->ends.items[ahead->next]; i++) {
        const ShardRead *read = &ahead->reads.items[i];
        if (read->is_answered && !read->error && read->shard.number == wanted->shard.number &&
            str_equals(read->shard.uuid, wanted->shard.uuid))
            return read;
    }
    return NULL;
}

static bool read_shard(Getter *getter, const GetRequest *request, int number, StoredDoc *doc,
                       Error *err)
{
    const ShardRead wanted = read_of(getter, request, number);
    ReadableCopies own;
    if (!getter_spans_nodes(getter))
        return (request->preference.len == 0 ||
                shard_readable_copies(getter->local.index, number, request->preference,
                                      getter->local.holder, &own, err)) &&
               shard_read_here(&getter->local, &wanted, doc, err);
    const ShardRead *known = answer_ahead(&getter->ahead, &wanted);
    if (known)
        return take_answer(known, doc, err);
    for (unsigned attempt = 0;; attempt++) {
        ShardRead read = wanted;
        bool ok = choose_node(getter, request, attempt, &read, err);
        if (ok && str_is(read.node, getter->node->id)) {
            ok = shard_read_here(&getter->local, &read, doc, err);
        } else if (ok) {
            shard_read_elsewhere(getter->node, &read, 1, getter->scratch);
            ok = take_answer(&read, doc, err);
        }
        if (ok || !may_pass(&read, err))
            return ok;
        if ((attempt > 0 || !read.any_copy) && !await_retry(getter))
            return false;
    }
}

static bool check_version(const GetRequest *request, const StoredDoc *doc, int number, Error *err)
{
    if (!request->has_version || request->version == doc->state.stamp.version)
        return true;
    error_set(err, ERR_VERSION_CONFLICT,
              "[%.*s]: version conflict, current version [%" PRId64
              "] is different than the one provided [%" PRId64 "]",
              STR_ARG(request->id), doc->state.stamp.version, request->version);
    return error_locate(err, request->index, number);
}

bool getter_read(Getter *getter, GetRequest *request, StoredDoc *doc, Error *err)
{
    int number, last;
    bool ok = select_shards(getter, request, &number, &last, err);
    while (ok && (ok = read_shard(getter, request, number, doc, err)) &&
           doc->state.presence != DOC_LIVE && number < last)
        number++;
    getter->ahead.next++;
    return ok && (doc->state.presence != DOC_LIVE || check_version(request, doc, number, err));
}

/* A failure is left for getter_read to meet. */
static void plan_reads(Getter *getter, GetRequest request)
{
    ReadsAhead *ahead = &getter->ahead;
    Error later;
    int number, last;
    if (!select_shards(getter, &request, &number, &last, &later))
        return;
    for (; number <= last; number++) {
        ShardRead read = read_of(getter, &request, number);
        if (!choose_node(getter, &request, 0, &read, &later) || str_is(read.node, getter->node->id))
            continue;
        Str *borrowed[] = {&read.node, &read.shard.index, &read.shard.uuid};
        for (size_t i = 0; i < COUNT_OF(borrowed); i++)
            *borrowed[i] = arena_copy_str(ahead->arena, *borrowed[i]);
        vec_push(ahead->arena, &ahead->reads, read);
    }
}

size_t getter_read_ahead(Getter *getter, const GetRequest *requests, size_t count)
{
    ReadsAhead *ahead = &getter->ahead;
    if (ahead->arena)
        arena_free(ahead->arena);
    *ahead = (ReadsAhead){.arena = arena_create_child(getter->arena)};
    for (size_t i = 0; i < count && ahead->reads.len < READS_AHEAD_MAX; i++) {
        plan_reads(getter, requests[i]);
        vec_push(ahead->arena, &ahead->ends, ahead->reads.len);
    }
    shard_read_elsewhere(getter->node, ahead->reads.items, ahead->reads.len, ahead->arena);
    size_t answered = 0, covered = 1;
    while (answered < ahead->reads.len && ahead->reads.items[answered].is_answered)
        answered++;
    while (covered < ahead->ends.len && ahead->ends.items[covered] <= answered)
        covered++;
    return ahead->ends.len = covered;
}
