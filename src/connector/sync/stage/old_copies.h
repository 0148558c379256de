/* What the index still has of documents that could not be brought up to date. */
#pragma once
#include "connector/sync/stage/state.h"

typedef struct OldCopy {
    Str id, routing;
    Str described; /* The document as the source has it now; empty if that is not known. */
    bool is_unwanted;
} OldCopy;

/* Deletes the unwanted ones. Takes from each of the others the readers who have lost permission,
 * which is all of them if that is not known, or failing that deletes it. Call without a CPU slot.
 */
bool old_copies_withdraw(Sync *sync, const OldCopy *copies, size_t count, Error *err);
