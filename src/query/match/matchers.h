/* The matchers that weights are made of. Each lives in its workspace's arena. A constructor may
 * return a simpler matcher, or one of those it was given. */
#pragma once
#include "query/match/bm25.h"
#include "query/match/workspace.h"

/* These do not score. */
Matcher *matcher_none(Workspace *workspace);
Matcher *matcher_all(Workspace *workspace);
/* Documents with any of many terms. Takes over the array. */
Matcher *matcher_of_union(Workspace *workspace, const Terms *terms, TermInfo *infos, size_t count,
                          Task *task, Error *err);
/* A few documents, in any order. */
Matcher *matcher_of_docs(Workspace *workspace, const uint32_t *docs, size_t count);
Matcher *matcher_of_presence(Workspace *workspace, const Column *column);
/* Documents with a key in one of the ranges, which ascend and do not overlap. */
Matcher *matcher_of_keys(Workspace *workspace, const Column *column, const KeyRange *ranges,
                         size_t count, Error *err);

/* Returns a matcher of the same documents, or NULL to go on scanning. */
typedef Matcher *(*MatcherMaker)(void *context, Workspace *workspace);
Matcher *matcher_deferring(Matcher *scan, uint32_t allowance, MatcherMaker make, void *context);

Matcher *matcher_with_constant_score(Matcher *inner, float score);

/* Without `bm25`, these do not score. */
Matcher *matcher_of_term(Workspace *workspace, const SegmentField *field, const TermInfo *info,
                         const Bm25 *bm25);

typedef struct PhraseTerm {
    TermInfo info;
    uint32_t position;
} PhraseTerm;

/* At least two terms, by ascending position. */
Matcher *matcher_of_phrase(const ShardContext *shard, Workspace *workspace,
                           const SegmentField *field, const PhraseTerm *terms, size_t count,
                           uint32_t slop, const Bm25 *bm25);

/* How often it stands in a document that such a matcher, with `bm25`, has just matched. */
float matcher_phrase_freq(const Matcher *matcher, uint32_t offset);

typedef enum Occur { OCCUR_MUST, OCCUR_FILTER, OCCUR_MUST_NOT, OCCUR_SHOULD } Occur;

typedef struct Conjunct {
    Matcher *matcher;
    Occur occur; /* Not OCCUR_SHOULD. The result scores if any is OCCUR_MUST. */
} Conjunct;

/* These two take over the array. */
Matcher *matcher_of_conjunction(Workspace *workspace, Conjunct *parts, size_t count);

/* The matches of both, without scores. NULL unless that beats a conjunction. */
Matcher *matcher_of_sieve(Matcher *lead, Matcher *filter);

typedef struct DisjunctionRule {
    uint32_t min_match; /* At least 1. */
    float tie_breaker;  /* The share of all but the best score that counts: 1 for a sum. */
} DisjunctionRule;

#define ANY_OF ((DisjunctionRule){.min_match = 1, .tie_breaker = 1})

Matcher *matcher_of_disjunction(Workspace *workspace, Matcher **parts, size_t count,
                                DisjunctionRule rule, bool scored);

/* The matches of `required`, with the score of `optional` added where that matches too. */
Matcher *matcher_with_optional(Matcher *required, Matcher *optional);
