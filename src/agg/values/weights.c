#include "agg/values/weights.h"
#include "mapping/preaggregated.h"

struct DocWeights {
    ColumnReader *reader;
    uint32_t window;
    uint32_t by_offset[WINDOW_DOCS];
};

static const Column *column_of(const ViewSegment *segment)
{
    const SegmentField *field = segment_field(segment->segment, DOC_COUNT_FIELD);
    return field ? field->column : NULL;
}

bool segment_has_weights(const ViewSegment *segment)
{
    return column_of(segment) != NULL;
}

static double segment_total(const ViewSegment *segment)
{
    const Column *column = column_of(segment);
    double total = segment->doc_count;
    for (uint32_t window = 0; column && window < window_count(segment->doc_count); window++) {
        BlockSummary block;
        if (column_summary(column, window, &block))
            total += block.sum - block.doc_count;
    }
    return total;
}

bool weights_check(const Aggs *aggs, const View *view, Error *err)
{
    bool has_buckets = false;
    VEC_FOR_EACH(agg, &aggs->top)
        has_buckets |= (*agg)->type->family != AGG_METRIC;
    double total = 0;
    for (size_t i = 0; has_buckets && i < view->len; i++)
        total += segment_total(&view->items[i]);
    return total <= UINT32_MAX ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Bucket aggregations count up to [%u] documents in a shard, but its "
                     "[_doc_count] values add up to [%.0f]",
                     UINT32_MAX, total);
}

void weights_enter(AggRun *run)
{
    const Column *column = column_of(run->segment);
    run->is_weighted = column != NULL;
    if (!column)
        return;
    if (!run->weights) {
        run->weights = arena_alloc_raw(run->arena, sizeof *run->weights);
        run->weights->reader = column_reader_create(run->arena);
    }
    run->weights->window = NO_WINDOW;
    column_reader_bind(run->weights->reader, column);
}

const uint32_t *weights_load(AggRun *run, uint32_t window)
{
    DocWeights *weights = run->weights;
    if (weights->window == window)
        return weights->by_offset;
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    for (uint32_t i = 0; i < WINDOW_DOCS; i++) {
        offsets[i] = (uint16_t)i;
        weights->by_offset[i] = 1;
    }
    DocBatch all = {window, view_window_docs(run->segment, window), .offsets = offsets};
    ColumnValues values = column_read_keys(weights->reader, &all);
    for (uint32_t i = 0; i < values.count; i++)
        weights->by_offset[values.rows ? values.rows[i] : i] = (uint32_t)values.keys[i];
    weights->window = window;
    return weights->by_offset;
}

uint32_t weights_total(AggRun *run, const DocBatch *docs)
{
    const uint32_t *weights = weights_of_window(run, docs->window);
    if (!weights)
        return docs->count;
    uint32_t total = 0;
    if (docs->offsets) {
        for (uint32_t i = 0; i < docs->count; i++)
            total += weights[docs->offsets[i]];
    } else {
        WINDOW_FOR_EACH(offset, docs->bits)
            total += weights[offset];
    }
    return total;
}
