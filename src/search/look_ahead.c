#include "search/look_ahead.h"
#include "base/budget.h"
#include "query/shard_identity.h"

/* The list doubles only while it is below both of these, */
enum { DOUBLED_BYTES_MAX = 2 << 20, DOUBLED_SHARE_OF_BUDGET = 128 };
/* and is dropped when requests hold more than this share of their budget. */
enum { SPARE_SHARE_OF_BUDGET = 4 };

struct LookAhead {
    _Atomic bool is_taken; /* Guards the rest. A second request does not wait for it. */
    Arena *arena;
    Hit start;    /* The hit that `hits` follow. */
    HitList hits; /* All that come next on the shard, up to some point. */
    bool is_filled, reaches_end;
    float max_score;
};

LookAhead *look_ahead_create(Arena *arena)
{
    LookAhead *ahead = arena_new(arena, LookAhead);
    ahead->arena = arena_create_child(arena);
    return ahead;
}

/* The place of the first hit of the page, or SIZE_MAX unless the list has all of that page. */
static size_t find_page(const LookAhead *ahead, const Pass *pass, const Hit *after)
{
    Sort sort = pass->request->sort;
    if (!ahead->is_filled || hit_comes_first(sort, after, &ahead->start))
        return SIZE_MAX;
    size_t low = 0, high = ahead->hits.len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        Hit hit = ahead->hits.items[middle];
        hit.shard = context_place(pass->context);
        if (hit_comes_first(sort, after, &hit))
            high = middle;
        else
            low = middle + 1;
    }
    return ahead->reaches_end || ahead->hits.len - low >= pass->top.size ? low : SIZE_MAX;
}

static HitList copy_hits(const Hit *hits, size_t count, const Pass *pass, Arena *arena)
{
    HitList copy = {arena_array(arena, Hit, count), count};
    for (size_t i = 0; i < count; i++) {
        copy.items[i] = hit_copy(&hits[i], pass->request->sort.len, arena);
        copy.items[i].shard = pass->context->position;
    }
    return copy;
}

static size_t next_length(const LookAhead *ahead, size_t page)
{
    const Budget *budget = arena_budget(ahead->arena);
    int64_t limit = budget ? budget->limit : INT64_MAX;
    if (budget && budget->used > limit / SPARE_SHARE_OF_BUDGET)
        return page;
    bool doubles = (int64_t)arena_size(ahead->arena) <
                   MIN(limit / DOUBLED_SHARE_OF_BUDGET, (int64_t)DOUBLED_BYTES_MAX);
    return MAX(ahead->hits.len, page) * (doubles ? 2 : 1);
}

static bool refill(LookAhead *ahead, const Pass *pass, const Hit *after, SearchPartial *result,
                   Error *err)
{
    Pass wider = *pass;
    wider.top.size = next_length(ahead, pass->top.size);
    arena_reset(ahead->arena);
    ahead->is_filled = false;
    ahead->hits = (HitList){0};
    if (!pass_run(&wider, result, err) || !context_check(pass->context, err))
        return false;
    ahead->is_filled = wider.top.size > pass->top.size || result->hits.len == 0;
    if (ahead->is_filled) {
        ahead->start = hit_copy(after, pass->request->sort.len, ahead->arena);
        ahead->hits = copy_hits(result->hits.items, result->hits.len, pass, ahead->arena);
        ahead->reaches_end = result->hits.len < wider.top.size;
        ahead->max_score = result->max_score;
    }
    result->hits.len = MIN(result->hits.len, pass->top.size);
    return true;
}

static SearchPartial page_at(const LookAhead *ahead, const Pass *pass, size_t first)
{
    SearchPartial page = search_partial_empty();
    size_t count = MIN(ahead->hits.len - first, pass->top.size);
    page.hits = copy_hits(ahead->hits.items + first, count, pass, pass->context->arena);
    if (!sort_is_relevance(pass->request->sort))
        page.max_score = ahead->max_score;
    else if (count)
        page.max_score = page.hits.items[0].score;
    return page;
}

bool look_ahead_run(LookAhead *ahead, const Pass *pass, const Hit *after, SearchPartial *result,
                    Error *err)
{
    if (atomic_exchange(&ahead->is_taken, true))
        return pass_run(pass, result, err);
    size_t first = find_page(ahead, pass, after);
    if (first != SIZE_MAX)
        *result = page_at(ahead, pass, first);
    bool ok = first != SIZE_MAX || refill(ahead, pass, after, result, err);
    ahead->is_taken = false;
    return ok;
}
