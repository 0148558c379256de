/* Random documents and queries, with what each query means worked out document by document. */
#pragma once
#include "support/test.h"
#include "support/test_shard.h"

typedef struct QueryModel QueryModel;

/* Fills a new shard with several segments, some with deletions. */
QueryModel *query_model_create(Rng *rng, TestShard **shard);
void query_model_free(QueryModel *model);

typedef struct ModelQuery {
    Str json;
    const double *scores; /* By document: negative where it does not match or is deleted. */
    bool scores_known;    /* Not if a phrase has slop, whose matches alone are modelled. */
} ModelQuery;

/* Valid until the next call. */
ModelQuery query_model_next(QueryModel *model, Rng *rng);
