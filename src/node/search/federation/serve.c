#include "node/search/federation/serve.h"
#include "base/clock.h"
#include "node/node.h"
#include "node/search/fan_out.h"
#include "node/search/federation/mailbox.h"
#include "node/search/holder/hit_stream.h"
#include "node/search/lookups.h"
#include "node/search/paging/closing.h"
#include "node/search/paging/pinning.h"
#include "node/search/prepare.h"
#include "search/partial_wire.h"

typedef struct Service Service;
typedef bool (*Stage)(Service *service, Error *err);

struct Service {
    PeerRequest *call;
    Node *node;
    Task *task;
    Arena *arena;
    Mission mission;
    Snapshot snapshot;
    bool closes_pin;
    PartyAnswer answer;
    Mailbox *mailbox;
    Stage next; /* Writes the next frame. NULL after the last. */

    FanOut *fan_out; /* Of the current attempt. */
    bool tries_again;
    HitList ranked;
    HitSender *sender;
};

static void close_pin(void *subject)
{
    const Service *service = subject;
    Error ignored;
    if (service->closes_pin)
        pins_close_everywhere(service->node, PIN_SCROLL, service->mission.pin, &(Freed){0},
                              &ignored);
}

/* It is closed again unless the caller gets to hear of it. */
static bool open_scroll(Service *service, Error *err)
{
    Node *node = service->node;
    Mission *mission = &service->mission;
    const SearchRequest *request = mission->order.scope.request;
    PinSpec spec = {.target = &mission->target,
                    .routable_query = request->routable_query,
                    .slicing = request->slicing,
                    .keep_alive_millis = mission->keep_alive_millis < 0
                                             ? pin_default_keep_alive(node)
                                             : mission->keep_alive_millis};
    Pin *pin = pin_create(node, PIN_SCROLL, service->arena);
    Snapshot whole;
    if (!pin_take(node, pin, &spec, service->task, &whole, err))
        return false;
    pin_unclaim(node, pin, spec.keep_alive_millis);
    service->answer.pin = mission->pin = pin->id;
    service->closes_pin = true;
    return true;
}

static bool take_shards(Service *service, Error *err)
{
    Node *node = service->node;
    Mission *mission = &service->mission;
    const SearchRequest *request = mission->order.scope.request;
    Snapshot *snapshot = &service->snapshot;
    if (mission->kind == PIN_SEARCH)
        return snapshot_take(node, &mission->target, request->routable_query, service->task,
                             service->arena, snapshot, err);
    if (!pin_check_keep_alive(node, mission->keep_alive_millis, err) ||
        (mission->kind == PIN_SCROLL && mission->pin.len == 0 && !open_scroll(service, err)))
        return false;
    bool found = pin_find(node, mission->kind, mission->pin, MAX(mission->keep_alive_millis, 0),
                          service->arena, snapshot, err);
    service->closes_pin |= found && mission->kind == PIN_SCROLL && mission->keep_alive_millis < 0;
    arena_defer(service->arena, close_pin, service);
    return found &&
           (mission->kind == PIN_SCROLL ||
            snapshot_cut(snapshot, &request->slicing, true, service->task, service->arena, err));
}

/* Adds what only this cluster can resolve. */
static bool settle(Service *service, Error *err)
{
    Mission *mission = &service->mission;
    SearchScope *scope = &mission->order.scope;
    Arena *arena = service->arena;
    scope->node_id = str_from(service->node->id);
    scope->refuses_expensive |= !node_setting_bool(service->node, &setting_allow_expensive_queries);
    if (mission->settled.len) {
        WireReader in = wire_reader(mission->settled);
        Transfer t = transfer_begin_reading(&in, arena, err);
        transfer_settled(&t, scope);
        return transfer_end(&t, SEARCH_MESSAGE);
    }
    IndicesOptions options = mission->target.options;
    options.ignore_unavailable |= mission->boosts_may_miss;
    options.allow_no_indices |= mission->boosts_may_miss;
    if (!lookups_fetch(service->node, &scope->request->lookups, &service->snapshot, service->task,
                       arena, err) ||
        !boosts_resolve(service->node, mission->boosts, options, service->task, arena, scope, err))
        return false;
    if (mission->kind != PIN_SCROLL)
        return true;
    Buf bytes = {.budget = &service->task->budget};
    Transfer t = transfer_begin_writing(&bytes, arena, err);
    transfer_settled(&t, scope);
    bool ok = transfer_end(&t, SEARCH_MESSAGE);
    service->answer.settled = buf_move_to_arena(&bytes, arena);
    return ok;
}

/* As in node_search, each new attempt has one copy fewer to choose from. */
static bool attempt(Service *service, Stage stage, Error *err)
{
    for (;;) {
        if (!service->fan_out) {
            Arena *arena = arena_create_child(service->arena);
            service->fan_out = arena_new(arena, FanOut);
            *service->fan_out = (FanOut){
                &service->snapshot, service->arena, service->mission.order,
                service->task,      .arena = arena, .is_part = service->mission.clusters > 1};
            fan_out_open(service->fan_out, service->node);
        }
        service->call->out->len = 0;
        service->tries_again = false;
        if (stage(service, err))
            return true;
        if (!(service->fan_out->has_retreated || service->tries_again) ||
            !task_check(service->task, err))
            return false;
        arena_free(service->fan_out->arena);
        service->fan_out = NULL;
    }
}

static bool put_answer(Service *service, Error *err)
{
    PartyAnswer *answer = &service->answer;
    if (answer->waits && !service->mailbox &&
        !(service->mailbox = mailbox_open(service->node, service->task, &answer->address, err)))
        return false;
    answer->took_millis = (clock_nanos() - service->task->start_nanos) / NANOS_PER_MILLI;
    Transfer t = transfer_begin_writing(service->call->out, service->arena, err);
    transfer_party_answer(&t, answer);
    return transfer_end(&t, SEARCH_MESSAGE);
}

static bool grant_wishes(Service *service, Error *err);

static bool send_hits(Service *service, Error *err)
{
    bool done = false;
    bool ok = hit_sender_chunk(service->sender, service->call->out, &done, err);
    service->next = !done ? send_hits : service->answer.waits ? grant_wishes : NULL;
    return ok;
}

static bool offer(Service *service, PickList offers, bool may_lose, Error *err)
{
    const Mission *mission = &service->mission;
    FanOut *fan_out = service->fan_out;
    size_t chunk = MIN(mission->chunk_bytes, fan_out->order.window.chunk_bytes);
    chunk = may_lose ? link_frame_bytes(mission->link, chunk) : chunk;
    VEC_FOR_EACH(holder, &fan_out->holders)
        (*holder)->fetches_again = service->answer.waits;
    if (!fan_out_fetch(fan_out, offers, chunk, err))
        return false;
    HitSender *sender = service->sender = hit_sender_create(HITS_AS_JSON, chunk, fan_out->arena);
    sender->holder = fan_out->holders.items[0];
    sender->by_position = fan_out->by_position;
    sender->picks = offers;
    if (!service->answer.waits)
        return send_hits(service, err);
    /* A lead begins in a frame of its own, so that it does not delay the caller's wishes. */
    hit_sender_fill(sender);
    service->next = send_hits;
    return true;
}

static const SearchPartial *put_groups(Service *service, Wishes wishes, Error *err)
{
    const SearchRequest *request = service->mission.order.scope.request;
    Arena *arena = service->fan_out->arena;
    GroupList groups = {0};
    VEC_FOR_EACH(wish, &wishes)
        vec_push(arena, &groups, wish->group);
    const SearchPartial *lists =
        fan_out_rank_groups(service->fan_out, groups, (HitList){0}, arena, err);
    return lists && group_lists_encode(request, lists, wishes.len, service->task, arena,
                                       service->call->out, err)
               ? lists
               : NULL;
}

static bool grant_wishes(Service *service, Error *err)
{
    const SearchRequest *request = service->mission.order.scope.request;
    Arena *arena = service->fan_out->arena;
    WireReader letter;
    if (!mailbox_read(service->mailbox, &letter, err))
        return false;
    service->answer.waits = false;
    Wishes wishes = {0};
    Transfer t = transfer_begin_reading(&letter, arena, err);
    transfer_wishes(&t, request, &wishes);
    VEC_FOR_EACH(wish, &wishes)
        transfer_require(&t, wish->rank <= service->ranked.len);
    const SearchPartial *lists = NULL;
    bool has_groups = search_group_searches(request) && wishes.len;
    return transfer_end(&t, SEARCH_MESSAGE) &&
           (!has_groups || (lists = put_groups(service, wishes, err))) &&
           offer(service, offers_wished(request, service->ranked, wishes, lists, arena), false,
                 err);
}

static size_t mean_hit_bytes(const FanOut *fan_out)
{
    HitWeight sum = {0};
    VEC_FOR_EACH(holder, &fan_out->holders)
        sum = (HitWeight){sum.hits + (*holder)->weight.hits, sum.bytes + (*holder)->weight.bytes};
    return sum.hits ? (size_t)(sum.bytes / sum.hits) : 0;
}

/* Sets whether the answer waits for wishes, and its lead. */
static void plan_hits(Service *service)
{
    const Mission *mission = &service->mission;
    const SearchRequest *request = mission->order.scope.request;
    PartyAnswer *answer = &service->answer;
    size_t ranked = service->ranked.len;
    answer->lead = 0;
    if (search_group_searches(request)) {
        /* A group may have hits here even if the search itself has none. */
        answer->waits = request->size && service->snapshot.len;
    } else if (mission->target.round_trips == TRIPS_BY_COST) {
        answer->lead = (uint32_t)link_lead(mission->link, ranked, mean_hit_bytes(service->fan_out));
        answer->waits = answer->lead < ranked;
    } else {
        answer->waits = ranked && mission->target.round_trips == TRIPS_TWO;
    }
}

/* A hit that cannot be fetched must fail the search only if it wins, so then the caller is asked.
 */
static bool offer_unasked(Service *service, Error *err)
{
    Mission *mission = &service->mission;
    bool may_lose = mission->clusters > 1;
    PickList offers =
        offers_unasked(mission, &service->answer, service->ranked, service->fan_out->arena);
    bool ok = offer(service, offers, may_lose, err);
    if ((ok && !service->sender->failure) || !may_lose || service->fan_out->has_retreated ||
        mission->target.round_trips == TRIPS_TWO)
        return ok;
    mission->target.round_trips = TRIPS_TWO;
    mission->order.weighs_hits = false;
    service->tries_again = true;
    return false;
}

static bool try_rank(Service *service, Error *err)
{
    const Mission *mission = &service->mission;
    const SearchRequest *request = mission->order.scope.request;
    FanOut *fan_out = service->fan_out;
    PartyAnswer *answer = &service->answer;
    SearchPartial partial;
    if (!fan_out_rank(fan_out, &partial, err))
        return false;
    service->ranked = partial.hits;
    party_answer_list_shards(answer, &service->snapshot, partial.failures, mission->target.alias,
                             fan_out->arena);
    partial.failures = answer->failures;
    answer->timed_out = partial.timed_out;
    answer->corpus = mission->order.scope.corpus || mission->kind != PIN_SCROLL
                         ? NULL
                         : fan_out->order.scope.corpus;
    plan_hits(service);
    service->next = grant_wishes;
    return put_answer(service, err) &&
           search_partial_encode(request, &partial, request->total_as_int, service->task,
                                 service->call->out, err) &&
           ((answer->waits && !answer->lead) || offer_unasked(service, err));
}

static bool rank_with_sum(Service *service, Error *err)
{
    SearchScope *scope = &service->mission.order.scope;
    WireReader letter;
    if (!mailbox_read(service->mailbox, &letter, err))
        return false;
    Transfer t = transfer_begin_reading(&letter, service->arena, err);
    transfer_corpus(&t, &scope->corpus);
    service->fan_out->order.scope.corpus = scope->corpus;
    return transfer_end(&t, SEARCH_MESSAGE) && attempt(service, try_rank, err);
}

static bool try_survey(Service *service, Error *err)
{
    Corpus *sum = arena_new(service->fan_out->arena, Corpus);
    service->answer.corpus = sum;
    service->answer.waits = true;
    service->next = rank_with_sum;
    return fan_out_survey(service->fan_out, sum, err) && put_answer(service, err);
}

static bool next_frame(PeerRequest *call UNUSED, void *state, bool *done, Error *err)
{
    Service *service = state;
    if (!service->next(service, err))
        return error_keep_within_cluster(err);
    *done = !service->next;
    return true;
}

static bool on_search(PeerRequest *call, Error *err)
{
    Task *task = call->task;
    Service *service = arena_new(task->arena, Service);
    *service = (Service){call, call->node, task, .arena = task->arena};
    Mission *mission = &service->mission;
    Transfer t = transfer_begin_reading(&call->in, task->arena, err);
    transfer_mission(&t, mission);
    if (!transfer_end(&t, SEARCH_MESSAGE) || !peer_check_read(&call->in, err))
        return false;
    mission->order.weighs_hits = mission->target.round_trips == TRIPS_BY_COST;
    if (!take_shards(service, err) || !settle(service, err) ||
        !attempt(service, mission_begins_with_survey(mission) ? try_survey : try_rank, err) ||
        !task_check(task, err))
        return error_keep_within_cluster(err);
    service->closes_pin &= mission->keep_alive_millis < 0;
    call->produce = service->next ? next_frame : NULL;
    call->produce_state = service;
    return true;
}

const PeerAction federated_search_action = {"federation/search", on_search,
                                            PEER_FOR_REMOTES | PEER_NEW_WORK};
