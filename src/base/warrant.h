/* Whom a thread works for. It is kept by the thread rather than passed along, so that no code can
 * forget it; cpu_parallel lends it to its helpers. See security/warrant.h. */
#pragma once

/* Zeroed for the server's own work, and where there is no login. */
typedef struct Warrant {
    const struct Caller *caller;
    const struct NameJudge *judge; /* NULL if every name may be resolved. */
    int need;                      /* Of the request. */
} Warrant;

Warrant warrant_now(void);
/* Returns the one that it replaces. */
Warrant warrant_swap(Warrant next);
