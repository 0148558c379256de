/* `weighted_avg`. A document counts if it has values and one weight, which each of them takes. */
#include "agg/metric/summary.h"
#include "agg/metric/value.h"
#include "codec/sketch/wire.h"

/* The values are those of the Agg itself. */
typedef struct WeightedAgg {
    Agg base;
    ValuesSpec weight;
} WeightedAgg;

typedef struct WeightedBound {
    BoundAgg base;
    ValuesSource weight;
} WeightedBound;

typedef struct WeightedCollector {
    SummaryCollector products, weights;
    ValuesReader weight;
    VEC(double) multiplied;
    VEC(double) paired_weights;
    VEC(uint32_t) rows;
} WeightedCollector;

typedef struct WeightedSums {
    CompensatedSum products, weights;
} WeightedSums;

static bool parse_source(ValuesSpec *spec, const Json *json, Error *err)
{
    if (!json_expect(json, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, json) {
        if (!values_spec_read(spec, "weighted_avg", member, err))
            return false;
    }
    return true;
}

static bool weighted_parse(Agg *base, UNUSED Arena *arena, const Json *body, Error *err)
{
    WeightedAgg *agg = (WeightedAgg *)base;
    JSON_FOR_EACH(member, body) {
        bool ok;
        if (json_key_is(member, "value"))
            ok = parse_source(&base->values, member, err);
        else if (json_key_is(member, "weight"))
            ok = parse_source(&agg->weight, member, err);
        else if (json_key_is(member, "format") || json_key_is(member, "value_type"))
            ok = agg_read_common_option(base, member, err);
        else
            ok = agg_option_unknown("weighted_avg", member, err);
        if (!ok)
            return false;
    }
    return (json_get(body, "value") && values_spec_is_given(&agg->weight)) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[weighted_avg] needs a [value] and a [weight], each with a field or script");
}

static bool weighted_bind(BoundAgg *bound, const ShardContext *shard, Error *err)
{
    return values_source_bind(&((WeightedBound *)bound)->weight,
                              &((const WeightedAgg *)bound->agg)->weight, VALUES_NUMBERS,
                              "weighted_avg", shard, err);
}

static bool weighted_enter(Collector *base, UNUSED Error *err)
{
    WeightedCollector *collector = (WeightedCollector *)base;
    collector->weight.source = &((const WeightedBound *)base->bound)->weight;
    collector->weights.base.arena = collector->weight.arena = base->arena;
    values_enter(&collector->weight, base->run->segment);
    return true;
}

SIMD_CLONES static void multiply(const double *a, const double *b, uint32_t count,
                                 double *restrict products)
{
    for (uint32_t i = 0; i < count; i++)
        products[i] = a[i] * b[i];
}

/* Leaves the values that have a weight in `multiplied`, and one weight for each in `weights`. */
static bool pair_up(WeightedCollector *collector, ColumnValues values, ColumnValues *weights,
                    Error *err)
{
    Arena *arena = collector->products.base.arena;
    if (!agg_reserve(arena, &collector->paired_weights, values.count, err) ||
        !agg_reserve(arena, &collector->rows, values.count, err))
        return false;
    const uint32_t *rows = weights->rows;
    uint32_t count = 0;
    for (uint32_t i = 0, at = 0; i < values.count; i++) {
        uint32_t row = values.rows ? values.rows[i] : i;
        while (at < weights->count && (rows ? rows[at] : at) < row)
            at++;
        if (at == weights->count || (rows && rows[at] != row))
            continue;
        if (rows && at + 1 < weights->count && rows[at + 1] == row)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Encountered more than one weight for a single document. Use a script "
                             "to combine multiple weights-per-doc into a single value.");
        collector->multiplied.items[count] = values.doubles[i] * weights->doubles[at];
        collector->paired_weights.items[count] = weights->doubles[at];
        collector->rows.items[count++] = row;
    }
    *weights =
        (ColumnValues){count, collector->rows.items, {.doubles = collector->paired_weights.items}};
    return true;
}

static bool weighted_collect(Collector *base, const AggBatch *batch, Error *err)
{
    WeightedCollector *collector = (WeightedCollector *)base;
    ColumnValues values, weights;
    if (!values_read_doubles(&base->values, &batch->docs, &values, err) ||
        !values_read_doubles(&collector->weight, &batch->docs, &weights, err) ||
        !agg_reserve(base->arena, &collector->multiplied, values.count, err))
        return false;
    if (values.count == 0 || weights.count == 0)
        return true;
    if (!values.rows && !weights.rows)
        multiply(values.doubles, weights.doubles, values.count, collector->multiplied.items);
    else if (!pair_up(collector, values, &weights, err))
        return false;
    ColumnValues products = {weights.count, weights.rows, {.doubles = collector->multiplied.items}};
    return summary_add(&collector->products, batch, products, SUMMARY_SUM, err) &&
           summary_add(&collector->weights, batch, weights, SUMMARY_SUM, err);
}

static bool weighted_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                            UNUSED Error *err)
{
    Summary products = summary_of(NULL), weights = products;
    VEC_FOR_EACH(slot, &slots) {
        WeightedCollector *collector = agg_slot_collector(finish, bound->agg, *slot);
        summary_take(&collector->products, slot->owner, &products);
        summary_take(&collector->weights, slot->owner, &weights);
    }
    WeightedSums sums = {products.sum, weights.sum};
    *result = weights.count ? arena_copy(finish->arena, &sums, sizeof sums) : NULL;
    return true;
}

static bool weighted_merge(UNUSED const Agg *agg, void *const *parts, size_t count,
                           UNUSED Arena *arena, void **result, UNUSED Error *err)
{
    WeightedSums *sums = *result = parts[0];
    for (size_t i = 1; i < count; i++) {
        sum_merge(&sums->products, ((WeightedSums *)parts[i])->products);
        sum_merge(&sums->weights, ((WeightedSums *)parts[i])->weights);
    }
    return true;
}

static void weighted_transfer(UNUSED const Agg *agg, void **result, Transfer *t)
{
    WeightedSums *sums = transfer_object(t, result, sizeof *sums);
    transfer_sum(t, &sums->products);
    transfer_sum(t, &sums->weights);
}

static bool has_weight(const WeightedSums *sums)
{
    return sums && sum_total(sums->weights) != 0;
}

static bool weighted_metric(UNUSED const Agg *agg, const void *result, Str key, double *value)
{
    const WeightedSums *sums = result;
    *value = has_weight(sums) ? sum_total(sums->products) / sum_total(sums->weights) : NAN;
    return metric_is_value(key);
}

static bool weighted_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    return metric_render_number(agg, has_weight(result) ? result : NULL, render, err);
}

const AggType weighted_avg_agg_type = {
    .name = "weighted_avg",
    .values = VALUES_NUMBERS,
    .agg_size = sizeof(WeightedAgg),
    .bound_size = sizeof(WeightedBound),
    .collector_size = sizeof(WeightedCollector),
    .parse = weighted_parse,
    .bind = weighted_bind,
    .enter = weighted_enter,
    .collect = weighted_collect,
    .finish = weighted_finish,
    .merge = weighted_merge,
    .transfer = weighted_transfer,
    .render = weighted_render,
    .metric = weighted_metric,
};
