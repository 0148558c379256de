/* Questions about a query that run no search: why one document matches, and what the query is bound
 * to. Their answers are held by `arena`. */
#pragma once
#include "node/search/snapshot.h"
#include "node/transport/transport.h"

typedef struct DocExplanation {
    Str index;
    Str explanation; /* JSON. Empty if there is no such document, as of the last refresh. */
    bool matched;
    DocStamp stamp;
    Str source; /* Padded for json_parse_padded. */
} DocExplanation;

/* The target names one index, and at most one routing value. */
bool node_explain(Node *node, const SearchTarget *target, Str id, const SearchRequest *request,
                  Task *task, Arena *arena, DocExplanation *result, Error *err);

typedef struct ShardValidation {
    Str index;
    int shard;
    Str description;
    const Error *fault; /* NULL if the query is valid. */
} ShardValidation;

typedef VEC(ShardValidation) ShardValidations;

/* Binds the query to one shard of each index, or to `all_shards`. */
bool node_validate(Node *node, const SearchTarget *target, const SearchRequest *request,
                   bool all_shards, Task *task, Arena *arena, ShardValidations *results,
                   Error *err);

extern const PeerAction explain_action, validate_action;
