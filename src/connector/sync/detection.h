/* Change detection: a document's fingerprint, and which of its bits must match for a skip.
 *
 *   fingerprint = 24 bits of (shape, id, timestamp), 40 bits of (shape, id, evidence)
 *
 * Every kind of sync writes the same fingerprint, so none spoils another's. Without a timestamp,
 * all 64 bits are of the evidence. */
#pragma once
#include "connector/sync/sync.h"

typedef struct Detector {
    bool skips;
    uint64_t ignored; /* The bits that may differ, in a document that has a timestamp. */
} Detector;

const Detector *detector_for(const SyncPlan *plan);

/* `shape` is a hash of all that makes a document of an item. Never 0. */
uint64_t fingerprint_of(uint64_t shape, Str id, uint64_t evidence, int64_t modified_millis);

/* Hashes the named fields of a described document, and sets the `seen` of each that it has. Where
 * one is missing, the source's own `evidence` stands in for it. */
uint64_t evidence_of_fields(const Json *document, StrList fields, uint64_t evidence, bool *seen);
