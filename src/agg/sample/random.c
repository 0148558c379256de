/* `random_sampler`: one bucket, in which each match is with the same probability. What is drawn
 * depends only on the seeds and a document's place, not on the query or on how work is shared. */
#include "base/random.h"
#include "agg/buckets/fixed.h"
#include "base/hash.h"
#include "query/shard_identity.h"
#include <math.h>

typedef struct RandomAgg {
    Agg base;
    double probability;
    int seed, shard_seed;
    bool has_shard_seed;
} RandomAgg;

/* Their results cannot be scaled up from a sample. */
static bool check_children(const Agg *sampler, const Agg *agg, Error *err)
{
    static const char *const refused[] = {"cardinality",  "nested",      "reverse_nested",
                                          "rare_terms",   "sampler",     "diversified_sampler",
                                          "rate",         "time_series", "extended_stats",
                                          "string_stats", "matrix_stats"};
    VEC_FOR_EACH(child, &agg->children) {
        for (size_t i = 0; i < COUNT_OF(refused); i++) {
            if (strcmp((*child)->type->name, refused[i]) == 0)
                return error_set(err, ERR_ILLEGAL_ARGUMENT,
                                 "[random_sampler] aggregation [%.*s] does not support sampling "
                                 "[%s] aggregation [%.*s]",
                                 STR_ARG(sampler->name), refused[i], STR_ARG((*child)->name));
        }
        if (!check_children(sampler, *child, err))
            return false;
    }
    return true;
}

static bool read_probability(const Json *member, double *probability, Error *err)
{
    if (!json_read_double(member, probability, err))
        return false;
    if (!(*probability > 0))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[probability] must be greater than 0.0, was [%.*s]",
                         STR_ARG(member->text));
    return *probability <= 0.5 || *probability == 1 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[probability] must be between 0.0 and 0.5 or exactly 1.0, was [%.*s]",
                     STR_ARG(member->text));
}

static void set_sampled(const Agg *agg, double probability)
{
    VEC_FOR_EACH(child, &agg->children) {
        (*child)->sampled_share = probability;
        set_sampled(*child, probability);
    }
}

static bool random_parse(Agg *base, UNUSED Arena *arena, const Json *body, Error *err)
{
    RandomAgg *agg = (RandomAgg *)base;
    random_bytes(&agg->seed, sizeof agg->seed);
    agg->has_shard_seed = json_get(body, "shard_seed") != NULL;
    JSON_FOR_EACH(member, body) {
        bool ok;
        if (json_key_is(member, "probability"))
            ok = read_probability(member, &agg->probability, err);
        else if (json_key_is(member, "seed"))
            ok = json_read_int(member, INT32_MIN, INT32_MAX, &agg->seed, err);
        else if (json_key_is(member, "shard_seed"))
            ok = json_read_int(member, INT32_MIN, INT32_MAX, &agg->shard_seed, err);
        else
            ok = agg_option_unknown("random_sampler", member, err);
        if (!ok)
            return false;
    }
    const char *problem = base->parent              ? "cannot have a parent aggregation"
                          : base->children.len == 0 ? "must have sub-aggregations"
                          : agg->probability == 0   ? "must have [probability] set"
                                                    : NULL;
    if (problem)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[random_sampler] aggregation [%.*s] %s",
                         STR_ARG(base->name), problem);
    set_sampled(base, agg->probability);
    return check_children(base, base, err);
}

static uint64_t next_random(uint64_t *state)
{
    return hash_mix(*state += 0x9e3779b97f4a7c15ULL);
}

/* Folds a random word in for each binary digit of the probability, from the last. */
static void draw_by_digits(double probability, uint64_t state, WindowBits *drawn)
{
    enum { DIGITS = 24 };
    uint32_t digits = (uint32_t)lround(probability * (1 << DIGITS));
    for (int digit = __builtin_ctz(digits); digit < DIGITS; digit++) {
        for (size_t i = 0; i < WINDOW_WORDS; i++) {
            uint64_t word = next_random(&state);
            drawn->words[i] = digits >> digit & 1 ? drawn->words[i] | word : drawn->words[i] & word;
        }
    }
}

/* The gaps between drawn documents are geometric. */
static void draw_by_gaps(double probability, uint64_t state, WindowBits *drawn)
{
    double rate = log1p(-probability);
    for (uint32_t offset = 0;; offset++) {
        double gap = log((double)((next_random(&state) >> 11) + 1) * 0x1p-53) / rate;
        if (!(gap < WINDOW_DOCS - offset))
            return;
        offset += (uint32_t)gap;
        window_add(drawn, offset);
    }
}

static void draw(FixedCollector *fixed, uint32_t window, WindowBits *docs)
{
    const Collector *collector = &fixed->table.base;
    const RandomAgg *agg = (const RandomAgg *)collector->agg;
    const ShardContext *shard = collector->run->plan->shard;
    if (agg->probability == 1)
        return;
    uint64_t state = agg->has_shard_seed ? (uint32_t)agg->shard_seed : context_salt(shard, 0);
    uint32_t first_doc = collector->run->segment->base + window_base(window);
    state = hash_mix(hash_mix(state + 1) ^ ((uint64_t)(uint32_t)agg->seed << 32 | first_doc));
    WindowBits drawn;
    window_clear(&drawn);
    (agg->probability > 0.04 ? draw_by_digits : draw_by_gaps)(agg->probability, state, &drawn);
    window_and(docs, &drawn);
}

static bool random_enter(Collector *collector, Error *err)
{
    return fixed_enter((FixedCollector *)collector, 1, draw, err);
}

static bool random_render(const Agg *base, const void *result, AggRender *render, Error *err)
{
    const RandomAgg *agg = (const RandomAgg *)base;
    json_put_int(render->out, "seed", agg->seed);
    if (agg->has_shard_seed)
        json_put_int(render->out, "shard_seed", agg->shard_seed);
    json_put_double(render->out, "probability", agg->probability);
    return single_bucket_render(base, result, render, err);
}

const AggType random_sampler_agg_type = {
    .name = "random_sampler",
    .family = AGG_SINGLE_BUCKET,
    .agg_size = sizeof(RandomAgg),
    .collector_size = sizeof(FixedCollector),
    .parse = random_parse,
    .enter = random_enter,
    .render = random_render,
    .metric = single_bucket_metric,
    FIXED_BUCKET_STAGES,
};
