/* The count, sum, minimum and maximum of values, which is all that the simple metrics need. */
#pragma once
#include "agg/agg.h"
#include "codec/sketch/sum.h"

typedef struct Summary {
    int64_t count;
    CompensatedSum sum;
    double min, max; /* Infinity and -Infinity when there is no value. */
} Summary;

/* The type's `variant`: what is worked out besides the count. */
typedef enum SummaryParts { SUMMARY_SUM = 1, SUMMARY_EXTREMES = 2 } SummaryParts;

typedef struct SummaryLanes SummaryLanes;

typedef struct SummaryCollector {
    Collector base;
    VEC(Summary) summaries; /* By owner. */
    VEC(uint32_t) value_owners;
    SummaryLanes *lanes;
    ColumnReader *submetrics;
} SummaryCollector;

/* Members of an AggType. */
bool summary_collect(Collector *collector, const AggBatch *batch, Error *err);
bool summary_can_summarize(const BoundAgg *bound, const ViewSegment *segment);
bool summary_summarize(Collector *collector, Error *err);
bool summary_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                    Error *err);
bool summary_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena, void **result,
                   Error *err);

void summary_transfer(const Agg *agg, void **result, Transfer *t);
extern const SpanStages summary_spans;

#define SUMMARY_STAGES                                                         \
    .collector_size = sizeof(SummaryCollector), .collect = summary_collect,    \
    .can_summarize = summary_can_summarize, .summarize = summary_summarize,    \
    .spans = &summary_spans, .finish = summary_finish, .merge = summary_merge, \
    .transfer = summary_transfer

/* For a type that works out its own values. Of the collector's base only the arena is read, and
 * `parts` are the same in each call. */
bool summary_add(SummaryCollector *collector, const AggBatch *batch, ColumnValues values,
                 unsigned parts, Error *err);
/* Merges an owner's summary into `total`. */
void summary_take(SummaryCollector *collector, uint32_t owner, Summary *total);

/* For a field whose values are summaries. `summaries` begins at the batch's first owner. */
bool summary_collect_preaggregated(SummaryCollector *collector, const AggBatch *batch,
                                   Summary *summaries, Error *err);

/* An empty one for NULL. */
Summary summary_of(const void *result);

/* The count and `parts`. */
void summary_transfer_parts(Transfer *t, Summary *summary, unsigned parts);

static inline double summary_average(Summary summary)
{
    return summary.count ? sum_total(summary.sum) / (double)summary.count : NAN;
}
