/* `missing`: one bucket, of the documents that have no value. */
#include "agg/buckets/fixed.h"
#include "agg/series/buckets.h"

static void match_missing(FixedCollector *collector, uint32_t window, WindowBits *sets)
{
    ValuesReader *values = &collector->table.base.values;
    if (values->source->has_missing)
        window_clear(sets);
    else
        values_keep_absent(values, window, sets);
}

static bool missing_enter(Collector *collector, Error *err)
{
    return fixed_enter((FixedCollector *)collector, 1, match_missing, err);
}

const AggType missing_agg_type = {
    .name = "missing",
    .values = VALUES_ANY,
    .collector_size = sizeof(FixedCollector),
    .enter = missing_enter,
    .spans = &spans_by_absence,
    SINGLE_BUCKET_STAGES,
};
