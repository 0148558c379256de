#include "mapping/definition/leaf.h"
#include "analysis/unicode.h"

enum { LABELS_MAX = 5, LABEL_KEY_MAX = 20, LABEL_VALUE_MAX = 500, COPY_TARGETS_MAX = 100 };

static bool check_labels(const Field *field, const Json *labels, Error *err)
{
    Str name = field->schema.name;
    if (labels->type != JSON_OBJECT)
        return error_set(err, ERR_MAPPER_PARSING,
                         "[meta] must be an object, but got [%.*s] for field [%.*s]",
                         STR_ARG(labels->text), STR_ARG(name));
    if (labels->len > LABELS_MAX)
        return error_set(err, ERR_MAPPER_PARSING,
                         "[meta] can't have more than %d entries, but got %u on field [%.*s]",
                         LABELS_MAX, labels->len, STR_ARG(name));
    JSON_FOR_EACH(label, labels) {
        if (unicode_prefix_len(label->key, LABEL_KEY_MAX) < label->key.len)
            return error_set(
                err, ERR_MAPPER_PARSING,
                "[meta] keys can't be longer than %d chars, but got [%.*s] for field [%.*s]",
                LABEL_KEY_MAX, STR_ARG(label->key), STR_ARG(name));
        if (label->type != JSON_STRING)
            return error_set(err, ERR_MAPPER_PARSING,
                             "[meta] values can only be strings, but got [%.*s] for field [%.*s]",
                             STR_ARG(label->text), STR_ARG(name));
        if (unicode_prefix_len(label->text, LABEL_VALUE_MAX) < label->text.len)
            return error_set(err, ERR_MAPPER_PARSING,
                             "[meta] values can't be longer than %d chars, on field [%.*s]",
                             LABEL_VALUE_MAX, STR_ARG(name));
    }
    return true;
}

/* Also writes the value in the one form in which it is compared and shown. */
static bool read_param(const Param *param, Field *field, const Json *value, JsonWriter *text,
                       Error *err)
{
    char *member = param->member ? (char *)field + param->member : NULL;
    if (param->kind == PARAM_BOOL) {
        bool truth;
        if (!json_read_bool(value, &truth, err))
            return false;
        json_bool(text, truth);
        if (member)
            memcpy(member, &truth, sizeof truth);
        return true;
    }
    if (param->kind == PARAM_COUNT) {
        int count;
        if (!json_read_int(value, 0, INT32_MAX, &count, err))
            return false;
        json_int(text, count);
        if (member)
            memcpy(member, &count, sizeof count);
        return true;
    }
    if (param->kind == PARAM_REAL) {
        double real = 0;
        bool ok = json_read_double(value, &real, err);
        json_double(text, real);
        return ok;
    }
    if (param->kind == PARAM_LABELS ? !check_labels(field, value, err)
                                    : param->kind != PARAM_ANY && value->type != JSON_NULL &&
                                          !value_check_scalar(value, err))
        return false;
    json_value(text, value);
    return true;
}

static Str default_text(const Field *field, const Param *param)
{
    return param->setting ? setting_str(param->setting, field->settings)
                          : str_from(param->fallback);
}

static bool apply_param(Arena *arena, Field *field, size_t index, const Json *value, Error *err)
{
    const Param *param = field->type->params[index];
    if (value->type == JSON_NULL && param->kind != PARAM_SCALAR && param->kind != PARAM_ANY)
        return error_set(err, ERR_MAPPER_PARSING,
                         "[%s] on mapper [%.*s] of type [%s] must not have a [null] value",
                         param->name, STR_ARG(field->schema.name), field->type->name);
    JsonWriter text = {0};
    bool ok = read_param(param, field, value, &text, err) &&
              (!param->apply || param->apply(field, value, arena, err));
    if (ok && !str_equals(buf_str(&text.buf), default_text(field, param)))
        field->param_texts[index] = arena_copy_str(arena, buf_str(&text.buf));
    buf_free(&text.buf);
    return ok;
}

static bool read_copy_to(Arena *arena, Field *field, const Json *targets, Error *err)
{
    if (targets->len > COPY_TARGETS_MAX)
        return error_set(err, ERR_MAPPER_PARSING,
                         "[copy_to] of [%.*s] may have at most [%d] targets",
                         STR_ARG(field->schema.name), COPY_TARGETS_MAX);
    if (!json_read_strings(targets, arena, &field->copy_to, err))
        return false;
    VEC_FOR_EACH(target, &field->copy_to)
        *target = arena_copy_str(arena, *target);
    return true;
}

static bool read_member(Arena *arena, Field *field, const Json *member, Error *err)
{
    if (json_key_is(member, "type") || json_key_is(member, "fields"))
        return true;
    /* Templates made from the Elastic Common Schema spell out this default. */
    if (json_key_is(member, "synthetic_source_keep") && str_is(member->text, "none"))
        return true;
    if (json_key_is(member, "copy_to"))
        return read_copy_to(arena, field, member, err);
    for (size_t i = 0; field->type->params[i]; i++)
        if (json_key_is(member, field->type->params[i]->name))
            return apply_param(arena, field, i, member, err);
    return error_set(err, ERR_MAPPER_PARSING,
                     "unknown parameter [%.*s] on mapper [%.*s] of type [%s]", STR_ARG(member->key),
                     STR_ARG(field->schema.name), field->type->name);
}

static bool check_null_value(Arena *arena, const Field *field, Error *err)
{
    if (!field->null_value)
        return true;
    ValueSink sink;
    value_sink_begin(&sink, arena, 1, field->position_slot + 1);
    return field->type->index(field, field->null_value, &sink, err) ||
           error_wrap(err, ERR_ILLEGAL_ARGUMENT, "Error parsing [null_value] on field [%.*s]: %s",
                      STR_ARG(field->schema.name), err->reason);
}

size_t leaf_part_count(const FieldType *type)
{
    size_t count = 0;
    while (type->part_names && type->part_names[count])
        count++;
    return count;
}

/* No mapped field has two dots in a row. */
static void add_parts(Arena *arena, Field *field)
{
    size_t count = leaf_part_count(field->type);
    Field *parts = count ? arena_array(arena, Field, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        parts[i] = *field;
        parts[i].schema.name =
            arena_format(arena, "%.*s..%s", STR_ARG(field->path), field->type->part_names[i]);
    }
    field->parts = parts;
}

static void apply_setting(const Param *param, Field *field)
{
    char *member = (char *)field + param->member;
    if (param->kind == PARAM_BOOL)
        memcpy(member, &(bool){setting_bool(param->setting, field->settings)}, sizeof(bool));
    else
        memcpy(member, &(int){(int)setting_int(param->setting, field->settings)}, sizeof(int));
}

Field *leaf_parse(Arena *arena, const Settings *settings, const struct AnalyzerCatalog *catalog,
                  const FieldType *type, Str path, const Json *definition, Error *err)
{
    Field *field = arena_copy(arena, &type->prototype, sizeof *field);
    field->type = type;
    field->schema.name = field->path = field->source_path = path;
    field->settings = settings;
    field->catalog = catalog;
    field->arena = arena;
    size_t param_count = 0;
    for (; type->params[param_count]; param_count++)
        if (type->params[param_count]->setting)
            apply_setting(type->params[param_count], field);
    field->param_texts = arena_array(arena, Str, param_count);
    JSON_FOR_EACH(member, definition) {
        if (!read_member(arena, field, member, err))
            return NULL;
    }
    field->schema.omit_norms = !field->norms;
    if (!field->indexed)
        field->schema.postings = POSTINGS_NONE;
    add_parts(arena, field);
    return (!type->finish || type->finish(field, err)) && field_check_series_params(field, err) &&
                   check_null_value(arena, field, err)
               ? field
               : NULL;
}

static Str shown_value(const Field *field, size_t index)
{
    Str text = field->param_texts[index];
    if (text.len == 0)
        text = str_from(field->type->params[index]->fallback);
    return text.ptr[0] == '"' ? str_slice(text, 1, text.len - 1) : text;
}

Str field_param(const Field *field, const char *name)
{
    for (size_t i = 0; field->param_texts && field->type->params[i]; i++)
        if (strcmp(field->type->params[i]->name, name) == 0)
            return shown_value(field, i);
    return STR_NONE;
}

bool leaf_check_update(const Field *old, const Field *updated, Error *err)
{
    if (old->type != updated->type)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "mapper [%.*s] cannot be changed from type [%s] to [%s]",
                         STR_ARG(old->schema.name), old->type->name, updated->type->name);
    Buf conflicts = {0};
    for (size_t i = 0; old->type->params[i]; i++) {
        const Param *param = old->type->params[i];
        Str from = shown_value(old, i), to = shown_value(updated, i);
        if (!str_equals(from, to) && param->change != PARAM_UPDATABLE &&
            !(param->change == PARAM_SET_ONCE && old->param_texts[i].len == 0) &&
            !(param->change == PARAM_CAN_TURN_OFF && str_is(to, "false")))
            buf_format(&conflicts, "\n\tCannot update parameter [%s] from [%.*s] to [%.*s]",
                       param->name, STR_ARG(from), STR_ARG(to));
    }
    bool ok =
        conflicts.len == 0 || error_set(err, ERR_ILLEGAL_ARGUMENT,
                                        "Mapper for [%.*s] conflicts with existing mapper:%.*s",
                                        STR_ARG(old->schema.name), STR_ARG(buf_str(&conflicts)));
    buf_free(&conflicts);
    return ok;
}

void leaf_print(const Field *field, JsonWriter *out)
{
    json_put_text(out, "type", field->type->name);
    for (size_t i = 0; field->type->params[i]; i++) {
        if (field->param_texts[i].len) {
            json_key(out, field->type->params[i]->name);
            json_raw(out, field->param_texts[i]);
        }
    }
    if (field->copy_to.len) {
        json_put_array(out, "copy_to");
        VEC_FOR_EACH(target, &field->copy_to)
            json_string(out, *target);
        json_end_array(out);
    }
}

void leaf_print_defaults(const Field *field, JsonWriter *out)
{
    for (size_t i = 0; field->type->params[i]; i++) {
        if (field->param_texts[i].len == 0) {
            json_key(out, field->type->params[i]->name);
            json_raw(out, default_text(field, field->type->params[i]));
        }
    }
}
