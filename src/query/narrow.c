#include "query/narrow.h"
#include "query/matcher.h"

bool weight_narrow(const Weight *weight, const ShardContext *shard, const ViewSegment *segment,
                   WindowBits *docs, Error *err)
{
    Arena *arena = arena_create_child(shard->arena);
    Matcher *matcher = weight_matcher(weight, segment, arena, err);
    bool ok = matcher != NULL;
    for (uint32_t window = 0; ok && window < window_count(segment->doc_count); window++) {
        if (matcher_next_window(matcher, window) == window)
            matcher_match(matcher, window, &docs[window]);
        else
            window_clear(&docs[window]);
        ok = context_check(shard, err);
    }
    arena_free(arena);
    return ok;
}
