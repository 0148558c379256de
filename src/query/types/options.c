#include "query/types/options.h"
#include "query/field/min_match.h"
#include "query/field/text.h"

bool option_unsupported(const char *query_name, Str option, Error *err)
{
    return error_set(err, ERR_PARSING, "[%s] query does not support [%.*s]", query_name,
                     STR_ARG(option));
}

static bool read_option(QueryParser *parser, const QueryOption *option, const Json *value,
                        Query *query, Error *err)
{
    OptionInput in = {parser, query->type->name, value, (char *)query + option->offset};
    return option->read(in, err);
}

static const QueryOption *find_option(const QueryOption *options, const Json *member)
{
    while (options->name && !json_key_is(member, options->name))
        options++;
    return options->name ? options : NULL;
}

bool options_read_common(QueryParser *parser, const Json *member, Query *query, Error *err)
{
    static const QueryOption options[] = {OPTION("boost", option_boost, Query, boost),
                                          OPTION("_name", option_string, Query, name),
                                          {0}};
    const QueryOption *option = find_option(options, member);
    return option ? read_option(parser, option, member, query, err)
                  : option_unsupported(query->type->name, member->key, err);
}

static bool check_required(const char *owner, const Json *body, const QueryOption *options,
                           Error *err)
{
    for (const QueryOption *option = options; option->name; option++)
        if (option->required && !json_get(body, option->name))
            return error_set(err, ERR_PARSING, "[%s] requires [%s]", owner, option->name);
    return true;
}

bool options_read_object(QueryParser *parser, const Json *object, const QueryOption *options,
                         void *target, Error *err)
{
    const char *owner = arena_copy_str(parser->arena, object->key).ptr;
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, object) {
        const QueryOption *option = find_option(options, member);
        if (!option)
            return error_set(err, ERR_PARSING, "[%s] unknown field [%.*s]", owner,
                             STR_ARG(member->key));
        if (!option->read((OptionInput){parser, owner, member, (char *)target + option->offset},
                          err))
            return false;
    }
    return check_required(owner, object, options, err);
}

bool options_read(QueryParser *parser, const Json *body, const QueryOption *options, Query *query,
                  Error *err)
{
    JSON_FOR_EACH(member, body) {
        const QueryOption *option = find_option(options, member);
        if (option ? !read_option(parser, option, member, query, err)
                   : !options_read_common(parser, member, query, err))
            return false;
    }
    return check_required(query->type->name, body, options, err);
}

bool options_read_for_field(QueryParser *parser, const Json *body, const QueryOption *options,
                            Query *query, Str *field, Error *err)
{
    const char *name = query->type->name;
    const Json *member = body + 1;
    if (body->len > 1)
        return error_set(err, ERR_PARSING,
                         "[%s] query doesn't support multiple fields, found [%.*s] and [%.*s]",
                         name, STR_ARG(member->key), STR_ARG(member[member->span].key));
    if (body->len == 0 || member->key.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] field name is null or empty", name);
    *field = member->key;
    if (member->type == JSON_OBJECT)
        return options_read(parser, member, options, query, err);
    return read_option(parser, options, member, query, err);
}

bool option_string(OptionInput in, Error *err)
{
    return json_read_string(in.value, in.target, err);
}

bool option_bool(OptionInput in, Error *err)
{
    return json_read_bool(in.value, in.target, err);
}

bool option_choice(OptionInput in, Error *err)
{
    bool value = false;
    bool ok = json_read_bool(in.value, &value, err);
    *(Choice *)in.target = value ? CHOICE_TRUE : CHOICE_FALSE;
    return ok;
}

bool option_count(OptionInput in, Error *err)
{
    return json_read_int(in.value, 0, INT32_MAX, in.target, err);
}

static bool check_finite(OptionInput in, double value, Error *err)
{
    return isfinite(value) || error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] [%.*s] must be finite",
                                        in.query_name, STR_ARG(in.value->key));
}

bool option_float(OptionInput in, Error *err)
{
    return json_read_float(in.value, in.target, err) && check_finite(in, *(float *)in.target, err);
}

bool option_double(OptionInput in, Error *err)
{
    return json_read_double(in.value, in.target, err) &&
           check_finite(in, *(double *)in.target, err);
}

bool option_json(OptionInput in, UNUSED Error *err)
{
    *(const Json **)in.target = in.value;
    return true;
}

bool option_boost(OptionInput in, Error *err)
{
    float *boost = in.target;
    if (!json_read_float(in.value, boost, err))
        return false;
    if (!isfinite(*boost) || *boost < 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "negative or infinite [boost] is not allowed in [%s], found [%.*s]",
                         in.query_name, STR_ARG(in.value->text));
    *boost = fabsf(*boost);
    return true;
}

bool option_tie_breaker(OptionInput in, Error *err)
{
    float *tie_breaker = in.target;
    return json_read_float(in.value, tie_breaker, err) &&
           ((*tie_breaker >= 0 && *tie_breaker <= 1) ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] [tie_breaker] must be in [0, 1]",
                      in.query_name));
}

static bool check_scalar(OptionInput in, const Json *value, Error *err)
{
    if (value->type == JSON_NULL)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] value of [%.*s] cannot be null",
                         in.query_name, STR_ARG(in.value->key));
    return !json_is_container(value) ||
           error_set(err, ERR_PARSING, "[%s] unknown token [%s] after [%.*s]", in.query_name,
                     json_token_name(value), STR_ARG(in.value->key));
}

bool option_value(OptionInput in, Error *err)
{
    *(const Json **)in.target = in.value;
    return check_scalar(in, in.value, err);
}

bool option_values(OptionInput in, Error *err)
{
    *(const Json **)in.target = in.value;
    if (!json_expect(in.value, JSON_ARRAY, err))
        return false;
    JSON_FOR_EACH(value, in.value)
        if (!check_scalar(in, value, err))
            return false;
    return true;
}

bool option_query(OptionInput in, Error *err)
{
    return (*(const Query **)in.target = query_parse_inner(in.parser, in.value, err)) != NULL;
}

static bool add_query(OptionInput in, const Json *json, Error *err)
{
    const Query *query = query_parse_inner(in.parser, json, err);
    if (query)
        vec_push(in.parser->arena, (QueryList *)in.target, query);
    return query != NULL;
}

bool option_queries(OptionInput in, Error *err)
{
    if (in.value->type != JSON_ARRAY)
        return in.value->type == JSON_NULL || add_query(in, in.value, err);
    JSON_FOR_EACH(element, in.value)
        if (!add_query(in, element, err))
            return false;
    return true;
}

bool option_fields(OptionInput in, Error *err)
{
    StrList *specs = in.target;
    if (in.value->type == JSON_ARRAY && in.value->len > QUERY_MAX_CLAUSES)
        return clause_limit_error(err);
    if (!json_read_strings(in.value, in.parser->arena, specs, err))
        return false;
    VEC_FOR_EACH(spec, specs) {
        Str pattern;
        float boost;
        if (!field_spec_split(*spec, &pattern, &boost) || pattern.len == 0)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[%s] field [%.*s] is not a name or name^boost", in.query_name,
                             STR_ARG(*spec));
    }
    return true;
}

static bool read_switch(OptionInput in, const char *off, const char *on, Error *err)
{
    int index = 0;
    bool ok = json_read_choice(in.value, (const char *const[]){off, on, NULL}, &index, err);
    *(bool *)in.target = index == 1;
    return ok;
}

bool option_operator(OptionInput in, Error *err)
{
    return read_switch(in, "or", "and", err);
}

bool option_zero_terms(OptionInput in, Error *err)
{
    return read_switch(in, "none", "all", err);
}

bool option_min_match(OptionInput in, Error *err)
{
    Str *spec = in.target;
    uint32_t required;
    if (in.value->type == JSON_NULL)
        return true;
    return json_read_string(in.value, spec, err) &&
           (min_match_resolve(*spec, 0, &required) ||
            error_set(err, ERR_NUMBER_FORMAT, "[%s] cannot parse [minimum_should_match] [%.*s]",
                      in.query_name, STR_ARG(*spec)));
}
