/* `percentiles`, from percents to values, and `percentile_ranks`, from values to percents. */
#include "agg/metric/quantile/percentiles.h"
#include "agg/metric/quantile/sketches.h"
#include "codec/sort.h"
#include "json/number.h"
#include <math.h>

enum { DEFAULT_HDR_DIGITS = 3, MOST_HDR_DIGITS = 5 };
/* The variants. */
enum { GIVES_VALUES, GIVES_RANKS };

typedef struct PercentilesAgg {
    SketchAgg sketch;
    const double *points; /* Ascending: the percents, or the values to rank. */
    size_t point_count;
    bool keyed;
} PercentilesAgg;

/* By variant. They differ from the registered types only in their prefix under `typed_keys`. */
static const AggType hdr_types[2];

static bool gives_ranks(const PercentilesAgg *agg)
{
    return agg->sketch.base.type->variant == GIVES_RANKS;
}

static const char *points_option(const PercentilesAgg *agg)
{
    return gives_ranks(agg) ? "values" : "percents";
}

static bool parse_points(PercentilesAgg *agg, Arena *arena, const Json *json, Error *err)
{
    const Agg *base = &agg->sketch.base;
    size_t count = agg_option_item_count(json);
    if (count == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] must not be %s: [%.*s]",
                         points_option(agg), gives_ranks(agg) ? "an empty array" : "empty",
                         STR_ARG(base->name));
    int64_t *keys = arena_array(arena, int64_t, 2 * count);
    double *points = arena_array(arena, double, count);
    const Json *item = agg_option_first_item(json);
    for (size_t i = 0; i < count; i++, item += item->span) {
        double point;
        if (!json_read_double(item, &point, err))
            return error_wrap(err, ERR_CONTENT_PARSE, "[%s] failed to parse field [%s]",
                              base->type->name, points_option(agg));
        if (!gives_ranks(agg) && !(point >= 0 && point <= 100))
            return sketch_refuse("percent must be in [0,100], got ", point, STR(""), err);
        keys[i] = key_from_double(point + 0.0);
    }
    sort_keys(keys, count, 0, keys + count);
    agg->points = points;
    agg->point_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || keys[i] != keys[i - 1])
            points[agg->point_count++] = key_to_double(keys[i]);
        else if (!gives_ranks(agg))
            return sketch_refuse("percent ", key_to_double(keys[i]),
                                 STR(" has been specified twice"), err);
    }
    return true;
}

static bool parse_tdigest(SketchAgg *agg, const Json *json, Error *err)
{
    JSON_FOR_EACH(member, json) {
        bool known;
        if (!sketch_read_option(agg, member, &known, err) ||
            (!known && !agg_option_unknown("tdigest", member, err)))
            return false;
    }
    return agg->compression >= 0 ||
           sketch_refuse("[compression] must be greater than or equal to 0. Found ",
                         agg->compression, STR(""), err);
}

static bool parse_hdr(SketchAgg *agg, const Json *json, Error *err)
{
    int64_t digits = DEFAULT_HDR_DIGITS;
    JSON_FOR_EACH(member, json) {
        if (!json_key_is(member, "number_of_significant_value_digits"))
            return agg_option_unknown("hdr", member, err);
        if (!json_read_int64(member, &digits, err))
            return false;
    }
    agg->is_hdr = true;
    agg->hdr_digits = (unsigned)digits;
    return (digits >= 0 && digits <= MOST_HDR_DIGITS) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[numberOfSignificantValueDigits] must be between 0 and %d", MOST_HDR_DIGITS);
}

static bool read_option(PercentilesAgg *agg, Arena *arena, const Json *member, Error *err)
{
    if (json_key_is(member, points_option(agg)))
        return parse_points(agg, arena, member, err);
    if (json_key_is(member, "keyed"))
        return json_read_bool(member, &agg->keyed, err);
    if (json_key_is(member, "tdigest"))
        return json_expect(member, JSON_OBJECT, err) && parse_tdigest(&agg->sketch, member, err);
    if (json_key_is(member, "hdr"))
        return json_expect(member, JSON_OBJECT, err) && parse_hdr(&agg->sketch, member, err);
    return agg_read_common_option(&agg->sketch.base, member, err);
}

static bool percentiles_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    static const double defaults[] = {1, 5, 25, 50, 75, 95, 99};
    PercentilesAgg *agg = (PercentilesAgg *)base;
    agg->points = defaults;
    agg->point_count = COUNT_OF(defaults);
    agg->sketch.compression = SKETCH_DEFAULT_COMPRESSION;
    agg->keyed = true;
    JSON_FOR_EACH(member, body) {
        if (!read_option(agg, arena, member, err))
            return false;
    }
    if (agg->sketch.is_hdr)
        base->type = &hdr_types[base->type->variant];
    if (agg->sketch.is_hdr && json_get(body, "tdigest"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Only one percentiles method should be declared.");
    return !gives_ranks(agg) || agg->points != defaults ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[values] must not be null: [%.*s]",
                     STR_ARG(base->name));
}

/* At most one member is set, and none for a result without values. */
typedef struct Answers {
    const QuantileSketch *sketch;
    const double *known; /* For each point. */
} Answers;

static double answer_at(const PercentilesAgg *agg, Answers answers, size_t index)
{
    const QuantileSketch *sketch = answers.sketch;
    unsigned digits = agg->sketch.hdr_digits;
    double point = agg->points[index];
    if (!sketch)
        return answers.known ? answers.known[index] : NAN;
    if (gives_ranks(agg))
        return 100 * (agg->sketch.is_hdr ? hdr_share_up_to(sketch, digits, point)
                                         : distribution_share_below(sketch, point));
    return agg->sketch.is_hdr ? hdr_value(sketch, digits, point)
                              : quantile_value(sketch, point / 100);
}

const double *percentiles_answers(const Agg *base, const void *sketch, Arena *arena, Error *err)
{
    const PercentilesAgg *agg = (const PercentilesAgg *)base;
    double *known = agg_raw_array(arena, double, agg->point_count, err);
    for (size_t i = 0; known && i < agg->point_count; i++)
        known[i] = answer_at(agg, (Answers){.sketch = sketch}, i);
    return known;
}

static void render_answer(const Agg *agg, Answers answers, size_t index, Str key, AggRender *render)
{
    JsonWriter *out = render->out;
    json_key_str(out, key);
    if (!answers.sketch && !answers.known) {
        json_null(out);
        return;
    }
    double answer = answer_at((const PercentilesAgg *)agg, answers, index);
    json_double(out, answer);
    if (agg_render_has_text(render, agg)) {
        render->text.len = 0;
        buf_format(&render->text, "%.*s_as_string", STR_ARG(key));
        json_key_str(out, buf_str(&render->text));
        json_string(out, agg_render_double_text(render, agg, answer));
    }
}

static bool render_answers(const Agg *base, Answers answers, AggRender *render, Error *err)
{
    const PercentilesAgg *agg = (const PercentilesAgg *)base;
    JsonWriter *out = render->out;
    (agg->keyed ? json_put_object : json_put_array)(out, "values");
    for (size_t i = 0; i < agg->point_count; i++) {
        double point = agg->points[i];
        if (agg->keyed) {
            char key[NUMBER_TEXT_MAX];
            render_answer(base, answers, i, (Str){key, number_format_double(point, key)}, render);
        } else {
            json_begin_object(out);
            json_put_double(out, "key", point);
            render_answer(base, answers, i, STR("value"), render);
            json_end_object(out);
        }
        if (!task_check(render->options->task, err))
            return false;
    }
    (agg->keyed ? json_end_object : json_end_array)(out);
    return true;
}

static bool percentiles_render(const Agg *base, const void *result, AggRender *render, Error *err)
{
    return render_answers(base, (Answers){.sketch = result}, render, err);
}

bool percentiles_render_answers(const Agg *base, const double *answers, AggRender *render,
                                Error *err)
{
    return render_answers(base, (Answers){.known = answers}, render, err);
}

static bool pick_answer(const Agg *base, Answers answers, Str key, double *value)
{
    const PercentilesAgg *agg = (const PercentilesAgg *)base;
    double point = agg->points[0];
    if (key.len ? !number_parse_double(key, &point) : agg->point_count > 1)
        return false;
    for (size_t i = 0; i < agg->point_count; i++) {
        if (agg->points[i] == point) {
            *value = answer_at(agg, answers, i);
            return true;
        }
    }
    return false;
}

static bool percentiles_metric(const Agg *base, const void *result, Str key, double *value)
{
    return pick_answer(base, (Answers){.sketch = result}, key, value);
}

bool percentiles_pick_answer(const Agg *base, const double *answers, Str key, double *value)
{
    return pick_answer(base, (Answers){.known = answers}, key, value);
}

static const char *tdigest_percentiles(UNUSED const AggShape *shape)
{
    return "tdigest_percentiles";
}

static const char *tdigest_percentile_ranks(UNUSED const AggShape *shape)
{
    return "tdigest_percentile_ranks";
}

static const char *hdr_percentiles(UNUSED const AggShape *shape)
{
    return "hdr_percentiles";
}

static const char *hdr_percentile_ranks(UNUSED const AggShape *shape)
{
    return "hdr_percentile_ranks";
}

#define PERCENTILES_STAGES                                                         \
    SKETCH_STAGES, .agg_size = sizeof(PercentilesAgg), .parse = percentiles_parse, \
                   .render = percentiles_render, .metric = percentiles_metric

#define PERCENTILES .name = "percentiles", .variant = GIVES_VALUES, PERCENTILES_STAGES
#define RANKS .name = "percentile_ranks", .variant = GIVES_RANKS, PERCENTILES_STAGES

const AggType percentiles_agg_type = {PERCENTILES, .typed_name = tdigest_percentiles};
const AggType percentile_ranks_agg_type = {RANKS, .typed_name = tdigest_percentile_ranks};
static const AggType hdr_types[2] = {{PERCENTILES, .typed_name = hdr_percentiles},
                                     {RANKS, .typed_name = hdr_percentile_ranks}};
