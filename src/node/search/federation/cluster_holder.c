#include "node/search/federation/cluster_holder.h"
#include "base/compare.h"
#include "node/search/fan_out.h"
#include "node/search/federation/mailbox.h"
#include "node/search/federation/serve.h"
#include "node/search/prepare.h"
#include "search/group_hits.h"
#include "search/partial_wire.h"
#include <stdlib.h>

static bool is_same_hit(const Hit *a, const Hit *b)
{
    return a->shard == b->shard && a->doc == b->doc;
}

/* Sends the sum of the statistics, or else the wishes. */
static bool send_letter(ClusterHolder *cluster, const Corpus *corpus, Error *err)
{
    const Holder *holder = &cluster->far.base;
    Buf body = {.budget = &holder->task->budget};
    mail_put_address(&body, cluster->answer.address);
    Transfer t = transfer_begin_writing(&body, holder->arena, err);
    if (corpus)
        transfer_corpus(&t, &corpus);
    else
        transfer_wishes(&t, holder->order->scope.request, &cluster->wishes);
    bool ok = transfer_end(&t, SEARCH_MESSAGE);
    PeerCall call =
        party_call(cluster->federation, cluster->party, &mail_action, buf_str(&body), holder->task);
    if (ok)
        peer_streams_open(cluster->federation->node, &call, 1, holder->arena, &cluster->letter);
    buf_free(&body);
    cluster->answer.waits = false;
    cluster->round_trips++;
    cluster->was_told_winners = !corpus;
    return ok;
}

/* Its own hits come in the order of its ranking, so the search for each goes on from the last. */
static void add_wish(ClusterHolder *cluster, const Hit *hit, SortValue group, size_t *passed)
{
    const ShardPlaces *places = &cluster->places;
    Wish wish = {.group = group};
    if (bsearch(&hit->shard, places->items, places->len, sizeof *places->items, compare_u32))
        while (!wish.rank && *passed < cluster->ranked.len)
            wish.rank =
                is_same_hit(&cluster->ranked.items[(*passed)++], hit) ? (uint32_t)*passed : 0;
    vec_push(cluster->far.base.arena, &cluster->wishes, wish);
}

/* The picks are among the offers, in the same order. */
static bool match_offers(ClusterHolder *cluster, Error *err)
{
    FarHolder *far = &cluster->far;
    const PickList *picks = &far->base.picks, *offers = &cluster->offers;
    far->ready = arena_array(far->base.arena, Str, picks->len);
    far->skips = arena_array(far->base.arena, uint32_t, picks->len);
    for (size_t i = 0, at = 0; i < picks->len; i++, at++) {
        const Pick *pick = &picks->items[i];
        for (; at < offers->len && !(offers->items[at].list == pick->list &&
                                     is_same_hit(offers->items[at].hit, pick->hit));
             at++)
            far->skips[i]++;
        if (at == offers->len)
            return error_malformed_hits(err);
    }
    return true;
}

/* Wishes for the picks that its lead does not hold, which then follow the lead. */
static void wish_for_picks(ClusterHolder *cluster)
{
    const Holder *holder = &cluster->far.base;
    size_t passed = 0;
    VEC_FOR_EACH(pick, &holder->picks) {
        add_wish(cluster, pick->hit, (SortValue){0}, &passed);
        if (passed <= cluster->answer.lead)
            cluster->wishes.len--;
        else
            vec_push(holder->arena, &cluster->offers, *pick);
    }
    /* With nothing to wish for, hanging up ends its wait. */
    if (cluster->mission.target.round_trips == TRIPS_BY_COST && cluster->wishes.len == 0)
        cluster->answer.waits = false;
}

static bool begin(Holder *holder, HolderStep step, Error *err)
{
    ClusterHolder *cluster = (ClusterHolder *)holder;
    bool waits = cluster->answer.waits;
    size_t passed = 0;
    if (step == STEP_RANK)
        return send_letter(cluster, holder->order->scope.corpus, err);
    for (size_t i = 0; waits && step == STEP_GROUPS && i < holder->heads.len; i++)
        add_wish(cluster, &holder->heads.items[i], holder->groups.items[i], &passed);
    if (waits && step == STEP_FETCH)
        wish_for_picks(cluster);
    return (step != STEP_FETCH || match_offers(cluster, err)) &&
           (!cluster->answer.waits || send_letter(cluster, NULL, err));
}

PeerStream *cluster_holder_awaited(const ClusterHolder *cluster)
{
    return cluster->letter ? cluster->letter : cluster->far.stream;
}

static bool confirm_letter(ClusterHolder *cluster, Error *err)
{
    PeerStream *letter = cluster->letter;
    cluster->letter = NULL;
    return peer_stream_read(letter, &(Str){0}, err);
}

/* Of a frame that answers a letter. */
static bool read_answer(ClusterHolder *cluster, Error *err)
{
    return confirm_letter(cluster, err) &&
           peer_stream_read(cluster->far.stream, &cluster->far.unread, err);
}

static Str rest_of(const WireReader *in)
{
    return (Str){(const char *)in->at, (size_t)(in->end - in->at)};
}

bool cluster_holder_receive(ClusterHolder *cluster, HolderStep step, bool *arrived, Error *err)
{
    FarHolder *far = &cluster->far;
    *arrived = !cluster->letter;
    if (cluster->letter)
        return confirm_letter(cluster, err);
    Str frame;
    if (!peer_stream_read(far->stream, &frame, err))
        return false;
    WireReader in = wire_reader(frame);
    PartyAnswer *answer = &cluster->answer;
    *answer = (PartyAnswer){0};
    Transfer t = transfer_begin_reading(&in, cluster->federation->arena, err);
    transfer_party_answer(&t, answer);
    transfer_require(&t, step == STEP_RANK || answer->waits);
    if (!transfer_end(&t, SEARCH_MESSAGE))
        return false;
    if (answer->pin.len)
        cluster->party->pin = answer->pin;
    if (answer->settled.len)
        cluster->party->settled = answer->settled;
    cluster->partial = rest_of(&in);
    if (step == STEP_RANK)
        wire_get_bytes(&in, wire_get_u64(&in));
    far->unread = rest_of(&in);
    return (!in.failed && (cluster->party->pin.len || cluster->mission.kind == PIN_SEARCH)) ||
           error_malformed_hits(err);
}

static bool end_survey(Holder *holder, Corpus *sum, Error *err UNUSED)
{
    const Corpus *own = ((ClusterHolder *)holder)->answer.corpus;
    if (own)
        corpus_add(sum, holder->arena, own);
    return true;
}

bool cluster_holder_decode(const ClusterHolder *cluster, ShardPlaces places, Arena *arena,
                           SearchPartial *partial, Error *err)
{
    const Holder *holder = &cluster->far.base;
    WireReader in = wire_reader(cluster->partial);
    return search_partial_decode_placed(holder->order->scope.request, places, &in, arena, partial,
                                        err) &&
           ((partial->shards == places.len &&
             partial->failures.len == cluster->answer.failures.len) ||
            error_malformed_hits(err)) &&
           task_check(holder->task, err);
}

static bool end_rank(Holder *holder, SearchPartial *partial, Error *err)
{
    ClusterHolder *cluster = (ClusterHolder *)holder;
    if (!cluster_holder_decode(cluster, cluster->places, holder->arena, partial, err))
        return false;
    cluster->ranked = partial->hits;
    cluster->offers =
        offers_unasked(&cluster->mission, &cluster->answer, cluster->ranked, holder->arena);
    return true;
}

static bool end_groups(Holder *holder, Arena *arena, SearchPartial *partials, Error *err)
{
    ClusterHolder *cluster = (ClusterHolder *)holder;
    const SearchRequest *outer = holder->order->scope.request;
    size_t searches = search_group_searches(outer), count = holder->groups.len * searches;
    for (size_t i = 0; i < count; i++)
        partials[i] = search_partial_empty();
    if (!cluster->letter)
        return true;
    if (!read_answer(cluster, err))
        return false;
    const SearchRequest **forms = group_hits_forms(outer, arena);
    WireReader in = wire_reader(cluster->far.unread);
    for (size_t i = 0; i < count; i++)
        if (!search_partial_decode_placed(forms[i % searches], cluster->places, &in, arena,
                                          &partials[i], err) ||
            !task_check(holder->task, err))
            return false;
    cluster->far.unread = rest_of(&in);
    cluster->offers = offers_wished(outer, cluster->ranked, cluster->wishes, partials, arena);
    return true;
}

static bool end_fetch(Holder *holder, Error *err)
{
    ClusterHolder *cluster = (ClusterHolder *)holder;
    if (!cluster->letter || !cluster->answer.lead)
        return !cluster->letter || read_answer(cluster, err);
    /* The lead arrives while the letter travels, and reading it as it comes measures the link. */
    return (holder->picks.len == 0 || far_pass_losers(&cluster->far, err)) &&
           confirm_letter(cluster, err);
}

static void free_buffer(void *far)
{
    buf_free(&((FarHolder *)far)->buffer);
}

static RoundTrips round_trips_for(const Mission *mission, const Party *party)
{
    RoundTrips asked = mission->target.round_trips;
    /* Asking this cluster for its winners costs nothing. */
    if (!party->remote)
        return TRIPS_TWO;
    bool wastes_none = asked == TRIPS_BY_COST && mission->clusters == 1;
    return wastes_none || mission->kind == PIN_SCROLL || mission->target.shares_statistics
               ? TRIPS_ONE
               : asked;
}

static bool write_mission(ClusterHolder *cluster, size_t clusters, PeerCall *call, Error *err)
{
    const Holder *holder = &cluster->far.base;
    const Federation *federation = cluster->federation;
    const Party *party = cluster->party;
    Mission *mission = &cluster->mission;
    *mission = (Mission){.target = party_target(federation, party),
                         .order = *holder->order,
                         .boosts_may_miss = federation->parties.items[0].alias.len > 0,
                         .kind = federation->kind,
                         .pin = party->pin,
                         .keep_alive_millis = federation->keep_alive_millis,
                         .settled = party->settled,
                         .clusters = (uint32_t)clusters,
                         .chunk_bytes = fan_out_chunk_bytes(holder->order->window, clusters)};
    mission->order.places = party->places;
    mission->target.round_trips = round_trips_for(mission, party);
    if (party->remote)
        mission->link =
            (LinkSpeed){party->remote->round_trip_nanos, party->remote->bytes_per_second};
    if (!party->settled.len &&
        !boosts_for_cluster(federation->node, holder->order->scope.request, party->alias,
                            !party->remote || mission->boosts_may_miss, holder->arena,
                            &mission->boosts, err))
        return false;
    Buf *body = &cluster->far.buffer;
    Transfer t = transfer_begin_writing(body, holder->arena, err);
    transfer_mission(&t, mission);
    *call = party_call(federation, party, &federated_search_action, buf_str(body), holder->task);
    return transfer_end(&t, SEARCH_MESSAGE);
}

ClusterHolder *cluster_holder_create(const Federation *federation, Party *party,
                                     const SearchOrder *order, size_t clusters, Task *task,
                                     Arena *arena, PeerCall *call, Error *err)
{
    static const HolderType type = {begin,     end_survey,     end_rank,      end_groups,
                                    end_fetch, far_secure_hit, far_write_hit, far_read_hit};
    ClusterHolder *cluster = arena_new(arena, ClusterHolder);
    *cluster =
        (ClusterHolder){.far = {{.type = &type, .order = order, .task = task, .arena = arena},
                                .buffer.budget = &task->budget},
                        .federation = federation,
                        .party = party,
                        .round_trips = 1};
    arena_defer(arena, free_buffer, cluster);
    return write_mission(cluster, clusters, call, err) ? cluster : NULL;
}
