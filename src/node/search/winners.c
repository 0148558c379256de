#include "node/search/winners.h"
#include "search/group_hits.h"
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

static bool end_groups(FanOut *fan_out, size_t at, void *context, Error *err)
{
    Winners *winners = context;
    Holder *holder = fan_out->holders.items[at];
    Arena *arena = winners->batch_arena;
    size_t count = holder->groups.len * winners->searches;
    SearchPartial *found = arena_try_alloc(arena, count * sizeof *found, "inner_hits", err);
    if (!found || !holder->type->end_groups(holder, arena, found, err))
        return false;
    const SearchRequest **forms = at > 0 ? group_hits_forms(winners->request, arena) : NULL;
    for (size_t i = 0; forms && i < count; i++) {
        const SearchRequest *form = forms[i % winners->searches];
        SearchPartial both[] = {winners->lists[i], found[i]};
        if (!search_partials_merge(form, both, 2, search_window(form), arena, &found[i], err))
            return false;
    }
    winners->lists = found;
    return true;
}

static bool rank_groups(Winners *winners, Error *err)
{
    FanOut *fan_out = winners->fan_out;
    VEC_FOR_EACH(holder, &fan_out->holders) {
        (*holder)->groups.len = 0;
        for (size_t i = winners->batch_start; i < winners->batch_end; i++)
            vec_push(fan_out->arena, &(*holder)->groups,
                     winners->hits.items[i].values[winners->request->sort.len]);
    }
    return fan_out_step(fan_out, STEP_GROUPS, end_groups, winners, err);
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

/* In the order of the reply, until `visit` returns false. */
static void each_pick(const Winners *winners, bool (*visit)(Holder *, Pick, void *), void *context)
{
    size_t list = 0;
    for (size_t i = winners->batch_start; i < winners->batch_end; i++) {
        const Hit *head = &winners->hits.items[i];
        if (!visit(fan_out_holder(winners->fan_out, head), (Pick){.hit = head}, context))
            return;
        for (size_t end = list + winners->searches; list < end; list++) {
            HitList inner = inner_page(winners, list);
            VEC_FOR_EACH(hit, &inner) {
                Pick pick = {hit, (uint32_t)list + 1, &head->values[winners->request->sort.len]};
                if (!visit(fan_out_holder(winners->fan_out, hit), pick, context))
                    return;
            }
        }
    }
}

static bool deal_pick(Holder *holder, Pick pick, void *context UNUSED)
{
    vec_push(holder->arena, &holder->picks, pick);
    return true;
}

static bool end_fetch(FanOut *fan_out, size_t at, void *context UNUSED, Error *err)
{
    Holder *holder = fan_out->holders.items[at];
    return holder->type->end_fetch(holder, err);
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
    VEC_FOR_EACH(holder, &fan_out->holders)
        (*holder)->picks.len = 0;
    each_pick(winners, deal_pick, NULL);
    return fan_out_step(fan_out, STEP_FETCH, end_fetch, NULL, err);
}

typedef struct Securing {
    size_t bytes, limit;
    Holder *failed;
    Error *err;
} Securing;

static bool secure_pick(Holder *holder, Pick pick UNUSED, void *context)
{
    Securing *securing = context;
    if (!holder->type->secure_hit(holder, &securing->bytes, securing->err))
        securing->failed = holder;
    return !securing->failed && securing->bytes < securing->limit;
}

Winners *winners_open(FanOut *fan_out, HitList ranked, Error *err)
{
    const SearchRequest *request = fan_out->order.scope.request;
    Winners *winners = arena_new(fan_out->arena, Winners);
    *winners = (Winners){.fan_out = fan_out,
                         .request = request,
                         .searches = search_group_searches(request),
                         .hits = page_of(ranked, request->from)};
    if (!fan_out->by_position)
        return winners;
    if (!begin_batch(winners, err))
        return NULL;
    Securing securing = {.limit = fan_out->order.window.chunk_bytes, .err = err};
    each_pick(winners, secure_pick, &securing);
    return !securing.failed || fan_out_blame(fan_out, securing.failed, err) ? winners : NULL;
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
