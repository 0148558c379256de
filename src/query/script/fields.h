/* A segment's columns and source, as a script reads them. */
#pragma once
#include "base/map.h"
#include "mapping/source.h"
#include "query/context.h"
#include "script/docs.h"

typedef struct SegmentDocs {
    ScriptDocs base;
    const ShardContext *shard;
    Arena *arena;
    ScriptRun *run;
    StrMap fields;
    SourceLoader *source;

    /* Set by the owner. `epoch` changes with the batch, which makes fields read theirs anew. */
    const ViewSegment *segment;
    const DocBatch *batch; /* Of at most WINDOW_DOCS rows. */
    uint64_t epoch;
    uint32_t row;
    bool keeps_values;        /* A script may hold on to a value beyond its document. */
    const Json *given_source; /* If not NULL, it stands for the source of the root document. */
} SegmentDocs;

void segment_docs_init(SegmentDocs *docs, const ShardContext *shard, ScriptRun *run, Arena *arena);
