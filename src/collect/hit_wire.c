#include "collect/hit_wire.h"

void transfer_sort_kinds(Transfer *t, SortKinds *kinds)
{
    transfer_bool(t, &kinds->are_known);
    transfer_up_to(t, &kinds->unsigned_keys, UINT64_MAX);
    transfer_up_to(t, &kinds->term_keys, UINT64_MAX);
}

void transfer_sort_values(Transfer *t, SortValue *values, size_t count)
{
    for (SortValue *value = values; value < values + count; value++) {
        transfer_up_to(t, &value->type, SORT_NO_TERM);
        if (value->type == SORT_TERM)
            transfer_str(t, &value->term);
        else if (value->type == SORT_REAL)
            transfer_bytes(t, &value->key, sizeof value->key);
        else if (value->type == SORT_LONG)
            transfer_signed(t, &value->key);
    }
}

void transfer_hit(Transfer *t, Hit *hit, size_t value_count, uint32_t shard_count)
{
    transfer_float(t, &hit->score);
    transfer_position(t, &hit->shard);
    transfer_up_to(t, &hit->doc, UINT32_MAX);
    if (transfer_require(t, hit->shard < shard_count) && value_count)
        transfer_sort_values(t, transfer_object(t, &hit->values, value_count * sizeof(SortValue)),
                             value_count);
}
