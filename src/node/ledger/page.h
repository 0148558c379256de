/* One shard's part of a ledger, kept as a pin on the node of its primary.
 *
 *   request = varint step, str pin, and then by the step:
 *     open     shard name, u64 owner, str session  ->  varint owned, varint whether any is routed
 *     compare  (str id, u64 fingerprint, u64 ignored, u8 home)*  ->  (u8 standing)*
 *     tick     (str id)*
 *     untick   (str id)*
 *     count                                        ->  varint documents
 *     list                                         ->  (str id, str routing, varint seq_no, varint
 * term)*
 *
 * An id is at home in a shard if no other is asked about it. */
#pragma once
#include "node/transport/transport.h"

typedef enum LedgerStep {
    LEDGER_OPEN,
    LEDGER_COMPARE,
    LEDGER_TICK,
    LEDGER_UNTICK,
    LEDGER_COUNT,
    LEDGER_LIST,
} LedgerStep;

extern const PeerAction ledger_action;
