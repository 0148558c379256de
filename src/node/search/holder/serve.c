#include "node/search/holder/serve.h"
#include "node/fetch_window.h"
#include "node/node.h"
#include "node/search/holder/grip.h"
#include "node/search/holder/local.h"
#include "node/search/holder/messages.h"
#include "node/search/pins.h"
#include "search/group_hits.h"
#include "search/partial_wire.h"

/* Fetching this many in vain costs about what a round trip does. */
enum { FORETASTE_HITS = 32 };

typedef struct Visit {
    Grasp grasp;
    SearchOrder order;
    HolderTerms terms;
    Holder *holder;
    JsonWriter hits;
    size_t written, sent_bytes;
} Visit;

static void free_hits(void *visit)
{
    buf_free(&((Visit *)visit)->hits.buf);
}

static Visit *begin_visit(PeerRequest *request, HolderStep step, Error *err)
{
    Task *task = request->task;
    Visit *visit = arena_new(task->arena, Visit);
    visit->hits.buf.budget = &task->budget;
    arena_defer(task->arena, free_hits, visit);
    if (!grip_read(request, &visit->grasp, err))
        return NULL;
    Snapshot shards = visit->grasp.shards;
    Grip grip = shards.grip;
    /* Slicing leaves documents their numbers. */
    if (step != STEP_FETCH &&
        !snapshot_cut(&shards, &grip.slicing, grip.shares_views, task, task->arena, err))
        return NULL;
    Transfer t = transfer_begin_reading(&request->in, task->arena, err);
    transfer_order(&t, &visit->order);
    transfer_terms(&t, &visit->terms);
    visit->order.scope.node_id = str_from(request->node->id);
    visit->order.window = node_fetch_window(request->node);
    if (step == STEP_RANK) /* No more is fetched than a foretaste holds. */
        visit->order.window.bytes = visit->terms.chunk_bytes;
    visit->holder = local_holder_create(shards, &visit->order, task, task->arena);
    if (transfer_ok(&t))
        transfer_step(&t, step, visit->holder);
    bool ok = transfer_end(&t, SEARCH_MESSAGE) && peer_check_read(&request->in, err) &&
              (step < STEP_GROUPS || local_holder_resume(visit->holder, step, err)) &&
              visit->holder->type->begin(visit->holder, step, err);
    return ok ? visit : NULL;
}

/* The visit itself still holds the views. */
static void close_own_pin(Node *node, const Visit *visit)
{
    const Grip *grip = &visit->grasp.shards.grip;
    if (grip->kind == PIN_SEARCH && !grip->opens)
        pins_close(node->pins, grip->kind, grip->id);
}

static bool on_survey(PeerRequest *request, Error *err)
{
    Visit *visit = begin_visit(request, STEP_SURVEY, err);
    Corpus sum = {0};
    if (!visit || !visit->holder->type->end_survey(visit->holder, &sum, err))
        return false;
    Transfer t = transfer_begin_writing(request->out, request->task->arena, err);
    transfer_corpus(&t, &(const Corpus *){&sum});
    return transfer_end(&t, SEARCH_MESSAGE) && grasp_keep(request, &visit->grasp, err);
}

static bool append_hit(Visit *visit, Error *err)
{
    Holder *holder = visit->holder;
    Buf *buf = &visit->hits.buf;
    wire_put_u64(buf, 0);
    size_t start = buf->len;
    visit->hits.needs_comma = false;
    StoredHit stored;
    if (visit->order.form == HITS_AS_JSON) {
        if (!holder->type->write_hit(holder, &visit->hits, err))
            return false;
    } else {
        if (!holder->type->read_hit(holder, &stored, err))
            return false;
        stored_hit_write(&stored, buf);
    }
    uint64_t size = buf->len - start;
    memcpy(buf->data + start - sizeof size, &size, sizeof size);
    visit->written++;
    return true;
}

/* A hit that cannot be fetched is left for later: its failure counts only if it wins. */
static Foretaste fetch_ahead(Visit *visit, HitList hits)
{
    const SearchRequest *request = visit->order.scope.request;
    Holder *holder = visit->holder;
    Foretaste foretaste = {.revision = visit->grasp.revision, .keeps_views = true};
    if (search_group_searches(request) || (!visit->terms.is_sole && hits.len > FORETASTE_HITS))
        return foretaste;
    foretaste.first = visit->terms.is_sole ? (size_t)request->from : 0;
    for (size_t i = foretaste.first; i < hits.len; i++)
        vec_push(holder->arena, &holder->picks, (Pick){.hit = &hits.items[i]});
    Error ignored;
    size_t kept = 0, bytes = 0;
    bool ok = holder->type->begin(holder, STEP_FETCH, &ignored);
    for (; ok && kept < holder->picks.len && append_hit(visit, &ignored) &&
           visit->hits.buf.len <= visit->terms.chunk_bytes;
         kept++)
        bytes = visit->hits.buf.len;
    foretaste.hits = (Str){visit->hits.buf.data, bytes};
    foretaste.keeps_views = kept < holder->picks.len;
    return foretaste;
}

static bool on_rank(PeerRequest *request, Error *err)
{
    Visit *visit = begin_visit(request, STEP_RANK, err);
    SearchPartial partial;
    if (!visit || !visit->holder->type->end_rank(visit->holder, &partial, err))
        return false;
    const SearchRequest *asked = visit->order.scope.request;
    if (!search_partial_encode(asked, &partial, asked->total_as_int, request->task, request->out,
                               err))
        return false;
    Foretaste foretaste = fetch_ahead(visit, partial.hits);
    Transfer t = transfer_begin_writing(request->out, request->task->arena, err);
    transfer_foretaste(&t, &foretaste);
    if (!foretaste.keeps_views)
        close_own_pin(request->node, visit);
    return transfer_end(&t, SEARCH_MESSAGE) &&
           (!foretaste.keeps_views || grasp_keep(request, &visit->grasp, err));
}

static bool on_groups(PeerRequest *request, Error *err)
{
    Visit *visit = begin_visit(request, STEP_GROUPS, err);
    if (!visit)
        return false;
    Holder *holder = visit->holder;
    const SearchRequest *outer = visit->order.scope.request;
    size_t searches = search_group_searches(outer), count = holder->groups.len * searches;
    SearchPartial *partials =
        arena_try_alloc(holder->arena, count * sizeof *partials, "inner_hits", err);
    if (!partials || !holder->type->end_groups(holder, holder->arena, partials, err))
        return false;
    const SearchRequest **forms = group_hits_forms(outer, holder->arena);
    for (size_t i = 0; i < count; i++)
        if (!search_partial_encode(forms[i % searches], &partials[i], false, request->task,
                                   request->out, err))
            return false;
    return true;
}

static bool next_chunk(PeerRequest *request, void *state, bool *done, Error *err)
{
    Visit *visit = state;
    Buf *buf = &visit->hits.buf;
    size_t chunk = visit->terms.chunk_bytes, wanted = visit->holder->picks.len;
    if (visit->sent_bytes && buf->len - visit->sent_bytes < chunk) {
        buf->len -= visit->sent_bytes;
        memmove(buf->data, buf->data + visit->sent_bytes, buf->len);
        visit->sent_bytes = 0;
    }
    while (buf->len - visit->sent_bytes < chunk && visit->written < wanted)
        if (!append_hit(visit, err))
            return false;
    size_t len = MIN(chunk, buf->len - visit->sent_bytes);
    if (len && !buf_try_reserve(request->out, len, "<fetch_chunk>", err))
        return false;
    buf_append_str(request->out,
                   str_slice(buf_str(buf), visit->sent_bytes, visit->sent_bytes + len));
    visit->sent_bytes += len;
    *done = visit->written == wanted && visit->sent_bytes == buf->len;
    return true;
}

static bool on_fetch(PeerRequest *request, Error *err)
{
    Visit *visit = begin_visit(request, STEP_FETCH, err);
    bool done;
    if (!visit)
        return false;
    close_own_pin(request->node, visit);
    if (!next_chunk(request, visit, &done, err))
        return false;
    request->produce = done ? NULL : next_chunk;
    request->produce_state = visit;
    return true;
}

const PeerAction search_survey_action = {"search/survey", on_survey, 0};
const PeerAction search_rank_action = {"search/rank", on_rank, 0};
const PeerAction search_groups_action = {"search/groups", on_groups, 0};
const PeerAction search_fetch_action = {"search/fetch", on_fetch, 0};
