#include "search/group_hits.h"
#include "query/combine.h"

bool group_hits_search(const SearchOutcome *outer, const GroupSearch *search, const Hit *hit,
                       Arena *arena, SearchOutcome *inner, Error *err)
{
    const SearchRequest *asked = outer->request;
    const Query *group = collapse_group_query(asked->collapse, hit->values[asked->sort.len], arena);
    SearchRequest *request = arena_new(arena, SearchRequest);
    *request = (SearchRequest){.query = query_filtered(arena, asked->query, group),
                               .post_filter = asked->post_filter,
                               .from = search->hits.from,
                               .size = search->hits.size,
                               .sort = search->hits.sort,
                               .collapse = search->collapse,
                               .count_up_to = TOTAL_EXACT,
                               .track_scores = search->hits.track_scores,
                               .timeout_millis = -1,
                               .fetch = search->hits.fetch};
    if (search->collapse)
        request->fetch.collapse_field = search->collapse->key.field;

    SearchShard *shards = arena_copy(arena, outer->shards, outer->shard_count * sizeof *shards);
    SearchPartial *parts = arena_array(arena, SearchPartial, outer->shard_count);
    for (size_t i = 0; i < outer->shard_count; i++) {
        parts[i] = search_partial_empty();
        shards[i].context.arena = arena;
        SearchScope scope = {.request = request,
                             .corpus = shards[i].context.corpus,
                             .node_id = shards[i].context.node_id};
        bool has_failed = !shards[i].fetch.sort;
        if (!has_failed && !shard_search(&scope, &shards[i], &parts[i], err))
            return false;
    }
    *inner =
        (SearchOutcome){.request = request, .shards = shards, .shard_count = outer->shard_count};
    return search_partials_merge(request, parts, outer->shard_count, search_window(request), arena,
                                 &inner->partial, err);
}
