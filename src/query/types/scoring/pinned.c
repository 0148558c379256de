/* `pinned`: chosen documents in their order, above the matches of a query. Pins take the floats
 * just above 2^127, and the query's scores are capped there. */
#include "query/field/values.h"
#include "query/types/scoring/functions.h"
#include "query/weight/compound.h"

enum { PINS_MAX = 100 };
#define ORGANIC_SCORE_MAX 0x1p127f

typedef struct Pin {
    Str id, index; /* Without an index, in all. */
} Pin;

typedef VEC(Pin) PinList;

typedef struct PinnedQuery {
    Query base;
    const Query *organic;
    PinList pins;
} PinnedQuery;

static bool option_pins(OptionInput in, Error *err)
{
    static const QueryOption options[] = {REQUIRED_OPTION("_id", option_string, Pin, id),
                                          OPTION("_index", option_string, Pin, index),
                                          {0}};
    if (!json_expect(in.value, JSON_ARRAY, err))
        return false;
    if (in.value->len > PINS_MAX)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[pinned] Max of %d %.*s exceeded: %u provided.", PINS_MAX,
                         STR_ARG(in.value->key), in.value->len);
    JSON_FOR_EACH(element, in.value) {
        Pin pin = {0};
        if (json_key_is(in.value, "ids")
                ? !json_read_string(element, &pin.id, err)
                : !options_read_object(in.parser, element, options, &pin, err))
            return false;
        vec_push(in.parser->arena, (PinList *)in.target, pin);
    }
    return true;
}

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("organic", option_query, PinnedQuery, organic),
        OPTION("ids", option_pins, PinnedQuery, pins),
        OPTION("docs", option_pins, PinnedQuery, pins),
        {0},
    };
    if (!json_get(body, "ids") == !json_get(body, "docs"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[pinned] requires one of [ids] and [docs]");
    return options_read(parser, body, options, query, err);
}

static Weight *bind(const Query *base, Binding binding, Error *err)
{
    const PinnedQuery *query = (const PinnedQuery *)base;
    Arena *arena = binding.shard->arena;
    Formula capped = formula_of(NULL);
    capped.boost_mode = BOOST_LESSER;
    vec_push(arena, &capped.factors, (Factor){.weight = ORGANIC_SCORE_MAX});
    WeightList parts = {0};
    vec_push(arena, &parts, bind_formula(binding, query->organic, binding.boost, capped, err));
    if (!parts.items[0])
        return NULL;
    const Field *ids = mapping_field(binding.shard->mapping, STR("_id"));
    float score = nextafterf(ORGANIC_SCORE_MAX, INFINITY);
    for (size_t i = query->pins.len; i-- > 0;) {
        const Pin *pin = &query->pins.items[i];
        score = nextafterf(score, INFINITY);
        if (pin->index.ptr && !str_equals(pin->index, binding.shard->index_name))
            continue;
        Json id = json_of_string(STR("_id"), pin->id);
        Weight *pinned = bind_value(binding_unreported(binding_unscored(binding)), ids, &id, err);
        if (!pinned)
            return NULL;
        vec_push(arena, &parts, weight_with_constant_score(pinned, binding.scored ? score : 0));
    }
    return weight_of_best(binding, &parts, 0);
}

const QueryType pinned_query_type = {"pinned", sizeof(PinnedQuery), parse, bind};
