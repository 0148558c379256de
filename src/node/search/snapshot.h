/* The shards that a search reads: a view of each that is read here, and the node of each other. */
#pragma once
#include "node/index/indices.h"
#include "node/search/preference.h"
#include "node/search/written_query.h"
#include "search/request.h"

/* `ccs_minimize_roundtrips`: see federation/search.h. */
typedef enum RoundTrips { TRIPS_BY_COST, TRIPS_ONE, TRIPS_TWO } RoundTrips;

/* Follows a search across clusters, on the search's thread: once when it has been sent, and after
 * each cluster's answer or failure, but for the last one of a search that goes on to its end.
 * `so_far` has `clusters`, and the totals, aggregations and suggestions of those that have
 * answered, but no hits. It is valid only during the call, and may be given to
 * search_response_create once. A search of this cluster alone calls nothing. */
struct SearchOutcome;
typedef struct SearchWatcher {
    void (*report)(void *context, const struct SearchOutcome *so_far);
    void *context;
} SearchWatcher;

/* Where a search runs. */
typedef struct SearchTarget {
    StrList indices;
    IndicesOptions options;
    StrList routing;
    Str preference;
    bool allow_partial;
    bool shares_statistics; /* `dfs_query_then_fetch` */
    RoundTrips round_trips;
    SearchWatcher watcher; /* Zeroed for none. */
    Str alias;             /* By which the cluster that asks knows this one, if another does. */
} SearchTarget;

typedef struct ShardSnapshot {
    Str index_name;
    int number;
    uint32_t position; /* Among all shards of the search. */
    Str node;          /* The peer that is to read it; empty if it is read here, or has failed. */
    const View *view;  /* If it is read here. */
    const Error *failure;
    bool hides_documents; /* From the caller for whom the view was taken. */

    /* A shard that is known only from the id of a pin has none of these. */
    const IndexMeta *meta;
    Str far_name;    /* `alias:index`, if another cluster asks. */
    int rank, peers; /* Its place among the chosen shards of its index, and their number. */
    const WrittenQuery *filter; /* Of the aliases by which it was named; NULL for none. */
    Index *index;               /* NULL once the snapshot outlives its hold on the index. */
    int64_t revision;           /* Of the metadata by which its copy was chosen. */
    const struct Setback *setbacks;
    struct LookAhead *ahead; /* In the pin of a scroll. */
} ShardSnapshot;

typedef enum PinKind {
    PIN_SCROLL,
    PIN_POINT_IN_TIME,
    PIN_JOB,    /* These serve a request that may run on another node, */
    PIN_SEARCH, /* and go when that node does. */
    PIN_LEDGER,
    PIN_KIND_COUNT,
} PinKind;

/* How a peer comes by the views of its shards. */
typedef struct Grip {
    PinKind kind;
    Str id;     /* Of its pin. Empty for none. */
    bool opens; /* It takes new views, rather than those of the pin. */
    int64_t keep_alive_millis;
    Slicing slicing;
    bool shares_views;
} Grip;

/* By shard number and then by index name, which is the order in which hits break ties. */
typedef struct Snapshot {
    ShardSnapshot *items;
    size_t len, capacity;
    struct Placement *placement; /* NULL unless other copies could take the place of these. */
    Grip grip;
} Snapshot;

typedef VEC(Snapshot) Snapshots;

/* Chooses a copy of each of the target's shards, and takes the views of those that are here, held
 * by `arena`. If nothing but the matches of one query matters, `query` is that, and shards that its
 * routing field rules out are left out. */
bool snapshot_take(Node *node, const SearchTarget *target, const Json *query, Task *task,
                   Arena *arena, Snapshot *snapshot, Error *err);
/* The same, but only `holder` keeps the indices open. Call snapshot_detach before freeing it. */
bool snapshot_take_apart(Node *node, const SearchTarget *target, const Json *query, Task *task,
                         Arena *holder, Arena *arena, Snapshot *snapshot, Error *err);
void snapshot_detach(Snapshot *snapshot, Arena *arena);

/* For a caller that picks shards itself. A shard needs its `index` and `number`. */
Snapshot snapshot_begin(Node *node, const Preference *preference, Task *task, Arena *arena);
bool snapshot_add(Snapshot *snapshot, ShardSnapshot shard, Task *task, Arena *arena, Error *err);
/* Takes this node's view of the shard, as the caller may see it, or notes why there is none. */
void snapshot_view_here(ShardSnapshot *shard, Task *task, Arena *arena);

/* Drops the other shards, and gives these new positions. */
void snapshot_keep(Snapshot *snapshot, bool (*keeps)(const ShardSnapshot *, const void *),
                   const void *context);
/* Copies of the shards, by node: first those that need no peer, if there are any. */
Snapshots snapshot_split(const Snapshot *snapshot, Arena *arena);
/* Gives the snapshot a list of shards of its own, which it may alter. */
void snapshot_unshare(Snapshot *snapshot, Arena *arena);
/* Narrows the views to one slice, here and on peers: see slicing_apply. */
bool snapshot_cut(Snapshot *snapshot, const Slicing *slicing, bool shares_views, Task *task,
                  Arena *arena, Error *err);

ShardContext snapshot_context(const ShardSnapshot *shard, int64_t now_millis, Task *task,
                              Arena *arena);
/* Whether the statistics of a shard leave room for a match of `filter`. */
bool shard_may_match(const ShardContext *context, const Query *filter, bool *may, Error *err);
