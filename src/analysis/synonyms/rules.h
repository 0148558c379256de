/* Synonym rules in Solr's or WordNet's format, as a trie of words. */
#pragma once
#include "analysis/recipe.h"
#include "analysis/word_set.h"

typedef struct Phrase {
    StrList words;
    struct SynonymNode *node;        /* Where the phrase leads as an input; NULL until it is one. */
    const struct SynonymNode *owner; /* While repeats are removed: the last node seen with it. */
} Phrase;

typedef struct SynonymNode {
    StrMap children;
    VEC(Phrase *) outputs;
    bool keeps_original;
} SynonymNode;

/* From first words to their nodes. The rules are read through the chain before the filter. */
const WordSet *synonym_rules_read(Recipe *recipe);
