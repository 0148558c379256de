#include "node/search/scroll.h"
#include "base/clock.h"
#include "node/node.h"
#include "node/search/pins.h"
#include "node/search/prepare.h"

typedef struct Scroll {
    Arena *arena;
    SearchRequest request;
    SearchScope scope;
    int64_t now_millis;
    bool has_started;
    int64_t total;
    Hit last;
    Arena *last_arena; /* NULL before the first hit. */
} Scroll;

/* A request's claim on a scroll. */
typedef struct Page {
    Node *node;
    Pin *pin;
    int64_t keep_alive_millis;
    SearchPartial found;
    bool delivered;
} Page;

static void remember_last(Scroll *scroll, const Hit *hit)
{
    if (scroll->last_arena)
        arena_reset(scroll->last_arena);
    else
        scroll->last_arena = arena_create_child(scroll->arena);
    scroll->last = hit_copy(hit, scroll->request.sort.len, scroll->last_arena);
}

static void end_page(void *subject)
{
    const Page *page = subject;
    Scroll *scroll = page->pin->state;
    if (page->delivered && page->found.failures.len == 0) {
        scroll->has_started = true;
        if (page->found.hits.len)
            remember_last(scroll, &page->found.hits.items[page->found.hits.len - 1]);
    }
    pin_unclaim(page->node, page->pin, scroll->has_started ? page->keep_alive_millis : -1);
}

static bool next_page(Node *node, Pin *pin, int64_t keep_alive_millis, Task *task, Arena *arena,
                      SearchOutcome *outcome, Error *err)
{
    Page *page = arena_new(arena, Page);
    *page = (Page){.node = node, .pin = pin, .keep_alive_millis = keep_alive_millis};
    arena_defer(arena, end_page, page);
    Scroll *scroll = pin->state;
    SearchRequest later = scroll->request;
    later.aggs = NULL;
    later.count_up_to = TOTAL_UNTRACKED;
    SearchScope scope = scroll->scope;
    if (scroll->has_started)
        scope.request = arena_copy(arena, &later, sizeof later);
    scope.after = scroll->last_arena ? &scroll->last : NULL;
    if (!node_search(&pin->snapshot, &scope, scroll->now_millis, task, arena, outcome, err))
        return false;
    if (!scroll->has_started)
        scroll->total = outcome->partial.total;
    outcome->partial.total = scroll->total;
    outcome->request = &scroll->request;
    outcome->scroll_id = pin->id;
    outcome->delivered = &page->delivered;
    page->found = outcome->partial;
    return true;
}

static const char *request_fault(const SearchRequest *request)
{
    if (request->count_given && request->count_up_to != TOTAL_EXACT)
        return "disabling [track_total_hits] is not allowed in a scroll context";
    if (request->from > 0)
        return "using [from] is not allowed in a scroll context";
    if (request->size == 0)
        return "[size] cannot be [0] in a scroll context";
    if (request->collapse)
        return "cannot use `collapse` in a scroll context";
    if (request->rescorers.len)
        return "using [rescore] is not allowed in a scroll context";
    if (request->point_in_time.id.ptr)
        return "using [point in time] is not allowed in a scroll context";
    return request->search_after ? "[search_after] cannot be used in a scroll context" : NULL;
}

static bool parse_request(Scroll *scroll, const ScrollSpec *spec, Error *err)
{
    const Json *body = json_parse(scroll->arena, spec->body->text, err);
    const Json *overrides =
        body && spec->overrides ? json_parse(scroll->arena, spec->overrides->text, err) : NULL;
    if (!body || (spec->overrides && !overrides) ||
        !search_request_parse(scroll->arena, body, overrides, &scroll->request, err))
        return false;
    const char *fault = request_fault(&scroll->request);
    scroll->request.count_up_to = TOTAL_EXACT;
    /* A page cut short would move the scroll past documents that it never saw. */
    scroll->request.timeout_millis = -1;
    return !fault || error_set(err, ERR_VALIDATION, "Validation Failed: 1: %s;", fault);
}

bool scroll_open(Node *node, const ScrollSpec *spec, Task *task, Arena *arena, SearchOutcome *page,
                 Error *err)
{
    Pin *pin = pin_create(node, PIN_SCROLL, arena);
    Scroll *scroll = pin->state = arena_new(pin->arena, Scroll);
    *scroll = (Scroll){.arena = pin->arena, .now_millis = clock_epoch_millis()};
    const SearchRequest *request = &scroll->request;
    scroll->scope = (SearchScope){.request = request, .scrolling = true};
    return pin_check_keep_alive(node, spec->keep_alive_millis, err) &&
           parse_request(scroll, spec, err) &&
           snapshot_take_lasting(node, &spec->target, request->routable_query, task, pin->arena,
                                 &pin->snapshot, err) &&
           snapshot_slice(&pin->snapshot, request, task, pin->arena, err) &&
           search_prepare(node, &spec->target, &pin->snapshot, scroll->now_millis, task, pin->arena,
                          &scroll->scope, err) &&
           pin_open(node, pin, err) &&
           next_page(node, pin, spec->keep_alive_millis, task, arena, page, err);
}

bool scroll_continue(Node *node, Str id, int64_t keep_alive_millis, Task *task, Arena *arena,
                     SearchOutcome *page, Error *err)
{
    Pin *pin = pin_check_keep_alive(node, keep_alive_millis, err)
                   ? pin_claim(node, PIN_SCROLL, id, arena, err)
                   : NULL;
    return pin && next_page(node, pin, keep_alive_millis, task, arena, page, err);
}
