/* `matched_queries`: which of the named queries a hit matches. Each hit is looked up by itself,
 * until a segment has had so many that one pass over it is cheaper. */
#include "fetch/relevance.h"
#include "query/explain/explain.h"
#include "query/matcher.h"

enum { PROBES_BEFORE_PASS = 32 };

typedef struct Named {
    Str name;
    const Weight *weight;
    WindowBits **matches; /* By segment; NULL until its pass. */
} Named;

typedef struct MatchedQueries {
    VEC(Named) queries;
    bool scored;
    uint32_t *hit_counts; /* By segment. */
    Arena *scratch;
} MatchedQueries;

static bool bind(const void *spec, const FetchScope *scope, void **state, Error *err)
{
    const ShardContext *shard = scope->shard;
    StrMap by_name = {0};
    query_add_named(scope->query, shard->arena, &by_name);
    if (scope->post_filter)
        query_add_named(scope->post_filter, shard->arena, &by_name);
    VEC_FOR_EACH(query, &scope->rescorers)
        query_add_named(*query, shard->arena, &by_name);
    if (by_name.len == 0)
        return true;
    MatchedQueries all = {.scored = spec != NULL};
    VEC_FOR_EACH(entry, &by_name) {
        Named named = {entry->key, query_bind(entry->value, shard, all.scored, err),
                       arena_array(shard->arena, WindowBits *, shard->view->len)};
        if (!named.weight)
            return false;
        vec_push(shard->arena, &all.queries, named);
    }
    all.hit_counts = arena_array(shard->arena, uint32_t, shard->view->len);
    all.scratch = arena_create_child(shard->arena);
    *state = arena_copy(shard->arena, &all, sizeof all);
    return true;
}

static WindowBits *match_segment(const Named *named, const FetchedDoc *doc, Arena *scratch,
                                 Error *err)
{
    arena_reset(scratch);
    Matcher *matcher = weight_matcher(named->weight, doc->segment, scratch, err);
    uint32_t windows = window_count(doc->segment->doc_count);
    WindowBits *matches =
        matcher ? arena_try_alloc(doc->shard->arena, windows * sizeof *matches, "named query", err)
                : NULL;
    for (uint32_t window = 0; matches && (window = matcher_next_window(matcher, window)) < windows;
         window++) {
        view_live_window(doc->segment, window, &matches[window]);
        matcher_match(matcher, window, &matches[window]);
        if (!context_check(doc->shard, err))
            return NULL;
    }
    return matches;
}

static bool probe(MatchedQueries *all, Named *named, const FetchedDoc *doc, bool *matched,
                  float *score, Error *err)
{
    size_t at = (size_t)(doc->segment - doc->shard->view->items);
    if (!named->matches[at] && all->hit_counts[at] > PROBES_BEFORE_PASS &&
        !(named->matches[at] = match_segment(named, doc, all->scratch, err)))
        return false;
    if (named->matches[at]) {
        *matched = window_has(&named->matches[at][window_of(doc->doc)], window_offset(doc->doc));
        if (!*matched || !all->scored || weight_constant_score(named->weight, score))
            return true;
    }
    return weight_probe(named->weight, doc->segment, doc->doc, all->scratch, matched,
                        all->scored ? score : NULL, err);
}

static bool write(void *state, FetchedDoc *doc, JsonWriter *out, Error *err)
{
    MatchedQueries *all = state;
    all->hit_counts[doc->segment - doc->shard->view->items]++;
    bool any = false;
    VEC_FOR_EACH(named, &all->queries) {
        bool matched;
        float score = 0;
        if (!probe(all, named, doc, &matched, &score, err))
            return false;
        if (!matched)
            continue;
        if (!any)
            (all->scored ? json_put_object : json_put_array)(out, "matched_queries");
        any = true;
        (all->scored ? json_key_str : json_string)(out, named->name);
        if (all->scored)
            json_float(out, score);
    }
    if (any)
        (all->scored ? json_end_object : json_end_array)(out);
    return true;
}

const FetchPart matched_queries_part = {(const char *const[]){"include_named_queries_score", NULL},
                                        fetch_read_switch, bind, write};
