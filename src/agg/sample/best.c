/* `sampler` and `diversified_sampler`: one bucket, of a shard's best-scoring documents; in the
 * second, only so many for each value of a field. Equal scores go by document order. */
#include "agg/buckets/fixed.h"
#include "agg/replay/replay.h"
#include "base/hash.h"

enum { PLAIN, DIVERSIFIED };
enum { DEFAULT_SHARD_SIZE = 100, FULL_VALUE_BITS = 12, SPARE_CANDIDATES = 64 };

#define NO_VALUE INT64_MIN

typedef struct SamplerAgg {
    Agg base;
    int64_t shard_size, docs_per_value;
} SamplerAgg;

typedef struct Candidate {
    uint32_t owner, doc; /* The document's number in the shard. */
    float score;
    int64_t value; /* Of a term: its ordinal until the segment is left, and then its hash. */
} Candidate;

typedef VEC(Candidate) Candidates;

/* A value that has all its documents, and the score to beat. */
typedef struct FullValue {
    int64_t value;
    uint32_t owner; /* Plus one. */
    float floor;
} FullValue;

typedef struct SamplerCollector {
    BucketTable table;  /* For the replay. */
    Candidates kept;    /* Of the segments before. */
    Candidates present; /* Ties are in document order. */
    size_t cut_at;
    VEC(float) floors;       /* By owner: the least score that can still enter. */
    FullValue *full_values;  /* A cache, by hash. */
    VEC(KeyedItem) by_owner; /* Places in `kept`, for finishing. */
} SamplerCollector;

static bool sampler_parse(Agg *base, UNUSED Arena *arena, const Json *body, Error *err)
{
    static const char *const hints[] = {"map", "global_ordinals", "bytes_hash", NULL};
    SamplerAgg *agg = (SamplerAgg *)base;
    base->needs_scores = true;
    agg->shard_size = DEFAULT_SHARD_SIZE;
    agg->docs_per_value = 1;
    JSON_FOR_EACH(member, body) {
        bool ok;
        int hint;
        if (json_key_is(member, "shard_size"))
            ok = agg_option_read_count(member, "shardSize", 1, base->name, &agg->shard_size, err);
        else if (base->type->variant == PLAIN)
            ok = agg_option_unknown("sampler", member, err);
        else if (json_key_is(member, "max_docs_per_value"))
            ok = agg_option_read_count(member, "maxDocsPerValue", 1, base->name,
                                       &agg->docs_per_value, err);
        else if (json_key_is(member, "execution_hint"))
            ok = json_read_choice(member, hints, &hint, err);
        else
            ok = agg_read_common_option(base, member, err);
        if (!ok)
            return false;
    }
    return true;
}

/* The next score above a positive one, by its bits. */
static float just_above(float score)
{
    uint32_t bits;
    memcpy(&bits, &score, sizeof bits);
    bits++;
    memcpy(&score, &bits, sizeof bits);
    return score;
}

static FullValue *full_value_slot(const SamplerCollector *collector, uint32_t owner, int64_t value)
{
    uint64_t hash = ((uint64_t)value + ((uint64_t)owner << 24)) * 0x9e3779b97f4a7c15ULL;
    return &collector->full_values[hash >> (64 - FULL_VALUE_BITS)];
}

/* Of items that are in rank order, drops those beyond a value's share. */
static size_t diversify(const SamplerAgg *agg, const Candidate *all, KeyedItem *ranked, size_t len,
                        KeyedItem *scratch, SamplerCollector *collector)
{
    for (size_t i = 0; i < len; i++)
        scratch[i] = (KeyedItem){all[ranked[i].item].value, i};
    sort_keyed_items(scratch, len, 0, scratch + len);
    const Candidate *previous = NULL;
    int64_t seen = 0;
    for (size_t i = 0; i < len; i++) {
        KeyedItem *item = &ranked[scratch[i].item];
        const Candidate *it = &all[item->item];
        seen =
            previous && previous->value == it->value && previous->owner == it->owner ? seen + 1 : 1;
        previous = it;
        if (seen > agg->docs_per_value)
            item->item = UINT64_MAX;
        else if (seen == agg->docs_per_value && collector)
            *full_value_slot(collector, it->owner, it->value) =
                (FullValue){it->value, it->owner + 1, it->score};
    }
    size_t kept = 0;
    for (size_t i = 0; i < len; i++) {
        ranked[kept] = ranked[i];
        kept += ranked[i].item != UINT64_MAX;
    }
    return kept;
}

/* Keeps each owner's sample, best first. A `collector`, if given, learns what no longer can enter.
 */
static bool cut(const SamplerAgg *agg, Candidates *candidates, SamplerCollector *collector,
                Arena *parent, Error *err)
{
    size_t len = candidates->len;
    if (len == 0)
        return true;
    Arena *arena = arena_create_child(parent);
    KeyedItem *ranked = agg_raw_array(arena, KeyedItem, 3 * len, err);
    Candidate *all = ranked ? agg_raw_array(arena, Candidate, len, err) : NULL;
    if (!all)
        return false;
    memcpy(all, candidates->items, len * sizeof *all);
    for (size_t i = 0; i < len; i++) {
        uint32_t bits;
        memcpy(&bits, &all[i].score, sizeof bits);
        ranked[i] = (KeyedItem){(int64_t)((uint64_t)all[i].owner << 32 | (uint32_t)~bits), i};
    }
    sort_keyed_items(ranked, len, 0, ranked + len);
    if (agg->base.type->variant == DIVERSIFIED)
        len = diversify(agg, all, ranked, len, ranked + len, collector);
    candidates->len = 0;
    int64_t seen = 0;
    for (size_t i = 0; i < len; i++) {
        const Candidate *it = &all[ranked[i].item];
        seen = i > 0 && all[ranked[i - 1].item].owner == it->owner ? seen + 1 : 1;
        if (seen <= agg->shard_size)
            candidates->items[candidates->len++] = *it;
        if (seen == agg->shard_size && collector)
            collector->floors.items[it->owner] = just_above(it->score);
    }
    arena_free(arena);
    return true;
}

static bool read_values(Collector *base, const DocBatch *docs, int64_t *by_row, Error *err)
{
    bool has_terms = values_have_terms(&base->bound->source);
    ColumnValues values;
    if (!(has_terms ? values_read_ordinals : values_read_keys)(&base->values, docs, &values, err))
        return false;
    for (uint32_t row = 0; row < docs->count; row++)
        by_row[row] = NO_VALUE;
    for (uint32_t i = 0; i < values.count; i++) {
        if (values.rows && i > 0 && values.rows[i] == values.rows[i - 1])
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Sample diversifying key must be a single valued-field");
        by_row[values.rows ? values.rows[i] : i] = has_terms ? values.ordinals[i] : values.keys[i];
    }
    return true;
}

SIMD_CLONES static bool any_reaches(const DocBatch *docs, const float *scores, float floor)
{
    uint32_t count = 0;
    for (uint32_t i = 0; docs->whole && i < docs->count; i++)
        count += scores[i] >= floor;
    for (uint32_t i = 0; !docs->whole && i < docs->count; i++)
        count += scores[docs->offsets[i]] >= floor;
    return count > 0;
}

static bool sampler_collect(Collector *base, const AggBatch *batch, Error *err)
{
    SamplerCollector *collector = (SamplerCollector *)base;
    Candidates *present = &collector->present;
    const DocBatch *docs = &batch->docs;
    const float *scores = base->run->scores;
    if (!agg_reserve(base->arena, &collector->floors, agg_batch_owner_end(batch), err))
        return false;
    if (!batch->owners && !any_reaches(docs, scores, collector->floors.items[batch->first_owner]))
        return true;
    bool is_diversified = base->agg->type->variant == DIVERSIFIED;
    int64_t values[WINDOW_DOCS];
    if (!agg_reserve(base->arena, present, present->len + docs->count, err) ||
        (is_diversified && !read_values(base, docs, values, err)))
        return false;
    if (is_diversified && !collector->full_values)
        collector->full_values = arena_array(base->arena, FullValue, 1 << FULL_VALUE_BITS);
    uint32_t first = base->run->segment->base + window_base(docs->window);
    for (uint32_t row = 0; row < docs->count; row++) {
        uint32_t owner = batch->first_owner + agg_batch_owner(batch, NULL, row);
        /* Adding zero makes a negative zero positive, as the order by bits needs. */
        float score = scores[docs->offsets[row]] + 0.0F;
        if (score < collector->floors.items[owner])
            continue;
        int64_t value = is_diversified ? values[row] : 0;
        const FullValue *full = is_diversified ? full_value_slot(collector, owner, value) : NULL;
        if (full && full->value == value && full->owner == owner + 1 && score <= full->floor)
            continue;
        present->items[present->len++] =
            (Candidate){owner, first + docs->offsets[row], score, value};
    }
    if (present->len < collector->cut_at)
        return true;
    bool ok = cut((const SamplerAgg *)base->agg, present, collector, base->arena, err);
    collector->cut_at = 2 * present->len + SPARE_CANDIDATES;
    return ok;
}

static bool sampler_leave(Collector *base, Error *err)
{
    SamplerCollector *collector = (SamplerCollector *)base;
    Candidates *present = &collector->present, *kept = &collector->kept;
    if (!cut((const SamplerAgg *)base->agg, present, collector, base->arena, err) ||
        !agg_reserve(base->arena, kept, kept->len + present->len, err))
        return false;
    bool has_terms = collector->full_values && values_have_terms(&base->bound->source);
    VEC_FOR_EACH(candidate, present) {
        if (has_terms && candidate->value != NO_VALUE) {
            Str term = values_terms_get(&base->values.terms, (uint32_t)candidate->value);
            candidate->value = (int64_t)hash_bytes(term.ptr, term.len, 0);
        }
        kept->items[kept->len++] = *candidate;
    }
    if (has_terms)
        memset(collector->full_values, 0, sizeof(FullValue) << FULL_VALUE_BITS);
    present->len = 0;
    return true;
}

static bool gather(SamplerCollector *collector, uint32_t owner, Candidates *all, Arena *arena,
                   Error *err)
{
    size_t len = collector->kept.len;
    if (collector->by_owner.len < len) {
        if (!agg_reserve(collector->table.base.arena, &collector->by_owner, 2 * len, err))
            return false;
        for (size_t i = 0; i < len; i++)
            collector->by_owner.items[i] = (KeyedItem){collector->kept.items[i].owner, i};
        sort_keyed_items(collector->by_owner.items, len, 0, collector->by_owner.items + len);
        collector->by_owner.len = len;
    }
    const KeyedItem *places = collector->by_owner.items;
    for (size_t at = sorted_items_below(places, len, owner); at < len && places[at].key == owner;
         at++) {
        if (!agg_reserve(arena, all, all->len + 1, err))
            return false;
        all->items[all->len] = collector->kept.items[places[at].item];
        all->items[all->len++].owner = 0;
    }
    return true;
}

static bool sort_by_doc(Candidates *candidates, Arena *arena, Error *err)
{
    size_t len = candidates->len;
    KeyedItem *order = agg_raw_array(arena, KeyedItem, 2 * len, err);
    Candidate *sorted = order ? agg_raw_array(arena, Candidate, len, err) : NULL;
    if (!sorted)
        return false;
    for (size_t i = 0; i < len; i++)
        order[i] = (KeyedItem){candidates->items[i].doc, i};
    sort_keyed_items(order, len, 0, order + len);
    for (size_t i = 0; i < len; i++)
        sorted[i] = candidates->items[order[i].item];
    *candidates = (Candidates){sorted, len, len};
    return true;
}

static bool pass_on(Collector *collector, const AggBatch *batch, Error *err)
{
    return bucket_table_collect_key((BucketTable *)collector, batch, 0, err);
}

static bool sampler_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                           Error *err)
{
    Arena *arena = arena_create_child(finish->arena);
    Candidates sample = {0};
    VEC_FOR_EACH(slot, &slots) {
        if (!gather(agg_slot_collector(finish, bound->agg, *slot), slot->owner, &sample, arena,
                    err))
            return false;
    }
    BucketList *list = bucket_list_create(bound->agg, finish, 1, 1, err);
    if (!list || !sort_by_doc(&sample, arena, err) ||
        !cut((const SamplerAgg *)bound->agg, &sample, NULL, arena, err) ||
        !sort_by_doc(&sample, arena, err))
        return false;
    list->items[list->len++] = (Bucket){.doc_count = (int64_t)sample.len};
    DocLog log = {0};
    const ViewSegment *segment = bound->plan->shard->view->items;
    VEC_FOR_EACH(it, &sample) {
        while (it->doc >= segment->base + segment->doc_count)
            segment++;
        if (!doc_log_add(&log, segment, it->doc - segment->base, &it->score, arena, err))
            return false;
    }
    *result = list;
    bool ok = replay_sets(&(Replay){bound, list, NULL, pass_on}, &(DocSet){log.words, &log}, 1,
                          finish, err);
    arena_free(arena);
    return ok;
}

static const char *sampler_typed_name(UNUSED const AggShape *shape)
{
    return "sampler";
}

#define SAMPLER_STAGES                                                                          \
    .family = AGG_SINGLE_BUCKET, .agg_size = sizeof(SamplerAgg),                                \
    .collector_size = sizeof(SamplerCollector), .parse = sampler_parse, .leave = sampler_leave, \
    .collect = sampler_collect, .finish = sampler_finish, .merge = bucket_list_merge,           \
    .transfer = placed_buckets_transfer, .render = single_bucket_render,                        \
    .metric = single_bucket_metric, .typed_name = sampler_typed_name

const AggType sampler_agg_type = {.name = "sampler", .variant = PLAIN, SAMPLER_STAGES};
const AggType diversified_sampler_agg_type = {
    .name = "diversified_sampler", .variant = DIVERSIFIED, .values = VALUES_ANY, SAMPLER_STAGES};
