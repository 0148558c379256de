/* `cardinality`, from a distinct-count sketch for each owner.
 *
 * Hashing is put off to the end of a segment, so that each value is read and hashed once. Until
 * then an owner marks its ordinals, or its numbers if they span little, in a set of bits. Where
 * such sets would outweigh the documents, ordinals are listed and numbers are hashed at once.
 *
 * A dimension is read once for each series, and marked once for each of its buckets. */
#include "agg/metric/exact_values.h"
#include "agg/metric/value.h"
#include "agg/series/windows.h"
#include "base/hash.h"
#include "codec/sketch/distinct.h"
#include "codec/sketch/wire.h"
#include "codec/sort.h"

enum {
    DEFAULT_THRESHOLD = 3000,
    SET_BITS_MAX = 1 << 30,
    /* A span of numbers is worth a set only if their documents can repeat values in it. */
    NUMBERS_PER_DOC = 2,
    LISTED_MAX = 1 << 18,
    HASHES_AT_ONCE = 512,
};

typedef struct CardinalityAgg {
    Agg base;
    uint8_t precision;
} CardinalityAgg;

typedef struct MarkedSet {
    uint32_t owner;
    uint64_t *words;
} MarkedSet;

typedef struct CardinalityCollector {
    Collector base;
    VEC(DistinctSketch) sketches; /* By owner. */

    /* For the present segment. Bit i stands for the key first_key + i. */
    Arena *segment_arena;
    int64_t first_key;
    size_t set_words;       /* 0 when there are no sets. */
    VEC(uint64_t *) set_of; /* By owner. */
    VEC(MarkedSet) sets;
    VEC(int64_t) listed; /* An ordinal in the high half, and its owner in the low one. */
    bool skips;          /* Batches are thinned to one row for each series and bucket. */
    uint32_t unvisited_run;
} CardinalityCollector;

static bool cardinality_parse(Agg *base, UNUSED Arena *arena, const Json *body, Error *err)
{
    static const char *const hints[] = {"global_ordinals",       "segment_ordinals",    "direct",
                                        "save_memory_heuristic", "save_time_heuristic", NULL};
    int64_t threshold = DEFAULT_THRESHOLD;
    bool exact = false;
    JSON_FOR_EACH(member, body) {
        bool ok;
        if (json_key_is(member, "precision_threshold"))
            ok =
                agg_option_read_count(member, "precisionThreshold", 0, base->name, &threshold, err);
        else if (json_key_is(member, "exact"))
            ok = json_read_bool(member, &exact, err);
        else if (json_key_is(member, "execution_hint"))
            ok = agg_option_is_one_of(member, hints) ||
                 error_set(err, ERR_ILLEGAL_ARGUMENT,
                           "Invalid execution mode for cardinality aggregation. Got [%.*s]",
                           STR_ARG(member->text));
        else
            ok = agg_read_common_option(base, member, err);
        if (!ok)
            return false;
    }
    ((CardinalityAgg *)base)->precision =
        exact ? EXACT_PRECISION : distinct_precision_for(threshold);
    return true;
}

static bool is_exact(const Agg *agg)
{
    return ((const CardinalityAgg *)agg)->precision == EXACT_PRECISION;
}

static bool has_terms(const CardinalityCollector *collector)
{
    return values_have_terms(&collector->base.bound->source);
}

static DistinctSketch *sketch_of(CardinalityCollector *collector, uint32_t owner)
{
    DistinctSketch *sketch = &collector->sketches.items[owner];
    sketch->precision = ((const CardinalityAgg *)collector->base.agg)->precision;
    return sketch;
}

static uint64_t hash_of(CardinalityCollector *collector, int64_t key)
{
    if (!has_terms(collector))
        return hash_mix((uint64_t)key);
    Str term = values_terms_get(&collector->base.values.terms, (uint32_t)key);
    return is_exact(collector->base.agg) ? exact_values_copy_term(term, collector->base.arena)
                                         : hash_bytes(term.ptr, term.len, 0);
}

static bool cardinality_enter(Collector *base, UNUSED Error *err)
{
    CardinalityCollector *collector = (CardinalityCollector *)base;
    KeyRange keys = base->values.bounds;
    uint64_t width = (uint64_t)keys.max - (uint64_t)keys.min;
    uint64_t limit = has_terms(collector)
                         ? SET_BITS_MAX
                         : NUMBERS_PER_DOC * (uint64_t)base->run->expected_docs + 64;
    collector->first_key = keys.min;
    collector->skips = series_are_long(base->run->series, 0) && spans_share_values(base);
    collector->unvisited_run = 0;
    collector->set_words =
        keys.min <= keys.max && width < MIN(limit, SET_BITS_MAX) ? width / 64 + 1 : 0;
    return true;
}

/* Leaves the owner without a set if there are too many. */
static bool create_set(CardinalityCollector *collector, uint32_t owner, Error *err)
{
    Collector *base = &collector->base;
    size_t words = collector->set_words;
    if (words == 0 || (collector->sets.len + 1) * words > (size_t)base->run->expected_docs + 64)
        return true;
    if (!collector->segment_arena)
        collector->segment_arena = arena_create_child(base->arena);
    uint64_t *set = agg_array(collector->segment_arena, uint64_t, words, err);
    if (!set || !agg_reserve(base->arena, &collector->sets, collector->sets.len + 1, err))
        return false;
    collector->sets.items[collector->sets.len++] = (MarkedSet){owner, set};
    collector->set_of.items[owner] = set;
    return true;
}

static bool hash_listed(CardinalityCollector *collector, Error *err)
{
    Arena *arena = collector->base.arena;
    size_t count = collector->listed.len;
    if (count == 0)
        return true;
    if (!agg_reserve(arena, &collector->listed, 2 * count, err))
        return false;
    int64_t *listed = collector->listed.items;
    sort_keys(listed, count, 32, listed + count);
    collector->listed.len = 0;
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || listed[i] >> 32 != listed[i - 1] >> 32)
            hash = hash_of(collector, (uint32_t)(listed[i] >> 32));
        if (!distinct_add(sketch_of(collector, (uint32_t)listed[i]), &hash, 1, arena, err))
            return false;
    }
    return true;
}

static bool add_unmarked(CardinalityCollector *collector, uint32_t owner, int64_t key, Error *err)
{
    Arena *arena = collector->base.arena;
    if (!has_terms(collector)) {
        uint64_t hash = hash_mix((uint64_t)key);
        return distinct_add(sketch_of(collector, owner), &hash, 1, arena, err);
    }
    if (!agg_reserve(arena, &collector->listed, collector->listed.len + 1, err))
        return false;
    collector->listed.items[collector->listed.len++] = (int64_t)((uint64_t)key << 32 | owner);
    return collector->listed.len < LISTED_MAX || hash_listed(collector, err);
}

static inline uint64_t bit_of(ColumnValues values, uint32_t i, bool are_ordinals, int64_t first_key)
{
    return are_ordinals ? values.ordinals[i] : (uint64_t)values.keys[i] - (uint64_t)first_key;
}

SIMD_CLONES static void mark_all(uint64_t *set, ColumnValues values, bool are_ordinals,
                                 int64_t first_key)
{
    for (uint32_t i = 0; i < values.count; i++) {
        uint64_t bit = bit_of(values, i, are_ordinals, first_key);
        set[bit / 64] |= 1ULL << bit % 64;
    }
}

SIMD_CLONES static void mix_keys(const int64_t *keys, size_t count, uint64_t *hashes)
{
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_mix((uint64_t)keys[i]);
}

static bool add_numbers(CardinalityCollector *collector, uint32_t owner, ColumnValues values,
                        Error *err)
{
    uint64_t hashes[HASHES_AT_ONCE];
    for (size_t start = 0; start < values.count; start += HASHES_AT_ONCE) {
        size_t len = MIN(values.count - start, (size_t)HASHES_AT_ONCE);
        mix_keys(values.keys + start, len, hashes);
        if (!distinct_add(sketch_of(collector, owner), hashes, len, collector->base.arena, err))
            return false;
    }
    return true;
}

SIMD_CLONES static bool add_by_owner(CardinalityCollector *collector, const AggBatch *batch,
                                     ColumnValues values, Error *err)
{
    bool are_ordinals = has_terms(collector);
    int64_t first_key = collector->first_key;
    uint64_t **sets = collector->set_of.items;
    AggBatch rows = *batch;
    for (uint32_t i = 0; i < values.count; i++) {
        uint32_t owner = rows.first_owner + agg_batch_owner(&rows, values.rows, i);
        uint64_t bit = bit_of(values, i, are_ordinals, first_key);
        if (UNLIKELY(!sets[owner]) && !create_set(collector, owner, err))
            return false;
        if (LIKELY(sets[owner]))
            sets[owner][bit / 64] |= 1ULL << bit % 64;
        else if (!add_unmarked(collector, owner, (int64_t)(bit + (uint64_t)first_key), err))
            return false;
    }
    return true;
}

static bool reserve_owners(CardinalityCollector *collector, size_t count, Error *err)
{
    return agg_reserve(collector->base.arena, &collector->sketches, count, err) &&
           agg_reserve(collector->base.arena, &collector->set_of, count, err);
}

static bool add_series(CardinalityCollector *collector, AggSpans spans, Error *err)
{
    if (!reserve_owners(collector, spans.owner_end, err))
        return false;
    uint64_t **sets = collector->set_of.items;
    uint32_t run = NO_DOC;
    SpanKeys keys = {0};
    VEC_FOR_EACH(span, &spans) {
        if (span->run != run && !span_keys(&collector->base, run = span->run, &keys, err))
            return false;
        uint32_t owner = span->owner;
        if (UNLIKELY(!sets[owner]) && keys.len && !create_set(collector, owner, err))
            return false;
        for (uint32_t i = 0; i < keys.len; i++) {
            uint64_t bit = (uint64_t)keys.items[i] - (uint64_t)collector->first_key;
            if (LIKELY(sets[owner] && bit / 64 < collector->set_words))
                sets[owner][bit / 64] |= 1ULL << bit % 64;
            else if (!add_unmarked(collector, owner, keys.items[i], err))
                return false;
        }
    }
    return true;
}

static bool cardinality_collect_spans(Collector *base, AggSpans spans, Error *err)
{
    return spans_share_values(base) ? add_series((CardinalityCollector *)base, spans, err)
                                    : spans_collect_as_batches(base, spans, err);
}

/* A run's first row in a bucket stands for those after it. */
static bool skip_within_batch(CardinalityCollector *collector, const AggBatch *batch, Error *err)
{
    AggRun *run = collector->base.run;
    AggSpans spans = spans_of_batch(&collector->base, run->series, batch, true);
    VEC_FOR_EACH(span, &spans) {
        run->series_visited += span->run >= collector->unvisited_run;
        collector->unvisited_run = MAX(collector->unvisited_run, span->run + 1);
    }
    return add_series(collector, spans, err);
}

static bool cardinality_collect(Collector *base, const AggBatch *batch, Error *err)
{
    CardinalityCollector *collector = (CardinalityCollector *)base;
    if (collector->skips)
        return skip_within_batch(collector, batch, err);
    bool are_ordinals = has_terms(collector);
    ColumnValues values;
    if (!(are_ordinals ? values_read_ordinals : values_read_keys)(&base->values, &batch->docs,
                                                                  &values, err) ||
        !reserve_owners(collector, agg_batch_owner_end(batch), err))
        return false;
    if (batch->owners || values.count == 0)
        return add_by_owner(collector, batch, values, err);
    uint64_t **set = &collector->set_of.items[batch->first_owner];
    if (!*set && !create_set(collector, batch->first_owner, err))
        return false;
    if (*set) {
        mark_all(*set, values, are_ordinals, collector->first_key);
        return true;
    }
    return are_ordinals ? add_by_owner(collector, batch, values, err)
                        : add_numbers(collector, batch->first_owner, values, err);
}

/* The hashes of the keys that any set has. */
typedef struct KnownHashes {
    uint64_t *any;    /* The union of the sets. */
    uint32_t *before; /* By word: the bits of the union in earlier words. */
    uint64_t *hashes;
} KnownHashes;

static bool hash_union(CardinalityCollector *collector, KnownHashes *known, Error *err)
{
    Arena *arena = collector->segment_arena;
    size_t words = collector->set_words, count = 0;
    if (!(known->any = agg_array(arena, uint64_t, words, err)) ||
        !(known->before = agg_raw_array(arena, uint32_t, words, err)))
        return false;
    VEC_FOR_EACH(set, &collector->sets) {
        for (size_t word = 0; word < words; word++)
            known->any[word] |= set->words[word];
    }
    for (size_t word = 0; word < words; word++) {
        known->before[word] = (uint32_t)count;
        count += (size_t)__builtin_popcountll(known->any[word]);
    }
    uint64_t *hash = known->hashes = agg_raw_array(arena, uint64_t, count, err);
    for (size_t word = 0; hash && word < words; word++) {
        for (uint64_t bits = known->any[word]; bits; bits &= bits - 1)
            *hash++ = hash_of(collector,
                              collector->first_key + (int64_t)word * 64 + __builtin_ctzll(bits));
    }
    return hash != NULL;
}

/* Without `known`, hashes the keys itself. */
static bool add_set(CardinalityCollector *collector, MarkedSet set, const KnownHashes *known,
                    Error *err)
{
    Collector *base = &collector->base;
    DistinctSketch *sketch = sketch_of(collector, set.owner);
    size_t words = collector->set_words, count = 0, len = 0;
    for (size_t word = 0; word < words; word++)
        count += (size_t)__builtin_popcountll(set.words[word]);
    if (!distinct_expect(sketch, count, base->arena, err))
        return false;
    uint64_t hashes[HASHES_AT_ONCE + 64];
    for (size_t word = 0; word < words; word++) {
        for (uint64_t bits = set.words[word]; bits; bits &= bits - 1) {
            int bit = __builtin_ctzll(bits);
            hashes[len++] =
                known ? known->hashes[known->before[word] +
                                      __builtin_popcountll(known->any[word] & ((1ULL << bit) - 1))]
                      : hash_of(collector, collector->first_key + (int64_t)word * 64 + bit);
        }
        if (len < HASHES_AT_ONCE && word + 1 < words)
            continue;
        if (!distinct_add(sketch, hashes, len, base->arena, err) ||
            !task_check(base->run->plan->shard->task, err))
            return false;
        len = 0;
    }
    return true;
}

static bool cardinality_leave(Collector *base, Error *err)
{
    CardinalityCollector *collector = (CardinalityCollector *)base;
    KnownHashes known;
    bool shares = collector->sets.len > 1 && has_terms(collector);
    if (shares && !hash_union(collector, &known, err))
        return false;
    VEC_FOR_EACH(set, &collector->sets) {
        if (!add_set(collector, *set, shares ? &known : NULL, err))
            return false;
        collector->set_of.items[set->owner] = NULL;
    }
    collector->sets.len = 0;
    if (collector->segment_arena)
        arena_reset(collector->segment_arena);
    return hash_listed(collector, err);
}

static bool cardinality_can_summarize(const BoundAgg *bound, const ViewSegment *segment)
{
    return values_have_terms(&bound->source) && values_match_statistics(&bound->source, segment);
}

static bool cardinality_summarize(Collector *base, Error *err)
{
    CardinalityCollector *collector = (CardinalityCollector *)base;
    uint32_t count = base->values.terms.count;
    if (!reserve_owners(collector, 1, err) ||
        !distinct_expect(sketch_of(collector, 0), count, base->arena, err))
        return false;
    uint64_t hashes[HASHES_AT_ONCE];
    for (uint32_t start = 0, len; start < count; start += len) {
        len = MIN(count - start, (uint32_t)HASHES_AT_ONCE);
        for (uint32_t i = 0; i < len; i++)
            hashes[i] = hash_of(collector, start + i);
        if (!distinct_add(sketch_of(collector, 0), hashes, len, base->arena, err) ||
            !task_check(base->run->plan->shard->task, err))
            return false;
    }
    return true;
}

/* A result that only one sketch makes up is that sketch, so merging never changes a part. */
static bool add_part(DistinctSketch **total, bool *is_own, DistinctSketch *part, Arena *arena,
                     Error *err)
{
    if (!*total) {
        *total = part;
        return true;
    }
    if (!*is_own) {
        DistinctSketch *first = *total;
        *total = arena_new(arena, DistinctSketch);
        (*total)->precision = first->precision;
        *is_own = true;
        if (!distinct_merge(*total, first, arena, err))
            return false;
    }
    return distinct_merge(*total, part, arena, err);
}

static bool cardinality_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots,
                               void **result, Error *err)
{
    DistinctSketch *total = NULL;
    ExactValues *exact = is_exact(bound->agg) ? exact_values_create(finish->arena) : NULL;
    bool is_own = false;
    VEC_FOR_EACH(slot, &slots) {
        CardinalityCollector *collector = agg_slot_collector(finish, bound->agg, *slot);
        if (slot->owner >= collector->sketches.capacity)
            continue;
        DistinctSketch *part = sketch_of(collector, slot->owner);
        if (exact ? !exact_values_add(exact, part, has_terms(collector), finish->plan->shard->task,
                                      finish->arena, err)
                  : !add_part(&total, &is_own, part, finish->arena, err))
            return false;
    }
    *result = exact ? (void *)exact : total;
    return true;
}

static bool cardinality_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena,
                              void **result, Error *err)
{
    DistinctSketch *total = NULL;
    ExactValues *exact = is_exact(agg) ? exact_values_create(arena) : NULL;
    bool is_own = false;
    for (size_t i = 0; i < count; i++) {
        if (exact ? !exact_values_merge(exact, parts[i], arena, err)
                  : !add_part(&total, &is_own, parts[i], arena, err))
            return false;
    }
    *result = exact ? (void *)exact : total;
    return true;
}

static void cardinality_transfer(const Agg *agg, void **result, Transfer *t)
{
    if (is_exact(agg))
        exact_values_transfer(t, transfer_object(t, result, sizeof(ExactValues)));
    else
        transfer_distinct(t, transfer_object(t, result, sizeof(DistinctSketch)),
                          ((const CardinalityAgg *)agg)->precision);
}

static bool cardinality_metric(const Agg *agg, const void *result, Str key, double *value)
{
    *value =
        !result ? 0 : (double)(is_exact(agg) ? exact_values_count(result) : distinct_count(result));
    return metric_is_value(key);
}

const AggType cardinality_agg_type = {
    .name = "cardinality",
    .values = VALUES_ANY,
    .agg_size = sizeof(CardinalityAgg),
    .collector_size = sizeof(CardinalityCollector),
    .parse = cardinality_parse,
    .enter = cardinality_enter,
    .collect = cardinality_collect,
    .leave = cardinality_leave,
    .can_summarize = cardinality_can_summarize,
    .summarize = cardinality_summarize,
    .spans = &(const SpanStages){spans_have_plain_values, cardinality_collect_spans},
    .finish = cardinality_finish,
    .merge = cardinality_merge,
    .transfer = cardinality_transfer,
    .render = metric_render_count,
    .metric = cardinality_metric,
};
