/* `_doc_count`: how many documents each one counts as in a bucket. */
#pragma once
#include "agg/agg.h"

bool segment_has_weights(const ViewSegment *segment);
/* Refuses a shard in which one bucket's count could overflow. */
bool weights_check(const Aggs *aggs, const View *view, Error *err);
/* For the run's present segment. */
void weights_enter(AggRun *run);

const uint32_t *weights_load(AggRun *run, uint32_t window);

/* By offset in the window. NULL when every document counts as one. */
static inline const uint32_t *weights_of_window(AggRun *run, uint32_t window)
{
    return UNLIKELY(run->is_weighted) ? weights_load(run, window) : NULL;
}

/* What a batch counts as. */
uint32_t weights_total(AggRun *run, const DocBatch *docs);
