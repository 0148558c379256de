/* A number for each document, worked out for a batch at a time. None is negative or NaN: a function
 * fails instead. A ScoreFunction is bound to a shard and constant; a FunctionRun serves one segment
 * on one thread. Each is the first member of its type's own struct. */
#pragma once
#include "query/explain/explainer.h"
#include "query/script/doc_script.h"
#include "query/weight/weight.h"

typedef struct ScoreFunction {
    const struct FunctionType *type;
    bool needs_score;
} ScoreFunction;

typedef struct FunctionRun {
    const ScoreFunction *function;
    Workspace *workspace;
} FunctionRun;

typedef struct FunctionType {
    size_t run_size;
    void (*open)(FunctionRun *run);
    /* `scores` are the query's. Both arrays are in the order of the batch. */
    bool (*evaluate)(FunctionRun *run, const DocBatch *batch, const float *scores, double *out,
                     Error *err);
    /* No value in the window, or for NO_WINDOW in the segment, is higher. INFINITY where that is
     * unknown or the function may fail, so that pruning never hides a failure. */
    double (*bound)(FunctionRun *run, uint32_t window);
    /* Optional, where the bound is finite: may drop documents whose value is below `least`. */
    void (*keep_from)(FunctionRun *run, uint32_t window, double least, WindowBits *docs);
    void (*describe)(const ScoreFunction *function, Buf *out);
} FunctionType;

/* Uniform in [0, 1), by the least value of `field` or, if that is empty, by the document's place.
 */
const ScoreFunction *function_of_chance(const ShardContext *shard, uint64_t seed, Str field);
/* NULL on failure. */
const ScoreFunction *function_of_script(const ShardContext *shard, const ScriptSpec *spec,
                                        Error *err);

/* The index of the first value that is negative or NaN, or `count`. */
uint32_t first_invalid_score(const double *values, uint32_t count);
