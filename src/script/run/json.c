/* Values from JSON and back. */
#include "script/library/library.h"
#include "script/run/containers.h"
#include "script/run/text.h"

ScriptValue script_from_json(ScriptRun *run, const Json *json)
{
    ScriptValue value;
    switch (json->type) {
    case JSON_BOOL:
        return script_boolean(json->boolean);
    case JSON_INT:
        return json->integer == (int32_t)json->integer ? script_int((int32_t)json->integer)
                                                       : script_long(json->integer);
    case JSON_REAL:
        vec_push(run->home, &run->spellings, json->text);
        return (ScriptValue){
            .type = SCRIPT_DOUBLE, .len = (uint32_t)run->spellings.len, .real = json->real};
    case JSON_STRING:
        return script_string(json->text);
    case JSON_ARRAY:
        value = list_new(run, json->len);
        JSON_FOR_EACH(item, json)
            value.list->items[value.list->len++] = script_from_json(run, item);
        return value;
    case JSON_OBJECT:
        value = script_new_map(run);
        JSON_FOR_EACH(member, json)
            script_map_put(run, value, member->key, script_from_json(run, member));
        return value;
    default:
        return script_null();
    }
}

typedef struct Output {
    ScriptRun *run;
    JsonWriter *writer;
    size_t limit;
    const void *open[VALUE_MAX_DEPTH];
    unsigned depth;
} Output;

static ScriptValue write_value(Output *out, ScriptValue value);

static ScriptValue write_members(Output *out, ScriptMap *map)
{
    uint32_t cursor = 0;
    json_begin_object(out->writer);
    for (const MapEntry *entry; (entry = map_next(map, &cursor));) {
        json_key_str(out->writer, script_str(TRY(value_to_string(out->run, entry->key))));
        TRY(write_value(out, entry->value));
    }
    json_end_object(out->writer);
    return run_spend(out->run, map->used);
}

static ScriptValue write_container(Output *out, ScriptValue value)
{
    if (out->depth == VALUE_MAX_DEPTH) {
        for (unsigned i = 0; i < out->depth; i++)
            if (out->open[i] == value.object)
                return run_halt(out->run, "Iterable object is self-referencing itself");
        return run_halt(out->run, "a script's result may nest at most [%d] levels deep",
                        VALUE_MAX_DEPTH);
    }
    out->open[out->depth++] = value.object;
    if (value.type == SCRIPT_MAP) {
        TRY(write_members(out, value.map));
    } else {
        json_begin_array(out->writer);
        COLLECTION_FOR_EACH(item, out->run, value)
        TRY(write_value(out, item.value));
        json_end_array(out->writer);
    }
    out->depth--;
    return script_null();
}

static ScriptValue write_value(Output *out, ScriptValue value)
{
    ScriptRun *run = out->run;
    JsonWriter *writer = out->writer;
    size_t start = writer->buf.len;
    if (start > out->limit)
        return run_halt(run, "a script's result may have at most [%d] MB", MEMORY_MAX_BYTES >> 20);
    if (TYPE_BIT(value.type) & (ON_ITERABLES | ON(MAP)))
        return write_container(out, value);
    if (value.type == SCRIPT_NULL) {
        json_null(writer);
    } else if (value.type == SCRIPT_BOOLEAN) {
        json_bool(writer, value.integer);
    } else if (value.type == SCRIPT_DOUBLE && value.len) {
        json_raw(writer, run->spellings.items[value.len - 1]);
    } else if (value.type == SCRIPT_DOUBLE) {
        json_double(writer, value.real);
    } else if (value.type == SCRIPT_FLOAT) {
        json_float(writer, (float)value.real);
    } else if (script_is_integer(value) && value.type != SCRIPT_CHAR) {
        json_int(writer, value.integer);
    } else if (value.type == SCRIPT_GEO_POINT) {
        json_begin_object(writer);
        json_put_double(writer, "lat", ((const ScriptPoint *)value.object)->lat);
        json_put_double(writer, "lon", ((const ScriptPoint *)value.object)->lon);
        json_end_object(writer);
    } else if (value.type == SCRIPT_DATE || value.type == SCRIPT_INSTANT) {
        json_string(writer, script_str(TRY(time_to_timestamp(run, value))));
    } else if (TYPE_BIT(value.type) & (ON(STRING) | ON(CHAR) | ON(BUILDER) | ON_TEMPORALS |
                                       ON(DURATION) | ON(ZONE) | ON(ENUM))) {
        json_string(writer, script_str(TRY(value_to_string(run, value))));
    } else {
        return run_halt(run, "cannot write a value of type [%s] as JSON", type_name(value.type));
    }
    return run_spend(run, 1 + (writer->buf.len - start) / BYTES_PER_STEP);
}

bool script_write_json(ScriptRun *run, ScriptValue value, JsonWriter *out, Error *err)
{
    Output output;
    output.run = run;
    output.writer = out;
    output.limit = out->buf.len + MEMORY_MAX_BYTES;
    output.depth = 0;
    run_prepare(run);
    return write_value(&output, value).type != THROWN || run_report(run, err);
}
