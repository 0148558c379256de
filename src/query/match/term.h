/* A term's matcher, for those that bound several terms together. */
#pragma once
#include "query/match/matchers.h"

typedef struct TermMatcher {
    Matcher base;
    Postings *postings;
    const Column *norms; /* NULL without scores. */
    Bm25 bm25;
} TermMatcher;

/* NULL for a matcher of another kind. */
const TermMatcher *matcher_as_term(const Matcher *matcher);
