#include "node/write/item_error.h"

const ItemError *item_error_pack(Arena *arena, const Error *err)
{
    ItemError packed = {err->kind,
                        err->cause_kind,
                        err->shard,
                        arena_copy_str(arena, str_from(err->reason)),
                        arena_copy_str(arena, str_from(err->cause_reason)),
                        arena_copy_str(arena, str_from(err->index))};
    return arena_copy(arena, &packed, sizeof packed);
}

bool item_error_unpack(const ItemError *packed, Error *err)
{
    error_set(err, packed->kind, "%s", packed->reason.ptr);
    err->cause_kind = packed->cause_kind;
    memcpy(err->cause_reason, packed->cause_reason.ptr, packed->cause_reason.len + 1);
    error_locate(err, packed->index, packed->shard);
    return false;
}

void transfer_item_error(Transfer *t, const ItemError **packed)
{
    Error err = {0};
    if (!transfer_reads(t))
        item_error_unpack(*packed, &err);
    transfer_error(t, &err);
    transfer_require(t, err.kind != ERR_NONE);
    if (transfer_reads(t))
        *packed = item_error_pack(t->arena, &err);
}
