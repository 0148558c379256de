#include "query/types/scoring/functions.h"
#include "base/hash.h"
#include "base/units.h"
#include "mapping/series.h"
#include "query/score/measure.h"

typedef struct FunctionKind {
    const char *name;
    bool (*parse)(QueryParser *parser, const Json *body, FunctionSpec *spec, Error *err);
    const ScoreFunction *(*bind)(const FunctionSpec *spec, const ShardContext *shard, Error *err);
    CurveKind curve;
} FunctionKind;

struct FunctionSpec {
    const FunctionKind *kind;
    Str field;
    /* field_value_factor */
    float factor;
    double missing;
    int modifier;
    /* A decay. The field's type decides how the values read. */
    const Json *origin, *scale, *offset;
    double decay;
    int mode;
    const Json *seed;
    ScriptSpec script;
};

bool field_check_numeric(const Field *field, Error *err)
{
    return field_check_columnar(field, err) &&
           (field->format.kind < VALUE_GEO_POINT ||
            error_set(err, ERR_ILLEGAL_ARGUMENT,
                      "field [%.*s] is of type [%s], but only numeric types are supported.",
                      STR_ARG(field->path), field_type_name(field)));
}

bool option_script(OptionInput in, Error *err)
{
    return script_spec_parse(in.value, in.target, err);
}

static bool option_modifier(OptionInput in, Error *err)
{
    return json_read_choice(in.value, curve_modifier_names, in.target, err);
}

static bool parse_value_factor(QueryParser *parser, const Json *body, FunctionSpec *spec,
                               Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("field", option_string, FunctionSpec, field),
        OPTION("factor", option_float, FunctionSpec, factor),
        OPTION("missing", option_double, FunctionSpec, missing),
        OPTION("modifier", option_modifier, FunctionSpec, modifier),
        {0},
    };
    spec->factor = 1;
    spec->missing = NAN;
    return options_read_object(parser, body, options, spec, err);
}

static const ScoreFunction *bind_value_factor(const FunctionSpec *spec, const ShardContext *shard,
                                              Error *err)
{
    const Field *field = mapping_field(shard->mapping, spec->field);
    bool has_missing = !isnan(spec->missing);
    if (field ? !field_check_numeric(field, err)
              : !has_missing && !error_set(err, ERR_ILLEGAL_ARGUMENT,
                                           "Unable to find a field mapper for field [%.*s]. No "
                                           "'missing' value defined.",
                                           STR_ARG(spec->field)))
        return NULL;
    Measure measure = measure_of_field(MEASURE_VALUE, field);
    measure.factor = spec->factor;
    measure.missing = spec->missing * spec->factor;
    Str label = arena_format(
        shard->arena, "field value function: %s(doc['%.*s'].value%s%s * factor=%s)",
        curve_modifier_names[spec->modifier], STR_ARG(spec->field), has_missing ? "?:" : "",
        has_missing ? double_text(spec->missing).text : "", float_text(spec->factor).text);
    return function_of_measure(shard->arena, measure, (Curve){.kind = (CurveKind)spec->modifier},
                               label);
}

static const char *const mode_names[] = {"MIN", "MAX", "AVG", "SUM", NULL};

static bool parse_decay(QueryParser *parser, const Json *body, FunctionSpec *spec, Error *err)
{
    static const QueryOption options[] = {
        OPTION("origin", option_json, FunctionSpec, origin),
        REQUIRED_OPTION("scale", option_value, FunctionSpec, scale),
        OPTION("offset", option_value, FunctionSpec, offset),
        OPTION("decay", option_double, FunctionSpec, decay),
        {0},
    };
    spec->decay = 0.5;
    JSON_FOR_EACH(member, body) {
        if (json_key_is(member, "multi_value_mode") && member->type != JSON_OBJECT) {
            if (!json_read_choice(member, mode_names, &spec->mode, err))
                return false;
            continue;
        }
        if (spec->field.ptr)
            return error_set(err, ERR_PARSING, "[%s] does not support multiple fields",
                             spec->kind->name);
        spec->field = member->key;
        if (!options_read_object(parser, member, options, spec, err))
            return false;
    }
    if (!spec->field.ptr)
        return error_set(err, ERR_PARSING, "malformed score function score parameters.");
    return (spec->decay > 0 && spec->decay < 1) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "function_score : decay must be in the range [0..1].");
}

/* In meters, milliseconds or the field's own numbers. */
static bool read_length(const Field *field, const Json *value, double *length, Error *err)
{
    int64_t millis = 0;
    if (field->format.kind == VALUE_GEO_POINT)
        return geo_parse_distance(value->text, 1, length, err);
    if (!value_kind_is_date(field->format.kind))
        return json_read_double(value, length, err);
    bool ok = units_parse_millis(value->text, "DecayFunctionParser.scale", &millis, err);
    *length = (double)millis;
    return ok;
}

static bool read_origin(const FunctionSpec *spec, const Field *field, const ShardContext *shard,
                        Measure *measure, Error *err)
{
    bool is_date = value_kind_is_date(field->format.kind);
    measure->origin = (double)shard->now_millis;
    if (!spec->origin)
        return is_date || error_set(err, ERR_PARSE,
                                    "both [scale] and [origin] must be set for "
                                    "numeric and geo fields.");
    if (measure->kind == MEASURE_GEO_DISTANCE)
        return measure_read_point(measure, spec->origin, err);
    return is_date ? value_parse_double(&field->format, spec->origin, shard->now_millis,
                                        &measure->origin, err)
                   : json_read_double(spec->origin, &measure->origin, err);
}

static const ScoreFunction *bind_decay(const FunctionSpec *spec, const ShardContext *shard,
                                       Error *err)
{
    const Field *field = mapping_field(shard->mapping, spec->field);
    if (!field) {
        error_set(err, ERR_PARSING, "unknown field [%.*s]", STR_ARG(spec->field));
        return NULL;
    }
    bool geo = field->format.kind == VALUE_GEO_POINT;
    Measure measure = measure_of_field(geo ? MEASURE_GEO_DISTANCE : MEASURE_DISTANCE, field);
    measure.mode = (MeasureMode)spec->mode;
    double scale;
    if (!(geo ? field_check_columnar : field_check_numeric)(field, err) ||
        !read_origin(spec, field, shard, &measure, err) ||
        !read_length(field, spec->scale, &scale, err) ||
        (spec->offset && !read_length(field, spec->offset, &measure.offset, err)))
        return NULL;
    if (!(scale > 0 && measure.offset >= 0 && isfinite(scale + measure.offset + measure.origin))) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "function_score : scale must be > 0.0, offset >= 0.0, and both finite.");
        return NULL;
    }
    Str label = arena_format(
        shard->arena,
        "Function for field %.*s: %s(%s distance, origin=%.*s, scale=%.*s, offset=%s, decay=%s)",
        STR_ARG(spec->field), spec->kind->name, mode_names[spec->mode],
        STR_ARG(spec->origin ? spec->origin->text : STR("now")), STR_ARG(spec->scale->text),
        double_text(measure.offset).text, double_text(spec->decay).text);
    return function_of_measure(shard->arena, measure,
                               curve_of_decay(spec->kind->curve, scale, spec->decay), label);
}

static bool parse_random(QueryParser *parser, const Json *body, FunctionSpec *spec, Error *err)
{
    static const QueryOption options[] = {OPTION("seed", option_value, FunctionSpec, seed),
                                          OPTION("field", option_string, FunctionSpec, field),
                                          {0}};
    return options_read_object(parser, body, options, spec, err);
}

static const ScoreFunction *bind_random(const FunctionSpec *spec, const ShardContext *shard,
                                        Error *err)
{
    if (!spec->seed)
        return function_of_chance(shard, (uint64_t)shard->now_millis, STR_NONE);
    Str name = meta_schemas[META_SEQ_NO].name;
    if (spec->field.ptr && !str_equals(spec->field, name)) {
        const Field *field = mapping_field(shard->mapping, spec->field);
        if (!field)
            error_set(err, ERR_ILLEGAL_ARGUMENT,
                      "field [%.*s] is not mapped on [%.*s] and cannot be used as a source of "
                      "random numbers.",
                      STR_ARG(spec->field), STR_ARG(shard->index_name));
        if (!field || !field_check_columnar(field, err))
            return NULL;
        name = field->schema.name;
    }
    /* Points share their sequence numbers, so their places stand in. */
    if (mapping_is_time_series(shard->mapping) && str_equals(name, meta_schemas[META_SEQ_NO].name))
        name = STR_NONE;
    uint64_t seed = spec->seed->type == JSON_INT
                        ? (uint64_t)spec->seed->integer
                        : hash_bytes(spec->seed->text.ptr, spec->seed->text.len, 0);
    return function_of_chance(shard, seed, name);
}

static bool parse_script(QueryParser *parser, const Json *body, FunctionSpec *spec, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("script", option_script, FunctionSpec, script), {0}};
    return options_read_object(parser, body, options, spec, err);
}

static const ScoreFunction *bind_script(const FunctionSpec *spec, const ShardContext *shard,
                                        Error *err)
{
    return function_of_script(shard, &spec->script, err);
}

static const FunctionKind *find_kind(Str name)
{
    static const FunctionKind kinds[] = {
        {"field_value_factor", parse_value_factor, bind_value_factor, CURVE_NONE},
        {"gauss", parse_decay, bind_decay, CURVE_GAUSS},
        {"exp", parse_decay, bind_decay, CURVE_EXP},
        {"linear", parse_decay, bind_decay, CURVE_LINEAR},
        {"random_score", parse_random, bind_random, CURVE_NONE},
        {"script_score", parse_script, bind_script, CURVE_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (str_is(name, kinds[i].name))
            return &kinds[i];
    return NULL;
}

bool function_spec_is_named(Str name)
{
    return find_kind(name) != NULL;
}

const FunctionSpec *function_spec_parse(QueryParser *parser, const Json *member, Error *err)
{
    FunctionSpec *spec = arena_new(parser->arena, FunctionSpec);
    spec->kind = find_kind(member->key);
    return json_expect(member, JSON_OBJECT, err) && spec->kind->parse(parser, member, spec, err)
               ? spec
               : NULL;
}

const ScoreFunction *function_spec_bind(const FunctionSpec *spec, const ShardContext *shard,
                                        Error *err)
{
    return spec->kind->bind(spec, shard, err);
}
