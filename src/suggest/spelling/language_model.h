/* How likely a word is after the one or two before it, by the counts of a field's shingles. */
#pragma once
#include "base/map.h"
#include "suggest/spelling/speller.h"

typedef struct Smoothing {
    enum { SMOOTH_BACKOFF, SMOOTH_LAPLACE, SMOOTH_LINEAR } kind;
    double discount, alpha;
    double lambdas[3]; /* For one word, two and three. */
} Smoothing;

#define SMOOTHING_DEFAULTS ((Smoothing){.discount = 0.4, .alpha = 0.5})

bool smoothing_read(const Json *json, Smoothing *smoothing, Error *err);

typedef struct LanguageModel {
    const Vocabulary *vocabulary;
    Smoothing smoothing;
    Str separator;
    Arena *arena;
    StrMap counts; /* Of the shingles that were looked up. */
    VEC(char) joined;
} LanguageModel;

/* Of the last of one to three `words`. */
double language_model_probability(LanguageModel *model, const Str *words, size_t count);
