/* A list of hits within a hit: its definition in a request, and its `hits` block in a reply. Nested
 * queries and collapsing share these, and find the hits in their own ways. */
#pragma once
#include "fetch/hit_writer.h"

typedef struct InnerHits {
    Str name; /* Empty unless given. */
    int from, size;
    Sort sort;
    bool track_scores;
    bool ignore_unmapped;
    const Json *collapse; /* NULL unless given. The caller reads or refuses it. */
    FetchOptions fetch;
} InnerHits;

InnerHits inner_hits_defaults(void);
/* Reads an option that every list of hits has. Any other is left alone, and not `known`. */
bool inner_hits_read_option(Arena *arena, const Json *member, InnerHits *inner, bool *known,
                            Error *err);
/* Once all members are read. */
bool inner_hits_finish(InnerHits *inner, Error *err);
/* All three, for an `inner_hits` object. The result points into `json`. */
bool inner_hits_parse(Arena *arena, const Json *json, InnerHits *inner, Error *err);
bool inner_hits_check_window(const InnerHits *inner, const Settings *settings, Error *err);

static inline bool inner_hits_are_scored(const InnerHits *inner)
{
    return inner->track_scores || sort_uses_score(inner->sort);
}

typedef struct InnerResult {
    HitList hits; /* The best `from + size`. */
    int64_t total;
    float max_score; /* NaN for none. */
} InnerResult;

/* Adds the member `hits` to an open object. `plans` go by Hit.shard. `writer` is one made for
 * `inner->fetch`, and so not that of the outer hit. */
bool inner_hits_write(const InnerHits *inner, const InnerResult *result, HitWriter *writer,
                      const FetchPlan *plans, JsonWriter *out, Error *err);

extern const Setting setting_max_inner_result_window;
