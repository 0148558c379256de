/* `filter`: one bucket, of the documents that match a query. */
#include "agg/buckets/queries.h"

static bool filter_parse(Agg *agg, Arena *arena, const Json *body, Error *err)
{
    return queries_add((QueriesAgg *)agg, arena, body, err);
}

const AggType filter_agg_type = {
    .name = "filter",
    .agg_size = sizeof(QueriesAgg),
    .parse = filter_parse,
    QUERIES_STAGES,
    SINGLE_BUCKET_STAGES,
};
