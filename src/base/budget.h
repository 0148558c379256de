/* A counter of held bytes with a limit. Budgets form a tree, and a charge counts at each level. */
#pragma once
#include "base/error.h"
#include <stdatomic.h>

typedef struct Budget {
    const char *name;
    struct Budget *parent;
    _Atomic int64_t limit;
    _Atomic int64_t used;
    _Atomic int64_t trips;
} Budget;

void budget_init(Budget *budget, const char *name, int64_t limit, Budget *parent);
/* Fails with ERR_BREAKER, charging nothing, if any level would pass its limit. `label` says what
 * the bytes are for. Here and below a NULL budget has no limit. */
bool budget_reserve(Budget *budget, size_t bytes, const char *label, Error *err);
/* Charges bytes that are already spent. budget_check reports the excess later. */
void budget_charge(Budget *budget, size_t bytes);
bool budget_check(Budget *budget, Error *err);
void budget_release(Budget *budget, size_t bytes);
