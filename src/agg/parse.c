/* The tree of aggregations in a request. */
#include "agg/pipeline/hooks.h"

enum { AGG_MAX_DEPTH = 64, AGG_MAX_COUNT = 65536 };

typedef struct AggParser {
    Arena *arena;
    Aggs *aggs;
    unsigned depth;
    size_t count;
} AggParser;

/* The members of one aggregation's object. */
typedef struct AggParts {
    const Json *body, *children;
} AggParts;

static bool parse_list(AggParser *parser, const Agg *parent, const Json *json, AggList *list,
                       PipelineScope **scope, Error *err);

static bool check_name(Str name, Error *err)
{
    if (name.len > 0 && str_find(name, '[') == STR_NOT_FOUND &&
        str_find(name, ']') == STR_NOT_FOUND && str_find(name, '>') == STR_NOT_FOUND)
        return true;
    return error_set(err, ERR_PARSING,
                     "Invalid aggregation name [%.*s]. Aggregation names can contain any character "
                     "except '[', ']', and '>'",
                     STR_ARG(name));
}

static bool find_parts(const Json *json, AggParts *parts, Error *err)
{
    if (json->type != JSON_OBJECT)
        return error_set(err, ERR_PARSING,
                         "Aggregation definition for [%.*s] starts with a [%s], expected a "
                         "[START_OBJECT].",
                         STR_ARG(json->key), json_token_name(json));
    JSON_FOR_EACH(member, json) {
        if (member->type != JSON_OBJECT)
            return error_set(err, ERR_PARSING,
                             "Expected [START_OBJECT] under [%.*s], but got a [%s] in [%.*s]",
                             STR_ARG(member->key), json_token_name(member), STR_ARG(json->key));
        if (json_key_is(member, "aggs") || json_key_is(member, "aggregations")) {
            if (parts->children)
                return error_set(err, ERR_PARSING,
                                 "Found two sub aggregation definitions under [%.*s]",
                                 STR_ARG(json->key));
            parts->children = member;
        } else if (!json_key_is(member, "meta")) {
            if (parts->body)
                return error_set(
                    err, ERR_PARSING,
                    "Found two aggregation type definitions in [%.*s]: [%.*s] and [%.*s]",
                    STR_ARG(json->key), STR_ARG(parts->body->key), STR_ARG(member->key));
            parts->body = member;
        }
    }
    return true;
}

static bool parse_body(Agg *agg, Arena *arena, const Json *body, Error *err)
{
    if (agg->type->parse) {
        if (!agg->type->parse(agg, arena, body, err))
            return false;
    } else {
        JSON_FOR_EACH(member, body) {
            if (!agg_read_common_option(agg, member, err))
                return false;
        }
    }
    agg->values.sees_all_matches = !agg->parent;
    agg->values.sees_all_documents = agg->looks_past_matches;
    if (agg->type->values != VALUES_NONE && !values_spec_is_given(&agg->values))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Required one of fields [field, script], but none were specified. ");
    return true;
}

static const AggType *find_type(const Json *json, const AggParts *parts, Error *err)
{
    const AggType *type = parts->body ? agg_type_find(parts->body->key) : NULL;
    if (parts->body && !type)
        type = pipeline_type_find(parts->body->key);
    if (!parts->body)
        error_set(err, ERR_PARSING, "Missing definition for aggregation [%.*s]",
                  STR_ARG(json->key));
    else if (!type)
        error_set(err, ERR_PARSING, "Unknown aggregation type [%.*s]", STR_ARG(parts->body->key));
    else if (type->family == AGG_METRIC && parts->children && parts->children->len > 0)
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "Aggregator [%.*s] of type [%s] cannot accept sub-aggregations",
                  STR_ARG(json->key), type->name);
    else if (type->family == AGG_PIPELINE && parts->children && parts->children->len > 0)
        error_set(err, ERR_PARSING, "Aggregation [%.*s] cannot define sub-aggregations",
                  STR_ARG(json->key));
    else
        return type;
    return NULL;
}

static Agg *parse_agg(AggParser *parser, const Agg *parent, const Json *json, const AggType *type,
                      AggParts parts, Error *err)
{
    Agg *agg = arena_alloc(parser->arena, MAX(type->agg_size, sizeof *agg));
    *agg = (Agg){.type = type,
                 .name = json->key,
                 .meta = json_get(json, "meta"),
                 .parent = parent,
                 .id = (uint32_t)parser->aggs->all.len};
    vec_push(parser->arena, &parser->aggs->all, agg);
    if (parts.children &&
        !parse_list(parser, agg, parts.children, &agg->children, &agg->scope, err))
        return NULL;
    if (!parse_body(agg, parser->arena, parts.body, err))
        return NULL;
    parser->count += agg->parts.len;
    VEC_FOR_EACH(part, &agg->parts) {
        (*part)->id = (uint32_t)parser->aggs->all.len;
        vec_push(parser->arena, &parser->aggs->all, *part);
    }
    return pipelines_resolve(agg->scope, agg, agg->children, parser->arena, err) ? agg : NULL;
}

bool agg_add_part(Agg *whole, const AggType *type, Str name, const Json *body, Arena *arena,
                  Error *err)
{
    AggList *parts = &whole->parts;
    Agg *part = arena_alloc(arena, MAX(type->agg_size, sizeof *part));
    *part = (Agg){.type = type, .name = name, .parent = whole};
    parts->items = arena_grow(arena, parts->items, parts->len * sizeof(Agg *),
                              (parts->len + 1) * sizeof(Agg *));
    parts->items[parts->len++] = part;
    return json_expect(body, JSON_OBJECT, err) && parse_body(part, arena, body, err);
}

static bool parse_list(AggParser *parser, const Agg *parent, const Json *json, AggList *list,
                       PipelineScope **scope, Error *err)
{
    if (json->len > 0 && parser->depth == AGG_MAX_DEPTH)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "The nested depth of the aggregations exceeds the maximum nested depth "
                         "for aggregations of [%d]",
                         AGG_MAX_DEPTH);
    parser->count += json->len;
    if (parser->count > AGG_MAX_COUNT)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "A request may have at most [%d] aggregations",
                         AGG_MAX_COUNT);
    list->items = arena_array(parser->arena, Agg *, json->len);
    parser->depth++;
    JSON_FOR_EACH(member, json) {
        AggParts parts = {0};
        const AggType *type = NULL;
        if (!check_name(member->key, err) || !find_parts(member, &parts, err) ||
            !(type = find_type(member, &parts, err)))
            return false;
        if (type->family == AGG_PIPELINE) {
            if (!pipelines_add(scope, type, member, parts.body, parser->arena, err))
                return false;
            continue;
        }
        Agg *agg = parse_agg(parser, parent, member, type, parts, err);
        if (!agg)
            return false;
        list->items[list->len++] = agg;
    }
    parser->depth--;
    return true;
}

const Aggs *aggs_parse(Arena *arena, const Json *json, Error *err)
{
    AggParser parser = {.arena = arena, .aggs = arena_new(arena, Aggs)};
    if (!json_expect(json, JSON_OBJECT, err) ||
        !parse_list(&parser, NULL, json, &parser.aggs->top, &parser.aggs->scope, err) ||
        !pipelines_resolve(parser.aggs->scope, NULL, parser.aggs->top, arena, err))
        return NULL;
    return parser.aggs;
}

bool aggs_look_past_matches(const Aggs *aggs)
{
    VEC_FOR_EACH(agg, &aggs->all) {
        if ((*agg)->looks_past_matches)
            return true;
    }
    return false;
}

bool aggs_need_scores(const Aggs *aggs)
{
    VEC_FOR_EACH(agg, &aggs->all) {
        if ((*agg)->needs_scores)
            return true;
    }
    return false;
}

bool agg_has_one_parent_bucket(const Agg *agg)
{
    const Agg *above = agg->parent;
    while (above && above->type->family == AGG_SINGLE_BUCKET)
        above = above->parent;
    return !above;
}

bool agg_shows_all_buckets(const Agg *agg)
{
    while (agg && !agg->drops_buckets)
        agg = agg->parent;
    return !agg;
}
