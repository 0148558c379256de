/* Cutting a long text, so that its tokens need not all be held at once. */
#pragma once
#include "analysis/analyzer.h"

/* The length of a first piece of at least `least` bytes. The tokens of the piece, and then those of
 * the rest from its end position on, are the tokens of the text. It is all of the text for an
 * analyzer whose steps look beyond a word. */
size_t analyzer_piece_len(const Analyzer *analyzer, Str text, size_t least);
