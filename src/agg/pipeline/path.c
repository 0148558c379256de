#include "agg/pipeline/pipeline.h"
#include <ctype.h>
#include <math.h>

#define NOT_A_NUMBER                                                                      \
    "buckets_path must reference either a number value or a single value numeric metric " \
    "aggregation"

static bool is_bucket_agg(const Agg *agg)
{
    return agg->type->family == AGG_SINGLE_BUCKET || agg->type->family == AGG_MULTI_BUCKET;
}

static void add_name(PipelineScope *scope, Agg *agg, Arena *arena)
{
    PathStep step = {.agg = agg, .slot = scope->names.len};
    str_map_put(arena, &scope->names, agg->name, arena_copy(arena, &step, sizeof step));
}

/* Takes the longest name that opens `rest`, because names may hold dots. */
static const PathStep *take_name(PipelineScope *scope, Str *rest, Str *name, Arena *arena)
{
    enum { DOTS_TRIED = 32 };
    if (scope->names.len == 0) {
        VEC_FOR_EACH(child, &scope->children)
            add_name(scope, *child, arena);
        VEC_FOR_EACH(pipeline, &scope->pipelines)
            add_name(scope, &(*pipeline)->base, arena);
    }
    *name = str_slice(*rest, 0, 0);
    while (name->len < rest->len && !strchr(">[]", rest->ptr[name->len]))
        name->len++;
    Str tried = *name;
    for (int dots = 0; dots < DOTS_TRIED && tried.len != STR_NOT_FOUND; dots++) {
        const PathStep *step = str_map_get(&scope->names, tried);
        if (step) {
            *rest = str_skip(*rest, tried.len);
            return step;
        }
        tried.len = str_find_last(tried, '.');
    }
    return NULL;
}

static Str take_key(Str *rest)
{
    const char *end =
        str_starts_with(*rest, STR("['")) ? memmem(rest->ptr + 2, rest->len - 2, "']", 2) : NULL;
    if (!end)
        return STR_NONE;
    Str key = str_slice(*rest, 2, (size_t)(end - rest->ptr));
    *rest = str_skip(*rest, key.len + 4);
    return key;
}

/* Drops the separator that opens `rest`, or the brackets around it. */
static bool take_separator(Str *rest)
{
    bool is_bracketed = str_starts_with(*rest, STR("[")) && str_ends_with(*rest, STR("]"));
    if (!is_bracketed && rest->ptr[0] != '>' && rest->ptr[0] != '.')
        return false;
    *rest = str_slice(*rest, 1, rest->len - is_bracketed);
    return rest->len > 0;
}

static bool take_end(BucketsPath *path, Str rest)
{
    size_t len = path->steps.len;
    if (str_is(rest, "_count"))
        path->end = PATH_COUNT;
    else if (str_is(rest, "_key"))
        path->end = PATH_KEY;
    else if (str_is(rest, "_bucket_count") && len > 0 && !path->steps.items[len - 1].key.ptr &&
             path->steps.items[len - 1].agg->type->family == AGG_MULTI_BUCKET)
        path->end = PATH_BUCKET_COUNT;
    else
        return false;
    return true;
}

static bool check_metric(const BucketsPath *path, const Agg *agg, Arena *arena, Error *err)
{
    double ignored;
    if (agg->type->property)
        return agg->type->property(agg, NULL, path->metric, &ignored, err);
    if (agg->type->metric && agg->type->metric(agg, NULL, path->metric, &ignored))
        return true;
    if (path->metric.len > 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "path not supported for [%.*s]: [%.*s]",
                         STR_ARG(agg->name), STR_ARG(path->metric));
    if (!agg->type->metric)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         NOT_A_NUMBER ", got: [%.*s] at aggregation [%.*s]",
                         STR_ARG(path_result_class(agg->type, NULL, arena)), STR_ARG(agg->name));
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     NOT_A_NUMBER
                     ", but [%.*s] contains multiple values. Please specify which to use.",
                     STR_ARG(agg->name));
}

bool path_check_metric(const BucketsPath *path, Arena *arena, Error *err)
{
    return path->end != PATH_METRIC ||
           check_metric(path, path->steps.items[path->steps.len - 1].agg, arena, err);
}

bool path_resolve(BucketsPath *path, PipelineScope *scope, Arena *arena, Error *err)
{
    for (Str rest = path->text, name; !take_end(path, rest);) {
        const PathStep *found = take_name(scope, &rest, &name, arena);
        if (!found && path->steps.len == 0)
            return error_invalid_request(err, "No aggregation found for path [%.*s]",
                                         STR_ARG(path->text));
        if (!found)
            return error_invalid_request(err, "No aggregation [%.*s] found for path [%.*s]",
                                         STR_ARG(name), STR_ARG(path->text));
        PathStep step = *found;
        Agg *agg = (Agg *)step.agg;
        if (agg->type->family == AGG_MULTI_BUCKET)
            step.key = take_key(&rest);
        vec_push(arena, &path->steps, step);
        if (rest.len > 0 && !take_separator(&rest))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "Invalid path element in path [%.*s]",
                             STR_ARG(path->text));
        if (!is_bucket_agg(agg)) {
            bool is_quoted = rest.len > 2 && rest.ptr[0] == '\'' && rest.ptr[rest.len - 1] == '\'';
            path->metric = is_quoted ? str_slice(rest, 1, rest.len - 1) : rest;
            path->end = PATH_METRIC;
            break;
        }
        if (!agg->scope) {
            agg->scope = arena_new(arena, PipelineScope);
            agg->scope->children = agg->children;
        }
        scope = agg->scope;
        path->end = PATH_BUCKETS;
        if (rest.len == 0)
            break;
    }
    return true;
}

static bool spreads(const PathStep *step)
{
    return step->agg->type->family == AGG_MULTI_BUCKET && !step->key.ptr;
}

size_t path_first_spread(const BucketsPath *path)
{
    size_t at = 0;
    while (at < path->steps.len && !spreads(&path->steps.items[at]))
        at++;
    return at;
}

const ShownBucket *path_descend(const BucketsPath *path, size_t from, size_t to,
                                const ShownBucket *bucket, Arena *arena)
{
    for (size_t at = from; bucket && at < to; at++) {
        const PathStep *step = &path->steps.items[at];
        const Shown *shown = bucket->slots[step->slot];
        bucket = NULL;
        for (size_t i = 0; !bucket && i < shown->buckets.len; i++) {
            const ShownBucket *inner = &shown->buckets.items[i];
            if (!step->key.ptr || str_equals(shown_key_text(inner, arena), step->key))
                bucket = inner;
        }
    }
    return bucket;
}

Str path_result_class(const AggType *type, const AggShape *shape, Arena *arena)
{
    static const char *const terms[][2] = {
        {"lterms", "LongTerms"}, {"dterms", "DoubleTerms"}, {"sterms", "StringTerms"}};
    for (size_t i = 0; shape && type->typed_name && i < COUNT_OF(terms); i++) {
        if (strcmp(type->typed_name(shape), terms[i][0]) == 0)
            return str_from(terms[i][1]);
    }
    Buf text = {0};
    buf_append_str(&text, STR("Internal"));
    for (Str rest = str_from(type->name), word; str_split_next(&rest, '_', &word);) {
        buf_append_char(&text, (char)toupper(word.ptr[0]));
        buf_append_str(&text, str_skip(word, 1));
    }
    return buf_move_to_arena(&text, arena);
}

static bool refuse(Str found, Str where, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, NOT_A_NUMBER ", got: [%.*s] at aggregation [%.*s]",
                     STR_ARG(found), STR_ARG(where));
}

/* `bucket` holds the last step of a path that ends in a metric or a number of buckets. */
static bool read_end(const BucketsPath *path, const ShownBucket *bucket, PathValue *value,
                     Error *err)
{
    if (path->end == PATH_COUNT) {
        value->number = (double)bucket->doc_count;
        return true;
    }
    if (path->end == PATH_KEY)
        return shown_key_number(bucket, &value->number) || refuse(STR("String"), STR("_key"), err);
    const PathStep *last = &path->steps.items[path->steps.len - 1];
    const void *result = bucket->slots[last->slot];
    if (path->end == PATH_BUCKET_COUNT)
        value->number = (double)((const Shown *)result)->buckets.len;
    else if (!result && last->agg->type->family == AGG_PIPELINE)
        value->is_absent = true;
    else if (last->agg->type->property)
        return last->agg->type->property(last->agg, result, path->metric, &value->number, err);
    else
        last->agg->type->metric(last->agg, result, path->metric, &value->number);
    return true;
}

bool path_read(const BucketsPath *path, size_t from, const ShownBucket *bucket, GapPolicy gaps,
               const AggRender *render, Arena *arena, PathValue *value, Error *err)
{
    *value = (PathValue){.number = NAN};
    size_t to = path->steps.len - (path->end != PATH_COUNT && path->end != PATH_KEY);
    for (size_t at = from; at < to; at++) {
        if (spreads(&path->steps.items[at]))
            return refuse(STR("Object[]"), path->steps.items[at].agg->name, err);
    }
    if (path->end == PATH_BUCKETS) {
        const Agg *agg = path->steps.items[to].agg;
        return refuse(path_result_class(agg->type, &render->shapes[agg->id], arena), agg->name,
                      err);
    }
    const ShownBucket *holder = path_descend(path, from, to, bucket, arena);
    if (holder && !read_end(path, holder, value, err))
        return false;
    bool is_own_count = path->end == PATH_COUNT && from == to;
    bool is_empty = bucket->doc_count == 0 && !is_own_count && gaps != GAP_KEEP_VALUES;
    if (!value->is_absent && (is_empty || !isfinite(value->number)))
        value->number = gaps == GAP_INSERT_ZEROS ? 0 : NAN;
    return true;
}
