/* A series has one live sample at a time, so under a sort by time only a span's ends can win. */
#include "agg/metric/top/rows.h"
#include "agg/series/windows.h"

static bool best_accepts_spans(Collector *base)
{
    const BestCollector *collector = (const BestCollector *)base;
    Sort sort = collector->bound->sort->sort;
    for (size_t i = 0; i < sort.len; i++) {
        const SortKey *key = &sort.items[i];
        if (key->source != SORT_BY_FIELD || key->nested || key->cast)
            return false;
    }
    return sort.len > 0 && collector->bound->size > 0 &&
           collector->rankers[0].column == base->run->series->timestamps;
}

static bool best_collect_spans(Collector *base, AggSpans spans, Error *err)
{
    BestCollector *collector = (BestCollector *)base;
    uint32_t size = collector->bound->size;
    if (!agg_reserve(base->arena, &collector->owners, spans.owner_end, err))
        return false;
    VEC_FOR_EACH(span, &spans)
        collector->owners.items[span->owner].count += MAX(span->end - span->from, size) - size;
    return spans_collect_ends(base, spans, size, collector->bound->sort->sort.items[0].descending,
                              err);
}

const SpanStages best_spans = {best_accepts_spans, best_collect_spans};
