/* Whoever holds some of a search's shards: this node, a peer, or a whole cluster. A search takes
 * all its holders through the same steps. Each step is begun on all of them before it is ended on
 * any, so that they work side by side. */
#pragma once
#include "codec/transfer.h"
#include "fetch/chunk.h"
#include "node/search/snapshot.h"
#include "search/shard_search.h"
#include "shard/get.h"

typedef enum HitForm {
    HITS_AS_JSON,
    HITS_AS_ADDRESSES, /* StoredHits without their sources. */
    HITS_AS_SOURCES,
} HitForm;

/* All that a holder is told about a search, but for its shards. */
typedef struct SearchOrder {
    SearchScope scope;
    int64_t now_millis;
    HitForm form;
    bool shares_statistics; /* They are summed first, unless the scope has them. */
    FetchWindow window;     /* Each node uses its own. */
    bool weighs_hits;       /* STEP_RANK also sets each holder's `weight`. */
    ShardPlaces places; /* Of a scroll or a point in time that spans clusters; otherwise none. */
} SearchOrder;

typedef struct StoredHit {
    Str id;
    StoredDoc doc;
} StoredHit;

typedef enum HolderStep {
    STEP_SURVEY, /* Only for shared statistics. */
    STEP_RANK,
    STEP_GROUPS, /* Only for the inner hits of `collapse`. */
    STEP_FETCH,
} HolderStep;

/* A hit that is to be fetched. */
typedef struct Pick {
    const Hit *hit;
    /* 0 for one of the search's own. Otherwise it is of the search (list - 1) % their number,
     * within this group. */
    uint32_t list;
    const SortValue *group;
} Pick;

typedef VEC(Pick) PickList;
typedef VEC(SortValue) GroupList;

/* Of a few hits that were fetched as a sample. */
typedef struct HitWeight {
    int64_t hits, bytes;
} HitWeight;

typedef struct Holder Holder;

typedef struct HolderType {
    /* Waits for no peer. */
    bool (*begin)(Holder *holder, HolderStep step, Error *err);

    bool (*end_survey)(Holder *holder, Corpus *sum, Error *err);
    bool (*end_rank)(Holder *holder, SearchPartial *partial, Error *err);
    /* One partial for each inner search of each group, in `arena`. */
    bool (*end_groups)(Holder *holder, Arena *arena, SearchPartial *partials, Error *err);
    bool (*end_fetch)(Holder *holder, Error *err);

    /* The rest go through the picks in their order. Before any is taken, this one may be called to
     * bring them here, so that the loss of the holder no longer matters. It adds to `bytes`. */
    bool (*secure_hit)(Holder *holder, size_t *bytes, Error *err);
    /* Leaves the hit's object open, and within it `inner_hits` if groups follow. */
    bool (*write_hit)(Holder *holder, JsonWriter *out, Error *err);
    /* Valid until the next call. */
    bool (*read_hit)(Holder *holder, StoredHit *stored, Error *err);
} HolderType;

struct Holder {
    const HolderType *type;
    Snapshot shards;
    const SearchOrder *order;
    Task *task;
    Arena *arena;

    /* After STEP_RANK: the newest route that it knows for a shard of which it lacks a copy. */
    int64_t revision;
    HitWeight weight;
    /* For STEP_GROUPS. */
    VEC(uint32_t) failed; /* The positions of the shards that failed in STEP_RANK. */
    GroupList groups;
    HitList heads; /* The best hit of each group, for a holder that fetches its own at once. */
    /* For STEP_FETCH. */
    PickList picks;
    bool fetches_again; /* Once these have been taken, so it keeps its views. */
};

/* The place of a shard in `holder->shards`, or SIZE_MAX. */
size_t holder_find(const Holder *holder, uint32_t position);
/* The shard that a failure names, or NULL. */
const ShardSnapshot *holder_find_failed(const Holder *holder, const Error *failure);

/* The same view, for another request or thread to bind in `arena`. */
SearchShard *search_shard_fork(const SearchShard *shard, Arena *arena);
HitWriter *holder_hit_writer(const Holder *holder, const SearchRequest *request, Arena *arena);
