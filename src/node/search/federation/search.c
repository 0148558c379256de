#include "node/search/federation/search.h"
#include "base/clock.h"
#include "node/search/federation/cluster_holder.h"
#include "node/search/fetch_window.h"
#include "node/search/winners.h"

struct FederatedSearch {
    Federation *federation;
    SearchOrder order;
    Task *task;
    Arena *arena;
    int64_t start_nanos;
    ClusterReports *reports;
    bool has_retried;

    /* Of the current attempt. */
    FanOut *fan_out;
    ClusterHolder **clusters; /* For each party; NULL where it is absent. */
    bool surveys;
};

static size_t party_count(const FederatedSearch *search)
{
    return search->federation->parties.len;
}

static bool opens_scroll(const FederatedSearch *search)
{
    return search->federation->kind == PIN_SCROLL && search->federation->id.len == 0;
}

static SearchOutcome outcome_of(const FederatedSearch *search)
{
    return (SearchOutcome){.request = search->order.scope.request,
                           .partial = search_partial_empty(),
                           .max_buckets = search->order.scope.max_buckets,
                           .start_nanos = search->start_nanos,
                           .write_hit = winners_write,
                           .clusters = search->reports};
}

static bool send_calls(FederatedSearch *search, Error *err)
{
    Federation *federation = search->federation;
    Arena *arena = arena_create_child(search->arena);
    FanOut *fan_out = search->fan_out = arena_new(arena, FanOut);
    *fan_out =
        (FanOut){arena_new(arena, Snapshot), arena, search->order, search->task, .arena = arena};
    fan_out->order.window = node_fetch_window(federation->node);
    size_t count = 0, sent = 0;
    VEC_FOR_EACH(party, &federation->parties)
        count += !party->is_absent;
    search->clusters = arena_array(arena, ClusterHolder *, party_count(search));
    search->reports->fail_search = false;
    search->surveys = false;
    PeerCall *calls = arena_array(arena, PeerCall, count);
    for (size_t i = 0; i < party_count(search); i++) {
        Party *party = &federation->parties.items[i];
        if (party->is_absent)
            continue;
        search->reports->items[i] = (ClusterReport){.alias = party->alias, .indices = party->named};
        search->clusters[i] = cluster_holder_create(federation, party, &fan_out->order, count,
                                                    search->task, arena, &calls[sent++], err);
        if (!search->clusters[i])
            return false;
        search->surveys = mission_begins_with_survey(&search->clusters[i]->mission);
    }
    PeerStream **streams = arena_array(arena, PeerStream *, count);
    peer_streams_open(federation->node, calls, count, arena, streams);
    for (size_t i = 0; i < party_count(search); i++)
        if (search->clusters[i])
            search->clusters[i]->far.stream = *streams++;
    return true;
}

static bool has_ranked(const FederatedSearch *search, size_t at)
{
    return search->clusters[at] && search->reports->items[at].has_answered;
}

static ShardPlaces *place_shards(const FederatedSearch *search, Arena *arena)
{
    const ShardRoll **rolls = arena_array(arena, const ShardRoll *, party_count(search));
    for (size_t i = 0; i < party_count(search); i++)
        rolls[i] = has_ranked(search, i) ? &search->clusters[i]->answer.roll : NULL;
    return shard_rolls_place(rolls, party_count(search), arena);
}

/* What cannot be merged now will fail the search at its end. */
static void show_progress(const FederatedSearch *search)
{
    SearchWatcher watcher = search->federation->target.watcher;
    if (!watcher.report)
        return;
    Arena *scratch = arena_create_child(search->arena);
    const ShardPlaces *places = place_shards(search, scratch);
    SearchPartial *partials = arena_array(scratch, SearchPartial, party_count(search));
    SearchOutcome so_far = outcome_of(search);
    Error ignored;
    size_t count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < party_count(search); i++)
        ok = !has_ranked(search, i) || cluster_holder_decode(search->clusters[i], places[i],
                                                             scratch, &partials[count++], &ignored);
    if (ok && search_partials_merge(so_far.request, partials, count, 0, scratch, &so_far.partial,
                                    &ignored)) {
        so_far.partial.hits.len = 0;
        watcher.report(watcher.context, &so_far);
    }
    arena_free(scratch);
}

/* False if the search cannot go on without it. */
static bool leave_out(FederatedSearch *search, size_t at, Error *failure)
{
    search->clusters[at] = NULL;
    return task_check(search->task, failure) &&
           party_failed(search->federation, at, failure, search->reports);
}

static void note_answer(FederatedSearch *search, size_t at)
{
    const ClusterHolder *cluster = search->clusters[at];
    ClusterReport *report = &search->reports->items[at];
    party_answered(search->federation, at, &cluster->answer, search->reports);
    report->chose_by_cost = search->federation->target.round_trips == TRIPS_BY_COST &&
                            search->federation->kind != PIN_SCROLL &&
                            !search->order.shares_statistics &&
                            !search_group_searches(search->order.scope.request);
    if (cluster->party->is_absent)
        search->clusters[at] = NULL;
}

/* A new scroll hears all out even after a failure, so as to know the pins that it must close. */
static bool gather(FederatedSearch *search, HolderStep step, Error *err)
{
    size_t count = party_count(search), left = 0;
    PeerStream **streams = arena_array(search->fan_out->arena, PeerStream *, count);
    for (size_t i = 0; i < count; i++) {
        streams[i] = search->clusters[i] ? cluster_holder_awaited(search->clusters[i]) : NULL;
        left += streams[i] != NULL;
    }
    bool ok = true;
    while (left && (ok || opens_scroll(search))) {
        size_t at = peer_streams_await(streams, count);
        Error failure;
        bool arrived = false;
        bool received = cluster_holder_receive(search->clusters[at], step, &arrived, &failure);
        streams[at] = received && !arrived ? cluster_holder_awaited(search->clusters[at]) : NULL;
        if (streams[at])
            continue;
        left--;
        if (received && step == STEP_RANK)
            note_answer(search, at);
        if (!received && !leave_out(search, at, &failure) && ok) {
            *err = failure;
            ok = false;
        }
        if (!ok || (left && (!received || step == STEP_RANK)))
            show_progress(search);
    }
    return ok;
}

static bool share_statistics(FederatedSearch *search, Error *err)
{
    Corpus *sum = arena_new(search->fan_out->arena, Corpus);
    search->fan_out->order.scope.corpus = sum;
    if (!gather(search, STEP_SURVEY, err))
        return false;
    for (size_t i = 0; i < party_count(search); i++) {
        Holder *holder = (Holder *)search->clusters[i];
        if (holder && !holder->type->end_survey(holder, sum, err))
            return false;
    }
    for (size_t i = 0; i < party_count(search); i++) {
        Holder *holder = (Holder *)search->clusters[i];
        if (holder && !holder->type->begin(holder, STEP_RANK, err))
            return false;
    }
    return true;
}

/* Makes holders of the clusters that have answered. */
static bool merge(FederatedSearch *search, SearchOutcome *outcome, Error *err)
{
    FanOut *fan_out = search->fan_out;
    Arena *arena = fan_out->arena;
    const ShardPlaces *places = place_shards(search, arena);
    size_t shard_count = 0;
    for (size_t i = 0; i < party_count(search); i++)
        shard_count += places[i].len;
    fan_out->by_position = arena_array(arena, Holder *, shard_count);
    SearchPartial *partials = arena_array(arena, SearchPartial, party_count(search));
    outcome->corpus = fan_out->order.scope.corpus;
    for (size_t i = 0; i < party_count(search); i++) {
        ClusterHolder *cluster = search->clusters[i];
        if (!cluster)
            continue;
        Holder *holder = &cluster->far.base;
        cluster->places = places[i];
        VEC_FOR_EACH(place, &places[i])
            fan_out->by_position[*place] = holder;
        outcome->corpus = outcome->corpus ? outcome->corpus : cluster->answer.corpus;
        if (!holder->type->end_rank(holder, &partials[fan_out->holders.len], err)) {
            fan_out->blamed = holder;
            return false;
        }
        vec_push(arena, &fan_out->holders, holder);
    }
    return search_partials_merge(outcome->request, partials, fan_out->holders.len,
                                 search_window(outcome->request), arena, &outcome->partial, err);
}

/* After a cluster has failed whose hits were counted on. One that has only lost a node is asked
 * once more, and then turns to other copies. */
static bool may_start_again(FederatedSearch *search, Error *err)
{
    size_t at = 0;
    const Holder *blamed = search->fan_out->blamed;
    while (at < party_count(search) && (const Holder *)search->clusters[at] != blamed)
        at++;
    if (!blamed || at == party_count(search))
        return false;
    if (err->kind == ERR_SHARD_UNAVAILABLE && !search->has_retried)
        return search->has_retried = true;
    return leave_out(search, at, err);
}

FederatedSearch *federated_search_begin(Federation *federation, const SearchOrder *order,
                                        Task *task, Arena *arena, Error *err)
{
    FederatedSearch *search = arena_new(arena, FederatedSearch);
    *search = (FederatedSearch){
        federation, *order, task, arena, clock_nanos(), .reports = federation_reports(federation)};
    return send_calls(search, err) ? search : NULL;
}

bool federated_search_end(FederatedSearch *search, SearchOutcome *outcome, Error *err)
{
    for (;;) {
        show_progress(search);
        *outcome = outcome_of(search);
        if ((!search->surveys || share_statistics(search, err)) && gather(search, STEP_RANK, err) &&
            merge(search, outcome, err) &&
            (outcome->hits = winners_open(search->fan_out, outcome->partial.hits, err)))
            break;
        bool again = may_start_again(search, err);
        arena_free(search->fan_out->arena);
        if (!again || !send_calls(search, err))
            return false;
    }
    for (size_t i = 0; i < party_count(search); i++) {
        const ClusterHolder *cluster = search->clusters[i];
        if (!cluster)
            continue;
        search->reports->items[i].round_trips = cluster->round_trips;
        search->reports->items[i].sent_hits_unasked = !cluster->was_told_winners;
        if (opens_scroll(search))
            cluster->party->places = cluster->places;
    }
    return true;
}
