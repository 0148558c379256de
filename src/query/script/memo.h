/* The results of a script that reads only columns, by the values that it was given. Where documents
 * share few combinations of values, as with tags and states, it runs once for each. */
#pragma once
#include "query/script/fields.h"

typedef struct ScriptMemo ScriptMemo;

/* Runs the script on a row of the batch. */
typedef bool RowRunner(void *context, uint32_t row, double *result, Error *err);

ScriptMemo *script_memo_create(SegmentDocs *docs);
/* Sets out[row] for each row of the batch that `docs` is on. */
bool script_memo_run(ScriptMemo *memo, RowRunner *run, void *context, double *out, Error *err);
