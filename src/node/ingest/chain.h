/* Which pipelines a write goes through, and a document's way through them. */
#pragma once
#include "cluster/template/catalog.h"
#include "ingest/pipeline.h"

/* Each is empty for none. */
typedef struct PipelinePair {
    Str first, final;
} PipelinePair;

/* Finds the pipelines of the names that documents are sent to, and remembers them. */
typedef struct PipelineFinder {
    const ClusterState *state;
    Arena *arena;
    /* Optional. Templates that stand in for the state's, and for the indices made from them. */
    const Catalog *substitutes;
    StrMap known;
    Str last_name;
    const PipelinePair *last;
} PipelineFinder;

/* What `name` is written to: its write index, or else NULL and a recipe. A stream that is about to
 * roll over has the recipe of its next index. */
bool pipeline_finder_target(const PipelineFinder *finder, Str name, const IndexMeta **meta,
                            IndexRecipe *recipe, bool *backs_stream, Error *err);
/* `asked` takes the place of the default pipeline, unless it is empty. */
PipelinePair pipeline_finder_pair(PipelineFinder *finder, Str index, Str asked);

typedef struct Chain {
    PipelinePair pair;
    Str index;                /* Becomes where the document is to go, until the next one. */
    const char *why_it_stays; /* NULL if pipelines may change the index. */
    VEC(Str) executed;        /* Until the next document. */
    Tally *first_tally;
} Chain;

/* Takes the loaded document through the first pipeline, those of where it is rerouted to, and the
 * final one of where it ends up. */
bool chain_run(Chain *chain, IngestRun *run, PipelineFinder *finder, Error *err);
