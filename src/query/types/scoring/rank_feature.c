/* `rank_feature`: documents with a feature, scored by a function of its value. */
#include "mapping/values/feature.h"
#include "query/field/values.h"
#include "query/score/measure.h"
#include "query/score/named_feature.h"
#include "query/types/scoring/functions.h"
#include "query/weight/filters.h"
#include "shard/disclosure.h"

typedef struct FeatureFunction {
    Str name; /* Empty for the default. */
    CurveKind kind;
    float scale; /* The pivot or the scaling factor; NaN for the mean value. */
    float exponent;
} FeatureFunction;

typedef struct RankFeatureQuery {
    Query base;
    Str field;
    FeatureFunction function;
} RankFeatureQuery;

static bool option_function(OptionInput in, Error *err)
{
    static const struct {
        const char *name;
        CurveKind kind;
        QueryOption options[3];
    } kinds[] = {
        {"saturation", CURVE_SATURATION, {OPTION("pivot", option_float, FeatureFunction, scale)}},
        {"log",
         CURVE_FEATURE_LOG,
         {REQUIRED_OPTION("scaling_factor", option_float, FeatureFunction, scale)}},
        {"sigmoid",
         CURVE_SIGMOID,
         {REQUIRED_OPTION("pivot", option_float, FeatureFunction, scale),
          REQUIRED_OPTION("exponent", option_float, FeatureFunction, exponent)}},
        {"linear", CURVE_NONE, {{0}}},
    };
    FeatureFunction *function = in.target;
    if (function->name.len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Can only specify one of [log], [saturation], [sigmoid] and [linear]");
    size_t i = 0;
    while (i + 1 < COUNT_OF(kinds) && !json_key_is(in.value, kinds[i].name))
        i++;
    function->name = in.value->key;
    function->kind = kinds[i].kind;
    if (!options_read_object(in.parser, in.value, kinds[i].options, function, err))
        return false;
    if (function->kind == CURVE_FEATURE_LOG && function->scale < 1)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "scalingFactor must be >= 1");
    return !(function->scale <= 0 || function->exponent <= 0) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[pivot] and [exponent] must be > 0");
}

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("field", option_string, RankFeatureQuery, field),
        OPTION("saturation", option_function, RankFeatureQuery, function),
        OPTION("log", option_function, RankFeatureQuery, function),
        OPTION("sigmoid", option_function, RankFeatureQuery, function),
        OPTION("linear", option_function, RankFeatureQuery, function),
        {0},
    };
    ((RankFeatureQuery *)query)->function =
        (FeatureFunction){.kind = CURVE_SATURATION, .scale = NAN, .exponent = 1};
    return options_read(parser, body, options, query, err);
}

typedef struct KeyMean {
    double sum, count;
} KeyMean;

static void add_column_keys(const Column *column, uint32_t doc_count, KeyMean *mean)
{
    BlockSummary block;
    for (uint32_t window = 0; window < window_count(doc_count); window++)
        if (column_summary(column, window, &block))
            *mean = (KeyMean){mean->sum + block.sum, mean->count + block.value_count};
}

static void add_disclosed_keys(const Column *column, const ViewSegment *segment, Arena *arena,
                               KeyMean *mean)
{
    ColumnReader *reader = column_reader_create(arena);
    column_reader_bind(reader, column);
    for (uint32_t window = 0; window < window_count(segment->doc_count); window++) {
        uint16_t offsets[WINDOW_OFFSETS_MAX];
        DocBatch batch = {window, window_list(&segment->disclosed[window], offsets),
                          .offsets = offsets};
        ColumnValues values = batch.count ? column_read_keys(reader, &batch) : (ColumnValues){0};
        for (uint32_t i = 0; i < values.count; i++)
            mean->sum += (double)values.keys[i];
        mean->count += values.count;
    }
}

/* Keys grow as logarithms do, so their mean is near the geometric mean of the values. */
static float typical_value(const ShardContext *shard, Str field_name, Str name)
{
    KeyMean mean = {0};
    VEC_FOR_EACH(segment, shard->view) {
        const SegmentField *field = segment_field(segment->segment, field_name);
        TermInfo info;
        if (field && !name.ptr && segment->disclosed) {
            add_disclosed_keys(field->column, segment, shard->arena, &mean);
        } else if (field && !name.ptr) {
            add_column_keys(field->column, segment->doc_count, &mean);
        } else if (field && field->terms && terms_find(field->terms, name, &info)) {
            Postings *postings = segment->disclosed ? postings_create(shard->arena) : NULL;
            TermTally own = disclosed_counts(segment, field->terms, &info, postings);
            mean = (KeyMean){mean.sum + (double)own.occurrences, mean.count + own.documents};
        }
    }
    return mean.count > 0 ? feature_value((int64_t)(float)(mean.sum / mean.count)) : 1;
}

/* As in Elasticsearch, a pivot meets the stored value, which a negative impact has inverted. */
static Curve curve_of(FeatureFunction function, const Field *field, Str name,
                      const ShardContext *shard)
{
    Curve curve = {function.kind, function.scale, function.exponent};
    if (function.kind == CURVE_SATURATION && isnan(function.scale))
        curve.scale = typical_value(shard, field->schema.name, name);
    if (function.kind == CURVE_SIGMOID)
        curve.scale = pow(curve.scale, curve.exponent);
    return curve;
}

static Weight *bind_feature(const RankFeatureQuery *query, const Field *field, Str name,
                            Binding binding, Error *err)
{
    static const char *const formulas[] = {[CURVE_NONE] = "S",
                                           [CURVE_SATURATION] = "S / (S + k)",
                                           [CURVE_FEATURE_LOG] = "log(k + S)",
                                           [CURVE_SIGMOID] = "S^a / (S^a + k)"};
    if (query->function.kind == CURVE_FEATURE_LOG && !field->positive_score_impact) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "Cannot use the [log] function with a field that has a negative score impact as "
                  "it would trigger negative scores");
        return NULL;
    }
    Arena *arena = binding.shard->arena;
    Binding filtering = binding_unreported(binding_unscored(binding));
    if (!binding.scored && !name.ptr)
        return weight_of_presence(filtering, field);
    Curve curve = curve_of(query->function, field, name, binding.shard);
    Str label = arena_format(arena, "%s of the feature S = [%.*s]%s%s", formulas[curve.kind],
                             STR_ARG(query->field), curve.kind ? ", with k=" : "",
                             curve.kind ? float_text((float)curve.scale).text : "");
    if (name.ptr)
        return weight_of_named_feature(binding, field, name, curve, label);
    Measure measure = measure_of_field(MEASURE_FEATURE, field);
    return weight_of_function(binding, weight_of_presence(filtering, field),
                              function_of_measure(arena, measure, curve, label));
}

static Weight *bind(const Query *base, Binding binding, Error *err)
{
    const RankFeatureQuery *query = (const RankFeatureQuery *)base;
    const Mapping *mapping = binding.shard->mapping;
    const Field *field = mapping_field(mapping, query->field);
    size_t dot = str_find_last(query->field, '.');
    Str name = STR_NONE;
    if (!field && dot != STR_NOT_FOUND) {
        field = mapping_field(mapping, str_slice(query->field, 0, dot));
        field = field && field->type == &rank_features_field_type ? field : NULL;
        name = str_skip(query->field, dot + 1);
    }
    if (!field)
        return weight_none(binding);
    if (name.ptr || field->type == &rank_feature_field_type)
        return bind_outcome(binding, bind_feature(query, field, name, binding, err), false, err);
    error_set(err, ERR_ILLEGAL_ARGUMENT,
              "[rank_feature] query only works on [rank_feature] fields and features of "
              "[rank_features] fields, not [%s]",
              field_type_name(field));
    return bind_outcome(binding, NULL, false, err);
}

const QueryType rank_feature_query_type = {"rank_feature", sizeof(RankFeatureQuery), parse, bind};
