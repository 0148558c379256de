/* The id of a scroll or a point in time. In a cluster it also says where the shards are pinned, so
 * that any node can go on with it.
 *
 *   id     = uuid, URL-safe base64 of: nodes, indices, shards     (only the uuid on a lone node)
 *   shard  = varint index, varint number, varint node + 1         (0: no copy was available) */
#pragma once
#include "node/search/snapshot.h"

typedef struct PinPlaces {
    /* That have a pin. The first keeps a scroll's place; it is one that the scroll needs anyway. */
    StrList nodes;
    Snapshot shards; /* Those of this node have neither a node nor a view. */
} PinPlaces;

Str pin_id_create(const Node *node, const Snapshot *snapshot, Arena *arena);
/* `id` is untrusted. On a lone node the result has that node, and no shards. */
bool pin_id_read(const Node *node, PinKind kind, Str id, Arena *arena, PinPlaces *places,
                 Error *err);

/* Bytes as the text of an id, and back. */
void pin_id_append(Buf *id, Str bytes);
bool pin_id_decode(PinKind kind, Str text, Arena *arena, Str *bytes, Error *err);
/* Returns false. */
bool error_bad_id(Error *err, PinKind kind);
