#include "node/search/holder/peer.h"
#include "node/node.h"
#include "node/search/holder/grip.h"
#include "node/search/holder/hit_stream.h"
#include "node/search/holder/serve.h"
#include "node/search/paging/closing.h"
#include "search/group_hits.h"
#include "search/partial_wire.h"

typedef struct PeerHolder {
    FarHolder far; /* Its stream is the latest call's; NULL if STEP_FETCH needed none. */
    Node *node;
    Str peer;
    HolderTerms terms;
    char own_id[UUID_LEN + 1];
    bool may_keep; /* The peer may have a pin under `own_id`. */

    HitList ranked;
    Foretaste foretaste;
} PeerHolder;

/* Fills `ready` from the foretaste, and leaves the other picks in `wanted`. A holder's winners are
 * in the order of its own ranking. */
static void use_foretaste(PeerHolder *peer, Holder *wanted, Arena *scratch)
{
    const Holder *holder = &peer->far.base;
    peer->far.ready = arena_array(holder->arena, Str, holder->picks.len);
    peer->far.next_pick = peer->far.secured_end = 0;
    wanted->picks = (PickList){0};
    WireReader in = wire_reader(peer->foretaste.hits);
    size_t rank = 0;
    for (size_t i = 0; i < holder->picks.len; i++) {
        const Pick *pick = &holder->picks.items[i];
        for (bool found = false; !found && in.at < in.end && rank < peer->ranked.len; rank++) {
            const Hit *hit = &peer->ranked.items[rank];
            Str text =
                rank < peer->foretaste.first ? STR_NONE : wire_get_bytes(&in, wire_get_u64(&in));
            found = hit->shard == pick->hit->shard && hit->doc == pick->hit->doc;
            if (found && text.len)
                peer->far.ready[i] = text;
        }
        if (!peer->far.ready[i].ptr)
            vec_push(scratch, &wanted->picks, *pick);
    }
}

static bool send_step(Holder *holder, HolderStep step, Arena *scratch, Error *err)
{
    static const PeerAction *const actions[] = {&search_survey_action, &search_rank_action,
                                                &search_groups_action, &search_fetch_action};
    PeerHolder *peer = (PeerHolder *)holder;
    Holder asked = *holder;
    peer->far.stream = NULL;
    if (step == STEP_FETCH)
        use_foretaste(peer, &asked, scratch);
    /* Asking for no hits lets the peer's views go. */
    if (step == STEP_FETCH && asked.picks.len == 0 && (!peer->may_keep || holder->fetches_again))
        return true;
    Buf *body = &peer->far.buffer;
    body->len = 0;
    int64_t revision = grip_write(&holder->shards, holder->arena, body);
    SearchOrder order = *holder->order;
    Transfer t = transfer_begin_writing(body, holder->arena, err);
    transfer_order(&t, &order);
    transfer_terms(&t, &peer->terms);
    transfer_step(&t, step, &asked);
    if (!transfer_end(&t, SEARCH_MESSAGE))
        return false;
    const PeerAction *action =
        step == STEP_RANK && !holder->shards.grip.opens ? &search_rank_held_action : actions[step];
    PeerCall call = {peer->peer, action, revision, buf_str(body), .task = holder->task};
    peer->far.stream = peer_stream_open(peer->node, &call, holder->arena, err);
    peer->may_keep |=
        holder->shards.grip.opens && (peer->far.stream || err->kind != ERR_NODE_UNREACHABLE);
    holder->shards.grip.opens = false;
    buf_free(body);
    body->budget = &holder->task->budget;
    return peer->far.stream != NULL;
}

static bool begin(Holder *holder, HolderStep step, Error *err)
{
    Arena *scratch = arena_create_child(holder->arena);
    bool ok = send_step(holder, step, scratch, err);
    arena_free(scratch);
    return ok;
}

static bool read_reply(PeerHolder *peer, WireReader *in, Error *err)
{
    Str reply;
    if (!peer_stream_read(peer->far.stream, &reply, err))
        return false;
    *in = wire_reader(reply);
    return true;
}

/* Reading past the reply frees it. */
static bool end_reply(PeerHolder *peer, const WireReader *in, Error *err)
{
    Str none;
    return peer_check_read(in, err) && peer_stream_read(peer->far.stream, &none, err);
}

static bool end_survey(Holder *holder, Corpus *sum, Error *err)
{
    PeerHolder *peer = (PeerHolder *)holder;
    WireReader in;
    if (!read_reply(peer, &in, err))
        return false;
    const Corpus *own = NULL;
    Transfer t = transfer_begin_reading(&in, holder->arena, err);
    transfer_corpus(&t, &own);
    if (!transfer_end(&t, SEARCH_MESSAGE))
        return false;
    if (own)
        corpus_add(sum, holder->arena, own);
    return end_reply(peer, &in, err);
}

static bool read_partial(const PeerHolder *peer, const SearchRequest *request, WireReader *in,
                         Arena *arena, SearchPartial *partial, Error *err)
{
    if (!search_partial_decode(request, peer->terms.shard_count, in, arena, partial, err))
        return false;
    VEC_FOR_EACH(hit, &partial->hits)
        if (holder_find(&peer->far.base, hit->shard) == SIZE_MAX)
            return error_malformed_hits(err);
    return task_check(peer->far.base.task, err);
}

static bool end_rank(Holder *holder, SearchPartial *partial, Error *err)
{
    PeerHolder *peer = (PeerHolder *)holder;
    WireReader in;
    if (!read_reply(peer, &in, err) ||
        !read_partial(peer, holder->order->scope.request, &in, holder->arena, partial, err))
        return false;
    Transfer t = transfer_begin_reading(&in, holder->arena, err);
    transfer_foretaste(&t, &peer->foretaste);
    if (!transfer_end(&t, SEARCH_MESSAGE))
        return false;
    peer->ranked = partial->hits;
    peer->may_keep &= peer->foretaste.keeps_views;
    holder->revision = peer->foretaste.revision;
    holder->weight = peer->foretaste.weight;
    return end_reply(peer, &in, err);
}

static bool end_groups(Holder *holder, Arena *arena, SearchPartial *partials, Error *err)
{
    PeerHolder *peer = (PeerHolder *)holder;
    const SearchRequest *outer = holder->order->scope.request;
    const SearchRequest **forms = group_hits_forms(outer, arena);
    size_t searches = search_group_searches(outer);
    WireReader in;
    if (!read_reply(peer, &in, err))
        return false;
    for (size_t i = 0; i < holder->groups.len * searches; i++)
        if (!read_partial(peer, forms[i % searches], &in, arena, &partials[i], err))
            return false;
    return end_reply(peer, &in, err);
}

static bool end_fetch(Holder *holder, Error *err)
{
    PeerHolder *peer = (PeerHolder *)holder;
    if (peer->far.stream && !peer_stream_read(peer->far.stream, &peer->far.unread, err))
        return false;
    peer->may_keep &= holder->fetches_again;
    return true;
}

/* Its streams have hung up by now. */
static void let_go(void *subject)
{
    PeerHolder *peer = subject;
    buf_free(&peer->far.buffer);
    if (peer->may_keep)
        pins_close_on(peer->node, (StrList){&peer->peer, 1}, PIN_SEARCH, str_from(peer->own_id));
}

Holder *peer_holder_create(Node *node, Snapshot shards, const SearchOrder *order, HolderTerms terms,
                           Task *task, Arena *arena)
{
    static const HolderType type = {begin,     end_survey,     end_rank,      end_groups,
                                    end_fetch, far_secure_hit, far_write_hit, far_read_hit};
    PeerHolder *peer = arena_new(arena, PeerHolder);
    *peer = (PeerHolder){
        .far.base = {.type = &type, .shards = shards, .order = order, .task = task, .arena = arena},
        .node = node,
        .peer = shards.items[0].node,
        .terms = terms,
        .far.buffer.budget = &task->budget};
    if (shards.grip.id.len == 0) {
        random_uuid(peer->own_id);
        peer->far.base.shards.grip = (Grip){PIN_SEARCH, str_from(peer->own_id), .opens = true,
                                            .keep_alive_millis = pin_default_keep_alive(node)};
    }
    arena_defer(arena, let_go, peer);
    return &peer->far.base;
}
