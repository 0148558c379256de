/* Snapshots that stay as they are for many searches: each node that reads a shard pins its view. */
#pragma once
#include "node/search/pins.h"
#include "node/transport/transport.h"

typedef struct PinSpec {
    const SearchTarget *target;       /* NULL for no shards. */
    const Json *routable_query;       /* As for snapshot_take. */
    const WrittenQuery *index_filter; /* Leaves out shards in which it cannot match. May be NULL. */
    Slicing slicing;
    int64_t keep_alive_millis;
    bool needs_all_shards;
} PinSpec;

/* Gives a new pin its id and its views, and opens it and those of peers. It stays claimed. `whole`
 * has the shards of all nodes, and lives in the pin's arena. */
bool pin_take(Node *node, Pin *pin, const PinSpec *spec, Task *task, Snapshot *whole, Error *err);
/* The shards of an id that a client gave, held by `arena`. */
bool pin_find(Node *node, PinKind kind, Str id, int64_t keep_alive_millis, Arena *arena,
              Snapshot *snapshot, Error *err);
/* For a request of this node that reads page after page: the views stay until `arena` is freed. The
 * spec's keep-alive is not used. */
bool snapshot_hold(Node *node, const PinSpec *spec, Task *task, Arena *arena, Snapshot *snapshot,
                   Error *err);

extern const PeerAction pin_take_action;
