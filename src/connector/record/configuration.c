#include "connector/record/configuration.h"
#include "node/admin/sealing.h"

#define MASK "********"

enum { FIELDS_MAX = 200 };

const Shape configuration_field_shape[] = {
    {"category", .type = SHAPE_TEXT, SHAPE_NULLABLE},
    {"default_value", .type = SHAPE_ANY},
    {"depends_on", .type = SHAPE_LIST, SHAPE_NULLABLE},
    {"display", .type = SHAPE_TEXT, SHAPE_NULLABLE},
    {"label", .type = SHAPE_TEXT, SHAPE_REQUIRED},
    {"options", .type = SHAPE_LIST, SHAPE_NULLABLE},
    {"order", .type = SHAPE_COUNT, SHAPE_NULLABLE},
    {"placeholder", .type = SHAPE_TEXT, SHAPE_NULLABLE},
    {"required", .type = SHAPE_BOOL},
    {"sensitive", .type = SHAPE_BOOL},
    {"tooltip", .type = SHAPE_TEXT, SHAPE_NULLABLE},
    {"type", .type = SHAPE_TEXT, SHAPE_NULLABLE, SHAPE_CHOICES("str", "int", "list", "bool")},
    {"ui_restrictions", .type = SHAPE_LIST, SHAPE_NULLABLE},
    {"validations", .type = SHAPE_LIST, SHAPE_NULLABLE},
    {"value", .type = SHAPE_ANY},
    {0},
};

static const struct {
    const char *type, *display, *wanted;
} option_types[] = {
    [OPTION_TEXT] = {"str", "textbox", "a string"},
    [OPTION_INTEGER] = {"int", "numeric", "a whole number"},
    [OPTION_BOOL] = {"bool", "toggle", "true or false"},
    [OPTION_LIST] = {"list", "textarea", "an array of strings, or one with commas"},
};

/* A field with one of these in its name says where secrets are sent, or how safely. */
static const char *const destination_words[] = {
    "host", "hostname", "port", "endpoint", "url", "uri", "server", "proxy", "ssl", "tls", NULL};

const Json *configuration_of_source(const SourceType *source, Arena *arena)
{
    Draft fields = draft_of(arena, NULL);
    const Json *none = json_known(arena, "[]");
    for (size_t i = 0; i < source->option_count; i++) {
        const SourceOption *option = &source->options[i];
        Draft field = draft_of(arena, NULL);
        draft_set_text(&field, "label", option->label);
        draft_set_text(&field, "type", option_types[option->type].type);
        draft_set_text(&field, "display", option_types[option->type].display);
        draft_set_int(&field, "order", (int64_t)i + 1);
        draft_set_bool(&field, "required", option->required);
        draft_set_bool(&field, "sensitive", option->sensitive);
        draft_set(&field, "default_value",
                  json_known(arena, option->fallback ? option->fallback : "null"));
        draft_set_text(&field, "value", NULL);
        draft_set_text(&field, "tooltip", NULL);
        draft_set(&field, "depends_on", none);
        draft_set(&field, "options", none);
        draft_set(&field, "ui_restrictions", none);
        draft_set(&field, "validations", none);
        draft_nest(&fields, option->name, &field);
    }
    return draft_finish(&fields);
}

static bool is_unset(const Json *value)
{
    return !json_is_present(value) ||
           (value->type == JSON_STRING ? value->text.len == 0
                                       : value->type == JSON_ARRAY && value->len == 0);
}

static bool is_text(const Json *value)
{
    return json_is_present(value) && !json_is_container(value) &&
           str_find(value->text, '\0') == STR_NOT_FOUND;
}

static bool write_list(const Json *value, Arena *arena, JsonWriter *out)
{
    bool ok = value->type == JSON_ARRAY || is_text(value);
    json_begin_array(out);
    StrList pieces = is_text(value) ? arena_split(arena, value->text, ',') : (StrList){0};
    VEC_FOR_EACH(piece, &pieces)
        json_string(out, *piece);
    JSON_FOR_EACH(item, value) {
        ok &= is_text(item);
        json_string(out, item->text);
    }
    json_end_array(out);
    return ok;
}

/* Forms and command lines give everything as text. */
static bool write_typed(SourceOptionType type, const Json *value, Arena *arena, JsonWriter *out)
{
    int64_t number = 0;
    bool ok = is_text(value);
    switch (type) {
    case OPTION_TEXT:
        json_string(out, value->text);
        break;
    case OPTION_INTEGER:
        ok = ok && str_to_int64(value->text, &number) && number >= 0;
        json_int(out, number);
        break;
    case OPTION_BOOL:
        ok = ok && (str_is(value->text, "true") || str_is(value->text, "false"));
        json_bool(out, str_is(value->text, "true"));
        break;
    case OPTION_LIST:
        return write_list(value, arena, out);
    }
    return ok;
}

static const SourceOption *find_option(const SourceType *source, Str name)
{
    for (size_t i = 0; i < source->option_count; i++)
        if (str_is(name, source->options[i].name))
            return &source->options[i];
    return NULL;
}

static bool convert(const SourceOption *option, const Json **value, Arena *arena, Error *err)
{
    if (is_unset(*value))
        return true;
    JsonWriter out = {0};
    bool ok = write_typed(option->type, *value, arena, &out);
    *value = json_known_from_writer(arena, &out);
    if (!ok)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "configuration field [%s] must be %s",
                         option->name, option_types[option->type].wanted);
    if (option->type == OPTION_INTEGER && str_is(str_from(option->name), "port") &&
        ((*value)->integer == 0 || (*value)->integer > UINT16_MAX))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "configuration field [port] must be between 1 and %d", UINT16_MAX);
    return true;
}

static Str purpose_of(Str connector_id, Str field, Arena *arena)
{
    return arena_format(arena, "connector\n%.*s\n%.*s", STR_ARG(connector_id), STR_ARG(field));
}

typedef struct Edit {
    Records *records;
    Str connector_id;
    const SourceType *source; /* NULL for an outside service's. */
    const Json *old_sealed;
    Draft fields, sealed;
    bool has_sealed;
} Edit;

/* What is sealed is the value's JSON. */
static bool hide_value(Edit *edit, Str name, const Json *value, Error *err)
{
    Arena *arena = edit->records->arena;
    JsonWriter out = {0};
    json_value(&out, value);
    Json sealed = json_of_string(name, STR_NONE);
    edit->has_sealed = true;
    bool ok = seal(edit->records->node->keys, purpose_of(edit->connector_id, name, arena),
                   buf_str(&out.buf), arena, &sealed.text, err);
    buf_free(&out.buf);
    draft_put(&edit->sealed, name, arena_copy(arena, &sealed, sizeof sealed));
    return ok;
}

static bool set_field(Edit *edit, Str name, const Json *definition, const Json *value, Error *err)
{
    Arena *arena = edit->records->arena;
    if (!definition || str_find(name, '\0') != STR_NOT_FOUND)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "unknown configuration field [%.*s] for connector [%.*s]", STR_ARG(name),
                         STR_ARG(edit->connector_id));
    Draft field = draft_of(arena, definition);
    const Json *old_secret = json_get_str(edit->old_sealed, name);
    bool sensitive = json_is_true(json_get(definition, "sensitive"));
    const SourceOption *option = edit->source ? find_option(edit->source, name) : NULL;
    draft_put(&edit->sealed, name, NULL);
    if (str_is(json_text_of(value), MASK) && (old_secret || sensitive)) {
        if (!old_secret)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "configuration field [%.*s] holds the mask of a secret that this "
                             "connector does not have: give the secret itself",
                             STR_ARG(name));
        draft_put(&edit->sealed, name, old_secret);
        draft_set_bool(&field, "sensitive", true);
    } else if (option && !convert(option, &value, arena, err)) {
        return false;
    } else if (sensitive && !is_unset(value) && !hide_value(edit, name, value, err)) {
        return false;
    }
    draft_set(&field, "value", value);
    if (!value || str_map_get(&edit->sealed.members, name))
        draft_set_text(&field, "value", value ? MASK : NULL);
    draft_put(&edit->fields, name, draft_finish(&field));
    return true;
}

static bool names_destination(Str name)
{
    for (Str word; str_split_next(&name, '_', &word);)
        if (shape_choice(destination_words, word) >= 0)
            return true;
    return false;
}

static const Json *value_in_force(const Json *field)
{
    const Json *value = json_get(field, "value");
    value = is_unset(value) ? json_get(field, "default_value") : value;
    return is_unset(value) ? NULL : value;
}

static Str moved_destination(const Json *fields, const Draft *others)
{
    JSON_FOR_EACH(field, fields)
        if (names_destination(field->key) &&
            !json_is_same(value_in_force(field),
                          value_in_force(str_map_get(&others->members, field->key))))
            return field->key;
    return STR_NONE;
}

/* Otherwise whoever may edit a connector could have its secret sent to a server of their own. */
static bool check_secrets_stay(const Edit *edit, const Json *before, const Json *after, Error *err)
{
    Draft old = draft_of(edit->records->arena, before);
    Str moved = moved_destination(after, &old);
    moved = moved.ptr ? moved : moved_destination(before, &edit->fields);
    VEC_FOR_EACH(secret, &edit->sealed.members)
        if (moved.ptr && secret->value &&
            secret->value == json_get_str(edit->old_sealed, secret->key))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "changing [%.*s] changes where [%.*s] is sent, so give [%.*s] again",
                             STR_ARG(moved), STR_ARG(secret->key), STR_ARG(secret->key));
    return true;
}

bool configuration_update(Records *records, Draft *connector, const Json *body, Error *err)
{
    const Json *definitions = json_get(body, "configuration"), *values = json_get(body, "values");
    if (!definitions == !values)
        return error_invalid_request(err, "give either [configuration] or [values]");
    if (definitions && definitions->len > FIELDS_MAX)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[configuration] has more than %d fields",
                         FIELDS_MAX);
    Arena *arena = records->arena;
    Draft internal = draft_within(connector, RECORD_INTERNAL);
    const Json *before = draft_get(connector, "configuration");
    Edit edit = {.records = records,
                 .connector_id = json_text_of(draft_get(connector, "id")),
                 .source = source_type_find(json_text_of(draft_get(connector, "service_type"))),
                 .old_sealed = draft_get(&internal, "sealed")};
    /* The definitions of a source's fields are Trawl's, so only the values of those given count. */
    const Json *known = edit.source ? configuration_of_source(edit.source, arena) : NULL;
    edit.fields = draft_of(arena, known);
    draft_merge(&edit.fields, values ? before : NULL);
    edit.sealed = draft_of(arena, values ? edit.old_sealed : NULL);
    JSON_FOR_EACH(given, values ? values : definitions) {
        const Json *definition =
            known || values ? str_map_get(&edit.fields.members, given->key) : given;
        if (!set_field(&edit, given->key, definition, values ? given : json_get(given, "value"),
                       err))
            return false;
    }
    const Json *after = draft_finish(&edit.fields);
    draft_set(connector, "configuration", after);
    draft_nest(&internal, "sealed", &edit.sealed);
    draft_nest(connector, RECORD_INTERNAL, &internal);
    if (edit.has_sealed)
        node_share_keys(records->node);
    return check_secrets_stay(&edit, before, after, err);
}

bool configuration_check_complete(const SourceType *source, const Json *configuration, Error *err)
{
    for (size_t i = 0; i < source->option_count; i++) {
        const SourceOption *option = &source->options[i];
        if (option->required && !value_in_force(json_get(configuration, option->name)))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "a [%s] connector needs a value for configuration field [%s]",
                             source->name, option->name);
    }
    return true;
}

static const Json *open_secret(Node *node, Str connector_id, const Json *sealed, Arena *arena,
                               Error *err)
{
    Str text;
    if (unseal(node->keys, purpose_of(connector_id, sealed->key, arena), sealed->text, arena, &text,
               err))
        return json_parse(arena, text, err);
    error_set(err, ERR_ILLEGAL_ARGUMENT, "configuration field [%.*s] must be given again: %s",
              STR_ARG(sealed->key), err->reason);
    return NULL;
}

const Json *configuration_open(Node *node, const SourceType *source, const Json *connector,
                               Arena *arena, Error *err)
{
    const Json *configuration = json_get(connector, "configuration");
    if (!configuration_check_complete(source, configuration, err))
        return NULL;
    Draft values = draft_of(arena, NULL);
    for (size_t i = 0; i < source->option_count; i++) {
        const SourceOption *option = &source->options[i];
        const Json *sealed = json_get(record_internal(connector, "sealed"), option->name);
        const Json *value = json_get(json_get(configuration, option->name), "value");
        if (sealed &&
            !(value = open_secret(node, json_get_text(connector, "id"), sealed, arena, err)))
            return NULL;
        if (is_unset(value))
            value = option->fallback ? json_known(arena, option->fallback) : NULL;
        if (!convert(option, &value, arena, err))
            return NULL;
        draft_set(&values, option->name, value);
    }
    return draft_finish(&values);
}
