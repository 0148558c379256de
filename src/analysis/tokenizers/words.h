/* Word segmentation of any text by UAX #29, with tokens for ideographs, unspaced scripts and emoji.
 * At each place the longest token wins; where none starts, one character is skipped. */
#pragma once
#include "analysis/chain.h"

/* Adds the tokens between two offsets of the sink's text. */
void words_scan(TokenSink *sink, size_t start, size_t end);
/* The length of the token that opens `text`, or 0. */
size_t words_match(Str text, size_t max_units);
/* What kind of word a token is, unless its type is already known. */
TokenType words_classify(const Token *token);
