/* The `contexts` of a completion suggester. */
#include "mapping/completion/entry.h"
#include "mapping/geo/geohash.h"
#include "suggest/completion/runs.h"

typedef struct Clause {
    const CompletionContext *context;
    size_t place;
    const Json *value, *neighbours;
    int boost, precision;
    bool is_prefix;
    Arena *arena;
    ContextChoices *choices;
} Clause;

static void choose(const Clause *clause, Str value)
{
    bool is_prefix = clause->context->is_geo ? value.len < (size_t)clause->context->precision
                                             : clause->is_prefix;
    vec_push(clause->arena, clause->choices,
             (ContextChoice){completion_context_head(clause->arena, clause->place, value),
                             is_prefix, (float)clause->boost});
}

static void choose_neighbours(const Clause *clause, Str cell)
{
    Str around[GEOHASH_NEIGHBOURS];
    for (size_t i = geohash_neighbours(clause->arena, cell, around); i-- > 0;)
        choose(clause, around[i]);
}

static bool choose_wider(const Clause *clause, Str cell, const Json *precision, Error *err)
{
    int length;
    if (!geohash_read_precision(precision, &length, err))
        return false;
    if ((size_t)length < cell.len) {
        choose(clause, str_slice(cell, 0, (size_t)length));
        choose_neighbours(clause, str_slice(cell, 0, (size_t)length));
    }
    return true;
}

static bool choose_cells(const Clause *clause, Error *err)
{
    const Json *wider = clause->neighbours;
    Str cell;
    if (!geohash_read(clause->value, MIN(clause->precision, clause->context->precision),
                      clause->arena, &cell, err))
        return false;
    choose(clause, cell);
    if (wider && wider->type != JSON_ARRAY)
        return choose_wider(clause, cell, wider, err);
    if (!wider || wider->len == 0) {
        if (cell.len == (size_t)clause->context->precision)
            choose_neighbours(clause, cell);
        return true;
    }
    JSON_FOR_EACH(precision, wider)
        if (!choose_wider(clause, cell, precision, err))
            return false;
    return true;
}

static bool read_member(Clause *clause, const Json *member, Error *err)
{
    bool is_geo = clause->context->is_geo;
    if (json_key_is(member, "boost"))
        return json_read_int(member, 1, INT32_MAX, &clause->boost, err);
    if (!is_geo && json_key_is(member, "prefix"))
        return json_read_bool(member, &clause->is_prefix, err);
    if (is_geo && json_key_is(member, "precision"))
        return geohash_read_precision(member, &clause->precision, err);
    if (is_geo && json_key_is(member, "neighbours"))
        clause->neighbours = member;
    else if (json_key_is(member, "context"))
        clause->value = member;
    else if (!is_geo || !(json_key_is(member, "lat") || json_key_is(member, "lon")))
        return suggest_refuse_member("completion", member, err);
    return true;
}

static bool read_clause(Clause clause, const Json *json, Error *err)
{
    if (json->type == JSON_ARRAY &&
        !(clause.context->is_geo && json->len && geo_is_one_point(json))) {
        JSON_FOR_EACH(element, json)
            if (!read_clause(clause, element, err))
                return false;
        return true;
    }
    const Json *lat = json_get(json, "lat"), *lon = json_get(json, "lon");
    Json point[3] = {{JSON_OBJECT, .len = 2, .span = 3}};
    clause.value = json;
    if (lat && lon && lat->span == 1 && lon->span == 1) {
        point[1] = *lat;
        point[2] = *lon;
        clause.value = point;
    }
    if (json->type == JSON_OBJECT) {
        JSON_FOR_EACH(member, json)
            if (!read_member(&clause, member, err))
                return false;
    }
    if (clause.context->is_geo)
        return choose_cells(&clause, err);
    Str value;
    if (!json_read_string(clause.value, &value, err))
        return false;
    if (str_find(value, 0) != STR_NOT_FOUND)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a context may not hold the character [0x0]");
    choose(&clause, value);
    return true;
}

bool completion_read_contexts(const Field *field, const Json *json, Arena *arena,
                              ContextChoices *choices, Error *err)
{
    const CompletionField *completion = field->completion;
    if (completion->contexts.len == 0) {
        vec_push(arena, choices, (ContextChoice){.head = STR("")});
        return !json || json->len == 0 ||
               error_set(err, ERR_ILLEGAL_ARGUMENT, "suggester [%.*s] doesn't expect any context",
                         STR_ARG(field->path));
    }
    if (json) {
        JSON_FOR_EACH(member, json) {
            Clause clause = {
                .boost = 1, .precision = GEOHASH_MAX_LENGTH, .arena = arena, .choices = choices};
            if (!completion_find_context(completion, member->key, &clause.place, err))
                return false;
            clause.context = &completion->contexts.items[clause.place];
            if (!read_clause(clause, member, err))
                return false;
        }
    }
    return choices->len ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "Missing mandatory contexts in context query");
}
