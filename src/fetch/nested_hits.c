/* `inner_hits` of nested queries: for each hit, a small search among its own nested documents. */
#include "base/map.h"
#include "collect/top.h"
#include "fetch/inner_hits.h"
#include "query/matcher.h"
#include "query/nested.h"
#include "segment/level.h"
#include <math.h>

typedef struct InnerSearch {
    InnerHits inner;
    const ShardContext *level;
    const Weight *weight;
    FetchPlan fetch;
    HitWriter *writer;
    /* The matcher serves the next hit too, unless that lies behind it. */
    Arena *matcher_arena;
    Matcher *matcher;
    const ViewSegment *matcher_segment;
    uint32_t matcher_window;
} InnerSearch;

typedef VEC(InnerSearch *) InnerSearches;

static bool bind_search(InnerSearch *search, const InnerHitsClause *clause,
                        const NestedObject *object, const ShardContext *shard, Error *err)
{
    const InnerHits *inner = &search->inner;
    const ShardContext *level = search->level = context_at_level(shard, object, err);
    const SortPlan *sort = level ? sort_bind(inner->sort, level, err) : NULL;
    FetchScope scope = {.shard = level, .query = clause->query, .options = &inner->fetch};
    search->writer = hit_writer_create(&inner->fetch, shard->arena);
    search->matcher_arena = arena_create_child(shard->arena);
    return sort &&
           (search->weight = query_bind(clause->query, level, inner_hits_are_scored(inner), err)) &&
           fetch_bind(&scope, sort, &search->fetch, err);
}

static bool read_clause(InnerHits *inner, const InnerHitsClause *clause, const ShardContext *shard,
                        StrMap *names, Error *err)
{
    if (!inner_hits_parse(shard->arena, clause->definition, inner, err))
        return false;
    if (inner->collapse)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[collapse] is not supported in the [inner_hits] of a [nested] query");
    inner->name = inner->name.len ? inner->name : clause->path;
    if (str_map_get(names, inner->name))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[inner_hits] already contains an entry for key [%.*s]",
                         STR_ARG(inner->name));
    str_map_put(shard->arena, names, inner->name, inner);
    return inner_hits_check_window(inner, shard->settings, err);
}

static bool bind(UNUSED const void *spec, const FetchScope *scope, void **state, Error *err)
{
    const ShardContext *shard = scope->shard;
    InnerSearches searches = {0};
    StrMap names = {0};
    for (const InnerHitsClause *clause = scope->query ? query_inner_hits(scope->query) : NULL;
         clause; clause = clause->next) {
        InnerSearch *search = arena_new(shard->arena, InnerSearch);
        if (!read_clause(&search->inner, clause, shard, &names, err))
            return false;
        /* The query itself has refused an unmapped path, unless it was told to ignore that. */
        const NestedObject *object = mapping_nested(shard->mapping, clause->path);
        if (!object)
            continue;
        if (!bind_search(search, clause, object, shard, err))
            return false;
        vec_push(shard->arena, &searches, search);
    }
    if (searches.len)
        *state = arena_copy(shard->arena, &searches, sizeof searches);
    return true;
}

static bool position_matcher(InnerSearch *search, const ViewSegment *segment, DocRange range,
                             Error *err)
{
    if (!search->matcher || segment != search->matcher_segment ||
        window_of(range.first) < search->matcher_window) {
        arena_reset(search->matcher_arena);
        search->matcher = weight_matcher(search->weight, segment, search->matcher_arena, err);
    }
    search->matcher_segment = segment;
    search->matcher_window = window_of(range.end - 1);
    return search->matcher != NULL;
}

static bool find_hits(InnerSearch *search, const FetchedDoc *doc, InnerResult *result, Error *err)
{
    const InnerHits *inner = &search->inner;
    const ViewSegment *segment = context_segment_at(search->level, doc->shard, doc->segment);
    DocRange range = level_descendants(doc->segment->segment, segment->segment,
                                       (DocRange){doc->doc, doc->doc + 1});
    if (range.first == range.end)
        return true;
    if (!position_matcher(search, segment, range, err))
        return false;
    TopSpec spec = {.plan = search->fetch.sort,
                    .size = inner->size ? (size_t)inner->from + (size_t)inner->size : 0,
                    .scored = inner->size && inner_hits_are_scored(inner),
                    .fixed_score = NAN};
    TopCollector *top = spec.size ? top_create(&spec, doc->scratch) : NULL;
    if (top)
        top_enter_segment(top, segment);
    for (uint32_t window = window_of(range.first); window_base(window) < range.end; window++) {
        WindowBits docs;
        float scores[WINDOW_DOCS];
        doc_range_window(range, window, &docs);
        if (matcher_next_window(search->matcher, window) != window)
            continue;
        matcher_match(search->matcher, window, &docs);
        result->total += window_population(&docs);
        if (spec.scored) {
            matcher_score(search->matcher, window, &docs, scores);
            WINDOW_FOR_EACH(offset, &docs)
                result->max_score = fmaxf(result->max_score, scores[offset]);
        }
        if (top && !window_is_empty(&docs))
            top_collect(top, window, &docs, spec.scored ? scores : NULL);
    }
    if (top)
        result->hits = top_finish(top);
    if (!inner->track_scores && !sort_is_relevance(inner->sort)) {
        result->max_score = NAN;
        VEC_FOR_EACH(hit, &result->hits)
            hit->score = NAN;
    }
    return context_check(search->level, err);
}

static bool write(void *state, FetchedDoc *doc, JsonWriter *out, Error *err)
{
    const InnerSearches *searches = state;
    json_put_object(out, "inner_hits");
    for (size_t i = searches->len; i-- > 0;) {
        InnerSearch *search = searches->items[i];
        InnerResult result = {.max_score = NAN};
        hit_writer_set_total_as_int(search->writer, doc->total_as_int);
        json_key_str(out, search->inner.name);
        json_begin_object(out);
        if (!find_hits(search, doc, &result, err) ||
            !inner_hits_write(&search->inner, &result, search->writer, &search->fetch, out, err))
            return false;
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

const FetchPart nested_hits_part = {.bind = bind, .write = write};
