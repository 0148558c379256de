/* `terms`: any of a list of exact values, which may stand in another document. `ids` is the same
 * on `_id`. */
#include "query/field/values.h"
#include "query/lookup.h"
#include "query/types/options.h"

const Setting setting_max_terms_count = {.name = "index.max_terms_count",
                                         .type = SETTING_INT,
                                         .fallback = "65536",
                                         .flags = SETTING_DYNAMIC,
                                         .min = 1,
                                         .max = INT32_MAX};
const Setting setting_max_result_window = {.name = "index.max_result_window",
                                           .type = SETTING_INT,
                                           .fallback = "10000",
                                           .flags = SETTING_DYNAMIC,
                                           .min = 1,
                                           .max = INT32_MAX};

typedef struct TermsQuery {
    Query base;
    Str field;
    const Json *values; /* NULL for none. */
    const Lookup *lookup;
    Str path; /* Of the values in the document that is looked up. */
} TermsQuery;

static bool parse_lookup(QueryParser *parser, const Json *object, TermsQuery *terms, Error *err)
{
    typedef struct Address {
        Str index, id, path, routing;
    } Address;
    static const QueryOption options[] = {
        REQUIRED_OPTION("index", option_string, Address, index),
        REQUIRED_OPTION("id", option_string, Address, id),
        REQUIRED_OPTION("path", option_string, Address, path),
        OPTION("routing", option_string, Address, routing),
        {0},
    };
    Address given = {0};
    if (!options_read_object(parser, object, options, &given, err))
        return false;
    if (given.index.len == 0 || given.path.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[terms] [index] and [path] cannot be empty");
    terms->path = given.path;
    terms->lookup = lookup_register(parser->arena, given.index, given.id, given.routing, err);
    return terms->lookup != NULL;
}

static bool parse_member(QueryParser *parser, const Json *member, TermsQuery *terms, Error *err)
{
    if (!json_is_container(member))
        return options_read_common(parser, member, &terms->base, err);
    if (terms->field.ptr)
        return error_set(err, ERR_PARSING, "[terms] query does not support multiple fields");
    terms->field = member->key;
    if (member->type == JSON_OBJECT)
        return parse_lookup(parser, member, terms, err);
    return option_values((OptionInput){parser, terms->base.type->name, member, &terms->values},
                         err);
}

static bool parse_terms(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    TermsQuery *terms = (TermsQuery *)query;
    JSON_FOR_EACH(member, body)
        if (!parse_member(parser, member, terms, err))
            return false;
    return terms->field.len > 0 ||
           error_set(err, ERR_PARSING,
                     "[terms] query requires a field name, followed by array of terms");
}

/* One id may stand without its array. */
static bool option_ids(OptionInput in, Error *err)
{
    if (!json_is_container(in.value)) {
        Json *array = arena_array(in.parser->arena, Json, 2);
        array[0] = (Json){.type = JSON_ARRAY, .len = 1, .span = 2, .key = in.value->key};
        array[1] = *in.value;
        in.value = array;
    }
    return option_values(in, err);
}

static bool parse_ids(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {OPTION("values", option_ids, TermsQuery, values), {0}};
    ((TermsQuery *)query)->field = STR("_id");
    return options_read(parser, body, options, query, err);
}

static Weight *bind_index_names(Binding binding, const Json *names)
{
    JSON_FOR_EACH(name, names)
        if (str_matches_glob(binding.shard->index_name, name->text))
            return weight_all(binding);
    return weight_none(binding);
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const TermsQuery *terms = (const TermsQuery *)query;
    const Json *values = terms->values, *source;
    if (terms->lookup) {
        if (!lookup_source(terms->lookup, binding.shard, &source, err))
            return NULL;
        values = lookup_values(source, terms->path, binding.shard->arena);
    }
    if (!values)
        return weight_none(binding);
    int64_t limit = setting_int(&setting_max_terms_count, binding.shard->settings);
    if (values->len > limit) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "The number of terms [%u] used in the Terms Query request has exceeded the "
                  "allowed maximum of [%lld]. This maximum can be set by changing the "
                  "[index.max_terms_count] index level setting.",
                  values->len, (long long)limit);
        return NULL;
    }
    if (is_index_field(terms->field))
        return bind_index_names(binding, values);
    const Field *field;
    if (!bind_field(binding, terms->field, &field, err))
        return NULL;
    if (!field)
        return weight_none(binding);
    return bind_outcome(binding, bind_any_value(binding, field, values, err), false, err);
}

static Weight *bind_ids(const Query *query, Binding binding, Error *err)
{
    const Json *ids = ((const TermsQuery *)query)->values;
    int64_t limit = setting_int(&setting_max_result_window, binding.shard->settings);
    if (!ids || ids->len <= limit)
        return bind(query, binding, err);
    error_set(err, ERR_ILLEGAL_ARGUMENT,
              "Too many ids specified, allowed max result window is [%lld]", (long long)limit);
    return bind_outcome(binding, NULL, false, err);
}

const QueryType terms_query_type = {"terms", sizeof(TermsQuery), parse_terms, bind};
const QueryType ids_query_type = {"ids", sizeof(TermsQuery), parse_ids, bind_ids};
