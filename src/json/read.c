/* Reading parsed JSON. */
#include "base/buf.h"
#include "json/json.h"
#include "json/number.h"
#include <math.h>

const Json *json_get_str(const Json *object, Str key)
{
    if (!object || object->type != JSON_OBJECT)
        return NULL;
    JSON_FOR_EACH(member, object)
        if (str_equals(member->key, key))
            return member;
    return NULL;
}

const Json *json_get(const Json *object, const char *key)
{
    return json_get_str(object, str_from(key));
}

Str json_get_text(const Json *object, const char *key)
{
    const Json *value = json_get(object, key);
    return value && value->type == JSON_STRING ? value->text : STR_NONE;
}

bool json_get_flag(const Json *object, const char *key)
{
    const Json *value = json_get(object, key);
    return value && value->type == JSON_BOOL && value->boolean;
}

static const char *const token_names[] = {
    [JSON_NULL] = "VALUE_NULL",     [JSON_BOOL] = "VALUE_BOOLEAN",  [JSON_INT] = "VALUE_NUMBER",
    [JSON_REAL] = "VALUE_NUMBER",   [JSON_STRING] = "VALUE_STRING", [JSON_ARRAY] = "START_ARRAY",
    [JSON_OBJECT] = "START_OBJECT",
};

const char *json_token_name(const Json *value)
{
    return token_names[value->type];
}

static Str name_of(const Json *value)
{
    return value->key.ptr ? value->key : STR("value");
}

static bool refuse_type(const Json *value, JsonType expected, Error *err)
{
    return error_set(err, ERR_PARSING, "[%.*s] expected [%s] but found [%s]",
                     STR_ARG(name_of(value)), token_names[expected], json_token_name(value));
}

static bool refuse_text(const Json *value, const char *expected, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] must be %s, but was [%.*s]",
                     STR_ARG(name_of(value)), expected, STR_ARG(value->text));
}

bool json_expect(const Json *value, JsonType type, Error *err)
{
    if (!value)
        return error_set(err, ERR_PARSING, "expected [%s] but found nothing", token_names[type]);
    return value->type == type || refuse_type(value, type, err);
}

bool json_read_string(const Json *value, Str *out, Error *err)
{
    if (value->type == JSON_NULL || json_is_container(value))
        return refuse_type(value, JSON_STRING, err);
    *out = value->text;
    return true;
}

bool json_read_bool(const Json *value, bool *out, Error *err)
{
    if (value->type == JSON_BOOL) {
        *out = value->boolean;
        return true;
    }
    if (value->type != JSON_STRING)
        return refuse_type(value, JSON_BOOL, err);
    if (!str_is(value->text, "true") && !str_is(value->text, "false"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Failed to parse value [%.*s] as only [true] or [false] are allowed for "
                         "[%.*s].",
                         STR_ARG(value->text), STR_ARG(name_of(value)));
    *out = str_is(value->text, "true");
    return true;
}

bool json_read_double(const Json *value, double *out, Error *err)
{
    switch (value->type) {
    case JSON_INT:
        *out = (double)value->integer;
        return true;
    case JSON_REAL:
        *out = value->real;
        return true;
    case JSON_STRING:
        if (number_parse_double(str_trim(value->text), out) && !isnan(*out))
            return true;
        error_set(err, ERR_NUMBER_FORMAT, "For input string: \"%.*s\"", STR_ARG(value->text));
        return error_wrap(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] must be a number, but was [%.*s]",
                          STR_ARG(name_of(value)), STR_ARG(value->text));
    default:
        return refuse_type(value, JSON_REAL, err);
    }
}

bool json_read_float(const Json *value, float *out, Error *err)
{
    double wide = 0;
    if (!json_read_double(value, &wide, err))
        return false;
    /* Going through a double would round twice. */
    if (!number_parse_float(value->text, out))
        *out = (float)wide;
    return true;
}

bool json_read_int64(const Json *value, int64_t *out, Error *err)
{
    if (value->type == JSON_INT) {
        *out = value->integer;
        return true;
    }
    if (value->type == JSON_STRING && str_to_int64(value->text, out))
        return true;
    double real = 0;
    if (!json_read_double(value, &real, err))
        return false;
    if (!(fabs(real) < 0x1p63))
        return refuse_text(value, "within the range of a long", err);
    *out = (int64_t)real; /* Elasticsearch drops a fraction too. */
    return true;
}

bool json_read_int(const Json *value, int min, int max, int *out, Error *err)
{
    int64_t wide = 0;
    if (!json_read_int64(value, &wide, err))
        return false;
    if (wide < min || wide > max)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[%.*s] must be %s than or equal to [%d], but was [%lld]",
                         STR_ARG(name_of(value)), wide < min ? "greater" : "less",
                         wide < min ? min : max, (long long)wide);
    *out = (int)wide;
    return true;
}

bool json_read_strings(const Json *value, Arena *arena, StrList *out, Error *err)
{
    if (value->type != JSON_ARRAY) {
        *out = (StrList){arena_new(arena, Str), 1};
        return json_read_string(value, out->items, err);
    }
    *out = (StrList){arena_array(arena, Str, value->len), 0};
    JSON_FOR_EACH(element, value) {
        Json named = *element;
        named.key = value->key;
        if (!json_read_string(&named, &out->items[out->len++], err))
            return false;
    }
    return true;
}

bool json_read_choice(const Json *value, const char *const *names, int *out, Error *err)
{
    Str text = STR_NONE;
    if (!json_read_string(value, &text, err))
        return false;
    for (int i = 0; names[i]; i++) {
        if (str_equals_ignoring_case(text, str_from(names[i]))) {
            *out = i;
            return true;
        }
    }
    Buf expected = {0};
    buf_append_str(&expected, STR("one of ["));
    for (int i = 0; names[i]; i++)
        buf_format(&expected, "%s%s", i ? ", " : "", names[i]);
    buf_append(&expected, "]", sizeof "]");
    refuse_text(value, expected.data, err);
    buf_free(&expected);
    return false;
}
