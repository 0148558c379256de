/* The documents of many terms, gathered into one bitset. Most searches stop after a few thousand
 * matches, so long lists are first read only a little way, and in full when that is not enough. */
#include "query/match/matchers.h"

typedef struct UnionMatcher {
    Matcher base;
    WindowBits *docs;
    uint32_t complete_end; /* Windows from here on lack the long lists. 0 until the first stage. */
    const Terms *terms;
    const TermInfo *long_lists;
    size_t long_count;
    Postings *postings;
} UnionMatcher;

enum {
    LONG_LIST_DOCS = 256,
    FIRST_STAGE_MATCHES = 24000,
    /* The first stage is left out unless it is at most this fraction of the segment. */
    FIRST_STAGE_DIVISOR = 8,
};

static void add_long_lists(UnionMatcher *set, uint32_t from)
{
    uint32_t windows = set->base.window_count;
    uint64_t stage = (uint64_t)windows * FIRST_STAGE_MATCHES / MAX(set->base.cost, 1) + 1;
    bool staged = set->complete_end == 0 && stage <= windows / FIRST_STAGE_DIVISOR;
    uint32_t end = set->complete_end = staged ? MIN(from + (uint32_t)stage, windows) : windows;
    for (size_t i = 0; i < set->long_count; i++) {
        postings_open(set->postings, set->terms, &set->long_lists[i]);
        if (!staged) {
            postings_add_all(set->postings, set->docs);
            continue;
        }
        for (uint32_t window = from; (window = postings_next_window(set->postings, window)) < end;
             window++)
            postings_add_window(set->postings, window, &set->docs[window]);
    }
}

static const WindowBits *union_window(Matcher *matcher, uint32_t window)
{
    UnionMatcher *set = (UnionMatcher *)matcher;
    if (window >= set->complete_end)
        add_long_lists(set, window);
    return &set->docs[window];
}

static uint32_t union_next_window(Matcher *matcher, uint32_t from)
{
    for (; from < matcher->window_count; from++)
        if (!window_is_empty(union_window(matcher, from)))
            return from;
    return NO_WINDOW;
}

static void union_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    window_and(docs, union_window(matcher, window));
}

/* So few documents that most windows have none, and get no bits. */
typedef struct SparseMatcher {
    Matcher base;
    WindowBits **docs;
} SparseMatcher;

static uint32_t sparse_next_window(Matcher *matcher, uint32_t from)
{
    WindowBits *const *docs = ((SparseMatcher *)matcher)->docs;
    while (from < matcher->window_count && !docs[from])
        from++;
    return from < matcher->window_count ? from : NO_WINDOW;
}

static void sparse_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    const WindowBits *own = ((SparseMatcher *)matcher)->docs[window];
    if (own)
        window_and(docs, own);
    else
        window_clear(docs);
}

static SparseMatcher *sparse_create(Workspace *workspace, uint64_t cost)
{
    static const MatcherType type = {.next_window = sparse_next_window, .match = sparse_match};
    SparseMatcher *set = matcher_create(workspace, &type, sizeof *set, cost);
    set->docs = arena_array(workspace->arena, WindowBits *, set->base.window_count);
    return set;
}

static WindowBits *sparse_window(SparseMatcher *set, uint32_t window, Arena *arena)
{
    if (!set->docs[window])
        set->docs[window] = arena_new(arena, WindowBits);
    return set->docs[window];
}

Matcher *matcher_of_docs(Workspace *workspace, const uint32_t *docs, size_t count)
{
    SparseMatcher *set = sparse_create(workspace, count);
    for (size_t i = 0; i < count; i++)
        window_add(sparse_window(set, window_of(docs[i]), workspace->arena),
                   window_offset(docs[i]));
    return &set->base;
}

static Matcher *sparse_union(Workspace *workspace, const Terms *terms, const TermInfo *infos,
                             size_t count, uint64_t cost)
{
    SparseMatcher *set = sparse_create(workspace, cost);
    uint32_t end = set->base.window_count;
    Postings *postings = postings_create(workspace->arena);
    for (size_t i = 0; i < count; i++) {
        postings_open(postings, terms, &infos[i]);
        for (uint32_t window = 0; (window = postings_next_window(postings, window)) < end; window++)
            postings_add_window(postings, window, sparse_window(set, window, workspace->arena));
    }
    return &set->base;
}

Matcher *matcher_of_union(Workspace *workspace, const Terms *terms, TermInfo *infos, size_t count,
                          Task *task, Error *err)
{
    static const MatcherType type = {.next_window = union_next_window, .match = union_match};
    uint64_t cost = 0;
    for (size_t i = 0; i < count; i++)
        cost += infos[i].doc_freq;
    if (cost < window_count(workspace->segment->doc_count) / 2)
        return sparse_union(workspace, terms, infos, count, cost);
    UnionMatcher *set = matcher_create(workspace, &type, sizeof *set, cost);
    set->docs = arena_try_alloc(workspace->arena, set->base.window_count * sizeof(WindowBits),
                                "matching documents", err);
    if (!set->docs)
        return NULL;
    set->terms = terms;
    set->long_lists = infos;
    set->postings = postings_create(workspace->arena);
    for (size_t i = 0; i < count; i++) {
        if (infos[i].doc_freq >= LONG_LIST_DOCS) {
            infos[set->long_count++] = infos[i];
            continue;
        }
        if (!task_check(task, err))
            return NULL;
        postings_open(set->postings, terms, &infos[i]);
        postings_add_all(set->postings, set->docs);
    }
    return &set->base;
}
