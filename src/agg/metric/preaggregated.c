/* Summaries of a field whose values are summaries already. */
#include "mapping/preaggregated.h"
#include "agg/metric/summary.h"

static void add(Summary *summary, Submetric kind, double value, bool counts_docs)
{
    summary->count += kind == SUBMETRIC_COUNT ? (int64_t)value : counts_docs;
    if (kind == SUBMETRIC_MIN)
        summary->min = MIN(value, summary->min);
    else if (kind == SUBMETRIC_MAX)
        summary->max = MAX(value, summary->max);
    else if (kind == SUBMETRIC_SUM)
        sum_add(&summary->sum, value);
}

bool summary_collect_preaggregated(SummaryCollector *collector, const AggBatch *batch,
                                   Summary *summaries, Error *err)
{
    Collector *base = &collector->base;
    const Field *field = base->bound->source.field;
    unsigned needs = submetrics_needed(base->agg->type->name);
    /* A summary without a count is taken for an empty one. */
    bool counts_docs = !(needs >> SUBMETRIC_COUNT & 1);
    if (!collector->submetrics)
        collector->submetrics = column_reader_create(base->arena);
    for (Submetric kind = 0; kind < SUBMETRIC_KINDS; kind++) {
        if (!(needs >> kind & 1))
            continue;
        const Field *part = field_submetric(field, kind);
        const SegmentField *stored = segment_field(base->run->segment->segment, part->schema.name);
        column_reader_bind(collector->submetrics, stored ? stored->column : NULL);
        if (!column_reserve_batch(collector->submetrics, &batch->docs, err))
            return false;
        ColumnValues values = column_read_doubles(collector->submetrics, &batch->docs);
        for (uint32_t i = 0; i < values.count; i++)
            add(&summaries[agg_batch_owner(batch, values.rows, i)], kind, values.doubles[i],
                counts_docs);
    }
    return true;
}
