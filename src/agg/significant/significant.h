/* What `significant_terms` and `significant_text` share. The background is the live documents that
 * the request may see, within `background_filter`. */
#pragma once
#include "agg/bucket/terms.h"
#include "agg/significant/heuristic.h"
#include "query/query.h"
#include "segment/terms/postings.h"

typedef struct SignificantAgg {
    TermsAgg base;
    Heuristic heuristic;
    const Query *background_filter;
} SignificantAgg;

typedef struct BoundSignificant {
    BoundAgg base;
    const View *background;
    int64_t background_size;
} BoundSignificant;

typedef struct SignificantList {
    BucketList base;
    int64_t foreground_size, background_size;
} SignificantList;

bool significant_takes_option(const Json *member);
bool significant_parse_options(SignificantAgg *agg, Arena *arena, const Json *body, Error *err);

/* Whether every segment that has the field has its postings. */
bool background_has_postings(const View *background, const Field *field);
/* The documents with the term, by those postings. */
int64_t background_count(const View *background, const Field *field, Str term, Postings *postings);

/* Starts zeroed but for the first three members. */
typedef struct SignificantChoice {
    const BoundSignificant *bound;
    int64_t foreground_size;
    Arena *arena;
    VEC(KeyedItem) offers;
} SignificantChoice;

/* `place` orders as the keys do, and offers come in that order. */
bool significant_offer(SignificantChoice *choice, uint32_t place, int64_t count,
                       int64_t in_background, Error *err);
/* Leaves in `offers` the shard's best: ascending places as keys, with their background counts as
 * items. Returns an empty list for them. */
SignificantList *significant_choose(SignificantChoice *choice, AggFinish *finish, Error *err);

/* Members of an AggType. */
bool significant_bind(BoundAgg *bound, const ShardContext *shard, Error *err);
bool significant_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena,
                       void **result, Error *err);
void significant_transfer(const Agg *agg, void **result, Transfer *t);
bool significant_render(const Agg *agg, const void *result, AggRender *render, Error *err);
const char *significant_typed_name(const AggShape *shape);
