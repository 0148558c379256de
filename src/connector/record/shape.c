#include "connector/record/shape.h"
#include "codec/date/cron.h"
#include "codec/date/format.h"

const Shape no_members[] = {{0}};

static const char *const type_names[] = {
    [SHAPE_TEXT] = "a string",
    [SHAPE_BOOL] = "true or false",
    [SHAPE_COUNT] = "a whole number that is not negative",
    [SHAPE_DATE] = "a date in ISO 8601",
    [SHAPE_CRON] = "a cron expression",
    [SHAPE_TEXTS] = "an array of strings",
    [SHAPE_OBJECT] = "an object",
    [SHAPE_LIST] = "an array",
    [SHAPE_MAP] = "an object",
    [SHAPE_CONTAINER] = "an object or an array",
    [SHAPE_ANY] = "a value",
};

int shape_choice(const char *const *choices, Str text)
{
    for (int i = 0; choices[i]; i++)
        if (str_is(text, choices[i]))
            return i;
    return -1;
}

bool shape_check_choice(const char *name, const char *const *choices, Str text, Error *err)
{
    if (shape_choice(choices, text) >= 0)
        return true;
    Buf list = {0};
    for (size_t i = 0; choices[i]; i++)
        buf_format(&list, "%s%s", i ? ", " : "", choices[i]);
    error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] must be one of [%.*s], but was [%.*s]", name,
              STR_ARG(buf_str(&list)), STR_ARG(text));
    buf_free(&list);
    return false;
}

static bool has_type(const Json *value, ShapeType type)
{
    Instant instant;
    switch (type) {
    case SHAPE_TEXT:
    case SHAPE_CRON:
        return value->type == JSON_STRING;
    case SHAPE_BOOL:
        return value->type == JSON_BOOL;
    case SHAPE_COUNT:
        return value->type == JSON_INT && value->integer >= 0;
    case SHAPE_DATE:
        return value->type == JSON_STRING &&
               date_try_parse(&(DateReading){.format = &date_format_default_nanos}, value->text,
                              &instant);
    case SHAPE_TEXTS:
        JSON_FOR_EACH(item, value)
            if (item->type != JSON_STRING)
                return false;
        return value->type == JSON_ARRAY;
    case SHAPE_OBJECT:
    case SHAPE_MAP:
        return value->type == JSON_OBJECT;
    case SHAPE_LIST:
        return value->type == JSON_ARRAY;
    case SHAPE_CONTAINER:
        return json_is_container(value);
    case SHAPE_ANY:
        return true;
    }
    return false;
}

static bool check_members(const Shape *members, const Json *object, Str owner, Error *err);

static bool check_value(const Shape *shape, const Json *value, Error *err)
{
    if (value->type == JSON_NULL && shape->flags & SHAPE_NULLABLE)
        return true;
    if (!has_type(value, shape->type))
        return error_set(err, ERR_CONTENT_PARSE, "[%s] must be %s", shape->name,
                         type_names[shape->type]);
    Cron cron;
    if (shape->type == SHAPE_CRON)
        return cron_parse(value->text, &cron, err) ||
               error_set(err, err->kind, "[%s]: %s", shape->name, err->reason);
    if (shape->choices)
        return shape_check_choice(shape->name, shape->choices, value->text, err);
    if (!shape->members)
        return true;
    if (shape->type == SHAPE_OBJECT)
        return check_members(shape->members, value, value->key, err);
    JSON_FOR_EACH(item, value) {
        if (item->type != JSON_OBJECT)
            return error_set(err, ERR_CONTENT_PARSE, "[%s] must hold objects", shape->name);
        if (!check_members(shape->members, item, item->key.ptr ? item->key : value->key, err))
            return false;
    }
    return true;
}

static bool check_members(const Shape *members, const Json *object, Str owner, Error *err)
{
    JSON_FOR_EACH(member, object) {
        const Shape *shape = members;
        while (shape->name && !json_key_is(member, shape->name))
            shape++;
        if (!shape->name)
            return error_set(err, ERR_CONTENT_PARSE, "[%.*s] unknown field [%.*s]", STR_ARG(owner),
                             STR_ARG(member->key));
        if (!check_value(shape, member, err))
            return false;
    }
    for (const Shape *shape = members; shape->name; shape++)
        if (shape->flags & SHAPE_REQUIRED && !json_get(object, shape->name))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] requires [%s]", STR_ARG(owner),
                             shape->name);
    return true;
}

static bool is_shallow(const Json *value, int depth)
{
    JSON_FOR_EACH(child, value)
        if (depth == 0 || !is_shallow(child, depth - 1))
            return false;
    return true;
}

bool shape_check(const Shape *members, const Json *body, Error *err)
{
    if (body->text.len > RECORD_BYTES_MAX || body->span > RECORD_TOKENS_MAX ||
        !is_shallow(body, RECORD_DEPTH_MAX))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "the request is larger than %d KB, %d values or %d levels",
                         RECORD_BYTES_MAX / 1024, RECORD_TOKENS_MAX, RECORD_DEPTH_MAX);
    return check_members(members, body, STR("request"), err);
}
