#include "cluster/allocation/repair.h"
#include "cluster/allocation/rules.h"

/* True if it has changed the route. */
static bool advance_move(Layout *layout, ShardLayout *shard, const Seat *target)
{
    const Copy *copy = target->copy;
    const Copy *source = route_copy(shard->route, copy->replaces);
    if (!source || source == copy || target->is_given_up) {
        layout_set_replaces(layout, shard, copy->id, STR_NONE);
    } else if (!target->is_active) {
        if (target->host && rules_let_remain(layout, shard, target))
            return false;
        layout_drop_copy(layout, shard, copy->id);
    } else if (source != shard->primary->copy) {
        layout_drop_copy(layout, shard, source->id);
    } else if (!shard->route->successor.len) {
        layout_set_successor(layout, shard, copy->id);
    } else {
        return false;
    }
    return true;
}

static bool has_able_successor(const ShardLayout *shard)
{
    VEC_FOR_EACH(seat, &shard->seats)
        if (str_equals(seat->copy->id, shard->route->successor))
            return seat->is_active && seat != shard->primary;
    return false;
}

void shard_advance_moves(Layout *layout, ShardLayout *shard)
{
    if (shard->route->successor.len && !has_able_successor(shard))
        layout_set_successor(layout, shard, STR_NONE);
    for (size_t i = 0; shard->is_moving && i < shard->seats.len;) {
        const Seat *seat = &shard->seats.items[i];
        i = seat->copy->replaces.len && advance_move(layout, shard, seat) ? 0 : i + 1;
    }
}

/* True if the copy was added. */
static bool place(const Question *question, ShardLayout *shard, bool *waits)
{
    Choice choice = rules_choose(question, NULL);
    if (choice.verdict == VERDICT_YES)
        layout_add_copy(question->layout, shard, choice.host,
                        question->seat ? question->seat->copy->id : STR_NONE);
    if (choice.verdict == VERDICT_THROTTLE) {
        layout_promise(question->layout, choice.host);
        *waits = true;
    }
    return choice.verdict == VERDICT_YES;
}

static int count_staying(const ShardLayout *shard)
{
    int count = 0;
    VEC_FOR_EACH(seat, &shard->seats)
        count += seat_stays(seat);
    return count;
}

typedef enum Worth { STALE_AND_AWAY, AWAY, RECOVERING, MISPLACED, SOUND } Worth;

static Worth worth_of(Layout *layout, const ShardLayout *shard, const Seat *seat)
{
    if (!seat->host)
        return seat->copy->in_sync ? AWAY : STALE_AND_AWAY;
    return !seat->is_active                        ? RECOVERING
           : rules_let_remain(layout, shard, seat) ? SOUND
                                                   : MISPLACED;
}

static void drop_least_valuable(Layout *layout, ShardLayout *shard)
{
    const Seat *least = NULL, *primary = shard->primary;
    Worth least_worth = SOUND;
    layout_focus(layout, shard->index);
    VEC_FOR_EACH(seat, &shard->seats) {
        if (seat == primary || !seat_stays(seat))
            continue;
        Worth worth = worth_of(layout, shard, seat);
        if (!least || worth < least_worth ||
            (worth == least_worth && seat->host &&
             hosts_compare(layout, seat->host, least->host) > 0)) {
            least = seat;
            least_worth = worth;
        }
    }
    if (!least)
        return;
    /* If it is the primary that should go, a copy that is there already takes its place. */
    if (least_worth == SOUND && !shard->is_moving && !rules_let_remain(layout, shard, primary))
        layout_set_replaces(layout, shard, least->copy->id, primary->copy->id);
    else
        layout_drop_copy(layout, shard, least->copy->id);
}

/* A copy in sync may yet save the shard, so it stays until another is found. Returns their number.
 */
static int drop_overdue(Layout *layout, ShardLayout *shard, const bool *overdue)
{
    int kept = 0;
    for (size_t i = shard->seats.len; overdue && i-- > 0;) {
        const Seat *seat = &shard->seats.items[i];
        if (overdue[i] && !seat->copy->in_sync)
            layout_drop_copy(layout, shard, seat->copy->id);
        else
            kept += overdue[i] && seat_stays(seat);
    }
    return kept;
}

/* A copy in sync that is away stays beside its successor until that has recovered. The primary may
 * have died already, though its lease has not run out. */
static int count_reserves(const ShardLayout *shard)
{
    int away = 0, recovering = 0;
    VEC_FOR_EACH(seat, &shard->seats) {
        away += seat_stays(seat) && !seat->host && seat->copy->in_sync;
        recovering +=
            seat_stays(seat) && seat->host && !seat->copy->in_sync && !seat->copy->replaces.len;
    }
    return MIN(away, recovering);
}

bool shard_fit_copies(Layout *layout, ShardLayout *shard, const bool *overdue)
{
    int wanted = 1 + shard->index->meta->replica_count;
    int replaceable = drop_overdue(layout, shard, overdue);
    bool waits = false;
    for (int count = count_staying(shard) - replaceable; count < wanted; count++)
        if (!place(&(Question){layout, shard, .purpose = TO_RECOVER}, shard, &waits))
            break;
    while (count_staying(shard) > wanted + count_reserves(shard))
        drop_least_valuable(layout, shard);
    return !waits;
}

bool shard_evict(Layout *layout, ShardLayout *shard)
{
    bool waits = false;
    /* Replicas first: if a zone has one copy too many, moving one of them disturbs no write. */
    for (int is_primary = 0; is_primary < 2; is_primary++)
        for (size_t i = 0; i < shard->seats.len && !shard->is_moving && !waits; i++) {
            const Seat *seat = &shard->seats.items[i];
            if ((seat == shard->primary) == is_primary && seat->is_active &&
                !rules_let_remain(layout, shard, seat))
                place(&(Question){layout, shard, .purpose = TO_MOVE, seat}, shard, &waits);
        }
    return !waits;
}
