/* Tokens as a phrase in one field. */
#pragma once
#include "query/text/graph.h"

typedef struct PhraseOptions {
    int slop;
    bool open_end; /* The last word is a prefix, of at most `max_expansions` terms. */
    int max_expansions;
} PhraseOptions;

/* At least one token, of a field with postings. */
Weight *bind_phrase(Binding binding, const Field *field, const TokenList *tokens,
                    PhraseOptions options, Error *err);
