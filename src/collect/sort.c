#include "collect/sort.h"
#include "base/vec.h"
#include "collect/geo_distance.h"
#include "collect/script_sort.h"

static const SortKey relevance = {.source = SORT_BY_SCORE, .descending = true};

Sort sort_by_relevance(void)
{
    return (Sort){&relevance, 1};
}

bool sort_is_relevance(Sort sort)
{
    return sort.len == 1 && sort.items[0].source == SORT_BY_SCORE && sort.items[0].descending;
}

bool sort_uses_score(Sort sort)
{
    VEC_FOR_EACH(key, &sort) {
        if (key->source == SORT_BY_SCORE || (key->script && key->script->uses_score))
            return true;
    }
    return false;
}

static bool read_order(const Json *value, SortKey *key, Error *err)
{
    int order;
    if (!json_read_choice(value, (const char *const[]){"asc", "desc", NULL}, &order, err))
        return false;
    key->descending = order == 1;
    return true;
}

static bool read_missing(const Json *value, SortKey *key, Error *err)
{
    if (json_is_container(value))
        return error_set(err, ERR_PARSING, "[missing] of a sort must be a value, not %s",
                         json_token_name(value));
    key->missing_first = str_is(value->text, "_first");
    if (!key->missing_first && !str_is(value->text, "_last") && value->type != JSON_NULL)
        key->missing = value;
    return true;
}

static bool read_cast(const Json *value, SortKey *key, Error *err)
{
    static const ValueKind kinds[] = {VALUE_LONG, VALUE_DOUBLE, VALUE_DATE, VALUE_DATE_NANOS};
    int choice;
    if (!json_read_choice(value,
                          (const char *const[]){"long", "double", "date", "date_nanos", NULL},
                          &choice, err))
        return false;
    key->cast = true;
    key->cast_to = kinds[choice];
    return true;
}

static bool read_option(Arena *arena, const Json *option, SortKey *key, int *mode, Error *err)
{
    if (json_key_is(option, "order"))
        return read_order(option, key, err);
    if (key->geo && !json_key_is(option, "mode") && !json_key_is(option, "nested"))
        return true; /* geo_sort_parse has read it. */
    if (key->script && (json_key_is(option, "script") || json_key_is(option, "type")))
        return true; /* So has script_sort_parse. */
    if (key->script && !json_key_is(option, "mode"))
        return error_set(err, ERR_CONTENT_PARSE, "[_script] does not support the field [%.*s]",
                         STR_ARG(option->key));
    if (key->source != SORT_BY_SCORE) {
        if (json_key_is(option, "missing"))
            return read_missing(option, key, err);
        if (json_key_is(option, "mode"))
            return json_read_choice(
                option, (const char *const[]){"min", "max", "sum", "avg", "median", NULL}, mode,
                err);
        if (json_key_is(option, "unmapped_type"))
            return json_read_string(option, &key->unmapped_type, err);
        if (json_key_is(option, "format"))
            return json_read_string(option, &key->format, err);
        if (json_key_is(option, "nested"))
            return (key->nested = nested_sort_parse(arena, option, err)) != NULL;
        if (json_key_is(option, "numeric_type"))
            return read_cast(option, key, err);
    }
    return error_set(err, ERR_CONTENT_PARSE, "[%s] unknown field [%.*s]",
                     key->source == SORT_BY_SCORE ? "_score" : "field_sort", STR_ARG(option->key));
}

/* `options` is NULL, an order or an object. */
static bool parse_key(Arena *arena, Str name, const Json *options, SortKey *key, Error *err)
{

    *key = str_is(name, "_score")
               ? relevance
               : (SortKey){.source = str_is(name, "_doc") || str_is(name, "_shard_doc")
                                         ? SORT_BY_DOC
                                         : SORT_BY_FIELD,
                           .field = name};
    if (str_is(name, "_geo_distance") && !geo_sort_parse(arena, options, key, err))
        return false;
    if (str_is(name, "_script") && !script_sort_parse(arena, options, key, err))
        return false;
    int mode = -1;
    if (options && options->type == JSON_OBJECT) {
        JSON_FOR_EACH(option, options) {
            if (!read_option(arena, option, key, &mode, err))
                return false;
        }
    } else if (options && !read_order(options, key, err)) {
        return false;
    }
    key->mode = mode >= 0 ? (SortMode)mode : key->descending ? MODE_MAX : MODE_MIN;
    return true;
}

typedef VEC(SortKey) SortKeys;

static bool add_key(Arena *arena, SortKeys *keys, Str name, const Json *options, Error *err)
{
    if (keys->len == SORT_MAX_KEYS)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a sort may have at most [%d] keys",
                         SORT_MAX_KEYS);
    vec_reserve(arena, keys, keys->len + 1);
    return parse_key(arena, name, options, &keys->items[keys->len++], err);
}

static bool parse_element(Arena *arena, const Json *element, SortKeys *keys, Error *err)
{
    if (element->type == JSON_STRING)
        return add_key(arena, keys, element->text, NULL, err);
    if (element->type != JSON_OBJECT)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "malformed sort format, expected a field name or an object, but found %s",
                         json_token_name(element));
    JSON_FOR_EACH(member, element) {
        if (!add_key(arena, keys, member->key, member, err))
            return false;
    }
    return true;
}

bool sort_parse(Arena *arena, const Json *json, Sort *sort, Error *err)
{
    SortKeys keys = {0};
    if (json->type == JSON_ARRAY) {
        JSON_FOR_EACH(element, json) {
            if (!parse_element(arena, element, &keys, err))
                return false;
        }
    } else if (!parse_element(arena, json, &keys, err)) {
        return false;
    }
    *sort = keys.len ? (Sort){keys.items, keys.len} : sort_by_relevance();
    return true;
}

bool sort_key_is_shard_doc(const SortKey *key)
{
    return key->source == SORT_BY_DOC && str_is(key->field, "_shard_doc");
}

Sort sort_with_shard_doc(Sort sort, Arena *arena)
{
    if (sort_key_is_shard_doc(&sort.items[sort.len - 1]))
        return sort;
    SortKey *keys = arena_array(arena, SortKey, sort.len + 1);
    memcpy(keys, sort.items, sort.len * sizeof *keys);
    keys[sort.len] = (SortKey){.source = SORT_BY_DOC, .field = STR("_shard_doc")};
    return (Sort){keys, sort.len + 1};
}

/* Exact for every int64 as well. */
static long double number_of(const SortValue *value)
{
    return value->type == SORT_REAL ? (long double)key_to_double(value->key)
                                    : (long double)value->key;
}

static int compare_values(const SortKey *key, const SortValue *a, const SortValue *b)
{
    if (a->type == SORT_NO_TERM || b->type == SORT_NO_TERM) {
        int order = (a->type == SORT_NO_TERM) - (b->type == SORT_NO_TERM);
        return key->missing_first ? -order : order;
    }
    int order;
    if (a->type == SORT_TERM)
        order = str_compare(a->term, b->term);
    else if (a->type == b->type)
        order = COMPARE(a->key, b->key);
    else
        order = COMPARE(number_of(a), number_of(b));
    return key->descending ? -order : order;
}

int sort_compare(Sort sort, const SortValue *a, const SortValue *b)
{
    for (size_t i = 0; i < sort.len; i++) {
        int order = compare_values(&sort.items[i], &a[i], &b[i]);
        if (order)
            return order;
    }
    return 0;
}
