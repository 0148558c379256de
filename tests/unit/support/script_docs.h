/* Random documents for scripts. `i`, `j` and `wide` are longs, `x` and `y` doubles, `b` a boolean,
 * `t` a date and `k` a keyword. Some documents have no `j` or `y`, and some have two. */
#pragma once
#include "script/docs.h"

typedef enum Agreement { PATHS_AGREE, PATHS_DIFFER, NOT_BATCHED } Agreement;

/* Runs a script on such documents, one at a time and as a batch. */
Agreement script_compare_paths(Str source, ScriptContext context, uint64_t seed, uint32_t rows);
