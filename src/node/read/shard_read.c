#include "node/read/shard_read.h"
#include "base/hash.h"
#include "mapping/mask.h"
#include "mapping/series.h"
#include "node/copy/primary.h"
#include "node/index/internal.h"
#include "node/search/fetch_window.h"
#include "node/search/preference.h"

/* Lower is better: one that answers, then one that is named, then this node's. A custom preference
 * draws the same lots as it does for a search. */
static uint64_t rank_of(Node *node, const Preference *preference, Str holder)
{
    uint64_t order =
        !peer_load(node, holder).reachable * 2U + !preference_names(preference, holder);
    uint64_t lot = !str_is(holder, node->id);
    if (preference->kind == PREFER_SAME_COPIES)
        lot = hash_bytes(holder.ptr, holder.len,
                         hash_bytes(preference->text.ptr, preference->text.len, 0));
    return order << 62 | lot >> 2 | (lot != 0);
}

bool shard_readable_copies(Index *index, int number, Str preference_text, Arena *arena,
                           ReadableCopies *copies, Error *err)
{
    Node *node = index->node;
    Preference preference;
    if (!preference_parse(node, preference_text, arena, &preference, err))
        return false;
    const ShardRoute *route = index_route(index, number, arena);
    const Members *members = cluster_state(node->cluster, arena)->members;
    uint64_t *ranks = arena_array(arena, uint64_t, route->copies.len);
    *copies = (ReadableCopies){arena_array(arena, Str, route->copies.len), 0,
                               MAX(route->revision, index_meta(index, arena)->revision)};
    bool is_served = false;
    VEC_FOR_EACH(copy, &route->copies) {
        if (!(str_is(copy->node, node->id) ? copy->in_sync : copy_is_active(copy, members)))
            continue;
        is_served = true;
        if (!preference_allows(&preference, number) || !preference_permits(&preference, copy->node))
            continue;
        uint64_t rank = rank_of(node, &preference, copy->node);
        size_t at = copies->len++;
        for (; at > 0 && ranks[at - 1] > rank; at--) {
            ranks[at] = ranks[at - 1];
            copies->items[at] = copies->items[at - 1];
        }
        ranks[at] = rank;
        copies->items[at] = copy->node;
    }
    if (copies->len)
        return true;
    if (is_served)
        error_set(err, ERR_ILLEGAL_ARGUMENT, "preference [%.*s] allows no copy of shard [%.*s][%d]",
                  STR_ARG(preference_text), STR_ARG(index->name), number);
    else
        error_set(err, ERR_SHARD_UNAVAILABLE, "no copy of shard [%.*s][%d] is available",
                  STR_ARG(index->name), number);
    return error_locate(err, index->name, number);
}

static void see_through(LocalReader *local, const IndexMeta *meta)
{
    local->veil = veil_of(local->index->node, meta, NULL, local->arena);
    local->meta = local->veil.meta;
}

void local_reader_enter(LocalReader *local, Index *index)
{
    local->index = index;
    see_through(local, index_meta(index, local->arena));
}

bool shard_read_here(LocalReader *local, const ShardRead *read, StoredDoc *doc, Error *err)
{
    Shard *shard = (read->any_copy ? index_shard : index_latest_shard)(
        local->index, read->shard.number, local->holder, err);
    bool ok = shard && (!read->refresh || shard_refresh(shard, err)) &&
              shard_get(shard, read->id, read->flags, local->reader, doc, err);
    arena_reset(local->holder);
    if (!ok || doc->state.presence != DOC_LIVE)
        return ok;
    /* The document may have fields that are newer than the mapping at hand. */
    if (mapping_is_time_series(local->meta->mapping) || veil_hides_any(&local->veil)) {
        const IndexMeta *latest = index_meta(local->index, local->arena);
        if (latest->revision != local->meta->revision)
            see_through(local, latest);
    }
    if (!veil_document(&local->veil, local->reader, read->id, doc, err))
        return false;
    if (!mapping_shows_routing(local->meta->mapping))
        doc->routing = STR_NONE;
    return doc->state.presence != DOC_LIVE || !(read->flags & GET_SOURCE) ||
           doc_reader_load_source(local->reader, local->meta->mapping, doc, err);
}

static void transfer_read(Transfer *t, ShardRead *read)
{
    transfer_shard_name(t, &read->shard);
    transfer_str(t, &read->id);
    transfer_up_to(t, &read->flags, GET_REALTIME | GET_SOURCE);
    transfer_bool(t, &read->refresh);
    transfer_bool(t, &read->any_copy);
}

static void transfer_answer(Transfer *t, ShardRead *read)
{
    StoredDoc *doc = &read->doc;
    if (transfer_presence(t, read->error != NULL)) {
        transfer_error(t, transfer_object(t, (void *)&read->error, sizeof(Error)));
        transfer_require(t, read->error->kind != ERR_NONE);
        return;
    }
    transfer_up_to(t, &doc->state.presence, DOC_LIVE);
    if (doc->state.presence != DOC_LIVE)
        return;
    transfer_signed(t, &doc->state.stamp.seq_no);
    transfer_signed(t, &doc->state.stamp.primary_term);
    transfer_signed(t, &doc->state.stamp.version);
    transfer_str(t, &doc->routing);
    if (!(read->flags & GET_SOURCE))
        return;
    transfer_str(t, &doc->source);
    if (transfer_presence(t, doc->kept.ptr != doc->source.ptr || doc->kept.len != doc->source.len))
        transfer_str(t, &doc->kept);
    else
        doc->kept = doc->source;
}

static void read_reply(const PeerCall *call, ShardRead *reads, size_t count, Arena *arena)
{
    Error *malformed = arena_new(arena, Error);
    Transfer t = {.in = wire_reader(call->reply), .arena = arena, .err = malformed};
    bool is_first = true;
    for (size_t i = 0; !call->error && i < count && (is_first || transfer_bytes_left(&t)); i++) {
        if (!str_equals(reads[i].node, call->node))
            continue;
        transfer_answer(&t, &reads[i]);
        reads[i].is_answered = true;
        is_first = false;
    }
    if (!call->error && transfer_end(&t, "documents"))
        return;
    for (size_t i = 0; i < count; i++) {
        if (!str_equals(reads[i].node, call->node))
            continue;
        reads[i].error = call->error ? call->error : malformed;
        reads[i].is_answered = true;
    }
}

void shard_read_elsewhere(Node *node, ShardRead *reads, size_t count, Arena *arena)
{
    VEC(PeerCall) calls = {0};
    VEC(Buf) bodies = {0};
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < calls.len && !str_equals(calls.items[at].node, reads[i].node))
            at++;
        if (at == calls.len) {
            vec_push(arena, &calls, (PeerCall){.node = reads[i].node, .action = &read_action});
            vec_push(arena, &bodies, (Buf){0});
            wire_put_u64(&bodies.items[at], 0);
        }
        transfer_read(&(Transfer){.out = &bodies.items[at]}, &reads[i]);
        calls.items[at].body = buf_str(&bodies.items[at]);
        calls.items[at].revision = MAX(calls.items[at].revision, reads[i].revision);
    }
    /* A call opens with the size at which its reply is full. The peers share one window. */
    uint64_t share = calls.len ? node_fetch_window(node).bytes / calls.len : 0;
    VEC_FOR_EACH(body, &bodies)
        memcpy(body->data, &share, sizeof share);
    if (calls.len)
        peer_call_all(node, calls.items, calls.len, arena, NULL, NULL);
    for (size_t at = 0; at < calls.len; at++) {
        buf_free(&bodies.items[at]);
        read_reply(&calls.items[at], reads, count, arena);
    }
}

static bool answer(Node *node, LocalReader *local, ShardRead *read, Error *err)
{
    arena_reset(local->arena);
    if (!(local->index = shard_name_resolve(node, read->shard, local->arena, err)))
        return false;
    local_reader_enter(local, local->index);
    return shard_read_here(local, read, &read->doc, err);
}

static bool on_read(PeerRequest *request, Error *err)
{
    Arena *arena = request->task->arena;
    LocalReader local = {.reader = doc_reader_create(arena),
                         .holder = arena_create_child(arena),
                         .arena = arena_create_child(arena)};
    uint64_t share = wire_get_u64(&request->in);
    Transfer in = {.in = request->in, .arena = arena, .err = err}, out = {.out = request->out};
    while (transfer_bytes_left(&in) && request->out->len <= share) {
        ShardRead read = {0};
        Error failure;
        transfer_read(&in, &read);
        if (!transfer_ok(&in))
            return transfer_end(&in, "ids to read");
        if (!task_check(request->task, err))
            return false;
        if (!answer(request->node, &local, &read, &failure))
            read.error = &failure;
        transfer_answer(&out, &read);
    }
    return true;
}

const PeerAction read_action = {"documents/read", on_read, 0};
