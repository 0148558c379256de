#include "cluster/allocation/election.h"
#include "cluster/allocation/rules.h"

/* Lower is better. The last primary needs no other copy's operations undone. */
static int64_t rank_of(const ShardLayout *shard, const Seat *seat)
{
    if (str_equals(seat->copy->id, shard->route->primary))
        return -1;
    return seat->host->primaries + (seat->is_leaving ? (int64_t)INT32_MAX : 0);
}

static bool can_be_made(const Seat *seat)
{
    return seat->host && !str_equals(seat->copy->failed_session, seat->host->member->session);
}

static const Seat *best_candidate(const ShardLayout *shard, bool is_empty)
{
    const Seat *best = NULL;
    VEC_FOR_EACH(seat, &shard->seats)
        if ((is_empty ? can_be_made(seat) : seat->is_active) &&
            (!best || rank_of(shard, seat) < rank_of(shard, best)))
            best = seat;
    return best;
}

/* A full disk refuses writes clearly enough, where a shard without a node would stall them. */
static Host *first_host(Layout *layout, const ShardLayout *shard)
{
    Question question = {layout, shard, .purpose = TO_CREATE};
    Host *host = rules_choose(&question, NULL).host;
    question.ignores_disks = true;
    return host ? host : rules_choose(&question, NULL).host;
}

static void place_empty_copies(Layout *layout, ShardLayout *shard)
{
    for (size_t i = shard->seats.len; i-- > 0;)
        if (!shard->seats.items[i].host)
            layout_drop_copy(layout, shard, shard->seats.items[i].copy->id);
    Host *host = best_candidate(shard, true) ? NULL : first_host(layout, shard);
    while (host) {
        layout_add_copy(layout, shard, host, STR_NONE);
        host = shard->seats.len > (size_t)shard->index->meta->replica_count
                   ? NULL
                   : rules_choose(&(Question){layout, shard, .purpose = TO_ACCOMPANY}, NULL).host;
    }
}

static bool is_being_made(const ShardLayout *shard)
{
    VEC_FOR_EACH(seat, &shard->seats)
        if (str_equals(seat->copy->id, shard->route->primary))
            return can_be_made(seat) &&
                   str_equals(shard->route->session, seat->host->member->session);
    return false;
}

void shard_elect(Layout *layout, ShardLayout *shard)
{
    bool is_empty = route_count_in_sync(shard->route) == 0;
    if (is_empty && is_being_made(shard))
        return;
    if (is_empty)
        place_empty_copies(layout, shard);
    const Seat *best = best_candidate(shard, is_empty);
    if (best)
        layout_promote(layout, shard, best);
}
