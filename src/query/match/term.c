/* The documents of one term. */
#include "query/match/term.h"
#include "query/match/norms.h"

/* Dropping documents by frequency alone saves reading their norms. */
enum { FREQ_FILTER_MIN_DOCS = 24, FREQ_TRIED_MAX = 16 };

static uint32_t term_next_window(Matcher *matcher, uint32_t from)
{
    return postings_next_window(((TermMatcher *)matcher)->postings, from);
}

static void term_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    postings_keep_window(((TermMatcher *)matcher)->postings, window, docs);
}

/* No document of the window with a lower frequency can pass the floor. */
static uint32_t least_useful_freq(TermMatcher *term, uint32_t window, float floor)
{
    uint32_t count, last, least = FREQ_TRIED_MAX;
    const Impact *impacts = postings_impacts(term->postings, window, &count, &last);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t freq = MIN(impacts[i].freq, least - 1);
             freq > 0 && bm25_score(&term->bm25, (float)freq, impacts[i].norm) > floor; freq--)
            least = freq;
    return least;
}

static void term_read(Matcher *matcher, uint32_t window, float floor, const WindowBits *wanted,
                      ScoredDocs *out)
{
    TermMatcher *term = (TermMatcher *)matcher;
    uint32_t freqs[WINDOW_OFFSETS_MAX];
    out->count = postings_read_window(term->postings, window, wanted, out->offsets, freqs);
    uint32_t least = floor > 0 && out->count >= FREQ_FILTER_MIN_DOCS
                         ? least_useful_freq(term, window, floor)
                         : 1;
    if (least > 1)
        out->count = list_keep_above(out->offsets, freqs, out->count, least - 1);
    if (out->count == 0)
        return;
    const uint32_t *norms = norms_of(matcher->workspace, term->norms, window, out);
    bm25_score_all(&term->bm25, freqs, norms, out->count, out->scores);
    scored_docs_keep_above(out, floor);
}

static void term_score(Matcher *matcher, uint32_t window, const WindowBits *docs, ScoredDocs *out)
{
    term_read(matcher, window, NO_FLOOR, docs, out);
}

static float term_max_score(Matcher *matcher, uint32_t window, uint32_t *last_window)
{
    TermMatcher *term = (TermMatcher *)matcher;
    uint32_t count;
    const Impact *impacts = postings_impacts(term->postings, window, &count, last_window);
    return bm25_best_impact(&term->bm25, impacts, count);
}

static uint32_t term_list(Matcher *matcher, uint32_t from, uint32_t *docs, uint32_t *end)
{
    return postings_list_block(((TermMatcher *)matcher)->postings, from, docs, end);
}

static const MatcherType term_type = {.next_window = term_next_window,
                                      .match = term_match,
                                      .score = term_score,
                                      .max_score = term_max_score,
                                      .read = term_read,
                                      .list = term_list};

const TermMatcher *matcher_as_term(const Matcher *matcher)
{
    return matcher->type == &term_type ? (const TermMatcher *)matcher : NULL;
}

Matcher *matcher_of_term(Workspace *workspace, const SegmentField *field, const TermInfo *info,
                         const Bm25 *bm25)
{
    bool everywhere = info->doc_freq == workspace->segment->doc_count;
    if (everywhere && !bm25)
        return matcher_all(workspace);
    TermMatcher *term = matcher_create(workspace, &term_type, sizeof *term, info->doc_freq);
    term->base.extent = everywhere ? MATCHES_ALL : MATCHES_SOME;
    term->base.fewest = info->doc_freq;
    term->postings = postings_create(workspace->arena);
    postings_open(term->postings, field->terms, info);
    if (bm25) {
        term->norms = field->column;
        term->bm25 = *bm25;
        term->base.ceiling = bm25_score(bm25, highest_freq(info), least_norm(field->column));
    }
    return &term->base;
}
