#include "query/weight/blends.h"
#include "codec/sort.h"
#include "query/match/pooled.h"
#include "query/weight/compound.h"
#include "query/weight/relevance.h"

Weight *weight_of_any_term(Binding binding, const ShardTermList *terms)
{
    Binding filter = binding_unreported(binding_unscored(binding));
    WeightList parts = {0};
    VEC_FOR_EACH(term, terms)
        vec_push(binding.shard->arena, &parts, weight_of_shard_term(filter, term));
    if (parts.len == 0)
        return weight_none(binding);
    return weight_with_constant_score(weight_of_best(filter, &parts, 0),
                                      binding.scored ? binding.boost : 0);
}

typedef struct PoolWeight {
    Weight base;
    const Weight *any;
    BoostedFields fields;
    ShardTermList terms;
    Bm25 bm25;
} PoolWeight;

static Matcher *pool_open(const Weight *weight, Workspace *workspace, bool scored, Error *err)
{
    const PoolWeight *pool = (const PoolWeight *)weight;
    Matcher *any = weight_open(pool->any, workspace, false, err);
    if (!any || !scored || any->extent == MATCHES_NONE)
        return any;
    size_t at = weight_segment_index(weight, workspace->segment), field_count = 0, term_count = 0;
    size_t per_field = pool->terms.len / pool->fields.len;
    PooledField *fields = arena_array(workspace->arena, PooledField, pool->fields.len);
    PooledTerm *terms = arena_array(workspace->arena, PooledTerm, pool->terms.len);
    for (size_t i = 0; i < pool->terms.len; i++) {
        const ShardTerm *term = &pool->terms.items[i];
        const SegmentField *stored = term->stats->by_segment[at];
        if (stored && i % per_field == 0)
            fields[field_count++] = (PooledField){stored, pool->fields.items[i / per_field].boost};
        if (term->infos[at].doc_freq)
            terms[term_count++] = (PooledTerm){&fields[field_count - 1], &term->infos[at]};
    }
    return matcher_of_pool(any, fields, field_count, terms, term_count, &pool->bm25);
}

static Bm25 pooled_bm25(Binding binding, const BoostedFields *fields, uint64_t doc_freq)
{
    uint64_t doc_count = 0;
    double tokens = 0;
    VEC_FOR_EACH(each, fields) {
        const FieldStats *stats = field_stats(binding, each->field);
        doc_count = MAX(doc_count, stats->doc_count);
        tokens = floor(tokens + (double)each->boost * (double)stats->tokens);
    }
    Bm25 bm25 = field_bm25(binding, fields->items[0].field, bm25_idf(doc_freq, doc_count));
    if (fields->len > 1 || fields->items[0].boost != 1) {
        float *inverse_norms = arena_alloc_raw(binding.shard->arena, NORM_VALUES * sizeof(float));
        bm25_inverse_norms(field_stats(binding, fields->items[0].field)->similarity,
                           (float)(tokens / (double)doc_count), inverse_norms);
        bm25.inverse_norms = inverse_norms;
    }
    return bm25;
}

Weight *weight_of_pool(Binding binding, const BoostedFields *fields, const ShardTermList *terms)
{
    static const WeightType type = {.open = pool_open};
    uint64_t doc_freq = 0;
    VEC_FOR_EACH(term, terms) {
        binding_report(binding,
                       (Target){.kind = TARGET_TERM, .field = term->field, .term = term->text});
        doc_freq = MAX(doc_freq, term->doc_freq);
    }
    Weight *any = weight_of_any_term(binding, terms);
    if (!binding.scored || weight_is_none(any) || fields->items[0].field->match_only)
        return any;
    PoolWeight *pool = weight_create(binding, &type, sizeof *pool);
    pool->base.constant = false;
    pool->any = any;
    pool->fields = *fields;
    pool->terms = *terms;
    pool->bm25 = pooled_bm25(binding, fields, doc_freq);
    return &pool->base;
}

/* Each rarer term counts one document more than the one before, so that the field in which the
 * word is usual wins a tie. */
static void blend_doc_freqs(Binding binding, const ShardTermList *terms)
{
    KeyedItem *order = arena_array(binding.shard->arena, KeyedItem, 2 * terms->len);
    uint64_t most = UINT64_MAX;
    size_t count = 0;
    VEC_FOR_EACH(term, terms) {
        if (term->doc_freq == 0)
            continue;
        most = MIN(most, term->stats->tokens);
        order[count++] = (KeyedItem){-(int64_t)term->doc_freq, (uint64_t)(term - terms->items)};
    }
    sort_keyed_items(order, count, 0, order + count);
    uint64_t blended = count ? (uint64_t)-order[0].key : 0;
    for (size_t i = 0; i < count; i++) {
        ShardTerm *term = &terms->items[order[i].item];
        blended += i > 0 && order[i].key != order[i - 1].key;
        term->doc_freq = MIN(MIN(blended, most), term->stats->doc_count);
    }
}

Weight *weight_of_blend(Binding binding, const BoostedFields *fields, const ShardTermList *terms,
                        float tie_breaker)
{
    blend_doc_freqs(binding, terms);
    WeightList parts = {0};
    for (size_t i = 0; i < terms->len; i++) {
        float boost = fields->items[i / (terms->len / fields->len)].boost;
        Weight *part = weight_of_shard_term(binding_boosted(binding, boost), &terms->items[i]);
        part->term_key = STR_NONE;
        vec_push(binding.shard->arena, &parts, part);
    }
    return weight_of_best(binding, &parts, tie_breaker);
}
