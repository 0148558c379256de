/* A whole object as one field. Each leaf is a keyword of the field itself, and one of its hidden
 * part, as `dotted.key` NUL `value`. So the values of a key are one run of that part's terms. */
#include "analysis/unicode.h"
#include "base/map.h"
#include "mapping/types/type.h"

typedef struct Flattening {
    const Field *field;
    ValueSink *sink;
    Buf key;
    Error *err;
} Flattening;

static bool is_object(const Json *container)
{
    return container->type == JSON_OBJECT;
}

static bool is_too_long(const Field *field, const Json *leaf)
{
    return unicode_prefix_len(leaf->text, field->ignore_above) < leaf->text.len;
}

static bool add_leaf(Flattening *walk, const Json *leaf)
{
    const Field *field = walk->field;
    if (leaf->type == JSON_NULL && !(leaf = field->null_value))
        return true;
    Str key = buf_str(&walk->key), value = leaf->text.len ? leaf->text : STR("");
    const StrMap *dimensions = field->parts->keyed_dimensions;
    if (is_too_long(field, leaf) && !(dimensions && str_map_get(dimensions, key)))
        return value_sink_ignore(walk->sink, field, walk->err);
    size_t len = key.len + 1 + value.len;
    if (len > TERM_MAX_BYTES)
        return error_set(walk->err, ERR_ILLEGAL_ARGUMENT,
                         "Flattened field [%.*s] contains one immense field whose keyed encoding "
                         "is longer than the allowed max length of %d bytes",
                         STR_ARG(field->path), TERM_MAX_BYTES);
    char *keyed = arena_try_alloc_raw(walk->sink->arena, len, "flattened value", walk->err);
    if (!keyed)
        return false;
    if (key.len)
        memcpy(keyed, key.ptr, key.len);
    keyed[key.len] = '\0';
    memcpy(keyed + key.len + 1, value.ptr, value.len);
    return value_sink_put(walk->sink, field, value, 0, walk->err) &&
           value_sink_put(walk->sink, field->parts, (Str){keyed, len}, 0, walk->err);
}

static bool add_value(Flattening *walk, const Json *value, uint32_t depth)
{
    if (!json_is_container(value))
        return add_leaf(walk, value);
    if (value->type == JSON_OBJECT && ++depth > walk->field->depth_limit)
        return error_set(walk->err, ERR_ILLEGAL_ARGUMENT,
                         "The provided [flattened] field [%.*s] exceeds the maximum depth limit of "
                         "[%u].",
                         STR_ARG(walk->field->path), walk->field->depth_limit);
    size_t parent_len = walk->key.len;
    JSON_FOR_EACH(child, value) {
        if (str_find(child->key, '\0') != STR_NOT_FOUND)
            return error_set(
                walk->err, ERR_ILLEGAL_ARGUMENT,
                "Keys in [flattened] fields cannot contain the reserved character \\0.");
        if (value->type == JSON_OBJECT && depth > 1)
            buf_append_char(&walk->key, '.');
        buf_append_str(&walk->key, child->key);
        if (!add_value(walk, child, depth))
            return false;
        walk->key.len = parent_len;
    }
    return true;
}

static bool flattened_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    if (value == field->null_value) /* It stands in for leaves only. */
        return true;
    if (value->type != JSON_OBJECT)
        return error_set(err, ERR_PARSING,
                         "Failed to parse object: expecting token of type [START_OBJECT] but found "
                         "[%s]",
                         json_token_name(value));
    Flattening walk = {field, sink, {0}, err};
    bool ok = (!field->indexed && !field->doc_values) || add_value(&walk, value, 0);
    buf_free(&walk.key);
    return ok;
}

/* Leaves out what is too long, and an array that is left with one value becomes that value. */
static bool write_kept(const Field *field, const Json *value, JsonWriter *out)
{
    if (!json_is_container(value)) {
        if (value->type == JSON_STRING && is_too_long(field, value))
            return false;
        json_value(out, value);
        return true;
    }
    if (value->type == JSON_ARRAY) {
        const Json *last = NULL;
        size_t kept = 0;
        JSON_FOR_EACH(element, value) {
            if (element->type != JSON_STRING || !is_too_long(field, element)) {
                last = element;
                kept++;
            }
        }
        if (kept <= 1)
            return last && write_kept(field, last, out);
    }
    bool any = false;
    (is_object(value) ? json_begin_object : json_begin_array)(out);
    JSON_FOR_EACH(child, value) {
        JsonMark mark = json_mark(out);
        if (is_object(value))
            json_key_str(out, child->key);
        if (write_kept(field, child, out))
            any = true;
        else
            json_rewind(out, mark);
    }
    (is_object(value) ? json_end_object : json_end_array)(out);
    return any;
}

static size_t flattened_fetch(const FieldFetch *fetch, const Json *value, Arena *scratch UNUSED,
                              JsonWriter *out)
{
    if (fetch->field->ignore_above == INT32_MAX) {
        json_value(out, value);
        return 1;
    }
    JsonMark mark = json_mark(out);
    if (write_kept(fetch->field, value, out))
        return 1;
    json_rewind(out, mark);
    return 0;
}

static size_t keyed_fetch(const FieldFetch *fetch, const Json *value, Arena *scratch UNUSED,
                          JsonWriter *out)
{
    if (is_too_long(fetch->field, value))
        return 0;
    json_string(out, value->text);
    return 1;
}

/* Of the hidden part, and so of each key. */
static const FieldType keyed_type = {
    .name = "flattened",
    .params = (const Param *const[]){NULL},
    .term = field_parse_term,
    .fetch = keyed_fetch,
};

static bool flattened_finish(Field *field, Error *err UNUSED)
{
    field->parts->type = &keyed_type;
    return true;
}

Field *flattened_key_field(const Field *field, Str path, Arena *arena)
{
    Str key = str_skip(path, field->path.len + 1);
    Field *keyed = arena_copy(arena, field->parts, sizeof *keyed);
    keyed->path = arena_copy_str(arena, path);
    keyed->source_path =
        arena_format(arena, "%.*s.%.*s", STR_ARG(field->source_path), STR_ARG(key));
    keyed->term_prefix = (Str){arena_copy_str(arena, key).ptr, key.len + 1};
    return keyed;
}

static const Param depth_limit = {"depth_limit", PARAM_COUNT, "20", PARAM_UPDATABLE,
                                  .member = offsetof(Field, depth_limit)};

static const Param *const params[] = {
    &param_index,      &param_doc_values,     &depth_limit,
    &param_null_value, &param_ignore_above,   &param_eager_global_ordinals,
    &param_meta,       &param_dimension_keys, NULL};

const FieldType flattened_field_type = {
    .name = "flattened",
    .prototype = {.schema = {.column = COLUMN_ORDINAL, .postings = POSTINGS_DOCS},
                  .format = {.kind = VALUE_STRING},
                  .indexed = true,
                  .doc_values = true,
                  .depth_limit = 20},
    .params = params,
    .part_names = (const char *const[]){"keyed", NULL},
    .finish = flattened_finish,
    .takes_whole = is_object,
    .index = flattened_index,
    .term = field_parse_term,
    .fetch = flattened_fetch,
};
