/* What several field types have in common. */
#include "codec/date/calendar.h"
#include "mapping/mapping.h"
#include "mapping/types/type.h"

const Setting setting_ignore_malformed = {
    .name = "index.mapping.ignore_malformed", .type = SETTING_BOOL, .fallback = "false"};
const Setting setting_coerce = {
    .name = "index.mapping.coerce", .type = SETTING_BOOL, .fallback = "true"};
const Setting setting_ignore_above = {.name = "index.mapping.ignore_above",
                                      .type = SETTING_INT,
                                      .fallback = "2147483647",
                                      .max = INT32_MAX};

bool field_apply_null_value(Field *field, const Json *value, Arena *arena, Error *err)
{
    if (json_is_container(value)) {
        field->null_value = json_parse(arena, value->text, err);
        return field->null_value;
    }
    Json copy = *value;
    copy.key = STR_NONE;
    copy.text = arena_copy_str(arena, value->text);
    field->null_value = value->type == JSON_NULL ? NULL : arena_copy(arena, &copy, sizeof copy);
    return true;
}

const Param param_index = {"index", PARAM_BOOL, "true", .member = offsetof(Field, indexed)};
const Param param_doc_values = {"doc_values", PARAM_BOOL, "true",
                                .member = offsetof(Field, doc_values)};
const Param param_store = {"store", PARAM_BOOL, "false", .member = offsetof(Field, stored)};
const Param param_null_value = {"null_value", PARAM_SCALAR, "null",
                                .apply = field_apply_null_value};
const Param param_meta = {"meta", PARAM_LABELS, "{}", .change = PARAM_UPDATABLE};
const Param param_eager_global_ordinals = {"eager_global_ordinals", PARAM_BOOL, "false",
                                           .change = PARAM_UPDATABLE};
const Param param_coerce = {"coerce",
                            PARAM_BOOL,
                            "true",
                            PARAM_UPDATABLE,
                            .member = offsetof(Field, coerce),
                            .setting = &setting_coerce};
const Param param_ignore_malformed = {"ignore_malformed",
                                      PARAM_BOOL,
                                      "false",
                                      PARAM_UPDATABLE,
                                      .member = offsetof(Field, ignore_malformed),
                                      .setting = &setting_ignore_malformed};
const Param param_ignore_above = {"ignore_above",
                                  PARAM_COUNT,
                                  "2147483647",
                                  PARAM_UPDATABLE,
                                  .member = offsetof(Field, ignore_above),
                                  .setting = &setting_ignore_above};

const Param *const number_params[] = {
    &param_index,      &param_doc_values, &param_store,     &param_ignore_malformed, &param_coerce,
    &param_null_value, &param_meta,       &param_dimension, &param_metric,           NULL};

bool field_parse_term(const Field *field, const Json *value, Arena *arena, Str *term, Error *err)
{
    return value_parse_term(&field->format, value, arena, term, err);
}

bool field_coerce_number(const Field *field, const Json **value, Error *err)
{
    if ((*value)->type != JSON_STRING)
        return error_set(err, ERR_CONTENT_PARSE,
                         "Current token (%s) not numeric, can not use numeric value accessors",
                         (*value)->boolean ? "VALUE_TRUE" : "VALUE_FALSE");
    if (!field->coerce) {
        const char *name = field->type->name;
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "%c%s value passed as String",
                         name[0] - 'a' + 'A', name + 1);
    }
    if ((*value)->text.len == 0)
        *value = field->null_value && field->null_value->text.len ? field->null_value : NULL;
    return true;
}

KeyRange key_range_clamped(__int128 min, __int128 max)
{
    if (min > max || min > INT64_MAX || max < INT64_MIN)
        return KEY_RANGE_NONE;
    return (KeyRange){saturate_int64(min), saturate_int64(max)};
}
