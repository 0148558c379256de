#include "agg/metric/summary.h"
#include "agg/tally.h"

enum {
    LANES = 4,
    VECTOR_LANES = 32,
    /* Lanes pay when the owners in a batch have this many values each. */
    VALUES_PER_OWNER = 12,
};

typedef double Pair __attribute__((vector_size(2 * sizeof(double))));

/* Partial results by owner, in several lanes, so that one addition need not wait for the last.
 * Between batches sums are 0 and extremes are Infinity. */
struct SummaryLanes {
    Pair sums[TALLY_MAX_SPAN][LANES];     /* Of the coarse and of the fine parts. */
    Pair extremes[TALLY_MAX_SPAN][LANES]; /* The least value, and the least negated value. */
    uint32_t ready;                       /* Owners for which both are set up. */
};

static const Summary empty_summary = {.min = INFINITY, .max = -INFINITY};

Summary summary_of(const void *result)
{
    return result ? *(const Summary *)result : empty_summary;
}

static void merge_into(Summary *summary, const Summary *other)
{
    summary->count += other->count;
    sum_merge(&summary->sum, other->sum);
    summary->min = MIN(other->min, summary->min);
    summary->max = MAX(other->max, summary->max);
}

static Summary *reserve_summaries(SummaryCollector *collector, size_t count, Error *err)
{
    if (!agg_reserve(collector->base.arena, &collector->summaries, count, err))
        return NULL;
    for (; collector->summaries.len < count; collector->summaries.len++)
        collector->summaries.items[collector->summaries.len] = empty_summary;
    return collector->summaries.items;
}

/* Adding and subtracting this rounds a value so coarsely that `count` of them add up exactly, and
 * leaves a remainder so small that its errors do not show. Not finite for values near the limit. */
static double splitter_for(double magnitude, uint32_t count)
{
    const int64_t exponent_bits = INT64_C(0x7ff) << 52;
    return key_to_double(key_from_double(magnitude * count) & exponent_bits) * 12;
}

static inline Pair split(double value, double splitter)
{
    double coarse = (value + splitter) - splitter;
    return (Pair){coarse, value - coarse};
}

SIMD_CLONES static void add_sum(Summary *summary, const double *values, uint32_t count,
                                double splitter)
{
    double coarse[VECTOR_LANES] = {0}, fine[VECTOR_LANES] = {0};
    size_t i = 0;
    for (; i + VECTOR_LANES <= count; i += VECTOR_LANES) {
        for (size_t lane = 0; lane < VECTOR_LANES; lane++) {
            double part = (values[i + lane] + splitter) - splitter;
            coarse[lane] += part;
            fine[lane] += values[i + lane] - part;
        }
    }
    Pair total = {0, 0};
    for (; i < count; i++)
        total += split(values[i], splitter);
    for (size_t lane = 0; lane < VECTOR_LANES; lane++)
        total += (Pair){coarse[lane], fine[lane]};
    sum_merge(&summary->sum, (CompensatedSum){total[0], total[1]});
}

/* Keys compare as their values do, and integer minima vectorize. */
SIMD_CLONES static void add_extremes(Summary *summary, const double *values, uint32_t count)
{
    int64_t min = key_from_double(summary->min), max = key_from_double(summary->max);
    for (uint32_t i = 0; i < count; i++) {
        int64_t key = key_from_double(values[i]);
        min = MIN(min, key);
        max = MAX(max, key);
    }
    summary->min = key_to_double(min);
    summary->max = key_to_double(max);
}

/* `owners` may be NULL for the first. */
static void add_each(Summary *summaries, const uint32_t *owners, const double *values,
                     uint32_t count, unsigned parts)
{
    for (uint32_t i = 0; i < count; i++) {
        Summary *summary = &summaries[owners ? owners[i] : 0];
        double value = values[i];
        summary->count++;
        if (parts & SUMMARY_SUM)
            sum_add(&summary->sum, value);
        if (parts & SUMMARY_EXTREMES) {
            summary->min = MIN(value, summary->min);
            summary->max = MAX(value, summary->max);
        }
    }
}

static inline Pair least(Pair a, Pair b)
{
    return (Pair){MIN(a[0], b[0]), MIN(a[1], b[1])};
}

enum { CHUNK = 256 };

SIMD_CLONES static void spread_sums(SummaryLanes *lanes, const uint32_t *owners,
                                    const double *values, uint32_t count, double splitter)
{
    union {
        double parts[2 * CHUNK];
        Pair pairs[CHUNK];
    } chunk;
    uint32_t places[CHUNK];
    Pair *sums = lanes->sums[0];
    for (uint32_t start = 0; start < count; start += CHUNK, owners += CHUNK, values += CHUNK) {
        uint32_t len = MIN(count - start, (uint32_t)CHUNK);
        for (size_t i = 0; i < len; i++) {
            double coarse = (values[i] + splitter) - splitter;
            chunk.parts[2 * i] = coarse;
            chunk.parts[2 * i + 1] = values[i] - coarse;
        }
        for (uint32_t i = 0; i < len; i++)
            places[i] = (owners[i] * LANES + i % LANES) * (uint32_t)sizeof(Pair);
#pragma GCC unroll 4
        for (size_t i = 0; i < len; i++)
            *(Pair *)((char *)sums + places[i]) += chunk.pairs[i];
    }
}

SIMD_CLONES static void spread_extremes(SummaryLanes *lanes, const uint32_t *owners,
                                        const double *values, uint32_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        Pair *held = &lanes->extremes[owners[i]][i % LANES];
        *held = least((Pair){values[i], -values[i]}, *held);
    }
}

static void gather_lanes(SummaryLanes *lanes, uint32_t owner, unsigned parts, Summary *summary)
{
    Pair sum = {0, 0}, extremes = {summary->min, -summary->max};
    for (size_t lane = 0; parts & SUMMARY_SUM && lane < LANES; lane++) {
        sum += lanes->sums[owner][lane];
        lanes->sums[owner][lane] = (Pair){0, 0};
    }
    for (size_t lane = 0; parts & SUMMARY_EXTREMES && lane < LANES; lane++) {
        extremes = least(lanes->extremes[owner][lane], extremes);
        lanes->extremes[owner][lane] = (Pair){INFINITY, INFINITY};
    }
    sum_merge(&summary->sum, (CompensatedSum){sum[0], sum[1]});
    summary->min = extremes[0];
    summary->max = -extremes[1];
}

static SummaryLanes *lanes_for(SummaryCollector *collector, uint32_t span)
{
    SummaryLanes *lanes = collector->lanes;
    if (!lanes) {
        lanes = collector->lanes = arena_alloc_raw(collector->base.arena, sizeof *lanes);
        lanes->ready = 0;
    }
    for (; lanes->ready < span; lanes->ready++) {
        for (size_t lane = 0; lane < LANES; lane++) {
            lanes->sums[lanes->ready][lane] = (Pair){0, 0};
            lanes->extremes[lanes->ready][lane] = (Pair){INFINITY, INFINITY};
        }
    }
    return lanes;
}

/* A batch's values, each with its owner. */
typedef struct OwnedValues {
    uint32_t count;
    const double *values; /* Not read if only the count is wanted. */
    const uint32_t *owners;
    uint32_t span;
    const uint32_t *tally; /* Optional. */
    double splitter;
} OwnedValues;

static bool has_few_owners(OwnedValues batch)
{
    uint32_t present = 0;
    for (uint32_t owner = 0; owner < batch.span; owner++)
        present += batch.tally[owner] != 0;
    return present * VALUES_PER_OWNER <= batch.count;
}

static void add_by_owner(SummaryCollector *collector, Summary *summaries, OwnedValues batch,
                         unsigned parts)
{
    if (parts == 0 && batch.tally) {
        for (uint32_t owner = 0; owner < batch.span; owner++)
            summaries[owner].count += batch.tally[owner];
    } else if (parts == 0) {
        for (uint32_t i = 0; i < batch.count; i++)
            summaries[batch.owners[i]].count++;
    } else if (!batch.tally || !isfinite(batch.splitter) || !has_few_owners(batch)) {
        add_each(summaries, batch.owners, batch.values, batch.count, parts);
    } else {
        SummaryLanes *lanes = lanes_for(collector, batch.span);
        if (parts & SUMMARY_SUM)
            spread_sums(lanes, batch.owners, batch.values, batch.count, batch.splitter);
        if (parts & SUMMARY_EXTREMES)
            spread_extremes(lanes, batch.owners, batch.values, batch.count);
        for (uint32_t owner = 0; owner < batch.span; owner++) {
            if (batch.tally[owner] == 0)
                continue;
            summaries[owner].count += batch.tally[owner];
            gather_lanes(lanes, owner, parts, &summaries[owner]);
        }
    }
}

static void add_to_one(Summary *summary, OwnedValues batch, unsigned parts)
{
    if (parts && (batch.count < VECTOR_LANES || !isfinite(batch.splitter))) {
        add_each(summary, NULL, batch.values, batch.count, parts);
        return;
    }
    summary->count += batch.count;
    if (parts & SUMMARY_SUM)
        add_sum(summary, batch.values, batch.count, batch.splitter);
    if (parts & SUMMARY_EXTREMES)
        add_extremes(summary, batch.values, batch.count);
}

static Summary summary_of_window(const ValuesSource *source, const WindowValues *window,
                                 unsigned parts)
{
    return (Summary){.count = window->count,
                     .sum = {parts & SUMMARY_SUM ? window->sum : 0, 0},
                     .min = values_key_to_double(source, window->bounds.min),
                     .max = values_key_to_double(source, window->bounds.max)};
}

static bool read_values(Collector *collector, const AggBatch *batch, const WindowValues *window,
                        ColumnValues *values, Error *err)
{
    *values = (ColumnValues){.count = batch->docs.count};
    if (collector->agg->type->variant == 0 && window->one_each)
        return true;
    if (values_have_terms(&collector->bound->source))
        return values_read_ordinals(&collector->values, &batch->docs, values, err);
    return values_read_doubles(&collector->values, &batch->docs, values, err);
}

bool summary_collect(Collector *base, const AggBatch *batch, Error *err)
{
    SummaryCollector *collector = (SummaryCollector *)base;
    unsigned parts = base->agg->type->variant;
    WindowValues window;
    if (!values_window(&base->values, batch->docs.window, &window))
        return true;
    Summary *summaries = reserve_summaries(collector, agg_batch_owner_end(batch), err);
    if (!summaries)
        return false;
    summaries += batch->first_owner;
    Summary whole = summary_of_window(&base->bound->source, &window, parts);
    if (batch->docs.whole && !batch->owners && !isnan(whole.sum.value)) {
        merge_into(summaries, &whole);
        return true;
    }

    ColumnValues values;
    if (!read_values(base, batch, &window, &values, err))
        return false;
    OwnedValues owned = {
        values.count,      values.doubles,
        batch->owners,     batch->owner_span,
        batch->owner_rows, splitter_for(MAX(fabs(whole.min), fabs(whole.max)), values.count)};
    if (!batch->owners) {
        add_to_one(summaries, owned, parts);
        return true;
    }
    uint32_t tally[TALLY_MAX_SPAN];
    if (values.rows) {
        if (!agg_reserve(base->arena, &collector->value_owners, values.count, err))
            return false;
        for (uint32_t i = 0; i < values.count; i++)
            collector->value_owners.items[i] = batch->owners[values.rows[i]];
        owned.owners = collector->value_owners.items;
        owned.tally = tally_pays(owned.count, owned.span) ? tally : NULL;
        if (owned.tally)
            tally_indexes(owned.owners, owned.count, owned.span, tally);
    } else if (values.count == 0) {
        return true;
    }
    add_by_owner(collector, summaries, owned, parts);
    return true;
}

bool summary_can_summarize(const BoundAgg *bound, const ViewSegment *segment)
{
    return values_match_statistics(&bound->source, segment) &&
           (bound->source.conversion == KEYS_AS_STORED ||
            !(bound->agg->type->variant & SUMMARY_SUM));
}

bool summary_summarize(Collector *base, Error *err)
{
    const ValuesReader *reader = &base->values;
    Summary *summary = reserve_summaries((SummaryCollector *)base, 1, err);
    if (!summary || !reader->column)
        return summary != NULL;
    Summary segment =
        summary_of_window(reader->source, &(WindowValues){.bounds = reader->bounds}, 0);
    segment.count = (int64_t)reader->column->value_count;
    uint32_t windows =
        base->agg->type->variant & SUMMARY_SUM ? window_count(reader->segment_docs) : 0;
    for (uint32_t window = 0; window < windows; window++) {
        BlockSummary block;
        if (column_summary(reader->column, window, &block))
            sum_add(&segment.sum, block.sum);
    }
    if (segment.count > 0)
        merge_into(summary, &segment);
    return true;
}

bool summary_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                    UNUSED Error *err)
{
    Summary total = empty_summary;
    VEC_FOR_EACH(slot, &slots) {
        const SummaryCollector *collector = agg_slot_collector(finish, bound->agg, *slot);
        if (slot->owner < collector->summaries.len)
            merge_into(&total, &collector->summaries.items[slot->owner]);
    }
    *result = total.count ? arena_copy(finish->arena, &total, sizeof total) : NULL;
    return true;
}

bool summary_merge(UNUSED const Agg *agg, void *const *parts, size_t count, UNUSED Arena *arena,
                   void **result, UNUSED Error *err)
{
    for (size_t i = 1; i < count; i++)
        merge_into(parts[0], parts[i]);
    *result = parts[0];
    return true;
}
