/* The terms of a field that a word may be a misspelling of, as Lucene's direct spell checker finds
 * and ranks them. Frequencies include deleted documents, but no hidden ones. */
#pragma once
#include "shard/disclosure.h"
#include "suggest/suggester.h"

typedef enum SuggestMode { SUGGEST_MISSING, SUGGEST_POPULAR, SUGGEST_ALWAYS } SuggestMode;

typedef struct SpellOptions {
    int mode; /* A SuggestMode. */
    bool by_frequency;
    /* NULL for the share of characters that need no edit. */
    float (*similarity)(Arena *scratch, Str a, Str b);
    int max_edits, max_inspections, prefix_length, min_word_length;
    float accuracy;
    float max_term_freq, min_doc_freq; /* Under 1, a share of the documents. */
} SpellOptions;

#define SPELL_DEFAULTS                    \
    ((SpellOptions){.max_edits = 2,       \
                    .max_inspections = 5, \
                    .prefix_length = 1,   \
                    .min_word_length = 4, \
                    .accuracy = 0.5F,     \
                    .max_term_freq = 0.01F})

/* Refuses any other member in the name of `owner`. */
bool spell_option_read(SpellOptions *options, const Json *member, const char *owner, Error *err);
int spell_order_by_frequency(const void *a, const void *b);

typedef struct SegmentWords {
    const ViewSegment *segment;
    const Terms *terms;
} SegmentWords;

/* A field's terms on one shard. */
typedef struct Vocabulary {
    const ShardContext *shard;
    VEC(SegmentWords) segments;
    uint64_t documents, tokens;
    TermsCursor *cursor;
    Postings *postings;
} Vocabulary;

bool vocabulary_open(Vocabulary *vocabulary, const ShardContext *shard, const Field *field,
                     Error *err);
TermTally vocabulary_count(const Vocabulary *vocabulary, Str word);
/* Fills the empty `found` with the best `size`, in order. They live in the shard's arena. */
bool spell_suggest(const Vocabulary *vocabulary, const SpellOptions *options, Str word, size_t size,
                   SuggestOptions *found, Error *err);
