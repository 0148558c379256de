/* Matching and scoring, a window at a time. Windows are visited in ascending order, and any may be
 * left out. A matcher knows nothing of deletions: its caller leaves them out of the candidates. */
#pragma once
#include "query/query.h"

/* A floor that drops nothing, since no score is negative. */
#define NO_FLOOR (-1.0f)

/* Some documents of a window, in order, each with its score. */
typedef struct ScoredDocs {
    uint32_t count;
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    float scores[WINDOW_OFFSETS_MAX];
} ScoredDocs;

/* Called only through the functions below, which describe them and answer the easy cases. */
typedef struct MatcherType {
    uint32_t (*next_window)(Matcher *matcher, uint32_t from);
    void (*match)(Matcher *matcher, uint32_t window, WindowBits *docs);
    /* The rest are only for matchers that score. */
    void (*score)(Matcher *matcher, uint32_t window, const WindowBits *docs, ScoredDocs *out);
    float (*max_score)(Matcher *matcher, uint32_t window, uint32_t *last_window);
    /* Optional. */
    void (*read)(Matcher *matcher, uint32_t window, float floor, const WindowBits *wanted,
                 ScoredDocs *out);
    /* Optional: as next_window, but free to pass over windows with no score above `floor`. */
    uint32_t (*next_contender)(Matcher *matcher, uint32_t from, uint32_t end, float floor);
    /* Optional, for a sieve: as postings_list_block and column_sift. */
    uint32_t (*list)(Matcher *matcher, uint32_t from, uint32_t *docs, uint32_t *end);
    uint32_t (*sift)(Matcher *matcher, uint32_t *docs, uint32_t count);
} MatcherType;

typedef enum MatchExtent { MATCHES_SOME, MATCHES_NONE, MATCHES_ALL } MatchExtent;

/* The dearest thing that a matcher reads. A conjunction runs the cheap ones first. */
typedef enum MatchEffort { READS_POSTINGS, READS_COLUMN, READS_POSITIONS, RUNS_SCRIPT } MatchEffort;

struct Matcher {
    const MatcherType *type;
    MatchExtent extent; /* What is known of the whole segment beforehand. */
    uint32_t cost;      /* An estimate of the number of matches. */
    uint32_t fewest;    /* There are at least this many, deleted ones included. */
    MatchEffort effort;
    float ceiling; /* No score in the segment is higher. */
    struct Workspace *workspace;
    const struct SeriesFilter *by_series; /* Optional; see query/match/series.h. */
    uint32_t window_count;
    /* The last answers of next_window (-1 at first) and max_score. */
    int64_t next;
    float bound;
    uint32_t bound_end;
};

/* The first window at or after `from` that may hold a match, or NO_WINDOW. */
static inline uint32_t matcher_next_window(Matcher *matcher, uint32_t from)
{
    if (from > matcher->next)
        matcher->next =
            from < matcher->window_count ? matcher->type->next_window(matcher, from) : NO_WINDOW;
    return (uint32_t)matcher->next;
}

/* Narrows `docs` to the matches. A window may be matched or read again. */
static inline void matcher_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    if (window < matcher->next)
        window_clear(docs);
    else
        matcher->type->match(matcher, window, docs);
}

/* Once after match: sets scores[offset] for `docs`, which are some of the window's matches. */
void matcher_score(Matcher *matcher, uint32_t window, const WindowBits *docs,
                   float scores[WINDOW_DOCS]);
/* The same, but free to drop from `docs` those that score `floor` or less. */
void matcher_score_above(Matcher *matcher, uint32_t window, float floor, WindowBits *docs,
                         float scores[WINDOW_DOCS]);
/* matcher_score, as a list. `docs` is not empty. */
static inline void matcher_score_list(Matcher *matcher, uint32_t window, const WindowBits *docs,
                                      ScoredDocs *out)
{
    matcher->type->score(matcher, window, docs, out);
}

/* No score in the window is higher, nor in the following ones up to `last_window`. */
float matcher_max_score(Matcher *matcher, uint32_t window, uint32_t *last_window);

/* In place of match and score: the matches among `wanted`. Those that score `floor` or less may be
 * left out. */
void matcher_read(Matcher *matcher, uint32_t window, float floor, const WindowBits *wanted,
                  ScoredDocs *out);

/* For top-k, in place of next_window, match and score. The first also passes over windows in which
 * nothing can score above `floor`; it gives NO_WINDOW at `end`. The floor never falls. */
uint32_t matcher_next_window_above(Matcher *matcher, uint32_t from, uint32_t end, float floor);
void matcher_match_above(Matcher *matcher, uint32_t window, float floor, WindowBits *docs,
                         float scores[WINDOW_DOCS]);
