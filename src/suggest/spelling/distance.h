/* How alike two words are, from 0 to 1. */
#pragma once
#include "base/arena.h"

float similarity_levenshtein(Arena *scratch, Str a, Str b);
float similarity_jaro_winkler(Arena *scratch, Str a, Str b);
/* Kondrak's measure, over pairs of characters. */
float similarity_bigrams(Arena *scratch, Str a, Str b);
