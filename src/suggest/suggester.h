/* A kind of suggester, and what all kinds share. */
#pragma once
#include "suggest/suggest.h"

enum { SUGGEST_MAX_SIZE = 10000 };

typedef struct SuggestOption {
    Str text;
    float score;
    uint64_t freq;      /* Of a term. */
    Str highlighted;    /* Of a phrase; may be empty. */
    bool collate_match; /* Of a phrase. */
    Hit hit;            /* Of a completion, as is its context, whose name may be empty. */
    Str context_name, context_value;
    const FetchPlan *fetch; /* Of its shard. NULL if it came from another node, */
    Str fetched;            /* with the members of its hit. */
} SuggestOption;

typedef VEC(SuggestOption) SuggestOptions;

/* What is suggested for one stretch of the text. */
typedef struct SuggestEntry {
    Str text;
    size_t offset, length; /* In UTF-16 units. */
    double cutoff;         /* Unless it is 0, options must score more. */
    SuggestOptions options;
} SuggestEntry;

typedef VEC(SuggestEntry) SuggestEntries;

/* The first member of each kind's own struct. */
typedef struct Suggester {
    const struct SuggesterType *type;
    Str name, field, analyzer;
    Str text; /* Or the prefix, or the regular expression. */
    bool is_regex;
    int size, shard_size;
    bool merges_texts;                        /* Options with the same text are one. */
    int (*order)(const void *, const void *); /* Of options, best first. */
} Suggester;

typedef struct SuggesterType {
    const char *name;
    size_t size;
    bool shows_documents;
    void (*init)(Suggester *suggester);
    /* A member that is not common to all kinds. */
    bool (*read)(Suggester *suggester, const Json *member, Arena *arena, Error *err);
    /* Optional. Runs once all is read. */
    bool (*finish)(Suggester *suggester, Arena *arena, Error *err);
    bool (*run)(const Suggester *suggester, const Field *field, const ShardContext *shard,
                SuggestEntries *entries, Error *err);
    /* Writes an option's members other than `text`. */
    bool (*render)(const Suggester *suggester, const SuggestOption *option,
                   const SuggestOutput *output, HitWriter *hits, JsonWriter *out, Error *err);
} SuggesterType;

struct Suggesters {
    VEC(const Suggester *) list;
};

struct SuggestPartial {
    SuggestEntries *by_suggester;
};

extern const SuggesterType term_suggester_type, phrase_suggester_type, completion_suggester_type;

/* Then by text, and by document. */
int suggest_order_by_score(const void *a, const void *b);
/* Sorts the options, and keeps the first `limit`. */
void suggest_keep_best(SuggestOptions *options, int (*order)(const void *, const void *),
                       size_t limit);
/* Makes one option of those with the same text: the best, with the sum of their frequencies. */
void suggest_merge_texts(SuggestOptions *options);
/* Leaves the options that a reply shows. */
void suggest_keep_shown(const Suggester *suggester, SuggestOptions *options);
/* How options show documents, given how the search does. */
const FetchOptions *suggest_fetch_options(const FetchOptions *fetch, Arena *arena);
/* Adds the entry of a suggester that takes its text whole. */
SuggestEntry *suggest_add_whole_entry(const Suggester *suggester, Arena *arena,
                                      SuggestEntries *entries);

bool suggest_refuse_member(const char *owner, const Json *member, Error *err);
/* NULL if there is no such one. */
const Field *suggest_find_field(const ShardContext *shard, Str name, Error *err);
/* Leaves `analyzer` as it is if `name` is empty. */
bool suggest_find_analyzer(const ShardContext *shard, Str name, const Analyzer **analyzer,
                           Error *err);
/* The suggester's text, by its own analyzer or else by `fallback`, which may be NULL for none. */
bool suggest_analyze(const Suggester *suggester, const Analyzer *fallback,
                     const ShardContext *shard, TokenList *tokens, Error *err);
