/* What a caller reads by way of aliases. Removing an alias takes that away with no change to any
 * role, so a search that outlasts its request notes its loans, and checks them at each use. */
#pragma once
#include "security/caller.h"

typedef struct Loan {
    Str index, alias;
    Str filter; /* Empty for none. */
} Loan;

typedef VEC(Loan) Loans;

/* Those on one concrete index, copied to `arena`. */
void loans_add(Loans *loans, const Caller *caller, const ClusterState *state, Str index,
               Arena *arena);
/* Fails with ERR_FORBIDDEN if an alias has left an index that still exists, or has a new filter. */
bool loans_check(const Loans *loans, const Caller *caller, const ClusterState *state, Error *err);
