/* The `phrase` suggester, as its request states it. */
#pragma once
#include "script/mustache/template.h"
#include "suggest/spelling/generator.h"
#include "suggest/spelling/language_model.h"

enum { PHRASE_MAX_TOKENS = 100, PHRASE_MAX_PATHS = 5000000 };

typedef struct PhraseSuggester {
    Suggester base;
    VEC(Generator) generators;
    Smoothing smoothing;
    float real_word, confidence, max_errors;
    int gram_size; /* 0 for that of the field's shingles. */
    int token_limit;
    bool force_unigrams;
    Str separator, pre_tag, post_tag;
    const Mustache *collate; /* NULL for none. */
    const Json *collate_params;
    bool prune; /* What collates with nothing stays, and is marked. */
} PhraseSuggester;

/* Fills in the entry's cutoff, and its best options in order. */
bool phrase_correct(const PhraseSuggester *phrase, const Field *field, const ShardContext *shard,
                    SuggestEntry *entry, Error *err);
