#include "query/score/named_feature.h"
#include "mapping/values/feature.h"
#include "query/explain/explainer.h"
#include <float.h>

/* A list as short as this may have no impacts of its own, and is read to find its highest key. */
enum { SHORT_LIST_DOCS = 256 };

typedef struct FeatureWeight {
    Weight base;
    Str field, name, label;
    Curve curve;
    float boost;
} FeatureWeight;

typedef struct FeatureMatcher {
    Matcher base;
    const FeatureWeight *weight;
    Postings *postings;
    uint32_t highest_key;
    float floor;
    uint32_t floor_key; /* No key up to this one scores above `floor`. */
} FeatureMatcher;

SIMD_CLONES static void score_keys(const FeatureWeight *weight, const uint32_t *keys, size_t count,
                                   double *restrict values, float *restrict scores)
{
    for (size_t i = 0; i < count; i++)
        values[i] = feature_value(keys[i]);
    curve_apply(&weight->curve, values, (uint32_t)count);
    const double boost = weight->boost;
    for (size_t i = 0; i < count; i++)
        scores[i] = (float)MIN(fabs(values[i] * boost), (double)FLT_MAX);
}

static float score_of(const FeatureMatcher *feature, uint32_t key)
{
    double value;
    float score;
    score_keys(feature->weight, &key, 1, &value, &score);
    return score;
}

/* A floor changes from window to window, so the last answer is kept while it is nearly as good. */
static uint32_t key_at_floor(FeatureMatcher *feature, float floor)
{
    if (floor >= feature->floor && floor <= feature->floor * 1.02f)
        return feature->floor_key;
    uint32_t low = 0, high = feature->highest_key + 1;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(score_of(feature, middle) > floor ? &high : &low) = middle;
    }
    feature->floor = floor;
    return feature->floor_key = low;
}

static uint32_t feature_next_window(Matcher *matcher, uint32_t from)
{
    return postings_next_window(((FeatureMatcher *)matcher)->postings, from);
}

static void feature_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    postings_keep_window(((FeatureMatcher *)matcher)->postings, window, docs);
}

static void feature_read(Matcher *matcher, uint32_t window, float floor, const WindowBits *wanted,
                         ScoredDocs *out)
{
    FeatureMatcher *feature = (FeatureMatcher *)matcher;
    uint32_t keys[WINDOW_OFFSETS_MAX];
    double values[WINDOW_DOCS];
    out->count = postings_read_window(feature->postings, window, wanted, out->offsets, keys);
    if (floor > 0 && out->count > SHORT_LIST_DOCS / 4)
        out->count = list_keep_above(out->offsets, keys, out->count, key_at_floor(feature, floor));
    score_keys(feature->weight, keys, out->count, values, out->scores);
    scored_docs_keep_above(out, floor);
}

static void feature_score(Matcher *matcher, uint32_t window, const WindowBits *docs,
                          ScoredDocs *out)
{
    feature_read(matcher, window, NO_FLOOR, docs, out);
}

static uint32_t key_bound(Postings *postings, uint32_t window, uint32_t *last_window)
{
    uint32_t count, highest = 0;
    const Impact *impacts = postings_impacts(postings, window, &count, last_window);
    for (uint32_t i = 0; i < count; i++)
        highest = MAX(highest, impacts[i].freq);
    return highest;
}

static float feature_max_score(Matcher *matcher, uint32_t window, uint32_t *last_window)
{
    FeatureMatcher *feature = (FeatureMatcher *)matcher;
    uint32_t key = key_bound(feature->postings, window, last_window);
    return key ? score_of(feature, MIN(key, feature->highest_key)) : 0;
}

static uint32_t find_highest_key(Postings *postings, uint32_t doc_freq, uint32_t end)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    uint32_t keys[WINDOW_OFFSETS_MAX], highest = 0;
    for (uint32_t window = 0; (window = postings_next_window(postings, window)) < end; window++) {
        uint32_t count = 1, last = window;
        if (doc_freq <= SHORT_LIST_DOCS)
            count = postings_read_window(postings, window, NULL, offsets, keys);
        else
            keys[0] = key_bound(postings, window, &last);
        for (uint32_t i = 0; i < count; i++)
            highest = MAX(highest, keys[i]);
        window = MIN(last, end);
    }
    return MIN(highest, (uint32_t)feature_key(FLT_MAX));
}

static Matcher *feature_open(const Weight *base, Workspace *workspace, bool scored,
                             UNUSED Error *err)
{
    static const MatcherType type = {.next_window = feature_next_window,
                                     .match = feature_match,
                                     .score = feature_score,
                                     .max_score = feature_max_score,
                                     .read = feature_read};
    const FeatureWeight *weight = (const FeatureWeight *)base;
    const SegmentField *field = segment_field(workspace->segment->segment, weight->field);
    TermInfo info;
    if (!field || !field->terms || !terms_find(field->terms, weight->name, &info))
        return matcher_none(workspace);
    if (!scored)
        return matcher_of_term(workspace, field, &info, NULL);
    FeatureMatcher *feature = matcher_create(workspace, &type, sizeof *feature, info.doc_freq);
    feature->weight = weight;
    feature->postings = postings_create(workspace->arena);
    postings_open(feature->postings, field->terms, &info);
    feature->highest_key =
        find_highest_key(feature->postings, info.doc_freq, feature->base.window_count);
    feature->base.ceiling = score_of(feature, feature->highest_key);
    postings_open(feature->postings, field->terms, &info);
    return &feature->base;
}

static void feature_describe(const Weight *weight, UNUSED bool scored, Buf *out)
{
    buf_append_str(out, ((const FeatureWeight *)weight)->label);
}

Weight *weight_of_named_feature(Binding binding, const Field *field, Str name, Curve curve,
                                Str label)
{
    static const WeightType type = {.open = feature_open};
    static const Explainer explainer = {.describe = feature_describe};
    FeatureWeight *weight = weight_create(binding, &type, sizeof *weight);
    weight->base.constant = !binding.scored;
    weight->base.explainer = &explainer;
    weight->field = field->schema.name;
    weight->name = name;
    weight->label = label;
    weight->curve = curve;
    weight->boost = binding.boost;
    return &weight->base;
}
