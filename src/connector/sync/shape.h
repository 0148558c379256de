/* Hashes of a connector's settings, so that a change of them is noticed. Secrets are left out. */
#pragma once
#include "connector/sync/rules.h"
#include "connector/sync/target.h"

/* Of all that goes into making a document of an item. */
uint64_t shape_of_documents(const SyncPlan *plan, const SyncRules *rules, const Target *target);
/* Of that, of what selects the items, and of the index: the terms of a cursor. */
uint64_t shape_of_listing(const SyncPlan *plan, uint64_t documents, const Target *target);
