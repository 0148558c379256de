#include "agg/visible.h"
#include "query/combine.h"
#include "query/matcher.h"
#include "segment/level.h"
#include "shard/narrow.h"

typedef struct Visibility {
    const ShardContext *shard;
    const Weight *filter;
    const View *roots;
} Visibility;

static bool keep_matches(void *context, const ViewSegment *segment, WindowBits *live, Error *err)
{
    const Visibility *visibility = context;
    const ShardContext *root = context_root(visibility->shard);
    Arena *arena = arena_create_child(root->arena);
    Matcher *matcher = weight_matcher(visibility->filter, segment, arena, err);
    bool ok = matcher != NULL;
    for (uint32_t window = 0; ok && window < window_count(segment->doc_count); window++) {
        if (matcher_next_window(matcher, window) == window)
            matcher_match(matcher, window, &live[window]);
        else
            window_clear(&live[window]);
        ok = context_check(root, err);
    }
    arena_free(arena);
    return ok;
}

static bool keep_descendants(void *context, const ViewSegment *segment, WindowBits *live,
                             UNUSED Error *err)
{
    const Visibility *visibility = context;
    const ViewSegment *root = &visibility->roots->items[segment - visibility->shard->view->items];
    if (!root->live || segment->doc_count == 0)
        return true;
    LevelLink *link = level_link_create(visibility->shard->arena);
    level_link_bind(link, root->segment, segment->segment);
    memset(live, 0, window_count(segment->doc_count) * sizeof *live);
    level_link_expand(link, root->live, live);
    return true;
}

const View *visible_view(const ShardContext *shard, const Query *filter, Error *err)
{
    const ShardContext *root = context_root(shard);
    Visibility visibility = {.shard = shard, .roots = root->view};
    if (root->filter)
        filter = filter ? query_filtered(shard->arena, filter, root->filter) : root->filter;
    if (filter && !(visibility.filter = query_bind(filter, root, false, err)))
        return NULL;
    if (filter)
        visibility.roots = view_narrow(root->view, keep_matches, &visibility, shard->arena, err);
    if (!visibility.roots || shard->level.len == 0)
        return visibility.roots;
    return view_narrow(shard->view, keep_descendants, &visibility, shard->arena, err);
}
