/* `range`: values between two bounds, either of which may be open. */
#include "query/field/values.h"
#include "query/types/options.h"

typedef struct RangeQuery {
    Query base;
    Str field;
    RangeSpec spec;
} RangeQuery;

static bool option_bound(OptionInput in, Error *err)
{
    *(const Json **)in.target = NULL;
    return in.value->type == JSON_NULL || option_value(in, err);
}

/* `gt`, `gte`, `lt` or `lte`. Of two for the same end, the later one counts. */
static bool option_comparison(OptionInput in, Error *err)
{
    RangeSpec *spec = in.target;
    bool lower = in.value->key.ptr[0] == 'g';
    *(lower ? &spec->include_lower : &spec->include_upper) = in.value->key.len == strlen("gte");
    in.target = lower ? &spec->lower : &spec->upper;
    return option_bound(in, err);
}

static bool option_relation(OptionInput in, Error *err)
{
    static const char *const names[] = {"intersects", "contains", "within", NULL};
    int relation = 0;
    bool ok = json_read_choice(in.value, names, &relation, err);
    *(RangeRelation *)in.target = (RangeRelation)relation;
    return ok;
}

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        OPTION("gte", option_comparison, RangeQuery, spec),
        OPTION("gt", option_comparison, RangeQuery, spec),
        OPTION("lte", option_comparison, RangeQuery, spec),
        OPTION("lt", option_comparison, RangeQuery, spec),
        OPTION("format", option_string, RangeQuery, spec.format),
        OPTION("time_zone", option_string, RangeQuery, spec.time_zone),
        OPTION("from", option_bound, RangeQuery, spec.lower),
        OPTION("to", option_bound, RangeQuery, spec.upper),
        OPTION("include_lower", option_bool, RangeQuery, spec.include_lower),
        OPTION("include_upper", option_bool, RangeQuery, spec.include_upper),
        OPTION("relation", option_relation, RangeQuery, spec.relation),
        {0},
    };
    RangeQuery *range = (RangeQuery *)query;
    if (body->len > 0 && body[1].type != JSON_OBJECT)
        return option_unsupported(query->type->name, body[1].key, err);
    range->spec.include_lower = range->spec.include_upper = true;
    return options_read_for_field(parser, body, options, query, &range->field, err);
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const RangeQuery *range = (const RangeQuery *)query;
    if (is_index_field(range->field)) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "Field [_index] of type [_index] does not support range queries");
        return NULL;
    }
    const Field *field;
    if (!bind_field(binding, range->field, &field, err))
        return NULL;
    if (!field)
        return weight_none(binding);
    return bind_outcome(binding, bind_range(binding, field, range->spec, err), false, err);
}

const QueryType range_query_type = {"range", sizeof(RangeQuery), parse, bind};
