/* Scans at first, and turns to a matcher that is dear to make only once the scan has cost a share
 * of that. So a search that stops early, or that other clauses narrow, never pays for it. */
#include "query/match/matchers.h"

typedef struct DeferredMatcher {
    Matcher base;
    Matcher *current;
    uint32_t allowance; /* The windows that may still be scanned. */
    MatcherMaker make;
    void *context;
} DeferredMatcher;

static uint32_t deferred_next_window(Matcher *matcher, uint32_t from)
{
    return matcher_next_window(((DeferredMatcher *)matcher)->current, from);
}

static void deferred_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    DeferredMatcher *deferred = (DeferredMatcher *)matcher;
    if (deferred->make && deferred->allowance-- == 0) {
        Matcher *better = deferred->make(deferred->context, matcher->workspace);
        deferred->current = better ? better : deferred->current;
        deferred->make = NULL;
    }
    matcher_match(deferred->current, window, docs);
}

Matcher *matcher_deferring(Matcher *scan, uint32_t allowance, MatcherMaker make, void *context)
{
    static const MatcherType type = {.next_window = deferred_next_window, .match = deferred_match};
    if (scan->extent != MATCHES_SOME)
        return scan;
    DeferredMatcher *deferred =
        matcher_create(scan->workspace, &type, sizeof *deferred, scan->cost);
    deferred->base.effort = scan->effort;
    deferred->current = scan;
    deferred->allowance = allowance;
    deferred->make = make;
    deferred->context = context;
    return &deferred->base;
}
