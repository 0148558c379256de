/* Reads pipelines, checks where they stand, and puts them in the order in which they run. */
#include "agg/buckets/intervals.h"
#include "agg/finish_script.h"
#include "agg/pipeline/hooks.h"
#include "agg/pipeline/pipeline.h"
#include <limits.h>

enum { PATHS_MAX = 1024, CHAIN_MAX = 256 };

static bool read_paths(Pipeline *pipeline, const Json *json, Arena *arena, Error *err)
{
    bool is_named =
        json->type == JSON_OBJECT && pipeline_type(pipeline)->options & TAKES_NAMED_PATHS;
    size_t count = is_named ? json->len : agg_option_item_count(json);
    const Json *item = is_named ? json + 1 : agg_option_first_item(json);
    for (size_t i = 0; i < count; i++, item += item->span) {
        if (item->type != JSON_STRING)
            return error_set(err, ERR_CONTENT_PARSE,
                             "[%s] buckets_path doesn't support values of type: %s",
                             pipeline->base.type->name, json_token_name(item));
        Str name = is_named       ? item->key
                   : item == json ? STR("_value")
                                  : arena_format(arena, "_value%zu", i);
        vec_push(arena, &pipeline->paths, (BucketsPath){.text = item->text, .name = name});
    }
    return true;
}

static bool read_gap_policy(Pipeline *pipeline, const Json *json, Error *err)
{
    static const char *const names[] = {"skip", "insert_zeros", "keep_values", NULL};
    int choice;
    if (!json_read_choice(json, names, &choice, err))
        return error_set(err, ERR_PARSING,
                         "Invalid gap policy: [%.*s], accepted values: [insert_zeros, skip, "
                         "keep_values]",
                         STR_ARG(json->text));
    pipeline->gaps = (GapPolicy)choice;
    return true;
}

static bool read_script(Pipeline *pipeline, const Json *json, Arena *arena, Error *err)
{
    ScriptSpec spec;
    if (!script_spec_parse(json, &spec, err))
        return false;
    bool has_window = pipeline_type(pipeline)->options & TAKES_WINDOW;
    pipeline->params = spec.params;
    return finish_script_compile(&spec, has_window ? SCRIPT_FOR_WINDOW : SCRIPT_FOR_BUCKETS, arena,
                                 &pipeline->script, err);
}

static bool read_option(Pipeline *pipeline, const Json *member, Arena *arena, Error *err)
{
    const AggType *type = pipeline->base.type;
    unsigned takes = pipeline_type(pipeline)->options;
    Str pattern;
    if (takes & (TAKES_PATH | TAKES_NAMED_PATHS) && json_key_is(member, "buckets_path"))
        return read_paths(pipeline, member, arena, err);
    if (takes & TAKES_GAP_POLICY && json_key_is(member, "gap_policy"))
        return read_gap_policy(pipeline, member, err);
    if (takes & TAKES_FORMAT && json_key_is(member, "format"))
        return json_read_string(member, &pattern, err) &&
               value_format_customize(&pipeline->shape.format, arena, pattern, STR_NONE, err);
    if (takes & TAKES_SCRIPT && json_key_is(member, "script"))
        return read_script(pipeline, member, arena, err);
    if (takes & TAKES_WINDOW && json_key_is(member, "shift"))
        return json_read_int(member, INT_MIN, INT_MAX, &pipeline->shift, err);
    if (takes & TAKES_WINDOW && json_key_is(member, "window"))
        return json_read_int(member, INT_MIN, INT_MAX, &pipeline->window, err) &&
               (pipeline->window > 0 ||
                error_set(err, ERR_ILLEGAL_ARGUMENT,
                          "[window] must be a positive, non-zero integer."));
    return type->parse ? type->parse(&pipeline->base, arena, member, err)
                       : agg_option_unknown(type->name, member, err);
}

static bool check_required(const Pipeline *pipeline, Error *err)
{
    unsigned takes = pipeline_type(pipeline)->options;
    const char *lacking = NULL;
    if (takes & (TAKES_PATH | TAKES_NAMED_PATHS) && !json_get(pipeline->body, "buckets_path"))
        lacking = "buckets_path";
    else if (takes & TAKES_SCRIPT && !json_get(pipeline->body, "script"))
        lacking = "script";
    else if (takes & TAKES_WINDOW && !pipeline->window)
        lacking = "window";
    Str name = pipeline->base.name;
    if (lacking)
        return error_set(err, ERR_PARSING, "Missing required field [%s] for %s aggregation [%.*s]",
                         lacking, pipeline->base.type->name, STR_ARG(name));
    if (takes & TAKES_PATH && pipeline->paths.len != 1)
        return error_invalid_request(
            err, "buckets_path must contain a single entry for aggregation [%.*s]", STR_ARG(name));
    return pipeline->paths.len <= PATHS_MAX ||
           error_invalid_request(err, "aggregation [%.*s] may read at most [%d] paths",
                                 STR_ARG(name), PATHS_MAX);
}

bool pipelines_add(PipelineScope **scope, const AggType *type, const Json *json, const Json *body,
                   Arena *arena, Error *err)
{
    Pipeline *pipeline = arena_alloc(arena, MAX(type->agg_size, sizeof *pipeline));
    pipeline->base = (Agg){.type = type, .name = json->key, .meta = json_get(json, "meta")};
    pipeline->body = body;
    pipeline->shape.format = value_format_of(VALUE_DOUBLE);
    if (!*scope)
        *scope = arena_new(arena, PipelineScope);
    vec_push(arena, &(*scope)->pipelines, pipeline);
    JSON_FOR_EACH(member, body) {
        if (!read_option(pipeline, member, arena, err))
            return false;
    }
    return check_required(pipeline, err);
}

static bool check_histogram(const Pipeline *pipeline, const Agg *host, Error *err)
{
    const char *type = pipeline->base.type->name;
    Str host_type = str_from(host ? host->type->name : ""), name = pipeline->base.name;
    if (str_is(host_type, "auto_date_histogram"))
        return true;
    if (!host || (!str_is(host_type, "histogram") && !str_is(host_type, "date_histogram")))
        return error_invalid_request(
            err,
            "%s aggregation [%.*s] must have a histogram, date_histogram or "
            "auto_date_histogram as parent%s",
            type, STR_ARG(name), host ? "" : " but doesn't have a parent");
    return pipeline_type(pipeline)->place != INSIDE_FULL_HISTOGRAM ||
           ((const IntervalsAgg *)host)->min_doc_count == 0 ||
           error_invalid_request(
               err, "parent histogram of %s aggregation [%.*s] must have min_doc_count of 0", type,
               STR_ARG(name));
}

static bool check_place(const Pipeline *pipeline, const Agg *host, Arena *arena, Error *err)
{
    PipelinePlace place = pipeline_type(pipeline)->place;
    if (place != INSIDE_BUCKETS)
        return place == BESIDE_BUCKETS || check_histogram(pipeline, host, err);
    if (!host)
        return error_invalid_request(
            err, "%s aggregation [%.*s] must be declared inside of another aggregation",
            pipeline->base.type->name, STR_ARG(pipeline->base.name));
    return host->type->family == AGG_MULTI_BUCKET ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Expected a multi bucket aggregation but got [%.*s] for aggregation [%.*s]",
                     STR_ARG(path_result_class(host->type, NULL, arena)),
                     STR_ARG(pipeline->base.name));
}

/* Prepares the pipelines that this one reads, and then itself. */
static bool put_in_order(PipelineScope *scope, Pipeline *pipeline, unsigned depth, Arena *arena,
                         Error *err)
{
    if (pipeline->ordering == ORDERED)
        return true;
    if (pipeline->ordering == ORDERING)
        return error_invalid_request(err,
                                     "Cyclical dependency found with pipeline aggregator [%.*s]",
                                     STR_ARG(pipeline->base.name));
    if (depth == CHAIN_MAX)
        return error_invalid_request(
            err, "at most [%d] pipeline aggregations may wait for each other", CHAIN_MAX);
    pipeline->ordering = ORDERING;
    const PipelineType *type = pipeline_type(pipeline);
    VEC_FOR_EACH(path, &pipeline->paths) {
        if (!path_resolve(path, scope, arena, err))
            return false;
        const Agg *first = path->steps.len ? path->steps.items[0].agg : NULL;
        if (first && first->type->family == AGG_PIPELINE &&
            !put_in_order(scope, (Pipeline *)first, depth + 1, arena, err))
            return false;
        if (!(type->options & TAKES_SKETCHES) && !path_check_metric(path, arena, err))
            return false;
    }
    pipeline->ordering = ORDERED;
    vec_push(arena, &scope->order, pipeline);
    return !type->prepare || type->prepare(pipeline, arena, err);
}

bool pipelines_resolve(PipelineScope *scope, const Agg *host, AggList children, Arena *arena,
                       Error *err)
{
    if (!scope)
        return true;
    scope->children = children;
    for (size_t i = 0; i < scope->pipelines.len; i++) {
        scope->pipelines.items[i]->slot = children.len + i;
        if (!check_place(scope->pipelines.items[i], host, arena, err))
            return false;
    }
    VEC_FOR_EACH(pipeline, &scope->pipelines) {
        if (!put_in_order(scope, *pipeline, 0, arena, err))
            return false;
    }
    return true;
}
