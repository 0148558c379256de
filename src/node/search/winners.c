#include "node/search/winners.h"
#include "search/response.h"

/* Hits are taken in batches. With peers the page is one batch, which costs each a single round.
 * Without, a hit that has groups is a batch of its own, so that only its groups are held. */
struct Winners {
    FanOut *fan_out;
    const SearchRequest *request;
    size_t searches; /* Within each group. */
    HitList hits;
    size_t next, batch_start, batch_end;
    Arena *batch_arena;
    SearchPartial *lists; /* For each inner search of each hit of the batch. */
    /* Within the hit that is being written: its lists to come, and the rest of the open one. */
    size_t next_list, lists_end;
    HitList unwritten;
};

static bool rank_groups(Winners *winners, Error *err)
{
    HitList heads = {winners->hits.items + winners->batch_start,
                     winners->batch_end - winners->batch_start};
    GroupList groups = {0};
    VEC_FOR_EACH(head, &heads)
        vec_push(winners->batch_arena, &groups, head->values[winners->request->sort.len]);
    winners->lists =
        fan_out_rank_groups(winners->fan_out, groups, heads, winners->batch_arena, err);
    return winners->lists != NULL;
}

static const InnerHits *inner_search(const Winners *winners, size_t list)
{
    return &winners->request->collapse->inner_hits.items[list % winners->searches].hits;
}

static HitList page_of(HitList ranked, int from)
{
    return ranked.len > (size_t)from ? (HitList){ranked.items + from, ranked.len - (size_t)from}
                                     : (HitList){0};
}

static HitList inner_page(const Winners *winners, size_t list)
{
    return page_of(winners->lists[list].hits, inner_search(winners, list)->from);
}

/* In the order of the reply. */
static PickList list_picks(const Winners *winners, Arena *arena)
{
    PickList picks = {0};
    vec_reserve(arena, &picks, winners->batch_end - winners->batch_start);
    size_t list = 0;
    for (size_t i = winners->batch_start; i < winners->batch_end; i++) {
        const Hit *head = &winners->hits.items[i];
        vec_push(arena, &picks, (Pick){.hit = head});
        for (size_t end = list + winners->searches; list < end; list++) {
            HitList inner = inner_page(winners, list);
            VEC_FOR_EACH(hit, &inner)
                vec_push(
                    arena, &picks,
                    (Pick){hit, (uint32_t)list + 1, &head->values[winners->request->sort.len]});
        }
    }
    return picks;
}

static bool begin_batch(Winners *winners, Error *err)
{
    FanOut *fan_out = winners->fan_out;
    winners->batch_start = winners->next;
    winners->batch_end =
        winners->searches && !fan_out->by_position ? winners->next + 1 : winners->hits.len;
    if (winners->searches && winners->hits.len) {
        arena_free(winners->batch_arena);
        winners->batch_arena = arena_create_child(fan_out->arena);
        if (!rank_groups(winners, err))
            return false;
    }
    Arena *arena = winners->batch_arena ? winners->batch_arena : fan_out->arena;
    /* Several holders each get a list of their own. */
    Arena *home = fan_out->by_position ? arena_create_child(arena) : arena;
    bool ok =
        fan_out_fetch(fan_out, list_picks(winners, home), fan_out->order.window.chunk_bytes, err);
    if (home != arena)
        arena_free(home);
    return ok;
}

Winners *winners_open(FanOut *fan_out, HitList ranked, Error *err)
{
    const SearchRequest *request = fan_out->order.scope.request;
    Winners *winners = arena_new(fan_out->arena, Winners);
    *winners = (Winners){.fan_out = fan_out,
                         .request = request,
                         .searches = search_group_searches(request),
                         .hits = page_of(ranked, request->from)};
    return !fan_out->by_position || begin_batch(winners, err) ? winners : NULL;
}

static bool write_open(const Winners *winners, const Hit *hit, JsonWriter *out, Error *err)
{
    Holder *holder = fan_out_holder(winners->fan_out, hit);
    return holder->type->write_hit(holder, out, err);
}

static void open_list(Winners *winners, size_t list, JsonWriter *out)
{
    const SearchPartial *found = &winners->lists[list];
    json_key_str(out, inner_search(winners, list)->name);
    json_begin_object(out);
    hits_open((HitsHead){.total = found->total,
                         .total_as_int = winners->request->total_as_int,
                         .max_score = found->max_score},
              out);
    winners->unwritten = inner_page(winners, list);
}

/* The next inner hit of the open list, or else the list's end. */
static bool continue_list(Winners *winners, JsonWriter *out, Error *err)
{
    if (winners->unwritten.len) {
        winners->unwritten.len--;
        if (!write_open(winners, winners->unwritten.items++, out, err))
            return false;
    } else {
        json_end_array(out);
        json_end_object(out);
        winners->next_list++;
    }
    json_end_object(out);
    return true;
}

static bool begin_hit(Winners *winners, JsonWriter *out, Error *err)
{
    if (winners->next == winners->batch_end && !begin_batch(winners, err))
        return false;
    winners->next_list = (winners->next - winners->batch_start) * winners->searches;
    winners->lists_end = winners->next_list + winners->searches;
    return write_open(winners, &winners->hits.items[winners->next++], out, err);
}

bool winners_write(void *subject, JsonWriter *out, bool *is_whole, Error *err)
{
    Winners *winners = subject;
    size_t list = winners->next_list;
    bool is_new = list == winners->lists_end;
    if (!(is_new ? begin_hit : continue_list)(winners, out, err))
        return false;
    *is_whole = winners->next_list == winners->lists_end;
    if (!*is_whole) {
        if (is_new || winners->next_list != list)
            open_list(winners, winners->next_list, out);
        return true;
    }
    if (winners->searches)
        json_end_object(out);
    json_end_object(out);
    return true;
}

bool winners_read(Winners *winners, StoredHit *stored, Error *err)
{
    if (winners->next == winners->batch_end && !begin_batch(winners, err))
        return false;
    Holder *holder = fan_out_holder(winners->fan_out, &winners->hits.items[winners->next++]);
    return holder->type->read_hit(holder, stored, err);
}
