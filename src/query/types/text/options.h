/* Options that the queries on text and on patterns share. */
#pragma once
#include "query/text/words.h"
#include "query/types/options.h"

/* Each with the type of its target. */
OptionReader option_fuzziness; /* Fuzziness */
OptionReader option_positive;  /* int */
OptionReader option_rewrite;   /* Rewrite */
OptionReader option_text_type; /* TextType */

/* For a `member` that is a TextOptions. Query strings put a `prefix` before two of the names. */
#define WORD_OPTIONS(prefix, Type, member)                                               \
    OPTION(prefix "max_expansions", option_positive, Type, member.fuzzy.max_expansions), \
        OPTION(prefix "prefix_length", option_count, Type, member.fuzzy.prefix_length),  \
        OPTION("fuzzy_transpositions", option_bool, Type, member.fuzzy.transpositions),  \
        OPTION("auto_generate_synonyms_phrase_query", option_bool, Type, member.synonym_phrases)
#define FUZZINESS_OPTIONS(Type, member)                                  \
    OPTION("fuzziness", option_fuzziness, Type, member.fuzzy.fuzziness), \
        OPTION("fuzzy_rewrite", option_rewrite, Type, member.fuzzy.rewrite)

/* How the fields of a text query combine. */
typedef enum TextType {
    TEXT_BEST_FIELDS,
    TEXT_MOST_FIELDS,
    TEXT_CROSS_FIELDS,
    TEXT_PHRASE,
    TEXT_PHRASE_PREFIX,
    TEXT_BOOL_PREFIX,
} TextType;

extern const char *const text_type_names[];

#define TIE_BREAKER_UNSET (-1.0f)

/* Sets what the type means for the options, and returns the tie breaker. */
float text_type_apply(TextType type, float given_tie_breaker, TextOptions *options);
