#include "node/search/implied_routing.h"

typedef struct Inference {
    const IndexMeta *meta;
    Arena *arena;
    RoutingValues *values;
} Inference;

static bool infer(const Inference *in, const Json *query);

static bool add_value(const Inference *in, const Json *value)
{
    Str routing;
    Error unused;
    if (!value || !routing_of_value(in->meta->routing, value, in->arena, &routing, &unused))
        return false;
    vec_push(in->arena, in->values, routing);
    return true;
}

/* Other options, such as `case_insensitive` and `fuzziness`, could widen the match. */
static bool infer_from_value(const Inference *in, const Json *body, const char *value_key)
{
    const Json *options = json_get_str(body, in->meta->routing.field);
    if (!options || options->type != JSON_OBJECT)
        return add_value(in, options);
    JSON_FOR_EACH(option, options) {
        if (!json_key_is(option, value_key) && !json_key_is(option, "boost") &&
            !json_key_is(option, "_name"))
            return false;
    }
    return add_value(in, json_get(options, value_key));
}

/* True if `one` holds for a single value, or for all of a list that is not empty. */
static bool infer_from_all(const Inference *in, const Json *list,
                           bool (*one)(const Inference *, const Json *))
{
    if (!list || list->type != JSON_ARRAY)
        return list && one(in, list);
    JSON_FOR_EACH(item, list) {
        if (!one(in, item))
            return false;
    }
    return list->len > 0;
}

static bool infer_from_any(const Inference *in, const Json *clauses)
{
    if (!clauses || clauses->type != JSON_ARRAY)
        return infer(in, clauses);
    JSON_FOR_EACH(clause, clauses) {
        if (infer(in, clause))
            return true;
    }
    return false;
}

static bool infer_from_bool(const Inference *in, const Json *body)
{
    const Json *must = json_get(body, "must"), *filter = json_get(body, "filter");
    const Json *least = json_get(body, "minimum_should_match");
    bool needs_should = (!must && !filter) || (least && str_is(least->text, "1"));
    return infer_from_any(in, filter) || infer_from_any(in, must) ||
           (needs_should && infer_from_all(in, json_get(body, "should"), infer));
}

static bool infer_from_body(const Inference *in, const Json *body)
{
    if (json_key_is(body, "term"))
        return infer_from_value(in, body, "value");
    if (json_key_is(body, "match") || json_key_is(body, "match_phrase"))
        return infer_from_value(in, body, "query");
    if (json_key_is(body, "terms"))
        return infer_from_all(in, json_get_str(body, in->meta->routing.field), add_value);
    if (json_key_is(body, "bool"))
        return infer_from_bool(in, body);
    if (json_key_is(body, "dis_max"))
        return infer_from_all(in, json_get(body, "queries"), infer);
    if (json_key_is(body, "constant_score"))
        return infer(in, json_get(body, "filter"));
    if (json_key_is(body, "boosting"))
        return infer(in, json_get(body, "positive"));
    return (json_key_is(body, "function_score") || json_key_is(body, "script_score")) &&
           infer(in, json_get(body, "query"));
}

static bool infer(const Inference *in, const Json *query)
{
    size_t before = in->values->len;
    if (query && query->type == JSON_OBJECT && query->len == 1 && infer_from_body(in, query + 1))
        return true;
    in->values->len = before;
    return false;
}

bool implied_routing(const IndexMeta *meta, const Json *query, Arena *arena, RoutingValues *values)
{
    return infer(&(Inference){meta, arena, values}, query);
}
