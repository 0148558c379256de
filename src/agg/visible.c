#include "agg/visible.h"
#include "query/combine.h"
#include "query/narrow.h"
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
    return weight_narrow(visibility->filter, context_root(visibility->shard), segment, live, err);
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
