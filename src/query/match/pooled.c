#include "query/match/pooled.h"
#include "query/match/norms.h"
#include "segment/norm.h"

typedef struct PoolMatcher {
    Matcher base;
    Matcher *any;
    const PooledField *fields;
    const PooledTerm *terms;
    size_t field_count, term_count;
    Postings **postings;
    Bm25 bm25;
    float lengths[NORM_VALUES]; /* By norm. */
} PoolMatcher;

static uint32_t pool_next_window(Matcher *matcher, uint32_t from)
{
    return matcher_next_window(((PoolMatcher *)matcher)->any, from);
}

static void pool_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    matcher_match(((PoolMatcher *)matcher)->any, window, docs);
}

static bool has_norms(const PooledField *field)
{
    return field->field->column->kind == COLUMN_NORM;
}

static void pool_score(Matcher *matcher, uint32_t window, const WindowBits *docs, ScoredDocs *out)
{
    PoolMatcher *pool = (PoolMatcher *)matcher;
    float freqs[WINDOW_DOCS] = {0};
    uint32_t counts[WINDOW_OFFSETS_MAX];
    for (size_t term = 0; term < pool->term_count; term++) {
        float weight = pool->terms[term].field->weight;
        uint32_t count =
            postings_read_window(pool->postings[term], window, docs, out->offsets, counts);
        for (uint32_t i = 0; i < count; i++)
            freqs[out->offsets[i]] += weight * (float)counts[i];
    }
    const uint32_t *norms = counts;
    if (pool->field_count == 1 && pool->fields->weight == 1 && has_norms(pool->fields)) {
        out->count = window_list(docs, out->offsets);
        norms = norms_of(matcher->workspace, pool->fields->field->column, window, out);
    } else {
        float lengths[WINDOW_DOCS] = {0};
        out->count = window_list(docs, out->offsets);
        for (size_t field = 0; field < pool->field_count; field++) {
            const PooledField *own = &pool->fields[field];
            norms_by_offset(matcher->workspace, own->field->column, window, docs, 0, counts);
            for (uint32_t i = 0; i < out->count; i++)
                lengths[i] += own->weight * pool->lengths[counts[out->offsets[i]]];
        }
        for (uint32_t i = 0; i < out->count; i++)
            counts[i] = norm_encode((uint32_t)(fminf(lengths[i], 2e9f) + 0.5));
    }
    for (uint32_t i = 0; i < out->count; i++)
        out->scores[i] = bm25_score(&pool->bm25, freqs[out->offsets[i]], norms[i]);
}

/* A document is at least as long as each of its fields, so each term's own best bounds its share.
 */
static float pool_max_score(Matcher *matcher, uint32_t window, uint32_t *last_window)
{
    PoolMatcher *pool = (PoolMatcher *)matcher;
    double sum = 0;
    for (size_t term = 0; term < pool->term_count; term++) {
        if (!has_norms(pool->terms[term].field))
            return matcher->ceiling;
        uint32_t count, last;
        const Impact *impacts = postings_impacts(pool->postings[term], window, &count, &last);
        *last_window = MIN(*last_window, last);
        float best = 0;
        for (uint32_t i = 0; i < count; i++)
            best = fmaxf(best, (float)impacts[i].freq * pool->bm25.inverse_norms[impacts[i].norm]);
        sum += (double)best * pool->terms[term].field->weight;
    }
    return bm25_formula(pool->bm25.weight, (float)(sum * 1.001), 1);
}

Matcher *matcher_of_pool(Matcher *any, const PooledField *fields, size_t field_count,
                         const PooledTerm *terms, size_t term_count, const Bm25 *bm25)
{
    static const MatcherType type = {.next_window = pool_next_window,
                                     .match = pool_match,
                                     .score = pool_score,
                                     .max_score = pool_max_score};
    Arena *arena = any->workspace->arena;
    PoolMatcher *pool = matcher_create(any->workspace, &type, sizeof *pool, any->cost);
    pool->base.ceiling = bm25->weight;
    pool->any = any;
    pool->fields = fields;
    pool->field_count = field_count;
    pool->terms = terms;
    pool->term_count = term_count;
    pool->bm25 = *bm25;
    pool->postings = arena_array(arena, Postings *, term_count);
    for (size_t i = 0; i < term_count; i++) {
        pool->postings[i] = postings_create(arena);
        postings_open(pool->postings[i], terms[i].field->field->terms, terms[i].info);
    }
    for (int norm = 0; norm < NORM_VALUES; norm++)
        pool->lengths[norm] = (float)norm_decode((uint8_t)norm);
    return &pool->base;
}
