/* A state as the allocator sees it: the load of each node, and where the copies of each shard sit.
 * Loads count a move as done from its start. Edits go to drafts, and the counts follow them. */
#pragma once
#include "cluster/allocation/filter.h"
#include "cluster/allocation/settings.h"
#include "cluster/copy_status.h"
#include "cluster/state.h"

typedef struct Host {
    const Member *member;
    int copies, primaries;
    int incoming, outgoing; /* Recoveries under way. */
    int index_copies;       /* Read with host_index_copies. */
    uint32_t focus;
    const Filter *refusal; /* Of the cluster's filters. */
    bool is_past_low, is_past_high;
    int *zones; /* For each kind of zone, the number of its own; -1 if it has none. */
} Host;

typedef struct Seat {
    const Copy *copy;
    Host *host; /* NULL while its node is away. */
    bool is_active;
    bool is_leaving; /* Another copy will replace it. */
    /* It has failed too often to count. It stays in the route, so that no other is tried there. */
    bool is_given_up;
} Seat;

typedef struct IndexLayout IndexLayout;

typedef struct ShardLayout {
    IndexLayout *index;
    const ShardRoute *route;
    VEC(Seat) seats;     /* One for each copy of the route. */
    const Seat *primary; /* NULL unless it is active. */
    int number;
    bool is_moving, is_edited;
} ShardLayout;

/* Bits: the copies that the `enable` settings let be placed, or be rebalanced. */
enum { NEW_PRIMARIES = 1, OLD_PRIMARIES = 2, REPLICAS = 4 };

struct IndexLayout {
    const IndexMeta *meta;
    ShardLayout *items;
    size_t len;
    Filters filters;
    int copies_per_node; /* Not above 0 for no limit. */
    unsigned allocates, rebalances;
};

typedef struct ZoneKind {
    Str attribute;
    int count; /* The values that nodes have, and the forced ones. */
} ZoneKind;

typedef struct Layout {
    Arena *arena;
    const Members *members;
    VEC(Host) hosts; /* In the order of the members. */
    StrMap hosts_by_id;
    VEC(IndexLayout) indices; /* In the order of the state. */
    VEC(ZoneKind) zone_kinds;
    int copies_per_node, incoming_max, outgoing_max, moves_max;

    int moves, handovers; /* Under way. */
    const IndexLayout *focused;
    uint32_t focus;
    RouteEdits edits; /* In the order in which they began. */
} Layout;

/* `settings` are the cluster's. It points into both. */
Layout *layout_create(const ClusterState *state, const Settings *settings, Arena *arena);
/* NULL when there is none. */
Host *layout_host(const Layout *layout, Str id);
const Seat *shard_seat_on(const ShardLayout *shard, const Host *host);

static inline bool seat_stays(const Seat *seat)
{
    return !seat->is_leaving && !seat->is_given_up;
}

/* Makes host_index_copies count the copies of this index. Free if it does already. */
void layout_focus(Layout *layout, const IndexLayout *index);

static inline int host_index_copies(const Layout *layout, const Host *host)
{
    return host->focus == layout->focus ? host->index_copies : 0;
}

/* Counts a copy of the focused index that the host is to get once it has time. */
void layout_promise(Layout *layout, Host *host);

/* The draft to alter. Seats are void from then on; ending the edit makes new ones. */
ShardRoute *layout_begin_edit(Layout *layout, ShardLayout *shard);
void layout_end_edit(Layout *layout, ShardLayout *shard);

/* Whole edits. `replaces` may be empty. */
void layout_add_copy(Layout *layout, ShardLayout *shard, const Host *host, Str replaces);
void layout_drop_copy(Layout *layout, ShardLayout *shard, Str id);
void layout_promote(Layout *layout, ShardLayout *shard, const Seat *seat);
void layout_set_successor(Layout *layout, ShardLayout *shard, Str id);
void layout_set_replaces(Layout *layout, ShardLayout *shard, Str id, Str replaces);
