#include "agg/metric/quantile/sketches.h"
#include "codec/sketch/wire.h"
#include "json/number.h"
#include <math.h>

/* Elasticsearch is exact up to 20 values for each unit of `compression`. */
enum { FEWEST_BINS = 2048, BINS_PER_COMPRESSION = 20, MOST_BINS = 1 << 18, HDR_BINS = 1 << 28 };

bool sketch_refuse(const char *before, double number, Str after, Error *err)
{
    char text[NUMBER_TEXT_MAX];
    int len = (int)number_format_double(number, text);
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "%s[%.*s]%.*s", before, len, text, STR_ARG(after));
}

bool sketch_read_option(SketchAgg *agg, const Json *member, bool *known, Error *err)
{
    static const char *const hints[] = {"default", "high_accuracy", NULL};
    *known = true;
    if (json_key_is(member, "compression"))
        return json_read_double(member, &agg->compression, err);
    *known = json_key_is(member, "execution_hint");
    return !*known || agg_option_is_one_of(member, hints) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Invalid execution_hint [%.*s], valid values are [default, high_accuracy]",
                     STR_ARG(member->text));
}

bool sketch_parse(Agg *agg, UNUSED Arena *arena, const Json *body, Error *err)
{
    JSON_FOR_EACH(member, body) {
        bool known;
        if (!sketch_read_option((SketchAgg *)agg, member, &known, err) ||
            (!known && !agg_read_common_option(agg, member, err)))
            return false;
    }
    return true;
}

static QuantileWorkspace workspace_for(const Agg *base, Arena *arena)
{
    const SketchAgg *agg = (const SketchAgg *)base;
    if (agg->is_hdr)
        return (QuantileWorkspace){
            .arena = arena, .max_bins = HDR_BINS, .least_shift = hdr_shift(agg->hdr_digits)};
    double bins = fmin(fmax(agg->compression * BINS_PER_COMPRESSION, FEWEST_BINS), MOST_BINS);
    return (QuantileWorkspace){.arena = arena, .max_bins = (uint32_t)bins};
}

SIMD_CLONES static bool any_is_negative(const double *values, uint32_t count)
{
    uint32_t negative = 0;
    for (uint32_t i = 0; i < count; i++)
        negative += values[i] < 0;
    return negative > 0;
}

bool sketch_collect(Collector *base, const AggBatch *batch, Error *err)
{
    SketchCollector *collector = (SketchCollector *)base;
    if (!collector->work.arena)
        collector->work = workspace_for(base->agg, base->arena);
    ColumnValues values;
    if (!values_read_doubles(&base->values, &batch->docs, &values, err) ||
        !agg_reserve(base->arena, &collector->sketches, agg_batch_owner_end(batch), err))
        return false;
    if (((const SketchAgg *)base->agg)->is_hdr && any_is_negative(values.doubles, values.count))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Negative values are not supported by HDR aggregation");
    QuantileSketch *sketches = collector->sketches.items + batch->first_owner;
    if (!batch->owners)
        return quantile_add_all(sketches, values.doubles, values.count, &collector->work, err);
    for (uint32_t i = 0; i < values.count; i++) {
        if (!quantile_add(&sketches[agg_batch_owner(batch, values.rows, i)], values.doubles[i],
                          &collector->work, err))
            return false;
    }
    return true;
}

/* Merges are worked out in an arena of their own, and only the bins are kept. */
static bool keep_settled(QuantileSketch *sketch, QuantileWorkspace *work, Arena *arena,
                         void **result, Error *err)
{
    *result = NULL;
    if (!quantile_settle(sketch, work, err))
        return false;
    if (sketch->bin_count == 0)
        return true;
    QuantileBin *bins = agg_raw_array(arena, QuantileBin, sketch->bin_count, err);
    if (!bins)
        return false;
    memcpy(bins, sketch->bins, sketch->bin_count * sizeof *bins);
    QuantileSketch kept = {.bins = bins, .bin_count = sketch->bin_count, .shift = sketch->shift};
    *result = arena_copy(arena, &kept, sizeof kept);
    return true;
}

/* Its buffers serve one bucket after another. */
typedef struct SketchMemo {
    QuantileWorkspace work;
    QuantileSketch total;
} SketchMemo;

bool sketch_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                   Error *err)
{
    SketchMemo *memo = finish->memos[bound->agg->id];
    if (!memo) {
        memo = finish->memos[bound->agg->id] = arena_new(finish->lasting, SketchMemo);
        memo->work = workspace_for(bound->agg, finish->lasting);
    }
    memo->total.bin_count = memo->total.pending_count = memo->total.shift = 0;
    VEC_FOR_EACH(slot, &slots) {
        const SketchCollector *collector = agg_slot_collector(finish, bound->agg, *slot);
        if (slot->owner < collector->sketches.capacity &&
            !quantile_merge(&memo->total, &collector->sketches.items[slot->owner], &memo->work,
                            err))
            return false;
    }
    return keep_settled(&memo->total, &memo->work, finish->arena, result, err);
}

bool sketch_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena, void **result,
                  Error *err)
{
    QuantileWorkspace work = workspace_for(agg, arena_create_child(arena));
    QuantileSketch total = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = quantile_merge(&total, parts[i], &work, err);
    ok = ok && keep_settled(&total, &work, arena, result, err);
    arena_free(work.arena);
    return ok;
}

void sketch_transfer(const Agg *agg, void **result, Transfer *t)
{
    transfer_quantiles(t, transfer_object(t, result, sizeof(QuantileSketch)),
                       workspace_for(agg, NULL).max_bins);
}
