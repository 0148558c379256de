#include "script/run/text.h"
#include "base/regex.h"
#include "script/library/library.h"
#include "script/run/containers.h"
#include "json/number.h"
#include <unicode/utf16.h>
#include <unicode/utf8.h>

/* Most texts are short, so overlapping loads take the place of a loop over the last bytes. */
static inline bool is_ascii(Str text)
{
    uint32_t bits = 0, word;
    if (text.len < sizeof word)
        return text.len == 0 ||
               !((text.ptr[0] | text.ptr[text.len / 2] | text.ptr[text.len - 1]) & 0x80);
    memcpy(&bits, text.ptr + text.len - sizeof bits, sizeof bits);
    for (size_t at = 0; at + sizeof word < text.len; at += sizeof word) {
        memcpy(&word, text.ptr + at, sizeof word);
        bits |= word;
    }
    return !(bits & 0x80808080);
}

ScriptValue script_string(Str text)
{
    return (ScriptValue){.type = SCRIPT_STRING,
                         .detail = is_ascii(text),
                         .len = (uint32_t)text.len,
                         .text = text.ptr ? text.ptr : ""};
}

ScriptValue script_copy_string(ScriptRun *run, Str text)
{
    return script_string(
        (Str){text.len ? memcpy(run_alloc(run, text.len), text.ptr, text.len) : "", text.len});
}

static uint32_t units_opened_by(char byte)
{
    return !utf8_continues(byte) + ((uint8_t)byte >= 0xF0);
}

uint32_t string_length(ScriptRun *run, ScriptValue string)
{
    if (string.detail)
        return string.len;
    uint32_t units = 0;
    for (uint32_t i = 0; i < string.len; i++)
        units += units_opened_by(string.text[i]);
    run->steps += string.len / BYTES_PER_STEP;
    return units;
}

uint32_t string_offset(ScriptRun *run, ScriptValue string, uint32_t index)
{
    if (string.detail)
        return MIN(index, string.len);
    uint32_t at = 0;
    for (uint32_t units = 0;
         at < string.len && (units += units_opened_by(string.text[at])) <= index;)
        at++;
    run->steps += at / 4;
    return at;
}

uint16_t string_char_at(ScriptRun *run, ScriptValue string, uint32_t index)
{
    uint32_t start = string_offset(run, string, index), at = start;
    UChar32 c;
    U8_NEXT_OR_FFFD((const uint8_t *)string.text, at, string.len, c);
    if (c <= 0xFFFF)
        return (uint16_t)c;
    return string_length(run, string_slice(string, 0, start)) == index ? U16_LEAD(c) : U16_TRAIL(c);
}

ScriptValue text_append_str(ScriptRun *run, Str text)
{
    buf_append_str(&run->text, text);
    return run_spend(run, 1 + text.len / BYTES_PER_STEP);
}

static ScriptValue append_within(ScriptRun *run, ScriptValue value, unsigned depth);

static ScriptValue append_container(ScriptRun *run, ScriptValue value, unsigned depth)
{
    bool map = value.type == SCRIPT_MAP, first = true;
    ScriptValue items = map ? map_view(value.map, VIEW_ENTRIES) : value;
    buf_append_char(&run->text, map ? '{' : '[');
    COLLECTION_FOR_EACH(item, run, items)
    {
        TRY(text_append_str(run, first ? STR("") : STR(", ")));
        TRY(append_within(run, item.value, depth + 1));
        first = false;
    }
    return text_append_str(run, map ? STR("}") : STR("]"));
}

static size_t encode_char(int64_t unit, char *out)
{
    size_t len = 0;
    U8_APPEND_UNSAFE(out, len, U16_IS_SURROGATE(unit) ? '?' : unit);
    return len;
}

static ScriptValue append_object(ScriptRun *run, ScriptValue value, unsigned depth)
{
    if (depth > VALUE_MAX_DEPTH)
        return run_halt(run, "values nested more than [%d] levels deep have no text",
                        VALUE_MAX_DEPTH);
    if (TYPE_BIT(value.type) & (ON_ITERABLES | ON(MAP)))
        return append_container(run, value, depth);
    if (TYPE_BIT(value.type) & (ON_TEMPORALS | ON(DURATION) | ON(ZONE) | ON(ENUM)))
        return time_append(run, value);
    switch (value.type) {
    case SCRIPT_BUILDER:
        return text_append(run, ((const Builder *)value.object)->text);
    case SCRIPT_PATTERN:
        return text_append_str(run, regex_pattern(value.constant));
    case SCRIPT_ENTRY:
        TRY(append_within(run, ((const BoundEntry *)value.object)->key, depth + 1));
        buf_append_char(&run->text, '=');
        return append_within(run, ((const BoundEntry *)value.object)->value, depth + 1);
    case SCRIPT_GEO_POINT:
        TRY(text_append(run, script_double(((const ScriptPoint *)value.object)->lat)));
        buf_append_str(&run->text, STR(", "));
        return text_append(run, script_double(((const ScriptPoint *)value.object)->lon));
    case SCRIPT_EXCEPTION:
        buf_format(&run->text, "java.lang.%s: ", ((const Exception *)value.object)->thrown->name);
        return text_append(run, ((const Exception *)value.object)->message);
    default:
        return text_append_str(run, str_from(type_name(value.type)));
    }
}

static ScriptValue append_within(ScriptRun *run, ScriptValue value, unsigned depth)
{
    char digits[NUMBER_TEXT_MAX];
    Str text = {digits, 0};
    if (value.type > SCRIPT_STRING || value.type == SCRIPT_NULL)
        return append_object(run, value, depth);
    if (value.type == SCRIPT_STRING)
        text = script_str(value);
    else if (value.type == SCRIPT_BOOLEAN)
        text = value.integer ? STR("true") : STR("false");
    else if (value.type == SCRIPT_CHAR)
        text.len = encode_char(value.integer, digits);
    else if (value.type == SCRIPT_DOUBLE)
        text.len = number_format_double(value.real, digits);
    else if (value.type == SCRIPT_FLOAT)
        text.len = number_format_float((float)value.real, digits);
    else
        text.len = number_format_int(value.integer, digits);
    return text_append_str(run, text);
}

ScriptValue text_append(ScriptRun *run, ScriptValue value)
{
    return append_within(run, value, 0);
}

ScriptValue text_take(ScriptRun *run, size_t start, ScriptValue outcome)
{
    Str text = str_skip(buf_str(&run->text), start);
    run->text.len = start;
    TRY(outcome);
    TRY(run_reserve(run, text.len));
    return script_copy_string(run, text);
}

ScriptValue value_to_string(ScriptRun *run, ScriptValue value)
{
    if (value.type == SCRIPT_STRING)
        return value;
    size_t start = run->text.len;
    ScriptValue text = text_take(run, start, text_append(run, value));
    if (value.type == SCRIPT_BUILDER)
        text.half = ((const Builder *)value.object)->text.half;
    else if (value.type == SCRIPT_CHAR && U16_IS_SURROGATE(value.integer))
        text.half = (uint16_t)value.integer;
    return text;
}

bool script_text(ScriptRun *run, ScriptValue value, Str *text, Error *err)
{
    value = value_to_string(run, value);
    *text = script_str(value);
    return value.type != THROWN || run_report(run, err);
}

static ScriptValue append_bytes(ScriptRun *run, Builder *builder, ScriptValue added)
{
    ScriptValue *text = &builder->text;
    if (added.len > builder->room) {
        size_t size = (size_t)text->len * 2 + added.len + 16;
        TRY(run_reserve(run, size));
        text->text = memcpy(run_alloc(run, size), text->text, text->len);
        builder->room = (uint32_t)(size - text->len);
    }
    if (added.len)
        memcpy((char *)text->text + text->len, added.text, added.len);
    builder->room -= added.len;
    text->len += added.len;
    text->detail &= added.detail;
    return run_spend(run, added.len / BYTES_PER_STEP);
}

ScriptValue builder_append(ScriptRun *run, Builder *builder, ScriptValue value)
{
    ScriptValue added = TRY(value_to_string(run, value)), *text = &builder->text;
    uint16_t half = text->half;
    if (UNLIKELY(U16_IS_LEAD(half) && U16_IS_TRAIL(added.half))) {
        char bytes[U8_MAX_LENGTH];
        size_t len = encode_char(U16_GET_SUPPLEMENTARY(half, added.half), bytes);
        /* Other strings may share the `?`, so the text moves. */
        *builder = (Builder){.text = string_slice(*text, 0, text->len - 1)};
        TRY(append_bytes(run, builder, script_string((Str){bytes, len})));
        added = string_slice(added, 1, added.len);
    } else if (text->len == 0 || U16_IS_LEAD(added.half)) {
        text->half = added.half;
    } else if (added.len && U16_IS_LEAD(half)) {
        text->half = 0;
    }
    return append_bytes(run, builder, added);
}

ScriptValue string_concatenate(ScriptRun *run, ScriptValue a, ScriptValue b)
{
    Builder builder = {.text = TRY(value_to_string(run, a))};
    if (builder.text.text + builder.text.len == run->tail)
        builder.room = (uint32_t)(run->tail_end - run->tail);
    TRY(builder_append(run, &builder, b));
    if (builder.room || builder.text.text + builder.text.len == run->tail_end) {
        run->tail = (char *)builder.text.text + builder.text.len;
        run->tail_end = run->tail + builder.room;
    }
    return builder.text;
}
