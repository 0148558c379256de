/* The direct generators of a phrase suggester, which propose what may stand for each word. */
#pragma once
#include "suggest/spelling/speller.h"

typedef struct Generator {
    Str field, pre_filter, post_filter;
    int size;
    SpellOptions spelling;
} Generator;

#define GENERATOR_DEFAULTS ((Generator){.size = 5, .spelling = SPELL_DEFAULTS})

bool generator_read(const Json *json, Generator *generator, Error *err);

typedef struct Candidate {
    Str word;
    double likeness; /* To the word that was typed. */
    double rank;     /* Decides which are kept when there are too many. */
} Candidate;

typedef VEC(Candidate) Candidates;

Candidate candidate_of(const Vocabulary *vocabulary, Str word, double likeness);
/* Adds to `candidates`. What a post filter makes of a term has the likeness `real_word`. */
bool generator_draw(const Generator *generator, const ShardContext *shard, Str word,
                    double real_word, Candidates *candidates, Error *err);
/* Keeps the best `limit` distinct ones. */
void candidates_trim(Candidates *candidates, size_t limit);
