/* What a hit may show besides its metadata and source. To add a part, write its file and a row in
 * options.c. */
#pragma once
#include "collect/hit.h"
#include "mapping/source.h"
#include "query/query.h"

typedef struct FetchOptions FetchOptions;

/* What the parts of a request are bound to. */
typedef struct FetchScope {
    const ShardContext *shard;
    const Query *query;
    const FetchOptions *options;
    const Query *post_filter; /* NULL for none. */
    QueryList rescorers;
    /* If set, a query on the root documents that nested hits are highlighted for. */
    const Query *root_query;
} FetchScope;

/* The hit that is being written. */
typedef struct FetchedDoc {
    const ShardContext *shard;
    const Hit *hit;
    const ViewSegment *segment;
    uint32_t doc;   /* Its number in the segment. */
    Arena *scratch; /* Reset for each hit. */
    /* Where its metadata are: the same, unless it is a nested document. */
    const Segment *root;
    uint32_t root_doc;
    bool total_as_int; /* For the lists of hits within it. */

    /* Private. */
    SourceLoader *sources;
    struct NestedSources *nested_sources;
    Str source;
    const Json *parsed;
} FetchedDoc;

/* The source is loaded, and parsed, at most once for a hit. That of a nested document has only
 * its own object, under the keys of its path. */
bool fetched_source(FetchedDoc *doc, Str *source, Error *err);
const Json *fetched_source_json(FetchedDoc *doc, Error *err);
/* The same, with the stored fields that the mapping leaves out of `_source`. */
const Json *fetched_kept_json(FetchedDoc *doc, Error *err);

typedef struct FetchPart {
    /* The members of a request that `read` takes, up to a NULL. `spec` starts as NULL. Both are
     * left out by a part that only the query asks for. */
    const char *const *options;
    bool (*read)(Arena *arena, const Json *member, void **spec, Error *err);
    /* Runs for each shard, even if `spec` is NULL or nothing matches. A part that has nothing to
     * write leaves `state` NULL. The state lives in the shard's arena, and serves one thread. */
    bool (*bind)(const void *spec, const FetchScope *scope, void **state, Error *err);
    /* Adds members to the hit's open object. Hits come in the order of their rank. */
    bool (*write)(void *state, FetchedDoc *doc, JsonWriter *out, Error *err);
} FetchPart;

extern const FetchPart nested_hits_part;
