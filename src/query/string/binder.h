/* Gives the tree of a query string its meaning in one shard. */
#pragma once
#include "query/string/syntax.h"
#include "query/text/words.h"

typedef struct SyntaxOptions {
    StrList fields; /* The default ones; empty for the index's. */
    TextOptions words;
    Str quote_analyzer, quote_suffix;
    Rewrite rewrite;
    int max_states;
    Str min_match; /* Of the outermost group. */
    float tie_breaker;
    Choice lenient;
    bool analyze_wildcard, allow_leading_wildcard;
    Str time_zone;
} SyntaxOptions;

Weight *syntax_bind(const Syntax *root, const SyntaxOptions *options, Binding binding, Error *err);
