#include "cluster/allocation/balance.h"
#include "cluster/allocation/rules.h"

/* Each move costs a look at every copy, and the next plan comes as soon as these are committed. */
enum { MOVES_PER_PLAN = 8, HANDOVERS_MAX = 32 };

typedef struct Load {
    int of_index, of_all;
} Load;

static Load load_of(const Layout *layout, const Host *host)
{
    return (Load){host_index_copies(layout, host), host->copies};
}

/* Above 0 for a step. Steps from the fullest nodes go first, so that few are needed. */
static int64_t gain_of(Load from, Load to)
{
    int64_t of_index = from.of_index - to.of_index, of_all = from.of_all - to.of_all;
    return of_index >= 2 ? (int64_t)INT32_MAX + of_all : of_index == 1 ? of_all - 1 : 0;
}

bool balance_gains(const Layout *layout, const Host *from, const Host *to)
{
    return gain_of(load_of(layout, from), load_of(layout, to)) > 0;
}

typedef struct Move {
    ShardLayout *shard;
    const Seat *seat;
    Choice choice;
    int64_t gain;
} Move;

static bool takes_copies(const Host *host)
{
    return !host->refusal && !host->is_past_low;
}

/* No node that could take a copy of the focused index has less. */
static Load least_load(const Layout *layout, const IndexLayout *index, int least_of_all)
{
    Load least = {0, least_of_all};
    if (index->len * (size_t)(1 + index->meta->replica_count) < layout->hosts.len &&
        !index->filters.len)
        return least;
    least = (Load){INT32_MAX / 2, INT32_MAX / 2};
    VEC_FOR_EACH(host, &layout->hosts)
        if (takes_copies(host) && !filters_refusal(&index->filters, host->member))
            least = (Load){MIN(least.of_index, host_index_copies(layout, host)),
                           MIN(least.of_all, host->copies)};
    return least;
}

static bool is_at_rest(const ShardLayout *shard)
{
    return shard->primary && shard->route->revision && !shard->is_moving &&
           !shard->route->successor.len;
}

static void find_move(Layout *layout, ShardLayout *shard, Load least, Move *best)
{
    VEC_FOR_EACH(seat, &shard->seats) {
        if (!seat->is_active || !rules_let_rebalance(shard, seat))
            continue;
        Load from = load_of(layout, seat->host);
        /* On a tie, a replica is the cheaper to move. */
        int64_t to_beat = best->gain - (best->shard && best->seat == best->shard->primary &&
                                        seat != shard->primary);
        if (gain_of(from, least) <= to_beat)
            continue;
        Choice choice =
            rules_choose(&(Question){layout, shard, .purpose = TO_REBALANCE, seat}, seat->host);
        int64_t gain = choice.host ? gain_of(from, load_of(layout, choice.host)) : 0;
        if (gain > to_beat)
            *best = (Move){shard, seat, choice, gain};
    }
}

static Move best_move(Layout *layout)
{
    int least_of_all = INT32_MAX / 2;
    VEC_FOR_EACH(host, &layout->hosts)
        least_of_all = takes_copies(host) ? MIN(least_of_all, host->copies) : least_of_all;
    Move best = {0};
    VEC_FOR_EACH(index, &layout->indices) {
        layout_focus(layout, index);
        Load least = least_load(layout, index, least_of_all);
        VEC_FOR_EACH(shard, index)
            if (is_at_rest(shard))
                find_move(layout, shard, least, &best);
    }
    return best;
}

static void spread_primary(Layout *layout, ShardLayout *shard)
{
    const Seat *best = NULL;
    VEC_FOR_EACH(seat, &shard->seats)
        if (seat->is_active && seat->host->primaries + 2 <= shard->primary->host->primaries &&
            (!best || seat->host->primaries < best->host->primaries) &&
            rules_let_remain(layout, shard, seat))
            best = seat;
    if (best)
        layout_set_successor(layout, shard, best->copy->id);
}

void layout_balance(Layout *layout)
{
    if (layout->hosts.len < 2 || layout->moves_max == 0)
        return;
    for (int count = 0; count < MOVES_PER_PLAN && layout->moves < layout->moves_max; count++) {
        Move move = best_move(layout);
        if (!move.shard || move.choice.verdict != VERDICT_YES)
            break;
        layout_add_copy(layout, move.shard, move.choice.host, move.seat->copy->id);
    }
    if (layout->moves)
        return;
    VEC_FOR_EACH(index, &layout->indices)
        VEC_FOR_EACH(shard, index)
            if (layout->handovers < HANDOVERS_MAX && is_at_rest(shard) &&
                rules_let_rebalance(shard, shard->primary))
                spread_primary(layout, shard);
}
