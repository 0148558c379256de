/* The options of one write, which come as query parameters or in a bulk's action line. */
#pragma once
#include "node/write/bulk.h"
#include "rest/call.h"

typedef struct WriteOptions {
    BulkItem item;
    bool has_version, has_seq_no;
    ConditionKind version_type; /* CONDITION_NONE for `internal`. */
} WriteOptions;

/* Sets `known` if `option`, a scalar, has the key of an option. Keeps pointers to its text. */
bool write_options_read(WriteOptions *options, const Json *option, bool *known, Error *err);
/* Reads the index, the id and the options among the parameters. */
bool write_options_from_params(WriteOptions *options, const RestCall *call, Error *err);
/* Refuses options that do not go together, and completes the item. A fault that concerns only
 * this item of a bulk becomes its error. */
bool write_options_finish(WriteOptions *options, Arena *arena, Error *err);

/* `refresh`, `wait_for_active_shards` and `timeout`. */
bool bulk_read_params(Bulk *bulk, RestCall *call, Error *err);
/* `wait_for_active_shards`, as a Bulk has it. */
bool rest_param_write_copies(const RestCall *call, int *copies, Error *err);
