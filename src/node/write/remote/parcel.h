/* The items for one shard, as they travel to its primary's node, and their outcomes.
 *
 *   call  = varint timeout_millis, varint count, (label, item*)*
 *   reply = (fate, outcome*)*          with outcomes only for a shard that is open or done */
#pragma once
#include "node/write/work.h"

typedef struct ParcelLabel {
    ShardName shard;
    int64_t term;
    uint64_t look_mark;
} ParcelLabel;

void transfer_parcel_label(Transfer *t, ParcelLabel *label);
/* What is read points into the message. */
void transfer_item(Transfer *t, BulkItem *item);
/* What is read is copied. `with_id` is for a point that came without one. */
void transfer_outcome(Transfer *t, BulkItem *item, bool with_id);

static inline bool fate_has_outcomes(Fate fate)
{
    return fate == FATE_OPEN || fate == FATE_DONE;
}
