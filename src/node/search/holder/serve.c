#include "node/search/holder/serve.h"
#include "node/node.h"
#include "node/search/fetch_window.h"
#include "node/search/holder/grip.h"
#include "node/search/holder/hit_stream.h"
#include "node/search/holder/local.h"
#include "node/search/holder/messages.h"
#include "node/search/pins.h"
#include "search/partial_wire.h"

/* Fetching this many in vain costs about what a round trip does. */
enum { FORETASTE_HITS = 32 };

typedef struct Visit {
    Grasp grasp;
    SearchOrder order;
    HolderTerms terms;
    Holder *holder;
} Visit;

static Visit *begin_visit(PeerRequest *request, HolderStep step, Error *err)
{
    Task *task = request->task;
    Visit *visit = arena_new(task->arena, Visit);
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

static HitSender *send_picks(const Visit *visit)
{
    Holder *holder = visit->holder;
    HitSender *sender =
        hit_sender_create(visit->order.form, visit->terms.chunk_bytes, holder->arena);
    sender->holder = holder;
    sender->picks = holder->picks;
    return sender;
}

/* A hit that cannot be fetched is left for later: its failure counts only if it wins. */
static Foretaste fetch_ahead(Visit *visit, HitList hits)
{
    const SearchRequest *request = visit->order.scope.request;
    Holder *holder = visit->holder;
    Foretaste foretaste = {visit->grasp.revision, holder->weight, .keeps_views = true};
    if (search_group_searches(request) || (!visit->terms.is_sole && hits.len > FORETASTE_HITS))
        return foretaste;
    foretaste.first = visit->terms.is_sole ? (size_t)request->from : 0;
    for (size_t i = foretaste.first; i < hits.len; i++)
        vec_push(holder->arena, &holder->picks, (Pick){.hit = &hits.items[i]});
    Error ignored;
    size_t kept = 0, bytes = 0;
    bool ok = holder->type->begin(holder, STEP_FETCH, &ignored);
    HitSender *sender = send_picks(visit);
    for (; ok && kept < holder->picks.len && hit_sender_append(sender, &ignored) &&
           sender->hits.buf.len <= sender->chunk_bytes;
         kept++)
        bytes = sender->hits.buf.len;
    foretaste.hits = (Str){sender->hits.buf.data, bytes};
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
    return partials && holder->type->end_groups(holder, holder->arena, partials, err) &&
           group_lists_encode(outer, partials, holder->groups.len, request->task, holder->arena,
                              request->out, err);
}

static bool next_chunk(PeerRequest *request, void *sender, bool *done, Error *err)
{
    return hit_sender_chunk(sender, request->out, done, err);
}

static bool on_fetch(PeerRequest *request, Error *err)
{
    Visit *visit = begin_visit(request, STEP_FETCH, err);
    bool done;
    if (!visit)
        return false;
    if (!visit->holder->fetches_again)
        close_own_pin(request->node, visit);
    HitSender *sender = send_picks(visit);
    if (!next_chunk(request, sender, &done, err))
        return false;
    request->produce = done ? NULL : next_chunk;
    request->produce_state = sender;
    return true;
}

const PeerAction search_survey_action = {"search/survey", on_survey, PEER_NEW_WORK};
const PeerAction search_rank_action = {"search/rank", on_rank, PEER_NEW_WORK};
const PeerAction search_rank_held_action = {"search/rank_held", on_rank, 0};
const PeerAction search_groups_action = {"search/groups", on_groups, 0};
const PeerAction search_fetch_action = {"search/fetch", on_fetch, 0};
