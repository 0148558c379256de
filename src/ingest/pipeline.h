/* Ingest pipelines: lists of processors that change a document before it is indexed. */
#pragma once
#include "base/map.h"
#include "ingest/document.h"

enum { PIPELINE_MAX_DEPTH = 100, PIPELINE_MAX_STEPS = 100000 };

typedef struct Pipeline Pipeline;

/* The result is constant, and points into `name` and `body`. NULL on failure. */
const Pipeline *pipeline_compile(Str name, const Json *body, Arena *arena, Error *err);

/* Where pipelines are kept. `find` gives one's JSON, or NULL. */
typedef struct PipelineStore {
    const Json *(*find)(const void *context, Str name);
    const void *context;
} PipelineStore;

/* Runs pipelines over `doc` on one thread. */
typedef struct IngestRun {
    IngestDoc *doc;
    PipelineStore store;
    Arena *arena;
    StrMap compiled;
    const struct PipelineCall *call; /* The innermost. */
    unsigned depth, steps;
} IngestRun;

IngestRun *ingest_run_create(PipelineStore store, Task *task, Arena *arena);
/* A stored pipeline, compiled on its first use. NULL on failure. */
const Pipeline *ingest_run_find(IngestRun *run, Str name, Error *err);
/* A processor may call this too. */
bool pipeline_run(const Pipeline *pipeline, IngestRun *run, Error *err);
