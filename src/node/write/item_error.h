/* An Error in no more memory than its text needs, since every item of a bulk may have one. */
#pragma once
#include "codec/transfer.h"

typedef struct ItemError {
    ErrorKind kind, cause_kind;
    int shard;
    Str reason, cause_reason, index;
} ItemError;

const ItemError *item_error_pack(Arena *arena, const Error *err);
/* Returns false, like error_set. */
bool item_error_unpack(const ItemError *packed, Error *err);
void transfer_item_error(Transfer *t, const ItemError **packed);
