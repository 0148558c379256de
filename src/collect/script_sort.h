/* The `_script` sort. Strings are ranked one window at a time, since no dictionary has them. */
#pragma once
#include "collect/sort.h"
#include "query/script/doc_script.h"

struct ScriptSort {
    ScriptSpec spec;
    bool gives_strings;
    bool uses_score;
};

/* Reads the options that are its own: `script` and `type`. */
bool script_sort_parse(Arena *arena, const Json *options, SortKey *key, Error *err);
bool script_sort_bind(BoundKey *key, const ShardContext *shard, Error *err);

/* Serves one thread. A script's failure goes to context_fail. */
typedef struct ScriptKeys ScriptKeys;

ScriptKeys *script_keys_create(const BoundKey *key, Arena *arena);
void script_keys_enter(ScriptKeys *keys, const ViewSegment *segment);
/* Of strings: runs the script, and makes the window's distinct strings the present ones. `scores`
 * go by offset, and may be NULL. Drops the documents that sort after `worst`, if that is given. */
void script_keys_prepare(ScriptKeys *keys, uint32_t window, WindowBits *docs, const float *scores,
                         const SortValue *worst);
/* A number's key, or a string's place among the present ones. */
void script_keys_read(ScriptKeys *keys, const DocBatch *batch, const float *scores, int64_t *out);
/* How many present strings are below `text`. */
uint32_t script_keys_find(const ScriptKeys *keys, Str text, bool *present);
Str script_keys_string(const ScriptKeys *keys, uint32_t place);
