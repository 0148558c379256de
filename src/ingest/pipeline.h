/* Ingest pipelines: lists of processors that change a document before it is indexed. */
#pragma once
#include "base/map.h"
#include "ingest/document.h"
#include "ingest/tally.h"

enum { PIPELINE_MAX_DEPTH = 100 };

typedef struct Pipeline Pipeline;

/* The result is constant, and points into `name` and `body`. NULL on failure. */
const Pipeline *pipeline_compile(Str name, const Json *body, Arena *arena, Error *err);
/* The options of the processor for which a pipeline did not compile in `arena`, or NULL. Their key
 * is its type. */
const Json *pipeline_culprit(Arena *arena);

/* Where pipelines are kept. */
typedef struct PipelineStore {
    /* A pipeline's JSON, or NULL. */
    const Json *(*find)(const void *context, Str name);
    /* Optional. One that `find` finds, compiled for all threads. It lasts as long as `arena`. */
    const Pipeline *(*find_compiled)(const void *context, Str name, Arena *arena, Error *err);
    /* Optional. Where one thread counts a pipeline, and then each of its processors, for as long as
     * `arena` lasts. */
    Tally *(*open_tallies)(const void *context, Str name, size_t count, Arena *arena);
    const void *context;
} PipelineStore;

/* Where the outcome of each processor is written, as elements of an open array. */
typedef struct IngestTrace {
    JsonWriter *out;
    void (*put_error)(JsonWriter *out, const Error *err);
} IngestTrace;

/* Runs pipelines over `doc` on one thread. */
typedef struct IngestRun {
    IngestDoc *doc;
    PipelineStore store;
    const IngestTrace *trace; /* May be NULL. */
    Arena *arena;
    StrMap compiled;
    const struct PipelineCall *call; /* The innermost. */
    unsigned depth;
    bool missed_call; /* A `pipeline` processor has just found nothing to call. */

    /* Of the document. */
    int64_t steps_left;
    size_t scratch_limit;
    bool terminated;     /* The rest of the innermost pipeline is skipped. */
    bool rerouted;       /* The rest of all running pipelines is skipped. */
    bool notes_failures; /* Set after ingest_run_load, to get the next member. */
    Str handled_failure; /* The first that did not fail the document. */
} IngestRun;

IngestRun *ingest_run_create(PipelineStore store, Task *task, Arena *arena);
/* Starts on a document, as ingest_doc_load does. */
bool ingest_run_load(IngestRun *run, const IngestAddress *address, Str source, Error *err);
/* A stored pipeline, compiled on its first use. NULL on failure. */
const Pipeline *ingest_run_find(IngestRun *run, Str name, Error *err);
/* A processor may call this too. */
bool pipeline_run(const Pipeline *pipeline, IngestRun *run, Error *err);
/* NULL if its store keeps none. */
Tally *pipeline_tally(const Pipeline *pipeline);
