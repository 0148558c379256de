/* A sparse term within a range. With a few documents to a window, each window would wait for its
 * own cache misses, so a whole block of postings is tested against the column at once. */
#include "query/match/matchers.h"

/* With more documents to a window, scanning the packed block is faster. */
enum { SIEVE_DOCS_PER_WINDOW = 40 };

typedef struct Sieve {
    Matcher base;
    Matcher *lead, *filter;
    uint32_t end;                           /* The first window that `docs` does not cover. */
    bool dense;                             /* The last covered window is not listed. */
    uint32_t at;                            /* The first of `docs` that may still be asked about. */
    uint32_t passed;                        /* The first after the window last matched. */
    uint32_t docs[POSTINGS_LISTED_MAX + 1]; /* Followed by NO_DOC. */
} Sieve;

static void load(Sieve *sieve, uint32_t window)
{
    uint32_t count = sieve->lead->type->list(sieve->lead, window, sieve->docs, &sieve->end);
    sieve->dense = count == 0 && sieve->end != NO_WINDOW;
    sieve->docs[sieve->filter->type->sift(sieve->filter, sieve->docs, count)] = NO_DOC;
    sieve->at = sieve->passed = 0;
}

static const uint32_t *docs_from(Sieve *sieve, uint32_t window)
{
    if (sieve->passed > sieve->at && sieve->docs[sieve->passed - 1] < window_base(window))
        sieve->at = sieve->passed;
    while (sieve->docs[sieve->at] < window_base(window))
        sieve->at++;
    return &sieve->docs[sieve->at];
}

static uint32_t sieve_next_window(Matcher *matcher, uint32_t from)
{
    Sieve *sieve = (Sieve *)matcher;
    for (; from < matcher->window_count; from = sieve->end) {
        if (from >= sieve->end) {
            if ((from = matcher_next_window(sieve->filter, from)) == NO_WINDOW)
                break;
            load(sieve, from);
        }
        if (sieve->dense)
            return sieve->end - 1;
        uint32_t doc = *docs_from(sieve, from);
        if (doc != NO_DOC)
            return window_of(doc);
    }
    return NO_WINDOW;
}

static void sieve_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    Sieve *sieve = (Sieve *)matcher;
    if (window >= sieve->end)
        load(sieve, window);
    if (sieve->dense) {
        matcher_match(sieve->lead, window, docs);
        matcher_match(sieve->filter, window, docs);
        return;
    }
    WindowBits wanted = *docs;
    window_clear(docs);
    const uint32_t *doc = docs_from(sieve, window);
    for (; window_of(*doc) == window; doc++)
        window_add(docs, window_offset(*doc));
    sieve->passed = (uint32_t)(doc - sieve->docs);
    window_and(docs, &wanted);
}

Matcher *matcher_of_sieve(Matcher *lead, Matcher *filter)
{
    static const MatcherType type = {.next_window = sieve_next_window, .match = sieve_match};
    if (!lead->type->list || !filter->type->sift ||
        lead->cost > lead->window_count * SIEVE_DOCS_PER_WINDOW)
        return NULL;
    Sieve *sieve =
        matcher_create(lead->workspace, &type, sizeof *sieve, MIN(lead->cost, filter->cost));
    sieve->base.effort = filter->effort;
    sieve->lead = lead;
    sieve->filter = filter;
    return &sieve->base;
}
