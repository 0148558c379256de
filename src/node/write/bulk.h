/* The one way into an index: a list of writes, each of which succeeds or fails on its own. */
#pragma once
#include "base/task.h"
#include "cluster/active_copies.h"
#include "node/index/index.h"
#include "node/write/item_error.h"
#include "shard/condition.h"
#include "json/source_filter.h"

typedef enum WriteAction { ACTION_INDEX, ACTION_CREATE, ACTION_UPDATE, ACTION_DELETE } WriteAction;

typedef enum WriteResult {
    RESULT_CREATED,
    RESULT_UPDATED,
    RESULT_DELETED,
    RESULT_NOT_FOUND,
    RESULT_NOOP,
} WriteResult;

/* The document after an update that asked for it. */
typedef struct UpdatedDoc {
    Str routing;
    Str source; /* Filtered. */
} UpdatedDoc;

typedef struct IndexWork IndexWork;
typedef struct ShardWork ShardWork;

typedef enum ItemStage {
    ITEM_PENDING,
    ITEM_SENT,    /* In this round: its outcome stands or falls with its shard's fate. */
    ITEM_BOUNCED, /* Unwritten, since another writer may have put its id elsewhere. */
    ITEM_SETTLED,
} ItemStage;

typedef struct BulkItem {
    WriteAction action;
    int retries; /* Of an update that meets a conflict. */
    bool require_alias, require_stream;
    bool lists_pipelines;
    bool pipes_result;    /* Of an update: pipelines run on what it makes, not on its upsert. */
    bool id_is_inherited; /* From a document that is copied. A time series derives its own. */
    Str index;            /* Or an alias or a stream. It becomes the name of the index. */
    Str id;               /* With a NULL `ptr`, one is generated. */
    Str routing;
    Str pipeline; /* In place of the default one of its index, unless empty. */
    Str body;     /* A document or an update, padded for json_parse_padded. */
    Condition condition;
    const Json *templates; /* NULL, or the dynamic template of some new fields, by path. */
    /* A connector's. It is dropped if a processor fails, and the pipelines may not change `index`.
     */
    SyncMark mark;
    const SourceFilter *fetch; /* What an update returns, unless its body says; NULL for nothing. */

    /* The outcome. An item that comes with an error is left alone. */
    const ItemError *error;
    WriteResult result;
    int copies;  /* That its shard should have, */
    int holders; /* and those that have the write. */
    bool forced_refresh;
    DocStamp stamp;
    const UpdatedDoc *updated;
    StrList executed;            /* The pipelines, if it `lists_pipelines`. */
    const char *handled_failure; /* Of a marked item: the first that a pipeline got past. */

    /* Private. */
    bool generated_id;
    bool through_stream; /* Its index was chosen by a data stream. */
    bool repeated;       /* An earlier delivery may have written it. */
    ItemStage stage;
    IndexWork *target;
    ShardWork *shard;
    struct BulkItem *next; /* In its list. */
} BulkItem;

typedef enum RefreshPolicy { REFRESH_NONE, REFRESH_NOW, REFRESH_WAIT } RefreshPolicy;

enum { INDEX_COPIES = 0, ID_BYTES_MAX = 512, DEFAULT_WRITE_TIMEOUT_MILLIS = 60000 };

typedef struct Bulk {
    BulkItem *items;
    size_t len;
    RefreshPolicy refresh;
    int required_copies;    /* That must be active, ALL_COPIES, or INDEX_COPIES for its setting. */
    int64_t timeout_millis; /* For primaries and those copies; 0 for the default. */
    bool *only_waiting;     /* Optional. Set once all that is left is to wait for a refresh. */

    /* The outcome. */
    bool piped;
    int64_t ingest_millis;
} Bulk;

/* What a script or a pipeline may have made of an address is checked like a client's. */
bool bulk_item_check_address(const BulkItem *item, Error *err);

/* Fills in the outcomes, in the task's arena. What it reports as done is durable. Writes to one id
 * happen in the order given, and so do all writes of a small bulk to one shard. */
void bulk_execute(Node *node, Bulk *bulk, Task *task);
