#include "ingest/field.h"
#include "mapping/values/address.h"
#include <glib.h>

enum { TO_INTEGER, TO_LONG, TO_FLOAT, TO_DOUBLE, TO_BOOLEAN, TO_IP, TO_STRING, TO_AUTO };

static const char *const type_names[] = {"integer", "long",   "float", "double", "boolean",
                                         "ip",      "string", "auto",  NULL};

typedef struct Convert {
    FieldOptions field;
    int type;
} Convert;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Convert *convert = config;
    return field_options_compile(config, options, arena, err) &&
           ingest_option_required(options, "type", err) &&
           ingest_option_choice(options, "type", type_names, &convert->type, err);
}

/* Decimal, or hexadecimal after `0x`. */
static bool parse_integer(Str text, int64_t *number)
{
    bool negative = str_starts_with(text, STR("-"));
    Str digits = str_skip(text, negative);
    if (!str_starts_with(digits, STR("0x")))
        return str_to_int64(text, number);
    *number = 0;
    for (size_t i = 2; i < digits.len; i++) {
        int digit = g_ascii_xdigit_value(digits.ptr[i]);
        if (digit < 0 || __builtin_mul_overflow(*number, 16, number) ||
            __builtin_add_overflow(*number, negative ? -digit : digit, number))
            return false;
    }
    return digits.len > 2;
}

/* `value` is a string, and stays so if it is not of that type. */
static bool parse_as(int type, IngestDoc *doc, ScriptValue *value)
{
    Str text = script_str(*value), term;
    Error unused;
    int64_t number;
    switch (type) {
    case TO_INTEGER:
    case TO_LONG:
        if (!parse_integer(text, &number) || (type == TO_INTEGER && number != (int32_t)number))
            return false;
        *value = type == TO_INTEGER ? script_int((int32_t)number) : script_long(number);
        return true;
    case TO_FLOAT:
        return script_string_apply(doc->values, STRING_PARSE_FLOAT, value, &unused);
    case TO_DOUBLE:
        return script_string_apply(doc->values, STRING_PARSE_DOUBLE, value, &unused);
    case TO_BOOLEAN:
        number = str_equals_ignoring_case(text, STR("true"));
        if (!number && !str_equals_ignoring_case(text, STR("false")))
            return false;
        *value = script_boolean(number);
        return true;
    case TO_IP:
        return address_parse(text, doc->scratch, &term, &unused);
    default:
        return true;
    }
}

static bool change(const void *config, IngestDoc *doc, ScriptValue *value, Error *err)
{
    static const int guesses[] = {TO_BOOLEAN, TO_INTEGER, TO_LONG, TO_FLOAT};
    const Convert *convert = config;
    if (convert->type == TO_AUTO) {
        for (size_t i = 0; i < COUNT_OF(guesses) && value->type == SCRIPT_STRING; i++)
            parse_as(guesses[i], doc, value);
        return true;
    }
    Str text;
    if (!script_text(doc->values, *value, &text, err))
        return false;
    *value = script_string(text);
    return parse_as(convert->type, doc, value) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "unable to convert [%.*s] to %s", STR_ARG(text),
                     type_names[convert->type]);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    return field_change_each(config, change, run->doc, err);
}

const ProcessorType convert_processor = {"convert", FIELD_OPTIONS " type", sizeof(Convert), compile,
                                         apply};
