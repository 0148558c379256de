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

    bool beyond_columns; /* A script has read the source or the number of a document. */
} SegmentDocs;

void segment_docs_init(SegmentDocs *docs, const ShardContext *shard, ScriptRun *run, Arena *arena);
/* For each row, its values in all the fields read so far, without loss; 0 where they do not fit. */
void segment_docs_pack_values(SegmentDocs *docs, uint64_t *keys);
/* The number of fields read so far, or SIZE_MAX once a result may depend on anything else. */
size_t segment_docs_input_count(const SegmentDocs *docs);
