#include "agg/metric/summary.h"
#include "agg/series/windows.h"
#include "agg/tally.h"
#include "codec/sketch/wire.h"
#include "mapping/preaggregated.h"

enum {
    LANES = 4,
    VECTOR_LANES = 32,
    /* Lanes are emptied after this many values, or when the magnitude of values moves by more than
     * these factors. */
    LANE_VALUES_MAX = 1 << 16,
    MAGNITUDE_ABOVE = 16,
    MAGNITUDE_BELOW = 256,
};

#define SPLIT_MAGNITUDE_MAX 0x1p960

typedef double Pair __attribute__((vector_size(2 * sizeof(double))));

/* Recent values of some consecutive owners, in several lanes each, so that one addition need not
 * wait for the last. */
struct SummaryLanes {
    uint32_t first_owner;
    uint32_t span; /* Lanes from here on are not set up. */
    uint32_t values;
    unsigned parts;
    double magnitude, splitter;
    uint32_t counts[TALLY_MAX_SPAN];
    Pair sums[TALLY_MAX_SPAN][LANES];     /* Of the coarse and of the fine parts. */
    Pair extremes[TALLY_MAX_SPAN][LANES]; /* The least value, and the least negated value. */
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
 * leaves a remainder so small that its errors do not show.  */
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
        double value = parts ? values[i] : 0;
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

SIMD_CLONES static void spread_sums(Pair *sums, const uint32_t *owners, const double *values,
                                    uint32_t count, double splitter)
{
    union {
        double parts[2 * CHUNK];
        Pair pairs[CHUNK];
    } chunk;
    uint32_t places[CHUNK];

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

SIMD_CLONES static void spread_extremes(Pair (*extremes)[LANES], const uint32_t *owners,
                                        const double *values, uint32_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        Pair *held = &extremes[owners[i]][i % LANES];
        *held = least((Pair){values[i], -values[i]}, *held);
    }
}

static void empty_lanes(SummaryCollector *collector)
{
    SummaryLanes *lanes = collector->lanes;
    unsigned parts = lanes->parts;
    for (uint32_t i = 0; i < lanes->span; i++) {
        if (lanes->counts[i] == 0)
            continue;
        Pair sum = {0, 0}, extremes = {INFINITY, INFINITY};
        for (size_t lane = 0; parts & SUMMARY_SUM && lane < LANES; lane++)
            sum += lanes->sums[i][lane];
        for (size_t lane = 0; parts & SUMMARY_EXTREMES && lane < LANES; lane++)
            extremes = least(lanes->extremes[i][lane], extremes);
        merge_into(&collector->summaries.items[lanes->first_owner + i],
                   &(Summary){lanes->counts[i], {sum[0], sum[1]}, extremes[0], -extremes[1]});
    }
    lanes->span = lanes->values = 0;
}

/* A batch's values, each with its owner. */
typedef struct OwnedValues {
    uint32_t count;
    const double *values; /* Not read if only the count is wanted. */
    double magnitude;     /* No value is further from 0. */
    uint32_t first_owner, span;
    const uint32_t *owners;
    const uint32_t *tally; /* Optional. */
} OwnedValues;

static bool lanes_can_take(const SummaryLanes *lanes, OwnedValues batch)
{
    return lanes->span > 0 && batch.first_owner >= lanes->first_owner &&
           batch.first_owner - lanes->first_owner <= TALLY_MAX_SPAN - batch.span &&
           batch.count <= LANE_VALUES_MAX - lanes->values &&
           batch.magnitude <= lanes->magnitude * MAGNITUDE_ABOVE &&
           batch.magnitude * MAGNITUDE_BELOW >= lanes->magnitude;
}

static SummaryLanes *lanes_for(SummaryCollector *collector, OwnedValues batch, unsigned parts)
{
    SummaryLanes *lanes = collector->lanes;
    if (!lanes) {
        lanes = collector->lanes = arena_alloc_raw(collector->base.arena, sizeof *lanes);
        lanes->span = 0;
        lanes->parts = parts;
    }
    if (!lanes_can_take(lanes, batch)) {
        empty_lanes(collector);
        lanes->first_owner = batch.first_owner;
        lanes->magnitude = batch.magnitude;
        lanes->splitter = splitter_for(batch.magnitude * MAGNITUDE_ABOVE, LANE_VALUES_MAX);
    }
    for (; lanes->span < batch.first_owner - lanes->first_owner + batch.span; lanes->span++) {
        lanes->counts[lanes->span] = 0;
        for (size_t lane = 0; parts & SUMMARY_SUM && lane < LANES; lane++)
            lanes->sums[lanes->span][lane] = (Pair){0, 0};
        for (size_t lane = 0; parts & SUMMARY_EXTREMES && lane < LANES; lane++)
            lanes->extremes[lanes->span][lane] = (Pair){INFINITY, INFINITY};
    }
    lanes->values += batch.count;
    return lanes;
}

static void add_by_owner(SummaryCollector *collector, OwnedValues batch, unsigned parts)
{
    if (!batch.tally || batch.count > LANE_VALUES_MAX || batch.magnitude > SPLIT_MAGNITUDE_MAX) {
        add_each(collector->summaries.items + batch.first_owner, batch.owners, batch.values,
                 batch.count, parts);
        return;
    }
    SummaryLanes *lanes = lanes_for(collector, batch, parts);
    size_t first = batch.first_owner - lanes->first_owner;
    for (size_t i = 0; i < batch.span; i++)
        lanes->counts[first + i] += batch.tally[i];
    if (parts & SUMMARY_SUM)
        spread_sums(&lanes->sums[0][0] + first * LANES, batch.owners, batch.values, batch.count,
                    lanes->splitter);
    if (parts & SUMMARY_EXTREMES)
        spread_extremes(lanes->extremes + first, batch.owners, batch.values, batch.count);
}

static void add_to_one(Summary *summary, OwnedValues batch, unsigned parts)
{
    if (parts && (batch.count < VECTOR_LANES || batch.magnitude > SPLIT_MAGNITUDE_MAX)) {
        add_each(summary, NULL, batch.values, batch.count, parts);
        return;
    }
    summary->count += batch.count;
    if (parts & SUMMARY_SUM)
        add_sum(summary, batch.values, batch.count, splitter_for(batch.magnitude, batch.count));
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

/* The owners have their summaries. */
static bool add_values(SummaryCollector *collector, const AggBatch *batch, ColumnValues values,
                       double magnitude, unsigned parts, Error *err)
{
    OwnedValues owned = {.count = values.count,
                         .values = values.doubles,
                         .magnitude = magnitude,
                         .first_owner = batch->first_owner,
                         .span = batch->owner_span,
                         .owners = batch->owners,
                         .tally = batch->owner_rows};
    if (!batch->owners) {
        add_to_one(&collector->summaries.items[batch->first_owner], owned, parts);
        return true;
    }
    uint32_t tally[TALLY_MAX_SPAN];
    if (values.rows) {
        if (!agg_reserve(collector->base.arena, &collector->value_owners, values.count, err))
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
    add_by_owner(collector, owned, parts);
    return true;
}

static bool is_preaggregated(const BoundAgg *bound)
{
    return bound->source.field && field_is_preaggregated(bound->source.field);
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
    if (is_preaggregated(base->bound))
        return summary_collect_preaggregated(collector, batch, summaries, err);
    Summary whole = summary_of_window(&base->bound->source, &window, parts);
    if (batch->docs.whole && !batch->owners && !window.is_rough && !isnan(whole.sum.value)) {
        merge_into(summaries, &whole);
        return true;
    }

    ColumnValues values;
    if (!read_values(base, batch, &window, &values, err))
        return false;
    return add_values(collector, batch, values,
                      parts & SUMMARY_SUM ? MAX(fabs(whole.min), fabs(whole.max)) : 0, parts, err);
}

/* Infinity if one is no number. */
SIMD_CLONES static double magnitude_of(const double *values, uint32_t count)
{
    int64_t most = 0;
    for (uint32_t i = 0; i < count; i++)
        most = MAX(most, key_from_double(fabs(values[i])));
    return key_to_double(MIN(most, key_from_double(INFINITY)));
}

bool summary_add(SummaryCollector *collector, const AggBatch *batch, ColumnValues values,
                 unsigned parts, Error *err)
{
    return values.count == 0 ||
           (reserve_summaries(collector, agg_batch_owner_end(batch), err) &&
            add_values(collector, batch, values, magnitude_of(values.doubles, values.count), parts,
                       err));
}

void summary_take(SummaryCollector *collector, uint32_t owner, Summary *total)
{
    if (collector->lanes)
        empty_lanes(collector);
    if (owner < collector->summaries.len)
        merge_into(total, &collector->summaries.items[owner]);
}

typedef double Quad __attribute__((vector_size(4 * sizeof(double)), aligned(8), may_alias));

/* As add_sum, for stretches too short to fill its lanes. */
SIMD_CLONES static void add_part_sums(Summary *summaries, const SpanWalk *walk,
                                      const double *values, double splitter)
{
    VEC_FOR_EACH(part, walk) {
        Quad coarse = {0}, fine = {0};
        size_t i = part->from;
        for (; i + 4 <= part->end; i += 4) {
            Quad four = *(const Quad *)(values + i), rounded = (four + splitter) - splitter;
            coarse += rounded;
            fine += four - rounded;
        }
        Pair total = {(coarse[0] + coarse[1]) + (coarse[2] + coarse[3]),
                      (fine[0] + fine[1]) + (fine[2] + fine[3])};
        for (; i < part->end; i++)
            total += split(values[i], splitter);
        sum_merge(&summaries[part->owner].sum, (CompensatedSum){total[0], total[1]});
    }
}

static void add_parts(Summary *summaries, const SpanWalk *walk, ColumnValues values,
                      double magnitude, unsigned parts)
{
    bool splits = parts & SUMMARY_SUM && magnitude <= SPLIT_MAGNITUDE_MAX;
    if (splits)
        add_part_sums(summaries, walk, values.doubles, splitter_for(magnitude, values.count));
    VEC_FOR_EACH(part, walk) {
        Summary *summary = &summaries[part->owner];
        uint32_t count = part->end - part->from;
        if (parts & SUMMARY_SUM && !splits) {
            add_each(summary, NULL, values.doubles + part->from, count, parts);
            continue;
        }
        summary->count += count;
        if (parts & SUMMARY_EXTREMES)
            add_extremes(summary, values.doubles + part->from, count);
    }
}

static bool summary_collect_spans(Collector *base, AggSpans spans, Error *err)
{
    unsigned parts = base->agg->type->variant;
    const ValuesSource *source = &base->bound->source;
    Summary *summaries = reserve_summaries((SummaryCollector *)base, spans.owner_end, err);
    WindowPart room[WINDOW_PARTS_MAX];
    for (SpanWalk walk = {.rest = spans}; summaries && span_walk_next(&walk, room);) {
        WindowValues window;
        if (!values_window(&base->values, walk.window, &window))
            continue;
        Summary whole = summary_of_window(source, &window, parts);
        if (room[0].end - room[0].from == WINDOW_DOCS && !window.is_rough &&
            !isnan(whole.sum.value)) {
            merge_into(&summaries[room[0].owner], &whole);
            continue;
        }
        ColumnValues values = {0};
        if ((parts || !window.one_each) &&
            !span_walk_read(&walk, &base->values,
                            values_have_terms(source) ? values_read_ordinals : values_read_doubles,
                            &values, err))
            return false;
        add_parts(summaries, &walk, values, MAX(fabs(whole.min), fabs(whole.max)), parts);
    }
    return summaries != NULL;
}

const SpanStages summary_spans = {spans_have_plain_values, summary_collect_spans};

bool summary_can_summarize(const BoundAgg *bound, const ViewSegment *segment)
{
    return !is_preaggregated(bound) && values_match_statistics(&bound->source, segment) &&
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
    VEC_FOR_EACH(slot, &slots)
        summary_take(agg_slot_collector(finish, bound->agg, *slot), slot->owner, &total);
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

void summary_transfer_parts(Transfer *t, Summary *summary, unsigned parts)
{
    transfer_count(t, &summary->count);
    if (parts & SUMMARY_SUM)
        transfer_sum(t, &summary->sum);
    if (parts & SUMMARY_EXTREMES) {
        transfer_double(t, &summary->min);
        transfer_double(t, &summary->max);
    }
}

void summary_transfer(const Agg *agg, void **result, Transfer *t)
{
    summary_transfer_parts(t, transfer_object(t, result, sizeof(Summary)), agg->type->variant);
}
