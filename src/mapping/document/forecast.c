#include "mapping/document/forecast.h"
#include "mapping/definition/tree.h"

/* After this many documents in a row without a new field, more are unlikely to have one. */
enum { FRUITLESS_MAX = 16 };

typedef struct Forecast {
    const Mapping *mapping;
    const Arrival *arrivals;
    Arena *arena, *scratch;
    StrMap definitions;       /* Of Json, by path, in the order of arrival. */
    VEC(size_t) field_counts; /* Of `definitions`, after each document. */
} Forecast;

/* False if the outcome could depend on the fields of the documents before it. */
static bool add_arrival(Forecast *forecast, const Arrival *arrival)
{
    Str update;
    Error ignored;
    arena_reset(forecast->scratch);
    if (!arrival->templates != !forecast->arrivals->templates ||
        !document_guess_new_fields(forecast->mapping, arrival->templates, forecast->scratch,
                                   &arrival->document, &update))
        return false;
    const Json *fields = json_get(json_parse(forecast->arena, update, &ignored), "properties");
    if (!fields)
        return false;
    JSON_FOR_EACH(field, fields) {
        StrMapEntry *entry = str_map_entry(forecast->arena, &forecast->definitions, field->key);
        if (entry->value && !str_equals(((const Json *)entry->value)->text, field->text))
            return false;
        entry->value = (void *)field;
    }
    vec_push(forecast->arena, &forecast->field_counts, forecast->definitions.len);
    return true;
}

/* Returns the number of documents up to the last one that adds a field. */
static size_t gather(Forecast *forecast, size_t count)
{
    size_t fruitful = 0;
    for (size_t i = 0; i < count && i - fruitful < FRUITLESS_MAX; i++) {
        size_t before = forecast->definitions.len;
        if (!add_arrival(forecast, &forecast->arrivals[i]))
            break;
        if (forecast->definitions.len > before)
            fruitful = i + 1;
    }
    return fruitful;
}

static Str update_for(const Forecast *forecast, size_t count, Arena *arena)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_object(&out, "properties");
    for (size_t i = 0; i < forecast->field_counts.items[count - 1]; i++) {
        const Json *field = forecast->definitions.items[i].value;
        json_key_str(&out, field->key);
        json_raw(&out, field->text);
    }
    json_end_object(&out);
    json_end_object(&out);
    return buf_move_to_arena(&out.buf, arena);
}

/* A document that is refused must not change the mapping. Returns `count` if the update serves all
 * the documents, or else a smaller number to try. */
static size_t try_first(const Forecast *forecast, size_t count)
{
    Error ignored;
    Arena *scratch = forecast->scratch;
    const Json *update = json_parse(scratch, update_for(forecast, count, scratch), &ignored);
    Mapping *trial = update ? mapping_merge_discovered(forecast->mapping, update, &ignored) : NULL;
    size_t served = trial && !trial->is_full ? 0 : count / 2;
    for (; trial && !trial->is_full && served < count; served++) {
        Arrival arrival = forecast->arrivals[served];
        Str more;
        arena_reset(scratch);
        if (document_parse_with_templates(trial, arrival.templates, scratch, &arrival.document,
                                          &more, &ignored) != PARSE_DONE)
            break;
    }
    mapping_release(trial);
    return served;
}

Str forecast_new_fields(const Mapping *mapping, const Arrival *arrivals, size_t count, Arena *arena)
{
    Forecast forecast = {mapping, arrivals, .arena = arena_create_child(arena)};
    forecast.scratch = arena_create_child(forecast.arena);
    count = gather(&forecast, count);
    for (size_t served; count > 1 && (served = try_first(&forecast, count)) < count;)
        count = served;
    Str update = count > 1 ? update_for(&forecast, count, arena) : STR_NONE;
    arena_free(forecast.arena);
    return update;
}
