/* Results between nodes. The request's tree gives the structure, so only states travel:
 *
 *   partial = shape* (by id), list
 *   list    = (u8 present, the type's result)*      for each sibling */
#pragma once
#include "agg/agg.h"

/* What AggType.transfer is given. */
typedef struct AggTransfer {
    Transfer base;
    bool total_as_int; /* For hits that are fetched as they are written. */
    void **memos;      /* By id: what a type keeps for one message. */
} AggTransfer;

static inline void **agg_transfer_memo(Transfer *t, const Agg *agg)
{
    return &((AggTransfer *)t)->memos[agg->id];
}

/* As agg_finish_list gives them. */
void agg_transfer_list(Transfer *t, AggList list, void ***results);
