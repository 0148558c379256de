#include "search/group_hits.h"
#include "query/combine.h"

const SearchRequest *group_hits_request(const SearchRequest *outer, size_t search, SortValue group,
                                        Arena *arena)
{
    const GroupSearch *inner = &outer->collapse->inner_hits.items[search];
    const Query *filter = collapse_group_query(outer->collapse, group, arena);
    SearchRequest *request = arena_new(arena, SearchRequest);
    *request = (SearchRequest){.query = query_filtered(arena, outer->query, filter),
                               .post_filter = outer->post_filter,
                               .from = inner->hits.from,
                               .size = inner->hits.size,
                               .sort = inner->hits.sort,
                               .collapse = inner->collapse,
                               .count_up_to = TOTAL_EXACT,
                               .track_scores = inner->hits.track_scores,
                               .timeout_millis = -1,
                               .fetch = inner->hits.fetch};
    if (inner->collapse)
        request->fetch.collapse_field = inner->collapse->key.field;
    return request;
}

const SearchRequest **group_hits_forms(const SearchRequest *outer, Arena *arena)
{
    size_t count = search_group_searches(outer);
    const SearchRequest **forms = arena_array(arena, const SearchRequest *, count);
    for (size_t i = 0; i < count; i++)
        forms[i] = group_hits_request(outer, i, (SortValue){.type = SORT_NO_TERM}, arena);
    return forms;
}

size_t group_hits_value_count(const SearchRequest *outer, size_t search)
{
    const GroupSearch *inner = &outer->collapse->inner_hits.items[search];
    return inner->hits.sort.len + (inner->collapse != NULL);
}
