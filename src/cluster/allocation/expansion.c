#include "cluster/allocation/expansion.h"
#include "cluster/allocation/filter.h"
#include "cluster/allocation/settings.h"
#include "cluster/index_settings.h"

typedef struct ReplicaRange {
    int64_t least, most;
} ReplicaRange;

/* False for `false` too. */
static bool read_range(const Settings *settings, ReplicaRange *range)
{
    Str upper = setting_str(&setting_auto_expand_replicas, settings), lower;
    range->most = INT64_MAX;
    if (!str_split_next(&upper, '-', &lower) || !str_to_int64(lower, &range->least) ||
        !(str_is(upper, "all") || str_to_int64(upper, &range->most)))
        return false;
    range->most = MIN(range->most, setting_replica_count.max);
    return range->least <= range->most;
}

static int clamp(ReplicaRange range, int64_t count)
{
    return (int)MIN(MAX(count, range.least), range.most);
}

static void put_count(Settings *settings, int count, Arena *arena)
{
    settings_put(arena, settings, str_from(setting_replica_count.name),
                 arena_format(arena, "%d", count));
}

bool expansion_clamp(Settings *settings, Arena *arena, Error *err)
{
    ReplicaRange range;
    Str text = setting_str(&setting_auto_expand_replicas, settings);
    if (str_is(text, "false"))
        return true;
    if (!read_range(settings, &range))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "failed to parse [%s] from value: [%.*s]",
                         setting_auto_expand_replicas.name, STR_ARG(text));
    put_count(settings, clamp(range, setting_int(&setting_replica_count, settings)), arena);
    return true;
}

/* The replicas that the index should have: one on each further node that its filters and the
 * cluster's allow. `settings` are the cluster's. */
static int expansion_replicas(const IndexMeta *meta, const Members *members,
                              const Settings *settings, Arena *arena)
{
    ReplicaRange range;
    if (!read_range(&meta->settings, &range))
        return meta->replica_count;
    Filters common = filters_read(settings, STR(CLUSTER_ALLOCATION), arena);
    Filters own = filters_read(&meta->settings, STR(INDEX_ALLOCATION), arena);
    int64_t nodes = 0;
    VEC_FOR_EACH(member, members)
        nodes += !filters_refusal(&common, member) && !filters_refusal(&own, member);
    return clamp(range, nodes - 1);
}

void expansion_apply(IndexMeta *meta, const Members *members, const Settings *settings,
                     Arena *arena)
{
    int count = expansion_replicas(meta, members, settings, arena);
    if (count == meta->replica_count)
        return;
    meta->replica_count = count;
    put_count(&meta->settings, count, meta->arena);
}

IndexMetaList expansion_due(const ClusterState *state, const Settings *settings, Arena *arena)
{
    IndexMetaList due = {0};
    for (size_t at = 0; at < state->len; at++) {
        const IndexMeta *meta = state->items[at];
        if (expansion_replicas(meta, state->members, settings, arena) != meta->replica_count)
            vec_push(arena, &due, meta);
    }
    return due;
}
