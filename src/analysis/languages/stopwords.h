#pragma once
#include "base/arena.h"

/* The words of a list such as `_english_`; anything else is one word. False for a list of
 * Elasticsearch's that is missing here. */
bool stopwords_expand(Str entry, Arena *arena, StrList *words);
