/* One shard, as one request sees it. It outlives everything that is bound to it. */
#pragma once
#include "base/task.h"
#include "mapping/mapping.h"
#include "query/corpus.h"
#include "shard/view.h"

typedef struct ShardFault {
    _Atomic bool claimed;
    _Atomic(const Error *) error;
} ShardFault;

typedef struct ShardContext {
    Task *task;
    Arena *arena; /* For binding, which one thread does. Parallel pieces bring their own. */
    Str node_id, index_name; /* `alias:index` where another cluster asks. */
    int shard;
    uint32_t position;       /* Among the request's shards in this cluster. */
    uint32_t foreign_before; /* Shards of other clusters before it in a scroll or point in time. */
    const Mapping *mapping;
    const Settings *settings;
    const View *view;
    const struct Query *filter;     /* All that the request may see of the view, or NULL. */
    const struct Query *aggregated; /* The root documents that aggregations get; NULL for all. */
    /* Set where `view` is of a nested level: its path, and the context of the root documents. */
    Str level;
    const struct ShardContext *root;
    int64_t now_millis;
    const Corpus *corpus;   /* The statistics of all shards; NULL for the shard's own. */
    Corpus *gathering;      /* If set, binding notes in it the statistics that it uses. */
    bool keeps_absent;      /* Terms that no document has are bound like any others. */
    bool refuses_expensive; /* As `search.allow_expensive_queries` asks. */
    ShardFault fault;
} ShardContext;

static inline const ShardContext *context_root(const ShardContext *shard)
{
    return shard->root ? shard->root : shard;
}

/* What its own cluster calls an index. No name holds a colon. */
static inline Str index_without_cluster(Str name)
{
    size_t colon = str_find_last(name, ':');
    return colon == STR_NOT_FOUND ? name : str_skip(name, colon + 1);
}

/* For a matcher, which cannot return an error, on any thread. It goes on with made-up results, so
 * whoever runs matchers calls context_check before trusting them. The first failure counts. */
void context_fail(const ShardContext *shard, const Error *err);
/* That failure, or else task_check. */
bool context_check(const ShardContext *shard, Error *err);

/* For a kind of query that a context `refuses_expensive`. Returns false. */
bool error_expensive(Error *err, const char *kind);
