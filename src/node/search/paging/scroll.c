#include "node/search/paging/scroll.h"
#include "node/search/federation/pins.h"
#include "node/search/holder/messages.h"
#include "node/search/paging/bookmark.h"
#include "node/search/paging/closing.h"
#include "node/search/paging/pin_id.h"
#include "node/search/paging/pinning.h"
#include "node/search/placement.h"
#include "node/search/prepare.h"

/* A lone node keeps this in the pin. In a cluster, each page reads its own from the bookmark.
 * Across clusters, the pin has no shards: each cluster has a pin of its own. */
typedef struct Scroll {
    Arena *arena;
    SearchOrder order;
    uint64_t pages;
    int64_t total;
    Hit last;
    Arena *last_arena;
    StrList settled; /* That of each party, if it spans clusters. */
} Scroll;

typedef struct Page {
    Node *node;
    Arena *arena;
    Str id;
    Pin *claimed;  /* On a lone node. */
    StrList nodes; /* In a cluster, until the scroll is closed. */
    Scroll *scroll;
    int64_t keep_alive_millis;
    Federation *federation; /* NULL for this cluster alone. */
    bool total_as_int;
    bool is_kept; /* The client has the id. */
    SearchOutcome found;
} Page;

static void transfer_scroll(Transfer *t, Scroll *scroll)
{
    transfer_order(t, &scroll->order);
    transfer_count(t, &scroll->total);
    transfer_strs(t, &scroll->settled);
}

static void move_on(Scroll *scroll, const SearchOutcome *found)
{
    SearchScope *scope = &scroll->order.scope;
    if (scroll->pages++ == 0 && found->corpus) {
        Corpus *corpus = arena_new(scroll->arena, Corpus);
        corpus_add(corpus, scroll->arena, found->corpus);
        scope->corpus = corpus;
    }
    HitList hits = found->partial.hits;
    if (hits.len == 0)
        return;
    arena_free(scroll->last_arena);
    scroll->last_arena = arena_create_child(scroll->arena);
    scroll->last =
        hit_copy(&hits.items[hits.len - 1], scope->request->sort.len, scroll->last_arena);
    scope->after = &scroll->last;
}

/* Where the scroll may have moved, the page must go out: a repeat is better than a gap. */
static bool store(const Page *page, Error *err)
{
    Buf bytes = {0};
    Transfer t = transfer_begin_writing(&bytes, page->arena, err);
    transfer_scroll(&t, page->scroll);
    bool ok = transfer_end(&t, SEARCH_MESSAGE) &&
              (bookmark_store(page->node, page->nodes.items[0], page->id,
                              (Bookmark){page->scroll->pages, buf_str(&bytes)},
                              page->keep_alive_millis, page->arena, err) ||
               err->kind == ERR_NODE_LOST || err->kind == ERR_CONTEXT_MISSING);
    buf_free(&bytes);
    return ok;
}

static void close_in_cluster(Page *page)
{
    if (page->nodes.len)
        pins_close_on(page->node, page->nodes, PIN_SCROLL, page->id);
    page->nodes.len = 0;
}

static bool deliver(void *subject, Error *err)
{
    Page *page = subject;
    if (page->found.partial.failures.len)
        return true;
    move_on(page->scroll, &page->found);
    if (page->keep_alive_millis < 0)
        close_in_cluster(page);
    if (page->nodes.len && !store(page, err))
        return false;
    page->is_kept = true;
    return true;
}

static void end_page(void *subject)
{
    Page *page = subject;
    int64_t keep_alive_millis = page->is_kept ? page->keep_alive_millis : -1;
    if (page->federation && !page->is_kept)
        federation_close(page->federation);
    if (page->claimed)
        pin_unclaim(page->node, page->claimed, keep_alive_millis);
    else if (keep_alive_millis < 0)
        close_in_cluster(page);
}

static bool search_here(Page *page, const SearchOrder *order, Task *task, SearchOutcome *outcome,
                        Error *err)
{
    Snapshot snapshot = page->claimed ? page->claimed->snapshot : (Snapshot){0};
    if ((!page->claimed &&
         !pin_find(page->node, PIN_SCROLL, page->id, MAX(page->keep_alive_millis, 0), page->arena,
                   &snapshot, err)) ||
        !node_search(page->node, &snapshot, order, task, page->arena, outcome, err))
        return false;
    outcome->scroll_id = page->id;
    return true;
}

static bool search_across(Page *page, const SearchOrder *order, Task *task, SearchOutcome *outcome,
                          Error *err)
{
    Scroll *scroll = page->scroll;
    Federation *federation = page->federation;
    Parties parties = federation->parties;
    federation->keep_alive_millis = page->keep_alive_millis;
    for (size_t i = 0; i < scroll->settled.len; i++)
        parties.items[i].settled = scroll->settled.items[i];
    FederatedSearch *search = federated_search_begin(federation, order, task, page->arena, err);
    if (!search || !federated_search_end(search, outcome, err))
        return false;
    if (scroll->pages == 0) {
        scroll->settled = (StrList){arena_array(scroll->arena, Str, parties.len), parties.len};
        for (size_t i = 0; i < parties.len; i++)
            scroll->settled.items[i] = arena_copy_str(scroll->arena, parties.items[i].settled);
        federation->keeper = page->id;
        federation_name(federation);
    } else if (!clusters_first_absence(outcome->clusters)) {
        outcome->clusters = NULL;
    }
    outcome->scroll_id = federation->id;
    return true;
}

static bool search_page(Page *page, Task *task, SearchOutcome *outcome, Error *err)
{
    Scroll *scroll = page->scroll;
    SearchOrder order = scroll->order;
    SearchRequest *request = arena_copy(page->arena, order.scope.request, sizeof *request);
    request->total_as_int = page->total_as_int;
    if (scroll->pages) {
        request->aggs = NULL;
        request->count_up_to = TOTAL_UNTRACKED;
    }
    order.scope.request = request;
    if (!(page->federation ? search_across : search_here)(page, &order, task, outcome, err))
        return false;
    if (scroll->pages == 0)
        scroll->total = outcome->partial.total;
    outcome->partial.total = scroll->total;
    outcome->request = scroll->order.scope.request;
    outcome->deliver = deliver;
    outcome->recipient = page;
    page->found = *outcome;
    return true;
}

static Page *begin_page(Page draft, Error *err)
{
    Page *page = arena_copy(draft.arena, &draft, sizeof draft);
    PinPlaces places;
    if (!pin_id_read(page->node, PIN_SCROLL, page->id, page->arena, &places, err))
        return NULL;
    if (!node_is_alone(page->node))
        page->nodes = places.nodes;
    else if (!page->claimed &&
             !(page->claimed = pin_claim(page->node, PIN_SCROLL, page->id, page->arena, err)))
        return NULL;
    arena_defer(page->arena, end_page, page);
    return page;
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
    SearchRequest *request = arena_new(scroll->arena, SearchRequest);
    scroll->order.scope = (SearchScope){.request = request, .scrolling = true};
    const Json *body = json_parse(scroll->arena, spec->body->text, err);
    const Json *overrides =
        body && spec->overrides ? json_parse(scroll->arena, spec->overrides->text, err) : NULL;
    if (!body || (spec->overrides && !overrides) ||
        !search_request_parse(scroll->arena, body, overrides, request, err))
        return false;
    const char *fault = request_fault(request);
    request->count_up_to = TOTAL_EXACT;
    /* A page cut short would move the scroll past documents that it never saw. */
    request->timeout_millis = -1;
    return !fault || error_invalid_request(err, "%s", fault);
}

bool scroll_open(Node *node, const ScrollSpec *spec, Task *task, Arena *arena,
                 SearchOutcome *outcome, Error *err)
{
    Pin *pin = pin_create(node, PIN_SCROLL, arena);
    bool alone = node_is_alone(node);
    Arena *home = alone ? pin->arena : arena;
    Scroll *scroll = arena_new(home, Scroll);
    scroll->arena = home;
    pin->state = alone ? scroll : NULL;
    SearchTarget target = spec->target;
    Federation *federation;
    if (!pin_check_keep_alive(node, spec->keep_alive_millis, err) ||
        !parse_request(scroll, spec, err) ||
        !federation_of_target(node, &target, arena, &federation, err))
        return false;
    if (federation)
        federation->kind = PIN_SCROLL;
    const SearchRequest *request = scroll->order.scope.request;
    PinSpec pinned = {.target = federation ? NULL : &target,
                      .routable_query = request->routable_query,
                      .slicing = request->slicing,
                      .keep_alive_millis = spec->keep_alive_millis < 0
                                               ? pin_default_keep_alive(node)
                                               : spec->keep_alive_millis};
    Snapshot whole;
    if (!pin_take(node, pin, &pinned, task, &whole, err))
        return false;
    if (!alone)
        pin_unclaim(node, pin, pinned.keep_alive_millis);
    Page *page = begin_page((Page){node, arena, pin->id, alone ? pin : NULL, .scroll = scroll,
                                   .keep_alive_millis = spec->keep_alive_millis,
                                   .federation = federation, .total_as_int = spec->total_as_int},
                            err);
    return page &&
           (federation ? search_settle : search_prepare)(node, &target, &whole, task, home,
                                                         &scroll->order, err) &&
           search_page(page, task, outcome, err);
}

static bool load(Page *page, Task *task, Error *err)
{
    if (page->claimed) {
        page->scroll = page->claimed->state;
        return page->scroll || error_pin_missing(err, page->id);
    }
    Bookmark bookmark;
    if (!bookmark_load(page->node, page->nodes.items[0], page->id, task, page->arena, &bookmark,
                       err))
        return false;
    page->scroll = arena_new(page->arena, Scroll);
    *page->scroll = (Scroll){.arena = page->arena, .pages = bookmark.pages};
    WireReader in = wire_reader(bookmark.bytes);
    Transfer t = transfer_begin_reading(&in, page->arena, err);
    transfer_scroll(&t, page->scroll);
    return transfer_end(&t, SEARCH_MESSAGE);
}

bool scroll_continue(Node *node, Str id, int64_t keep_alive_millis, bool total_as_int, Task *task,
                     Arena *arena, SearchOutcome *outcome, Error *err)
{
    Federation *federation;
    if (!pin_check_keep_alive(node, keep_alive_millis, err) ||
        !federation_of_id(node, PIN_SCROLL, id, arena, &federation, err))
        return false;
    Page *page = begin_page((Page){node, arena, federation ? federation->keeper : id,
                                   .keep_alive_millis = keep_alive_millis, .federation = federation,
                                   .total_as_int = total_as_int, .is_kept = true},
                            err);
    if (!page || !load(page, task, err))
        return false;
    if (page->scroll->settled.len != (federation ? federation->parties.len : 0))
        return error_pin_missing(err, id);
    return search_page(page, task, outcome, err);
}
