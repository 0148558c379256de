/* The documents that a caller's role queries match. A segment's matches are cached whatever has
 * been deleted from it, so they serve every view that holds the segment. */
#include "base/clock.h"
#include "base/log.h"
#include "base/wait.h"
#include "codec/wire.h"
#include "node/node.h"
#include "node/veil/cache.h"
#include "node/veil/veil.h"
#include "query/explain/explain.h"
#include "query/lookup.h"
#include "query/matcher.h"
#include "query/weight/weight.h"
#include "security/read_grant.h"
#include "segment/build/single.h"
#include "segment/memo.h"
#include "shard/reparse.h"
#include <ctype.h>
#include <inttypes.h>

enum { SERVER_FAULT = 500, WARNING_PAUSE_MILLIS = 10000 };

/* One text of a query, under one revision of an index's metadata. */
typedef struct KnownQuery {
    uint64_t serial;
    bool is_steady; /* It matches the same documents of a segment every time. */
} KnownQuery;

typedef struct RoleFilter {
    Str text;
    const KnownQuery *known; /* NULL if it hides everything. */
    const Query *query;      /* Parsed when first needed. */
} RoleFilter;

typedef struct Matches {
    uint32_t count;
    const WindowBits *docs; /* NULL if they are all of the segment's. */
} Matches;

static uint64_t next_serial(void)
{
    static _Atomic uint64_t last;
    return atomic_fetch_add(&last, 1) + 1;
}

/* Unlike its address, this is never another segment's. */
static uint64_t serial_of(Segment *segment)
{
    const uint64_t *known = segment_memo_find(segment, segment);
    uint64_t fresh = known ? 0 : next_serial();
    return known ? *known
                 : *(const uint64_t *)segment_memo_keep(segment, segment, &fresh, sizeof fresh);
}

static bool says_now(Str text)
{
    for (size_t at = 0; at + 3 <= text.len; at++)
        if (memcmp(text.ptr + at, "now", 3) == 0 &&
            (at == 0 || !isalpha((unsigned char)text.ptr[at - 1])) &&
            (at + 3 == text.len || !isalpha((unsigned char)text.ptr[at + 3])))
            return true;
    return false;
}

/* Errs towards false: for whatever may read the clock, a stored script, or other segments. */
static bool is_steady(const Json *query)
{
    static const char *const restless[] = {"script",         "minimum_should_match_script",
                                           "script_score",   "function_score",
                                           "more_like_this", "wrapper"};
    for (const Json *token = query; token < query + query->span; token++) {
        for (size_t i = 0; i < COUNT_OF(restless); i++)
            if (json_key_is(token, restless[i]))
                return false;
        if (token->type == JSON_STRING && says_now(token->text))
            return false;
    }
    return true;
}

/* Returns false unless the failure was the query's own. That one hides everything, and is told only
 * to the log, since its words may quote the role or a hidden document. */
static bool blame_query(Veil *veil, const Error *err)
{
    if (error_kind_status(err->kind) >= SERVER_FAULT || err->kind == ERR_BREAKER ||
        err->kind == ERR_CANCELLED || err->kind == ERR_TIMEOUT)
        return false;
    static _Atomic int64_t quiet_until;
    if (clock_millis() >= quiet_until) {
        quiet_until = clock_millis() + WARNING_PAUSE_MILLIS;
        log_warn("a role's query failed on index [%.*s], so [%.*s] sees none of its documents: %s",
                 STR_ARG(veil->whole->name), STR_ARG(caller_owner(veil->caller)), err->reason);
    }
    veil->filter->known = NULL;
    return true;
}

static bool learn_query(Veil *veil, Str key, Arena *scratch, Error *err)
{
    RoleFilter *filter = veil->filter;
    if ((filter->known = veil_cache_find(key, veil->arena)))
        return true;
    const Json *json = json_parse(scratch, filter->text, err);
    if (!json)
        return false;
    Arena *own = arena_create(NULL);
    KnownQuery known = {next_serial(), is_steady(json)};
    filter->known = veil_cache_keep(key, (Keepsake){own, arena_copy(own, &known, sizeof known), 0},
                                    veil_cache_limit(veil->node), veil->arena);
    return true;
}

static void end_task(void *task)
{
    task_end(task);
}

static bool open_filter(Veil *veil, Error *err)
{
    if (veil->filter)
        return true;
    veil->filter = arena_new(veil->arena, RoleFilter);
    if (veil->reads_nothing)
        return true;
    if (!veil->task) {
        node_begin_task(veil->node, veil->task = arena_new(veil->arena, Task));
        arena_defer(veil->arena, end_task, veil->task);
    }
    Arena *scratch = arena_create_child(veil->arena);
    Buf key = {.budget = &veil->task->budget};
    buf_format(&key, "q%.*s %" PRId64, STR_ARG(veil->whole->uuid), veil->whole->revision);
    buf_append_char(&key, ' ');
    wire_put_str(&key, veil->queried_key);
    size_t start = key.len;
    bool ok = read_limits_write_query(&veil->layer, veil->caller, veil->task, scratch, &key, err);
    veil->filter->text = arena_copy_str(veil->arena, str_skip(buf_str(&key), start));
    ok = (ok && learn_query(veil, buf_str(&key), scratch, err)) || blame_query(veil, err);
    buf_free(&key);
    arena_free(scratch);
    if (!ok)
        veil->filter = NULL;
    return ok;
}

/* The query sees the fields that its own layer hides. One that an earlier layer hides would look
 * empty, and a clause that excludes by it would let every document through. */
static const Weight *bind_filter(Veil *veil, const View *view, Arena *scratch, Error *err)
{
    RoleFilter *filter = veil->filter;
    if (!filter->query) {
        /* An arena of its own keeps its look-ups from being taken for a request's. */
        Arena *own = arena_create_child(veil->arena);
        const Json *json = json_parse(own, filter->text, err);
        if (!json || !(filter->query = query_parse(own, json, err)))
            return NULL;
    }
    ShardContext *context = arena_new(scratch, ShardContext);
    *context = (ShardContext){.task = veil->task,
                              .arena = scratch,
                              .index_name = veil->whole->name,
                              .mapping = veil->queried->mapping,
                              .settings = &veil->whole->settings,
                              .view = view,
                              .now_millis = clock_epoch_millis()};
    size_t hidden_before = mapping_hidden_lookups();
    const Weight *weight = query_bind(filter->query, context, false, err);
    if (!weight || mapping_hidden_lookups() == hidden_before)
        return weight;
    error_set(err, ERR_FORBIDDEN, "it names a field that is hidden from the key's owner");
    return NULL;
}

static View *copy_view(const View *view, Arena *arena)
{
    View *copy = arena_alloc(arena, sizeof *view + view->len * sizeof(ViewSegment));
    copy->len = view->len;
    for (size_t i = 0; i < view->len; i++)
        copy->items[i] = view->items[i];
    return copy;
}

/* Finds the matches in the segments of one view, and binds the query only if it has to. */
typedef struct Finder {
    Veil *veil;
    const View *view;
    Arena *scratch;
    const View *bound; /* Whole under a steady query, whose matches other views will share. */
    const Weight *weight;
} Finder;

static bool bind_finder(Finder *finder, Error *err)
{
    View *bound = copy_view(finder->view, finder->scratch);
    for (size_t i = 0; finder->veil->filter->known->is_steady && i < bound->len; i++) {
        bound->items[i].live = bound->items[i].disclosed = NULL;
        bound->items[i].live_count = bound->items[i].doc_count;
    }
    finder->bound = bound;
    return (finder->weight = bind_filter(finder->veil, bound, finder->scratch, err)) != NULL;
}

static const Matches *match_segment(Finder *finder, size_t at, Arena *arena, Error *err)
{
    if (!finder->weight && !bind_finder(finder, err))
        return NULL;
    const ViewSegment *segment = &finder->bound->items[at];
    uint32_t windows = window_count(segment->doc_count), count = 0;
    Arena *scratch = arena_create_child(finder->scratch);
    WindowBits *docs = arena_try_alloc(arena, windows * sizeof *docs, "role query", err);
    Matcher *matcher = docs ? weight_matcher(finder->weight, segment, scratch, err) : NULL;
    bool ok = matcher != NULL;
    for (uint32_t window = 0; ok && (window = matcher_next_window(matcher, window)) < windows;
         window++) {
        view_live_window(segment, window, &docs[window]);
        matcher_match(matcher, window, &docs[window]);
        count += window_population(&docs[window]);
        ok = context_check(finder->weight->shard, err);
    }
    arena_free(scratch);
    Matches matches = {count, count < segment->doc_count ? docs : NULL};
    return ok && context_check(finder->weight->shard, err) && segment_check(segment->segment, err)
               ? arena_copy(arena, &matches, sizeof matches)
               : NULL;
}

static const Matches *find_matches(Finder *finder, size_t at, Arena *holder, Error *err)
{
    const KnownQuery *query = finder->veil->filter->known;
    if (!query->is_steady)
        return match_segment(finder, at, holder, err);
    uint64_t words[] = {0, query->serial, serial_of(finder->view->items[at].segment)};
    Str key = {(const char *)words, sizeof words};
    const Matches *matches = veil_cache_find(key, holder);
    if (matches)
        return matches;
    Arena *own = arena_create(NULL);
    if ((matches = match_segment(finder, at, own, err)))
        return veil_cache_keep(key, (Keepsake){own, matches, 0},
                               veil_cache_limit(finder->veil->node), holder);
    arena_free(own);
    return NULL;
}

SIMD_CLONES static uint32_t intersect(const WindowBits *a, const WindowBits *b, uint32_t windows,
                                      WindowBits *both)
{
    uint32_t count = 0;
    for (uint32_t window = 0; window < windows; window++) {
        both[window] = a[window];
        window_and(&both[window], &b[window]);
        count += window_population(&both[window]);
    }
    return count;
}

static bool keep_matches(ViewSegment *segment, const Matches *matches, Arena *arena, Error *err)
{
    if (matches->docs && segment->live) {
        uint32_t windows = window_count(segment->doc_count);
        WindowBits *both = arena_try_alloc_raw(arena, windows * sizeof *both, "role query", err);
        if (!both)
            return false;
        segment->live_count = intersect(segment->live, matches->docs, windows, both);
        segment->live = both;
    } else if (matches->docs) {
        segment->live = matches->docs;
        segment->live_count = matches->count;
    }
    /* A deleted document may be one that the caller has since lost the right to. */
    segment->disclosed = segment->live;
    segment->disclosed_count = segment->live_count;
    return true;
}

static bool layer_hides_documents(const Veil *veil)
{
    return veil->reads_nothing || read_limits_hide_documents(&veil->layer);
}

static const View *narrow_view(Veil *veil, const View *view, Error *err)
{
    if (!open_filter(veil, err))
        return NULL;
    View *veiled = copy_view(view, veil->arena);
    Finder finder = {veil, view, .scratch = arena_create_child(veil->arena)};
    bool ok = true;
    for (size_t i = 0; ok && veil->filter->known && i < view->len; i++) {
        const Matches *matches = find_matches(&finder, i, veil->arena, err);
        ok = matches ? keep_matches(&veiled->items[i], matches, veil->arena, err)
                     : blame_query(veil, err);
    }
    arena_free(finder.scratch);
    if (!veil->filter->known)
        veiled->len = 0;
    return ok ? veiled : NULL;
}

const View *veil_view(Veil *veil, const View *view, Error *err)
{
    for (; veil && view; veil = veil->next)
        if (layer_hides_documents(veil))
            view = narrow_view(veil, view, err);
    return view;
}

static Segment *segment_from_log(const Veil *veil, Str id, const StoredDoc *doc, Arena *scratch,
                                 Error *err)
{
    Document document = {.id = id, .routing = doc->routing, .source = doc->source};
    document_reparse(veil->whole->mapping, scratch, &document);
    return segment_of_document(&document, doc->state.stamp, scratch, err);
}

static bool matches_document(Veil *veil, Segment *segment, uint32_t number, bool lasts,
                             Arena *scratch, bool *matched, Error *err)
{
    View *view = arena_alloc(scratch, sizeof *view + sizeof(ViewSegment));
    uint32_t count = segment_doc_count(segment);
    view->items[view->len++] = (ViewSegment){segment, count, .live_count = count};
    if (lasts && veil->filter->known->is_steady) {
        const Matches *matches =
            find_matches(&(Finder){veil, view, .scratch = scratch}, 0, scratch, err);
        *matched = matches && (!matches->docs || window_has(&matches->docs[window_of(number)],
                                                            window_offset(number)));
        return matches != NULL;
    }
    /* A script must not come upon the nested objects of its neighbours. */
    WindowBits *alone = arena_array(scratch, WindowBits, window_count(count));
    window_add(&alone[window_of(number)], window_offset(number));
    view->items->live = view->items->disclosed = alone;
    view->items->live_count = view->items->disclosed_count = 1;
    const Weight *weight = bind_filter(veil, view, scratch, err);
    return weight &&
           weight_probe(weight, view->items, number, arena_create_child(scratch), matched, NULL,
                        err) &&
           segment_check(segment, err);
}

static bool test_document(Veil *veil, const DocReader *reader, Str id, StoredDoc *doc, Error *err)
{
    bool ok = open_filter(veil, err), matched = false;
    if (ok && veil->filter->known) {
        Arena *scratch = arena_create_child(veil->arena);
        uint32_t number = 0;
        Segment *stored = doc_reader_place(reader, &number);
        Segment *segment = stored ? stored : segment_from_log(veil, id, doc, scratch, err);
        ok = segment && (matches_document(veil, segment, number, stored, scratch, &matched, err) ||
                         blame_query(veil, err));
        arena_free(scratch);
    }
    if (!ok || !matched || !veil->filter->known)
        *doc = (StoredDoc){0};
    return ok;
}

bool veil_document(Veil *veil, const DocReader *reader, Str id, StoredDoc *doc, Error *err)
{
    for (; veil && doc->state.presence == DOC_LIVE; veil = veil->next)
        if (layer_hides_documents(veil) && !test_document(veil, reader, id, doc, err))
            return false;
    return true;
}
