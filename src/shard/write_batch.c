#include "base/hash.h"
#include "shard/write.h"

void write_batch_clear(WriteBatch *batch)
{
    memset(batch, 0, offsetof(WriteBatch, items));
}

/* The id's slot, or the empty one where it belongs. */
static size_t find_slot(const WriteBatch *batch, Str id)
{
    for (size_t slot = hash_bytes(id.ptr, id.len, hash_table_seed());; slot++) {
        slot %= COUNT_OF(batch->id_slots);
        size_t entry = batch->id_slots[slot];
        if (entry == 0 || str_equals(batch->items[entry - 1].operation.document.id, id))
            return slot;
    }
}

bool write_batch_has(const WriteBatch *batch, Str id)
{
    return batch->id_slots[find_slot(batch, id)] != 0;
}

void write_batch_add(WriteBatch *batch, const Operation *operation, Condition condition)
{
    batch->items[batch->len++] = (Write){.operation = *operation, .condition = condition};
    batch->id_slots[find_slot(batch, operation->document.id)] = (uint16_t)batch->len;
    batch->source_bytes += operation->document.source.len;
}
