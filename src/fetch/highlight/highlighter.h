/* A highlighter chooses which parts of a text to show around its matches. */
#pragma once
#include "fetch/highlight/finder.h"
#include "fetch/highlight/spec.h"
#include "json/writer.h"

typedef struct Fragment {
    Span span;
    uint32_t first_match, end_match; /* Those to put tags around. */
    float score;
} Fragment;

typedef VEC(Fragment) FragmentList;

/* One field of one hit. */
typedef struct Highlighting {
    const HighlightOptions *options;
    HighlightText text;
    bool tokenized;
    PhraseMode mode;
    TokenList tokens;  /* By the field's own analyzer. */
    MatchList matches; /* Sorted. A highlighter may replace them. */
    uint32_t key_count;
    Arena *arena;
} Highlighting;

/* Each gives the fragments to show, in order. With no matches, they give one for `no_match_size`.
 */
FragmentList highlight_unified(Highlighting *job);
FragmentList highlight_plain(Highlighting *job);
FragmentList highlight_fvh(Highlighting *job);

/* How much fvh shows before a match, unless `fragment_offset` says. */
static inline int64_t fvh_margin(const HighlightOptions *options)
{
    return options->fragment_offset < 0 ? 6 : options->fragment_offset;
}

/* Best first. Of equals, the earlier comes first. */
void fragments_sort_by_score(FragmentList *fragments);
void fragments_sort_by_place(FragmentList *fragments);
/* Long tags around many matches can outgrow the budget; this refuses that before it is written. */
bool fragments_reserve(const Highlighting *job, const FragmentList *fragments, Buf *scratch,
                       Error *err);
/* The text of a fragment with its tags, as a string. False, with nothing written, if it is blank.
 */
bool fragment_write(const Highlighting *job, const Fragment *fragment, Buf *scratch,
                    JsonWriter *out);
