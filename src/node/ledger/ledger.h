/* A connector's documents in an index, as they stood when its sync began, and which of them the
 * source still has. It holds a view of each primary, wherever that is, and a bit for a document. */
#pragma once
#include "base/task.h"
#include "node/node.h"

typedef struct Ledger Ledger;

typedef enum Standing {
    STANDING_ABSENT,
    STANDING_FOREIGN, /* There, with no mark. */
    STANDING_RIVAL,   /* Another owner's. */
    STANDING_STALE,
    STANDING_CURRENT,
    STANDING_REPEATED, /* Stale, and ticked off by an earlier entry. */
} Standing;

typedef struct LedgerEntry {
    Str id;
    uint64_t fingerprint; /* Covers the id. */
    uint64_t ignored;     /* Its bits that need not match. */
    Standing standing;    /* The answer. */
} LedgerEntry;

/* A document, for a delete on the condition that nothing has written it since. */
typedef struct LedgerDoc {
    Str id, routing;
    int64_t seq_no, primary_term;
} LedgerDoc;

/* These are called with a CPU slot, and calls on one ledger do not overlap. A status of 503 says
 * that a view has gone with its node. */

/* Sees every write acknowledged before. The index exists, and is no alias. Freeing `arena` closes
 * it.
 */
Ledger *ledger_open(Node *node, Str name, uint64_t owner, Task *task, Arena *arena, Error *err);
int64_t ledger_owned(const Ledger *ledger);
/* Fills in the standings, and ticks off the owner's documents among them. */
bool ledger_compare(Ledger *ledger, LedgerEntry *entries, size_t count, Error *err);
/* For documents that turn out to be wanted, or not. Where ids may be routed to any shard, a stale
 * one has no tick otherwise. */
bool ledger_set_ticks(Ledger *ledger, const Str *ids, size_t count, bool ticked, Error *err);
/* Counts the owner's documents that have no tick and are still as they stood. */
bool ledger_count_unticked(Ledger *ledger, int64_t *count, Error *err);
/* The next of those, in `arena`; none at the end. */
bool ledger_next_unticked(Ledger *ledger, Arena *arena, LedgerDoc **docs, size_t *count,
                          Error *err);
