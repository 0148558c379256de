/* MurmurHash3 (x64, 128 bits) with the seed 0, where a value must hash as in Elasticsearch. */
#pragma once
#include "base/hash.h"

/* `low` is the first half of the result. */
Hash128 murmur_wide(Str bytes);
