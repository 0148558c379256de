/* An object of arrays, such as a hit's `fields`, that shows only arrays with values, and is itself
 * left out if there are none. Of several arrays with one name, the first is kept. */
#pragma once
#include "base/map.h"
#include "json/writer.h"

typedef struct FieldsOutput {
    JsonWriter *out;
    Arena *scratch;
    bool names_repeat; /* To be set before the first array, if they may. */

    /* Private. */
    StrMap written;
    JsonMark before_object, before_array;
    Str name;
    bool any;
} FieldsOutput;

/* `key` is NULL for an element of an array. */
static inline FieldsOutput fields_output_begin(JsonWriter *out, const char *key, Arena *scratch)
{
    FieldsOutput fields = {.out = out, .scratch = scratch, .before_object = json_mark(out)};
    if (key)
        json_key(out, key);
    json_begin_object(out);
    return fields;
}

/* Whether the object stays. */
static inline bool fields_output_end(FieldsOutput *fields)
{
    json_end_object(fields->out);
    if (!fields->any)
        json_rewind(fields->out, fields->before_object);
    return fields->any;
}

/* False, with nothing to close, if the name is taken. */
static inline bool fields_output_open(FieldsOutput *fields, Str name)
{
    if (fields->names_repeat && str_map_get(&fields->written, name))
        return false;
    fields->before_array = json_mark(fields->out);
    fields->name = name;
    json_key_str(fields->out, name);
    json_begin_array(fields->out);
    return true;
}

static inline void fields_output_close(FieldsOutput *fields, size_t value_count)
{
    json_end_array(fields->out);
    if (value_count == 0)
        json_rewind(fields->out, fields->before_array);
    else if (fields->names_repeat)
        str_map_put(fields->scratch, &fields->written, fields->name, fields);
    fields->any |= value_count > 0;
}
