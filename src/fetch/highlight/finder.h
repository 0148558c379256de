/* Finds what a query looks for among the tokens of a text. */
#pragma once
#include "base/task.h"
#include "fetch/highlight/text.h"
#include "query/targets.h"

typedef struct Match {
    Span span;
    uint32_t token;  /* The index of its first. */
    uint32_t key;    /* Equal for matches of one word, or of one pattern or merged phrase. */
    uint32_t clause; /* Numbers the query's leaves. */
    float boost;
    /* For a word of a phrase: the positions of the phrase's first and last words. */
    uint32_t phrase_start, phrase_end;
} Match;

typedef VEC(Match) MatchList;

typedef enum PhraseMode {
    PHRASE_BY_WORD, /* A match for each word. */
    PHRASE_WHOLE,   /* One match, from its first word to its last. */
    PHRASE_BY_RUN,  /* A match for each run of neighbouring words. */
} PhraseMode;

/* Constant once it is made. */
typedef struct Finder Finder;

/* For the targets in `field`, or with NULL for those in any field of text. */
const Finder *finder_create(const TargetList *targets, const Field *field, Arena *arena);
/* Keys are below this. 0 if nothing can match. */
uint32_t finder_key_count(const Finder *finder);

typedef struct Search {
    const HighlightText *text;
    const TokenList *tokens;
    PhraseMode mode;
    uint32_t first_key; /* Added to the keys. */
    Task *task;
    Arena *arena;
} Search;

/* Appends, in no particular order. */
bool finder_run(const Finder *finder, const Search *search, MatchList *matches, Error *err);
/* By start, then end. Drops repeats. */
void matches_sort(MatchList *matches);
