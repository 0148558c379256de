#include "suggest/spelling/language_model.h"
#include <math.h>

bool smoothing_read(const Json *json, Smoothing *smoothing, Error *err)
{
    if (json->type != JSON_OBJECT || json->len != 1 || json[1].type != JSON_OBJECT)
        return error_set(err, ERR_PARSING, "[smoothing] must have exactly one model");
    const Json *model = json + 1;
    if (json_key_is(model, "laplace"))
        smoothing->kind = SMOOTH_LAPLACE;
    else if (json_key_is(model, "linear") || json_key_is(model, "linear_interpolation"))
        smoothing->kind = SMOOTH_LINEAR;
    else if (!json_key_is(model, "stupid_backoff"))
        return suggest_refuse_member("phrase", model, err);
    double *lambdas = smoothing->lambdas;
    const struct {
        const char *name;
        unsigned kind;
        double *value;
    } params[] = {{"discount", SMOOTH_BACKOFF, &smoothing->discount},
                  {"alpha", SMOOTH_LAPLACE, &smoothing->alpha},
                  {"unigram_lambda", SMOOTH_LINEAR, lambdas},
                  {"bigram_lambda", SMOOTH_LINEAR, lambdas + 1},
                  {"trigram_lambda", SMOOTH_LINEAR, lambdas + 2}};
    JSON_FOR_EACH(member, model) {
        size_t i = 0;
        while (i < COUNT_OF(params) &&
               (params[i].kind != smoothing->kind || !json_key_is(member, params[i].name)))
            i++;
        if (i == COUNT_OF(params))
            return suggest_refuse_member("phrase", member, err);
        if (!json_read_double(member, params[i].value, err))
            return false;
        if (*params[i].value < 0)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "%s must be positive", params[i].name);
    }
    return smoothing->kind != SMOOTH_LINEAR ||
           fabs(lambdas[0] + lambdas[1] + lambdas[2] - 1) <= 0.001 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "linear smoothing lambdas must sum to 1");
}

static void append(LanguageModel *model, Str text)
{
    vec_reserve(model->arena, &model->joined, model->joined.len + text.len + 1);
    if (text.len)
        memcpy(model->joined.items + model->joined.len, text.ptr, text.len);
    model->joined.len += text.len;
}

static double occurrences(LanguageModel *model, const Str *words, size_t count)
{
    model->joined.len = 0;
    for (size_t i = 0; i < count; i++) {
        append(model, i ? model->separator : STR_NONE);
        append(model, words[i]);
    }
    Str shingle = {model->joined.items, model->joined.len};
    double *known = str_map_get(&model->counts, shingle);
    if (!known) {
        known = arena_new(model->arena, double);
        *known = (double)vocabulary_count(model->vocabulary, shingle).occurrences;
        str_map_put(model->arena, &model->counts, arena_copy_str(model->arena, shingle), known);
    }
    return *known;
}

/* As in Elasticsearch, the documents stand in for the distinct terms of several segments. */
static double distinct_terms(const Vocabulary *vocabulary)
{
    return vocabulary->shard->view->len == 1 ? vocabulary->segments.items[0].terms->count
                                             : (double)vocabulary->documents;
}

static double laplace(LanguageModel *model, const Str *words, size_t count, double alpha)
{
    double before = count == 1 ? (double)model->vocabulary->tokens
                               : occurrences(model, words + count - 2, count - 1);
    return (alpha + occurrences(model, words, count)) /
           (before + alpha * distinct_terms(model->vocabulary));
}

static double backoff(LanguageModel *model, const Str *words, size_t count)
{
    const double discount = model->smoothing.discount, tiny = 1e-11;
    double pairs = occurrences(model, words + count - 2, 2);
    if (pairs < 1)
        return discount * laplace(model, words + count - 1, 1, 1);
    double of_pair = pairs / (occurrences(model, words + count - 2, 1) + tiny);
    if (count == 2)
        return of_pair;
    double triples = occurrences(model, words, 3);
    return triples < 1 ? discount * of_pair : triples / (pairs + tiny);
}

static double linear(LanguageModel *model, const Str *words, size_t count)
{
    const double *lambdas = model->smoothing.lambdas;
    double pairs = occurrences(model, words + count - 2, 2);
    double sum = lambdas[0] * laplace(model, words + count - 1, 1, 1) +
                 lambdas[1] * pairs / (0.5 + occurrences(model, words + count - 2, 1));
    if (count == 3)
        sum += lambdas[2] * occurrences(model, words, 3) / (1 + pairs);
    return sum / (lambdas[0] + lambdas[1] + lambdas[2]);
}

double language_model_probability(LanguageModel *model, const Str *words, size_t count)
{
    if (model->smoothing.kind == SMOOTH_LAPLACE)
        return laplace(model, words, count, model->smoothing.alpha);
    if (count == 1)
        return laplace(model, words, 1, 1);
    return (model->smoothing.kind == SMOOTH_LINEAR ? linear : backoff)(model, words, count);
}
