/* `string_stats`: the lengths of strings, and how often each character occurs in them.
 *
 * Pairs of a term and an owner are gathered and sorted, so that a term is read once for many
 * documents, in the order of the dictionary. */
#include "agg/metric/value.h"
#include "codec/sketch/sum.h"
#include "codec/sort.h"
#include <math.h>
#include <unicode/utf8.h>

enum { MOST_PAIRS = 1 << 18, FIRST_SLOTS = 32, CHARACTER_SHIFT = 43, LAST_CHARACTER = 0x10ffff };

#define COUNT_MASK ((UINT64_C(1) << CHARACTER_SHIFT) - 1)

/* An owner's state, and the result. Lengths are in UTF-16 units, as Elasticsearch counts them. */
typedef struct StringStats {
    uint64_t count, total_length;
    uint32_t min_length, max_length;
    uint32_t used, capacity;
    uint64_t *slots; /* Open addressing. Each is a code point above its count, or 0. */
} StringStats;

typedef struct StringAgg {
    Agg base;
    bool shows_distribution;
} StringAgg;

typedef struct StringCollector {
    Collector base;
    VEC(StringStats) stats;
    VEC(int64_t) pairs; /* An ordinal above an owner. */
    VEC(int64_t) sorting;
} StringCollector;

static bool string_parse(Agg *agg, UNUSED Arena *arena, const Json *body, Error *err)
{
    JSON_FOR_EACH(member, body) {
        if (!(json_key_is(member, "show_distribution")
                  ? json_read_bool(member, &((StringAgg *)agg)->shows_distribution, err)
                  : agg_read_common_option(agg, member, err)))
            return false;
    }
    return true;
}

static bool string_bind(BoundAgg *bound, UNUSED const ShardContext *shard, Error *err)
{
    const Field *field = bound->source.field;
    return bound->source.format.kind == VALUE_STRING ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Field [%.*s] of type [%s] is not supported for aggregation [string_stats]",
                     STR_ARG(bound->agg->values.field), field ? field_type_name(field) : "numeric");
}

static inline uint64_t *slot_for(const StringStats *stats, uint64_t character)
{
    size_t mask = stats->capacity - 1, at = (character ^ character >> 8) & mask;
    while (stats->slots[at] && stats->slots[at] >> CHARACTER_SHIFT != character)
        at = (at + 1) & mask;
    return &stats->slots[at];
}

static bool grow_slots(StringStats *stats, Arena *arena, Error *err)
{
    StringStats old = *stats;
    stats->capacity = MAX(2 * old.capacity, (uint32_t)FIRST_SLOTS);
    if (!(stats->slots = agg_array(arena, uint64_t, stats->capacity, err)))
        return false;
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i])
            *slot_for(stats, old.slots[i] >> CHARACTER_SHIFT) = old.slots[i];
    }
    return true;
}

static inline bool add_character(StringStats *stats, uint64_t character, uint64_t count,
                                 Arena *arena, Error *err)
{
    if (UNLIKELY(stats->used >= stats->capacity / 4 * 3) && !grow_slots(stats, arena, err))
        return false;
    uint64_t *slot = slot_for(stats, character);
    stats->used += *slot == 0;
    *slot = (*slot | character << CHARACTER_SHIFT) + count;
    return true;
}

static void add_lengths(StringStats *stats, const StringStats *other)
{
    stats->min_length =
        stats->count ? MIN(stats->min_length, other->min_length) : other->min_length;
    stats->max_length = MAX(stats->max_length, other->max_length);
    stats->total_length += other->total_length;
    stats->count += other->count;
}

static bool add_term(StringStats *stats, Str term, uint64_t count, Arena *arena, Error *err)
{
    uint32_t length = 0;
    for (int32_t at = 0, len = (int32_t)term.len; at < len;) {
        UChar32 character;
        U8_NEXT_OR_FFFD((const uint8_t *)term.ptr, at, len, character);
        length += 1 + (character > 0xffff);
        if (!add_character(stats, (uint64_t)character, count, arena, err))
            return false;
    }
    add_lengths(stats, &(StringStats){count, count * length, length, length, 0, 0, NULL});
    return true;
}

static bool add_stats(StringStats *stats, const StringStats *other, Arena *arena, Error *err)
{
    if (other->count)
        add_lengths(stats, other);
    for (size_t i = 0; i < other->capacity; i++) {
        uint64_t slot = other->slots[i];
        if (slot && !add_character(stats, slot >> CHARACTER_SHIFT, slot & COUNT_MASK, arena, err))
            return false;
    }
    return true;
}

static bool add_pairs(Collector *base, Error *err)
{
    StringCollector *collector = (StringCollector *)base;
    size_t len = collector->pairs.len;
    if (len == 0)
        return true;
    if (!agg_reserve(base->arena, &collector->sorting, len, err))
        return false;
    int64_t *pairs = collector->pairs.items;
    sort_keys(pairs, len, 0, collector->sorting.items);
    Str term = STR_NONE;
    for (size_t start = 0, end = 1; start < len; start = end++) {
        while (end < len && pairs[end] == pairs[start])
            end++;
        if (start == 0 || pairs[start] >> 32 != pairs[start - 1] >> 32)
            term = values_terms_get(&base->values.terms, (uint32_t)(pairs[start] >> 32));
        if (!add_term(&collector->stats.items[(uint32_t)pairs[start]], term, end - start,
                      base->arena, err) ||
            !task_check(base->run->plan->shard->task, err))
            return false;
    }
    collector->pairs.len = 0;
    return true;
}

static bool string_collect(Collector *base, const AggBatch *batch, Error *err)
{
    StringCollector *collector = (StringCollector *)base;
    ColumnValues values;
    if (!values_read_ordinals(&base->values, &batch->docs, &values, err) ||
        !agg_reserve(base->arena, &collector->stats, agg_batch_owner_end(batch), err) ||
        !agg_reserve(base->arena, &collector->pairs, collector->pairs.len + values.count, err))
        return false;
    size_t len = collector->pairs.len;
    for (uint32_t i = 0; i < values.count; i++)
        collector->pairs.items[len + i] =
            (int64_t)values.ordinals[i] << 32 |
            (batch->first_owner + agg_batch_owner(batch, values.rows, i));
    collector->pairs.len += values.count;
    return collector->pairs.len + WINDOW_DOCS < MOST_PAIRS || add_pairs(base, err);
}

static bool string_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                          Error *err)
{
    StringStats total = {0};
    VEC_FOR_EACH(slot, &slots) {
        const StringCollector *collector = agg_slot_collector(finish, bound->agg, *slot);
        if (slot->owner < collector->stats.capacity &&
            !add_stats(&total, &collector->stats.items[slot->owner], finish->arena, err))
            return false;
    }
    *result = total.count ? arena_copy(finish->arena, &total, sizeof total) : NULL;
    return true;
}

static bool string_merge(UNUSED const Agg *agg, void *const *parts, size_t count, Arena *arena,
                         void **result, Error *err)
{
    *result = parts[0];
    for (size_t i = 1; i < count; i++) {
        if (!add_stats(parts[0], parts[i], arena, err))
            return false;
    }
    return true;
}

static void transfer_character(Transfer *t, StringStats *stats, uint64_t slot)
{
    uint64_t character = transfer_number(t, slot >> CHARACTER_SHIFT, LAST_CHARACTER);
    uint64_t count = transfer_number(t, slot & COUNT_MASK, COUNT_MASK);
    if (transfer_require(t, count > 0) && transfer_reads(t))
        transfer_check(t, add_character(stats, character, count, t->arena, t->err));
}

static void string_transfer(UNUSED const Agg *agg, void **result, Transfer *t)
{
    StringStats *stats = transfer_object(t, result, sizeof *stats);
    transfer_count(t, (int64_t *)&stats->count);
    transfer_count(t, (int64_t *)&stats->total_length);
    transfer_up_to(t, &stats->min_length, UINT32_MAX);
    transfer_up_to(t, &stats->max_length, UINT32_MAX);
    size_t left = transfer_number(t, stats->used, UINT32_MAX);
    for (size_t at = 0; left > 0 && transfer_ok(t); left--) {
        while (!transfer_reads(t) && stats->slots[at] == 0)
            at++;
        transfer_character(t, stats, transfer_reads(t) ? 0 : stats->slots[at++]);
    }
}

static double character_count(const StringStats *stats)
{
    uint64_t total = 0;
    for (size_t i = 0; i < stats->capacity; i++)
        total += stats->slots[i] & COUNT_MASK;
    return (double)total;
}

/* The order of the slots depends on how they were filled, and a compensated sum does not. */
static double entropy_of(const StringStats *stats)
{
    double total = character_count(stats);
    CompensatedSum entropy = {0};
    for (size_t i = 0; i < stats->capacity; i++) {
        double share = (double)(stats->slots[i] & COUNT_MASK) / total;
        if (stats->slots[i])
            sum_add(&entropy, -share * log2(share));
    }
    return sum_total(entropy);
}

enum { COUNT, MIN_LENGTH, MAX_LENGTH, AVG_LENGTH, ENTROPY, ALL };

static const MetricName names[ALL] = {METRIC_NAME("count"), METRIC_NAME("min_length"),
                                      METRIC_NAME("max_length"), METRIC_NAME("avg_length"),
                                      METRIC_NAME("entropy")};

static void list_values(const StringStats *stats, double values[ALL])
{
    values[COUNT] = stats ? (double)stats->count : 0;
    values[MIN_LENGTH] = stats ? (double)stats->min_length : NAN;
    values[MAX_LENGTH] = stats ? (double)stats->max_length : NAN;
    values[AVG_LENGTH] = stats ? (double)stats->total_length / (double)stats->count : NAN;
    values[ENTROPY] = stats ? entropy_of(stats) : 0;
}

static bool string_metric(UNUSED const Agg *agg, const void *result, Str key, double *value)
{
    double values[ALL];
    list_values(result, values);
    return metric_pick(names, values, ALL, key, value);
}

/* The commonest first. */
static bool put_distribution(const StringStats *stats, AggRender *render, Error *err)
{
    enum { CHARACTER_BITS = 63 - CHARACTER_SHIFT + 1 };
    if (stats->used == 0)
        return true;
    int64_t *keys = agg_raw_array(render->arena, int64_t, 2 * (size_t)stats->used, err);
    if (!keys)
        return false;
    for (size_t i = 0, len = 0; i < stats->capacity; i++) {
        uint64_t slot = stats->slots[i];
        if (slot)
            keys[len++] = key_from_unsigned(~slot << CHARACTER_BITS | slot >> CHARACTER_SHIFT);
    }
    sort_keys(keys, stats->used, 0, keys + stats->used);
    double total = character_count(stats);
    for (size_t i = 0; i < stats->used; i++) {
        uint64_t word = key_to_unsigned(keys[i]);
        uint8_t text[U8_MAX_LENGTH];
        size_t len = 0;
        U8_APPEND_UNSAFE(text, len, word & ((1U << CHARACTER_BITS) - 1));
        json_key_str(render->out, (Str){(const char *)text, len});
        json_double(render->out, (double)(~word >> CHARACTER_BITS) / total);
    }
    return true;
}

static bool string_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    JsonWriter *out = render->out;
    double values[ALL];
    list_values(result, values);
    for (size_t i = 0; i < ALL; i++) {
        if (isnan(values[i]))
            json_put_null(out, names[i].name);
        else if (i < AVG_LENGTH)
            json_put_int(out, names[i].name, (int64_t)values[i]);
        else
            json_put_double(out, names[i].name, values[i]);
    }
    if (!((const StringAgg *)agg)->shows_distribution)
        return true;
    json_put_object(out, "distribution");
    bool ok = !result || put_distribution(result, render, err);
    json_end_object(out);
    return ok;
}

const AggType string_stats_agg_type = {
    .name = "string_stats",
    .values = VALUES_ANY,
    .agg_size = sizeof(StringAgg),
    .collector_size = sizeof(StringCollector),
    .parse = string_parse,
    .bind = string_bind,
    .leave = add_pairs,
    .collect = string_collect,
    .finish = string_finish,
    .merge = string_merge,
    .transfer = string_transfer,
    .render = string_render,
    .metric = string_metric,
};
