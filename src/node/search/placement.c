#include "node/search/placement.h"
#include "base/breaker.h"
#include "base/clock.h"
#include "base/hash.h"
#include "node/node.h"
#include "node/transport/transport.h"

enum { CATCH_UP_MILLIS = 1000 };

/* A copy that has failed the request. */
typedef struct Setback {
    Str node;
    const Error *failure;
    const struct Setback *earlier;
} Setback;

typedef struct Candidate {
    Str id;
    PeerLoad load;
    uint64_t lot;
    bool is_self, is_asked;
} Candidate;

struct Placement {
    Node *node;
    Task *task;
    Arena *arena;
    Preference preference;
    const Members *members;
    /* Without its lease, a node may not have heard that its copies have fallen out of sync. */
    bool trusts_itself;
    uint64_t seed;
    StrMap candidates; /* By their ids. */
};

bool node_is_alone(const Node *node)
{
    return transport_url(node->transport).len == 0;
}

Placement *placement_create(Node *node, const Preference *preference, Task *task, Arena *arena)
{
    if (node_is_alone(node))
        return NULL;
    Placement *placement = arena_new(arena, Placement);
    *placement = (Placement){.node = node,
                             .task = task,
                             .arena = arena,
                             .preference = *preference,
                             .members = cluster_state(node->cluster, arena)->members,
                             .trusts_itself = cluster_store_status(node->cluster).holds_lease,
                             .seed = preference->kind == PREFER_SAME_COPIES
                                         ? hash_bytes(preference->text.ptr, preference->text.len, 0)
                                         : (uint64_t)clock_nanos()};
    return placement;
}

static Candidate *candidate_of(Placement *placement, Str id, Arena *arena)
{
    Candidate *candidate = str_map_get(&placement->candidates, id);
    if (candidate)
        return candidate;
    candidate = arena_new(placement->arena, Candidate);
    *candidate = (Candidate){arena_copy_str(arena, id), peer_load(placement->node, id),
                             hash_bytes(id.ptr, id.len, placement->seed),
                             .is_self = str_is(id, placement->node->id)};
    str_map_put(placement->arena, &placement->candidates, candidate->id, candidate);
    return candidate;
}

/* Lower is nearer. Each further node costs a call, so one that is asked anyway comes first. */
static int distance(const Placement *placement, const Candidate *candidate)
{
    if (candidate->is_self)
        return placement->trusts_itself ? 0 : 3;
    return candidate->is_asked ? 1 : 2;
}

static bool is_better(const Placement *placement, const Candidate *a, const Candidate *b)
{
    const Preference *preference = &placement->preference;
    int order = COMPARE(b->load.reachable, a->load.reachable);
    if (!order)
        order = COMPARE(preference_names(preference, b->id), preference_names(preference, a->id));
    if (!order && preference->kind != PREFER_SAME_COPIES) {
        order = COMPARE(distance(placement, a), distance(placement, b));
        order = order ? order : COMPARE(a->load.in_flight, b->load.in_flight);
    }
    return order ? order < 0 : a->lot < b->lot;
}

static bool has_failed(const ShardSnapshot *shard, Str node)
{
    for (const Setback *setback = shard->setbacks; setback; setback = setback->earlier)
        if (str_equals(setback->node, node))
            return true;
    return false;
}

static Candidate *best_copy(Placement *placement, const ShardSnapshot *shard,
                            const ShardRoute *route, Arena *arena)
{
    Candidate *best = NULL;
    VEC_FOR_EACH(copy, &route->copies) {
        bool serves = str_is(copy->node, placement->node->id)
                          ? copy->in_sync
                          : copy_is_active(copy, placement->members);
        if (!serves || !preference_permits(&placement->preference, copy->node) ||
            has_failed(shard, copy->node))
            continue;
        Candidate *candidate = candidate_of(placement, copy->node, arena);
        if (!best || is_better(placement, candidate, best))
            best = candidate;
    }
    return best;
}

static void note_setback(ShardSnapshot *shard, Str node, const Error *failure, Arena *arena)
{
    Setback setback = {node, failure, shard->setbacks};
    shard->setbacks = arena_copy(arena, &setback, sizeof setback);
}

void error_no_copy(Error *err, const ShardSnapshot *shard)
{
    error_set(err, ERR_SHARD_UNAVAILABLE, "no copy of shard [%.*s][%d] is available",
              STR_ARG(shard->index_name), shard->number);
    error_locate(err, shard->index_name, shard->number);
}

static void place(Placement *placement, ShardSnapshot *shard, const ShardRoute *route, Arena *arena)
{
    shard->revision = MAX(route->revision, shard->meta->revision);
    for (Candidate *best; (best = best_copy(placement, shard, route, arena));) {
        shard->failure = NULL;
        if (!best->is_self) {
            best->is_asked = true;
            shard->node = best->id;
            return;
        }
        snapshot_view_here(shard, placement->task, arena);
        if (shard->view)
            return;
        note_setback(shard, best->id, shard->failure, arena);
    }
    if (shard->setbacks) {
        shard->failure = shard->setbacks->failure;
    } else {
        Error *failure = arena_new(arena, Error);
        error_no_copy(failure, shard);
        shard->failure = failure;
    }
}

bool placement_choose(Placement *placement, ShardSnapshot *shard, Arena *arena, Error *err)
{
    shard->meta = index_meta(shard->index, arena);
    shard->index_name = shard->meta->name;
    const ShardRoute *route = index_route(shard->index, shard->number, placement->arena);
    const Preference *preference = &placement->preference;
    bool possible = preference->kind != PREFER_ONLY_NODES;
    VEC_FOR_EACH(copy, &route->copies)
        possible = possible || preference_names(preference, copy->node);
    if (!possible)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "no data nodes with criteria [%.*s] found for shard: [%.*s][%d]",
                         STR_ARG(preference->text), STR_ARG(shard->index_name), shard->number);
    place(placement, shard, route, arena);
    /* It may have left this node between the look at its route and the taking of its view. */
    if (shard->failure && shard->setbacks)
        place(placement, shard, index_route(shard->index, shard->number, placement->arena), arena);
    return true;
}

bool failure_is_of_copy(const Error *failure)
{
    return error_kind_status(failure->kind) >= 500 && failure->kind != ERR_TIMEOUT;
}

bool overload_can_be_avoided(const Snapshot *whole, const Snapshot *part, const Error *failure)
{
    Placement *placement = whole->placement;
    Refusal refusal;
    if (!placement || !(failure->kind == ERR_REJECTED ||
                        (breaker_read_refusal(failure, &refusal) && !refusal.is_permanent)))
        return false;
    VEC_FOR_EACH(shard, part) {
        ShardSnapshot trial = *shard;
        trial.setbacks = &(Setback){shard->node, failure, shard->setbacks};
        const ShardRoute *route = index_route(shard->index, shard->number, placement->arena);
        if (!best_copy(placement, &trial, route, placement->arena))
            return false;
    }
    return true;
}

static void place_anew(Placement *placement, ShardSnapshot *shard, Arena *arena)
{
    placement->members = cluster_state(placement->node->cluster, placement->arena)->members;
    place(placement, shard, index_route(shard->index, shard->number, placement->arena), arena);
}

void snapshot_retreat(Snapshot *snapshot, uint32_t position, const Error *failure, int64_t revision,
                      Arena *arena)
{
    ShardSnapshot *shard = &snapshot->items[position];
    Placement *placement = snapshot->placement;
    Error *located = arena_copy(arena, failure, sizeof *failure);
    error_locate(located, shard->index_name, shard->number);
    Str failed = shard->node;
    shard->node = STR_NONE;
    shard->view = NULL;
    shard->failure = located;
    if (!placement)
        return;
    note_setback(shard, failed.len ? failed : str_from(placement->node->id), located, arena);
    place_anew(placement, shard, arena);
    /* The peer knows of a move that has not been heard of here. */
    if (shard->failure && revision > shard->revision &&
        cluster_await_revision(placement->node->cluster, revision, CATCH_UP_MILLIS))
        place_anew(placement, shard, arena);
}
