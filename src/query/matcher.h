/* Matching and scoring, a window at a time. Windows are visited in ascending order, and any may be
 * left out. A matcher knows nothing of deletions: its caller leaves them out of the candidates. */
#pragma once
#include "query/query.h"

typedef struct MatcherType {
    /* The first window at or after `from` that may hold a match, or NO_WINDOW. */
    uint32_t (*next_window)(Matcher *matcher, uint32_t from);
    /* Narrows `docs` to the matches. At most once for a window. */
    void (*match)(Matcher *matcher, uint32_t window, WindowBits *docs);
    /* After match: sets scores[offset] for `docs`, which are some of the window's matches. */
    void (*score)(Matcher *matcher, uint32_t window, const WindowBits *docs,
                  float scores[WINDOW_DOCS]);
    /* No score in the window is higher, nor in the following ones up to `last_window`. */
    float (*max_score)(Matcher *matcher, uint32_t window, uint32_t *last_window);
    /* Optional: match and score in one step, free to drop documents that score `floor` or less. */
    void (*match_above)(Matcher *matcher, uint32_t window, float floor, WindowBits *docs,
                        float scores[WINDOW_DOCS]);
} MatcherType;

typedef enum MatchExtent { MATCHES_SOME, MATCHES_NONE, MATCHES_ALL } MatchExtent;

struct Matcher {
    const MatcherType *type;
    MatchExtent extent; /* What is known of the whole segment beforehand. */
    uint32_t cost;      /* An estimate of the number of matches. */
};

static inline uint32_t matcher_next_window(Matcher *matcher, uint32_t from)
{
    return matcher->type->next_window(matcher, from);
}

static inline void matcher_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    matcher->type->match(matcher, window, docs);
}

static inline void matcher_score(Matcher *matcher, uint32_t window, const WindowBits *docs,
                                 float scores[WINDOW_DOCS])
{
    matcher->type->score(matcher, window, docs, scores);
}

/* For top-k, in place of next_window, match and score. The first also passes over windows in which
 * nothing can score above `floor`; it stops at `end`. The floor never falls. */
uint32_t matcher_next_window_above(Matcher *matcher, uint32_t from, uint32_t end, float floor);
void matcher_match_above(Matcher *matcher, uint32_t window, float floor, WindowBits *docs,
                         float scores[WINDOW_DOCS]);
