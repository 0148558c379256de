/* What a request wants to see of each hit. Searches, inner hits and `top_hits` share these. */
#pragma once
#include "fetch/part.h"
#include "json/source_filter.h"

enum { FETCH_MAX_PARTS = 8 };

/* Starts zeroed. */
struct FetchOptions {
    SourceFilter source;
    bool source_given;
    bool stored_fields_given, stored_source; /* `stored_fields`, and `_source` among them. */
    bool hide_metadata;                      /* `stored_fields: _none_` */
    StrList stored_fields;
    bool scripts_given; /* Like `stored_fields`, `script_fields` hide the source by default. */
    bool version;
    bool seq_no;
    bool sort_values;
    Str collapse_field; /* Its doc values are shown in `fields`. */
    void *specs[FETCH_MAX_PARTS];
};

/* Reads one member of a request. One that is no fetch option is left alone, and not `known`. */
bool fetch_option_read(FetchOptions *options, Arena *arena, const Json *member, bool *known,
                       Error *err);
/* Once all members are read. */
bool fetch_options_finish(FetchOptions *options, Error *err);

/* Takes the `fields` of the search around them, if they have none. */
void fetch_options_inherit(FetchOptions *options, const FetchOptions *outer, Arena *arena);

typedef struct BoundPart {
    const FetchPart *part;
    void *state;
} BoundPart;

/* The options bound to a shard. */
typedef struct FetchPlan {
    const ShardContext *shard;
    const SortPlan *sort;
    BoundPart parts[FETCH_MAX_PARTS];
    size_t part_count;
} FetchPlan;

bool fetch_bind(const FetchScope *scope, const SortPlan *sort, FetchPlan *plan, Error *err);
