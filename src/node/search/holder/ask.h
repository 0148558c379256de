/* A small question that each shard of a snapshot answers, on whichever node reads it. */
#pragma once
#include "codec/transfer.h"
#include "node/search/snapshot.h"
#include "node/transport/transport.h"

typedef struct ShardQuestion {
    const PeerAction *action; /* Whose handler calls shards_answer. */
    size_t input_size;
    void (*transfer)(Transfer *t, void *input);
    bool (*answer)(const void *input, ShardContext *shard, const IndexMeta *meta, Buf *out,
                   Error *err);
} ShardQuestion;

typedef struct ShardAnswer {
    Str bytes; /* BUF_PADDING readable bytes follow. */
    const Error *failure;
} ShardAnswer;

/* One answer for each shard, in `arena`. A copy that fails is replaced in the snapshot. */
ShardAnswer *shards_ask(Node *node, Snapshot *snapshot, const ShardQuestion *question, void *input,
                        Task *task, Arena *arena, Error *err);
/* A single round, for the shards whose answers are still zeroed. Those that `retreated` stay so.
 * If the snapshot's grip has an id, peers pin their views under it. */
bool shards_ask_once(Node *node, Snapshot *snapshot, const ShardQuestion *question, void *input,
                     Task *task, Arena *arena, ShardAnswer *answers, bool *retreated, Error *err);
bool shards_answer(PeerRequest *request, const ShardQuestion *question, Error *err);
