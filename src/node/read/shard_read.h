/* Reading an id from one copy of one shard, here or on another node. */
#pragma once
#include "node/shard_name.h"
#include "node/transport/transport.h"
#include "node/veil/veil.h"
#include "shard/get.h"

/* Their nodes. */
typedef struct ReadableCopies {
    Str *items;
    size_t len;
    int64_t revision; /* For a call to them. */
} ReadableCopies;

/* The copies in sync that `preference`, which may be empty, allows: the best first, and at least
 * one. They are held by `arena`. */
bool shard_readable_copies(Index *index, int number, Str preference, Arena *arena,
                           ReadableCopies *copies, Error *err);

typedef struct ShardRead {
    ShardName shard;
    Str id;
    unsigned flags; /* GetFlags. */
    bool refresh;
    bool any_copy; /* That is in sync. Otherwise only one that surely has the latest writes. */

    /* For another node. */
    Str node;
    int64_t revision;
    bool is_answered;   /* False if the node's reply was full. */
    const Error *error; /* NULL if there is a `doc`. */
    StoredDoc doc;
} ShardRead;

/* `meta` is brought up to date if need be, in `arena`. `holder` is reset. */
typedef struct LocalReader {
    DocReader *reader;
    Arena *holder, *arena;
    Index *index;
    const IndexMeta *meta; /* The veil's. */
    Veil veil;
} LocalReader;

void local_reader_enter(LocalReader *local, Index *index);
/* The source is loaded, if it is asked for. A hidden document is missing. */
bool shard_read_here(LocalReader *local, const ShardRead *read, StoredDoc *doc, Error *err);
/* With one call for each node, which answers its first read and as many more as fit a reply. */
void shard_read_elsewhere(Node *node, ShardRead *reads, size_t count, Arena *arena);

extern const PeerAction read_action;
