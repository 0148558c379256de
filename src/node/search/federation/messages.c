#include "node/search/federation/messages.h"
#include "collect/hit_wire.h"
#include "node/search/pins.h"
#include "search/partial_wire.h"
#include <float.h>

void transfer_target(Transfer *t, SearchTarget *target)
{
    IndicesOptions *options = &target->options;
    bool *flags[] = {&options->ignore_unavailable, &options->allow_no_indices,
                     &options->expand_open,        &options->expand_closed,
                     &options->expand_hidden,      &target->allow_partial,
                     &target->shares_statistics};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        transfer_bool(t, flags[i]);
    transfer_strs(t, &target->indices);
    transfer_strs(t, &target->routing);
    transfer_str(t, &target->preference);
    transfer_up_to(t, &target->round_trips, TRIPS_TWO);
    transfer_str(t, &target->alias);
}

void transfer_mission(Transfer *t, Mission *mission)
{
    transfer_target(t, &mission->target);
    transfer_order(t, &mission->order);
    transfer_vec(t, &mission->boosts, SIZE_MAX);
    VEC_FOR_EACH(given, &mission->boosts) {
        transfer_str(t, &given->indices);
        transfer_float(t, &given->boost);
        transfer_require(t, given->boost >= 0 && given->boost <= FLT_MAX);
    }
    transfer_bool(t, &mission->boosts_may_miss);
    transfer_up_to(t, &mission->kind, PIN_SEARCH);
    transfer_str(t, &mission->pin);
    transfer_signed(t, &mission->keep_alive_millis);
    transfer_str(t, &mission->settled);
    transfer_up_to(t, &mission->clusters, UINT32_MAX);
    transfer_up_to(t, &mission->link.round_trip_nanos, INT64_MAX);
    transfer_up_to(t, &mission->link.bytes_per_second, INT64_MAX);
    transfer_up_to(t, &mission->chunk_bytes, INT32_MAX);
    transfer_require(t, mission->order.form == HITS_AS_JSON && mission->kind != PIN_JOB &&
                            mission->clusters > 0 && mission->chunk_bytes > 0);
}

void transfer_settled(Transfer *t, SearchScope *scope)
{
    transfer_lookups(t, &scope->request->lookups);
    transfer_boosts(t, &scope->index_boosts);
}

void transfer_party_answer(Transfer *t, PartyAnswer *answer)
{
    transfer_bool(t, &answer->waits);
    transfer_up_to(t, &answer->lead, UINT32_MAX);
    transfer_str(t, &answer->address.node);
    transfer_str(t, &answer->address.box);
    transfer_str(t, &answer->pin);
    transfer_str(t, &answer->settled);
    transfer_corpus(t, &answer->corpus);
    transfer_vec(t, &answer->roll, SIZE_MAX);
    VEC_FOR_EACH(shard, &answer->roll) {
        transfer_str(t, &shard->index);
        transfer_up_to(t, &shard->number, INT32_MAX);
    }
    transfer_failures(t, &answer->failures, answer->roll.len);
    transfer_bool(t, &answer->timed_out);
    transfer_count(t, &answer->took_millis);
}

void transfer_wishes(Transfer *t, const SearchRequest *request, Wishes *wishes)
{
    transfer_vec(t, wishes, (size_t)request->size);
    VEC_FOR_EACH(wish, wishes) {
        transfer_up_to(t, &wish->rank, UINT32_MAX);
        if (search_group_searches(request))
            transfer_sort_values(t, &wish->group, 1);
    }
}

void party_answer_list_shards(PartyAnswer *answer, const Snapshot *snapshot, ShardFailures failures,
                              Str alias, Arena *arena)
{
    answer->roll = (ShardRoll){0};
    VEC_FOR_EACH(shard, snapshot)
        vec_push(arena, &answer->roll, (RollEntry){shard->index_name, shard->number});
    answer->failures = (ShardFailures){0};
    VEC_FOR_EACH(failure, &failures) {
        Error *named = arena_copy(arena, *failure, sizeof *named);
        error_name_cluster(named, alias);
        vec_push(arena, &answer->failures, named);
    }
}

void error_name_cluster(Error *err, Str alias)
{
    if (alias.len == 0 || !*err->index || strchr(err->index, ':'))
        return;
    Buf name = {0};
    buf_format(&name, "%.*s:%s", STR_ARG(alias), err->index);
    if (err->kind == ERR_INDEX_NOT_FOUND)
        error_index_not_found(err, buf_str(&name));
    else
        error_locate(err, buf_str(&name), err->shard);
    buf_free(&name);
}

bool error_keep_within_cluster(Error *err)
{
    if (err->kind == ERR_NODE_LOST || err->kind == ERR_NODE_UNREACHABLE)
        err->kind = ERR_SHARD_UNAVAILABLE;
    return false;
}

PickList offers_unasked(const Mission *mission, const PartyAnswer *answer, HitList ranked,
                        Arena *arena)
{
    PickList offers = {0};
    size_t first = mission->clusters == 1 ? (size_t)mission->order.scope.request->from : 0;
    size_t end = answer->waits ? MIN(ranked.len, (size_t)answer->lead) : ranked.len;
    for (size_t i = first; i < end; i++)
        vec_push(arena, &offers, (Pick){.hit = &ranked.items[i]});
    return offers;
}

PickList offers_wished(const SearchRequest *request, HitList ranked, Wishes wishes,
                       const SearchPartial *lists, Arena *arena)
{
    PickList offers = {0};
    uint32_t list = 0;
    VEC_FOR_EACH(wish, &wishes) {
        if (wish->rank)
            vec_push(arena, &offers, (Pick){.hit = &ranked.items[wish->rank - 1]});
        for (size_t end = list + search_group_searches(request); list < end; list++)
            VEC_FOR_EACH(hit, &lists[list].hits)
                vec_push(arena, &offers, (Pick){hit, list + 1, &wish->group});
    }
    return offers;
}
