/* Words and sentences by the rules of java.text.BreakIterator, on which Elasticsearch's fragments
 * rest. They are not Unicode's: a line break ends no sentence, and `well-known` is one word. */
#pragma once
#include "base/str.h"

/* The end of the word or sentence that begins at `from`, which is below the text's length. Spaces
 * and punctuation between words count as words too. */
size_t word_end(Str text, size_t from);
size_t sentence_end(Str text, size_t from);
/* Whether a word begins at `at`, whatever came before the byte before it. 0 < at < text.len. */
bool word_surely_starts(Str text, size_t at);
