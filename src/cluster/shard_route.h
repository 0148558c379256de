/* Where the copies of one shard are, which of them hold every acknowledged write, and which leads.
 * It is one key in the store, and changes by compare-and-swap. */
#pragma once
#include "base/vec.h"
#include "json/writer.h"
#include <stdatomic.h>

enum { FAILURE_TEXT_MAX = 300 };

typedef struct Copy {
    Str id; /* Also in the copy's manifest, so that other files cannot pass for it. */
    Str node;
    /* Only the primary sets this, and never clears the last. The others are recovering. */
    bool in_sync;
    Str replaces; /* The copy that goes once this one is in sync; empty for none. */
    int failures; /* Since it was last in sync. */
    Str failure;  /* The latest reason. */
    /* The last copy in sync stays so when it fails, but cannot lead during this run of its node. */
    Str failed_session;
} Copy;

typedef struct ShardRoute {
    Str index_uuid;
    int64_t term; /* New for each start of a primary. */
    /* A copy's id; empty for none. If no copy is in sync, its node makes an empty shard. */
    Str primary;
    Str session;   /* The run of the primary's node that was given the term. */
    Str successor; /* A copy to which the primary hands over, once its writes have ended. */
    VEC(Copy) copies;
    int64_t revision; /* Of its key. */

    /* Of a decoded route, which is immutable and shared. */
    _Atomic uint32_t references;
    Arena *arena;
} ShardRoute;

/* These return NULL when there is none. */
Copy *route_copy(const ShardRoute *route, Str id);
Copy *route_copy_on(const ShardRoute *route, Str node);
Copy *route_primary(const ShardRoute *route);
size_t route_count_in_sync(const ShardRoute *route);

/* A copy that may be altered, and borrows its text from `route`. */
ShardRoute *route_draft(const ShardRoute *route, Arena *arena);
/* With a new id. */
Copy *route_add_copy(ShardRoute *draft, Str node, Arena *arena);
void route_remove_copy(ShardRoute *draft, const Copy *copy);
/* Starts a term. `session` is that of the copy's node. */
void route_promote(ShardRoute *draft, const Copy *copy, Str session);

Str route_encode(const ShardRoute *route, Arena *arena);
ShardRoute *route_decode(Str value, int64_t revision, Error *err);
void route_release(ShardRoute *route);

/* The routes of one index. Immutable once shared. */
typedef struct RouteTable {
    _Atomic uint32_t references;
    size_t len;
    ShardRoute *items[]; /* NULL where the store has none, which only damage to it can cause. */
} RouteTable;

/* A copy of `base`, which is NULL or of the same length. */
RouteTable *route_table_create(const RouteTable *base, size_t len);
/* These take NULL. */
RouteTable *route_table_retain(const RouteTable *table);
void route_table_release(RouteTable *table);
/* A shard without a route has an empty one, at revision 0. */
const ShardRoute *route_table_at(const RouteTable *table, int number);

typedef struct RouteEdit {
    Str index;
    int number;
    const ShardRoute *route; /* A draft of the route at its `revision`. */
} RouteEdit;

typedef VEC(RouteEdit) RouteEdits;
