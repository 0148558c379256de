/* A script over the documents of one shard, which it reads as `doc`, `field()` and
 * `params._source`. A DocScript is constant and shared; a DocScriptRun serves one thread. */
#pragma once
#include "query/context.h"
#include "script/script.h"

typedef struct ScriptColumn ScriptColumn;
typedef struct DocScript DocScript;
typedef struct DocScriptRun DocScriptRun;

/* Compiles, or finds in the cache. The result lives in the shard's arena. NULL on failure. */
const DocScript *doc_script_bind(const ScriptSpec *spec, ScriptContext context,
                                 const ShardContext *shard, Error *err);
bool doc_script_needs_score(const DocScript *script);

DocScriptRun *doc_script_open(const DocScript *script, Arena *arena);
/* For script_put_param (before the first document), script_write_json and the like. */
ScriptRun *doc_script_run(DocScriptRun *run);
/* From now on values outlive their document, until the caller's script_reset. */
void doc_script_keep_values(DocScriptRun *run);
/* Before a segment's documents, which may then come in any order. */
void doc_script_enter(DocScriptRun *run, const ViewSegment *segment);
/* What `params._source` is from now on, in place of the source of each document's root. */
void doc_script_use_source(DocScriptRun *run, const Json *source);

/* Sets out[i] for the ith document of `batch`, whose `_score` is scores[i] (0 if `scores` is NULL).
 * Plain arithmetic runs on whole columns, so pass as many documents at once as there are. */
bool doc_script_doubles(DocScriptRun *run, const DocBatch *batch, const float *scores, double *out,
                        Error *err);
/* Narrows `docs` to those for which the script gives true. */
bool doc_script_filter(DocScriptRun *run, uint32_t window, WindowBits *docs, Error *err);

/* Takes the result for a row of the batch, which is valid only during the call. */
typedef bool DocScriptVisitor(void *context, uint32_t row, ScriptValue result, Error *err);
/* For results of any type. The batch has at most WINDOW_DOCS rows. */
bool doc_script_each(DocScriptRun *run, const DocBatch *batch, const float *scores,
                     DocScriptVisitor *visit, void *context, Error *err);

/* For a script that only changes `state`. */
bool doc_script_apply(DocScriptRun *run, const DocBatch *batch, const float *scores, Error *err);

/* As doc_script_each, one chosen row at a time. A result is valid until the run's next call. */
void doc_script_enter_batch(DocScriptRun *run, const DocBatch *batch);
bool doc_script_row(DocScriptRun *run, uint32_t row, float score, ScriptValue *result, Error *err);

/* How many fields decided all results so far, with `_value`. SIZE_MAX if anything else took part.
 * Not for SCRIPT_FOR_SCORE, or a run that keeps values. */
size_t doc_script_input_count(const DocScriptRun *run);
/* One of those fields, in the present batch. */
ScriptColumn doc_script_input(DocScriptRun *run, size_t index);

/* One document of the segment, with `_value` (script_null() if there is none). The result is valid
 * until the run's next call. */
bool doc_script_value(DocScriptRun *run, uint32_t doc, float score, ScriptValue value,
                      ScriptValue *result, Error *err);
