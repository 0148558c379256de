/* String and StringBuilder. */
#include "script/library/library.h"
#include "script/run/access.h"
#include "script/run/arithmetic.h"
#include "script/run/containers.h"
#include "script/run/text.h"
#include <glib.h>

/* The receiver's text, paid for as one pass over it if `scans`. */
static ScriptValue text_of(const Call *call, bool scans)
{
    ScriptValue text =
        call->self.type == SCRIPT_BUILDER ? ((const Builder *)call->self.object)->text : call->self;
    call->run->steps += scans ? text.len / 8 : 0;
    return text;
}

static ScriptValue length(const Call *call)
{
    return script_int((int32_t)string_length(call->run, text_of(call, false)));
}

static ScriptValue is_empty(const Call *call)
{
    return script_boolean(text_of(call, false).len == 0);
}

static ScriptValue char_at(const Call *call)
{
    ScriptValue text = text_of(call, false);
    TRY(index_check(call->run, call->args[0].integer, string_length(call->run, text)));
    return (ScriptValue){.type = SCRIPT_CHAR,
                         .integer =
                             string_char_at(call->run, text, (uint32_t)call->args[0].integer)};
}

static ScriptValue slice_units(ScriptRun *run, ScriptValue text, int64_t begin, int64_t end)
{
    int64_t len = string_length(run, text);
    if (begin < 0 || begin > end || end > len)
        return run_throw(run, "StringIndexOutOfBounds", "begin %lld, end %lld, length %lld",
                         (long long)begin, (long long)end, (long long)len);
    return string_slice(text, string_offset(run, text, (uint32_t)begin),
                        string_offset(run, text, (uint32_t)end));
}

static ScriptValue substring(const Call *call)
{
    ScriptValue text = text_of(call, false);
    return slice_units(call->run, text, call->args[0].integer,
                       call->count > 1 ? call->args[1].integer : string_length(call->run, text));
}

/* In bytes, or -1. */
static int64_t find_from(ScriptValue text, ScriptValue part, size_t from)
{
    const char *found = memmem(text.text + from, text.len - from, part.text, part.len);
    return found ? found - text.text : -1;
}

static ScriptValue unit_index(ScriptRun *run, ScriptValue text, int64_t offset)
{
    return script_int(
        offset < 0 ? -1 : (int32_t)string_length(run, string_slice(text, 0, (size_t)offset)));
}

static ScriptValue index_of(const Call *call)
{
    ScriptValue text = text_of(call, false);
    uint32_t from = call->count > 1
                        ? string_offset(call->run, text, (uint32_t)MAX(call->args[1].integer, 0))
                        : 0;
    int64_t at = find_from(text, call->args[0], from);
    call->run->steps += ((at < 0 ? text.len : (uint64_t)at) - from + call->args[0].len) / 8;
    return unit_index(call->run, text, at);
}

static ScriptValue last_index_of(const Call *call)
{
    ScriptValue text = text_of(call, false), part = call->args[0];
    int64_t at = (int64_t)text.len - part.len,
            from = call->count > 1 ? call->args[1].integer : INT32_MAX;
    int64_t limit = from < 0 ? -1 : (int64_t)string_offset(call->run, text, (uint32_t)from);
    for (at = MIN(at, limit); at >= 0 && memcmp(text.text + at, part.text, part.len) != 0; at--)
        TRY(run_spend(call->run, 1 + part.len / BYTES_PER_STEP));
    return unit_index(call->run, text, at);
}

static ScriptValue contains(const Call *call)
{
    return script_boolean(find_from(text_of(call, true), call->args[0], 0) >= 0);
}

static ScriptValue has_affix(const Call *call)
{
    Str text = script_str(call->self), affix = script_str(call->args[0]);
    call->run->steps += affix.len / BYTES_PER_STEP;
    return script_boolean(call->variant ? str_ends_with(text, affix)
                                        : str_starts_with(text, affix));
}

static ScriptValue trim(const Call *call)
{
    ScriptValue text = call->self;
    size_t start = 0, end = text.len;
    while (start < end && (uint8_t)text.text[start] <= ' ')
        start++;
    while (start < end && (uint8_t)text.text[end - 1] <= ' ')
        end--;
    call->run->steps += (text.len - (end - start)) / 4;
    return string_slice(text, start, end);
}

static ScriptValue is_blank(const Call *call)
{
    return script_boolean(trim(call).len == 0);
}

static ScriptValue with_case(ScriptRun *run, ScriptValue text, bool upper)
{
    size_t start = run->text.len;
    for (Str rest = script_str(text); rest.len;) {
        size_t used = 0;
        char *out = buf_reserve(&run->text, rest.len);
        for (; used < rest.len && (text.detail || !rest.ptr[used]); used++)
            out[used] =
                (char)(upper ? g_ascii_toupper(rest.ptr[used]) : g_ascii_tolower(rest.ptr[used]));
        run->text.len += used;
        if (used == 0) { /* GLib stops at a NUL, and needs valid text. */
            used = MIN(str_find(rest, '\0'), rest.len);
            char *valid = g_utf8_make_valid(rest.ptr, (gssize)used);
            char *changed = upper ? g_utf8_strup(valid, -1) : g_utf8_strdown(valid, -1);
            buf_append_str(&run->text, str_from(changed));
            g_free(changed);
            g_free(valid);
        }
        rest = str_skip(rest, used);
    }
    return text_take(run, start, run_spend(run, text.len));
}

static ScriptValue change_case(const Call *call)
{
    return with_case(call->run, call->self, call->variant);
}

static ScriptValue compare_ignoring_case(const Call *call)
{
    ScriptValue lower = TRY(with_case(call->run, call->self, false));
    return values_compare(call->run, lower, TRY(with_case(call->run, call->args[0], false)));
}

static ScriptValue equals_ignoring_case(const Call *call)
{
    return script_boolean(call->args[0].type == SCRIPT_STRING &&
                          TRY(compare_ignoring_case(call)).integer == 0);
}

static ScriptValue concat(const Call *call)
{
    return string_concatenate(call->run, call->self, call->args[0]);
}

static ScriptValue append_replaced(ScriptRun *run, ScriptValue text, ScriptValue old,
                                   Str replacement)
{
    size_t copied = 0;
    for (int64_t at, from = 0;
         from <= text.len && (at = find_from(text, old, (size_t)from)) >= 0;) {
        TRY(text_append_str(run, str_slice(script_str(text), copied, (size_t)at)));
        TRY(text_append_str(run, replacement));
        copied = (size_t)at + old.len;
        from = (int64_t)(copied +
                         (old.len ? 0
                                  : MAX(str_utf8_char_len(str_skip(script_str(text), copied)), 1)));
    }
    return text_append_str(run, str_skip(script_str(text), copied));
}

static ScriptValue replace(const Call *call)
{
    size_t start = call->run->text.len;
    return text_take(
        call->run, start,
        append_replaced(call->run, text_of(call, true), call->args[0], script_str(call->args[1])));
}

static ScriptValue repeat(const Call *call)
{
    Builder repeated = {.text = script_string(STR(""))};
    for (int64_t i = 0; i < call->args[0].integer && call->self.len; i++) {
        TRY(builder_append(call->run, &repeated, call->self));
        call->run->steps++;
    }
    return repeated.text;
}

static ScriptValue split_on_token(const Call *call)
{
    ScriptValue text = text_of(call, true), token = call->args[0], parts = list_new(call->run, 4);
    int64_t limit = call->count > 1 ? call->args[1].integer : 0;
    size_t from = 0;
    for (int64_t at;
         token.len && parts.list->len + 1 != limit && (at = find_from(text, token, from)) >= 0;) {
        list_add(call->run, parts.list, string_slice(text, from, (size_t)at));
        from = (size_t)at + token.len;
        TRY(run_spend(call->run, 1));
    }
    list_add(call->run, parts.list, string_slice(text, from, text.len));
    return object_value(SCRIPT_ARRAY, parts.list);
}

static ScriptValue utf16_units(ScriptRun *run, ScriptValue text)
{
    TRY(run_reserve(run, text.len * sizeof text));
    ScriptValue units = list_new(run, text.len);
    for (Str rest = script_str(text); rest.len;) {
        size_t len = MAX(str_utf8_char_len(rest), 1);
        for (uint32_t i = 0; i < (len == 4 ? 2 : 1); i++)
            list_add(run, units.list,
                     (ScriptValue){.type = SCRIPT_CHAR,
                                   .integer = string_char_at(
                                       run, script_string(str_slice(rest, 0, len)), i)});
        rest = str_skip(rest, len);
    }
    return (ScriptValue){.type = SCRIPT_ARRAY, .detail = SCRIPT_CHAR, .list = units.list};
}

static ScriptValue to_char_array(const Call *call)
{
    return utf16_units(call->run, call->self);
}

static ScriptValue hash_code(const Call *call)
{
    uint32_t hash = 0;
    const ScriptList *units = TRY(utf16_units(call->run, call->self)).list;
    VEC_FOR_EACH(unit, units)
        hash = hash * 31 + (uint32_t)unit->integer;
    return script_int((int32_t)hash);
}

static ScriptValue adopt(ScriptRun *run, char *text)
{
    ScriptValue copy = script_copy_string(run, str_from(text));
    g_free(text);
    return copy;
}

static ScriptValue encode_base64(const Call *call)
{
    return adopt(call->run, g_base64_encode((const guchar *)call->self.text, call->self.len));
}

static ScriptValue decode_base64(const Call *call)
{
    size_t len = call->self.len;
    while (len && call->self.text[len - 1] == '=' && call->self.len - len < 2)
        len--;
    for (size_t i = 0; i < len; i++)
        if (!g_ascii_isalnum(call->self.text[i]) && call->self.text[i] != '+' &&
            call->self.text[i] != '/')
            return run_throw(call->run, "IllegalArgument", "Illegal base64 character %x",
                             (uint8_t)call->self.text[i]);
    guchar *bytes = run_alloc(call->run, len + 4);
    gint state = 0;
    guint saved = 0;
    gsize size = g_base64_decode_step(call->self.text, len, bytes, &state, &saved);
    size += g_base64_decode_step("===", (4 - len % 4) % 4, bytes + size, &state, &saved);
    Str text = {(const char *)bytes, size};
    return str_is_utf8(text) ? script_string(text)
                             : adopt(call->run, g_utf8_make_valid(text.ptr, (gssize)size));
}

static ScriptValue digest(const Call *call)
{
    static const GChecksumType kinds[] = {G_CHECKSUM_SHA1, G_CHECKSUM_SHA256, G_CHECKSUM_SHA512};
    call->run->steps += call->self.len;
    return adopt(call->run,
                 g_compute_checksum_for_data(kinds[call->variant], (const guchar *)call->self.text,
                                             call->self.len));
}

static ScriptValue append_joined(ScriptRun *run, ScriptValue collection, Str separator)
{
    Str before = STR("");
    COLLECTION_FOR_EACH(item, run, collection)
    {
        TRY(text_append_str(run, before));
        TRY(text_append(run, item.value));
        before = separator;
    }
    return script_null();
}

ScriptValue collection_join(ScriptRun *run, ScriptValue collection, Str separator)
{
    size_t start = run->text.len;
    return text_take(run, start, append_joined(run, collection, separator));
}

static ScriptValue join(const Call *call)
{
    return collection_join(call->run, call->owner ? call->args[1] : call->self,
                           script_str(call->args[0]));
}

static ScriptValue new_builder(const Call *call)
{
    bool given = call->count && call->args[0].type == SCRIPT_STRING;
    return run_object(call->run, SCRIPT_BUILDER, Builder,
                      .text = given ? call->args[0] : script_string(STR("")));
}

static ScriptValue append(const Call *call)
{
    TRY(builder_append(call->run, call->self.object, call->args[0]));
    return call->self;
}

static ScriptValue splice(const Call *call, int64_t begin, int64_t end, ScriptValue inserted)
{
    ScriptValue text = text_of(call, false);
    int64_t len = string_length(call->run, text);
    ScriptValue removed = TRY(slice_units(call->run, text, begin, MIN(end, len)));
    size_t start = (size_t)(removed.text - text.text);
    Builder spliced = {.text = string_slice(text, 0, start)};
    TRY(builder_append(call->run, &spliced, inserted));
    TRY(builder_append(call->run, &spliced, string_slice(text, start + removed.len, text.len)));
    *(Builder *)call->self.object = spliced;
    return call->self;
}

static ScriptValue insert(const Call *call)
{
    return splice(call, call->args[0].integer, call->args[0].integer, call->args[1]);
}

static ScriptValue replace_range(const Call *call)
{
    int64_t begin = call->args[0].integer;
    return splice(call, begin,
                  call->count > 1 ? call->args[1].integer
                  : call->variant ? INT32_MAX
                                  : begin + 1,
                  call->count > 2 ? call->args[2] : script_string(STR("")));
}

static ScriptValue reverse(const Call *call)
{
    ScriptValue text = text_of(call, true);
    char *reversed = run_alloc(call->run, text.len);
    for (Str rest = script_str(text); rest.len;) {
        size_t len = MAX(str_utf8_char_len(rest), 1);
        memcpy(reversed + rest.len - len, rest.ptr, len);
        rest = str_skip(rest, len);
    }
    text.text = reversed;
    text.half = 0;
    *(Builder *)call->self.object = (Builder){.text = text};
    return call->self;
}

#define ON_TEXT (ON(STRING) | ON(BUILDER))

const Method string_methods[] = {
    METHOD("length", ON_TEXT, "", length, .result = SCRIPT_INT),
    METHOD("isEmpty", ON_TEXT, "", is_empty, .result = SCRIPT_BOOLEAN),
    METHOD("isBlank", ON(STRING), "", is_blank, .result = SCRIPT_BOOLEAN),
    METHOD("charAt", ON_TEXT, "i", char_at, .result = SCRIPT_CHAR),
    METHOD("substring", ON_TEXT, "i", substring, .result = SCRIPT_STRING),
    METHOD("substring subSequence", ON_TEXT, "ii", substring, .result = SCRIPT_STRING),
    METHOD("indexOf", ON_TEXT, "s", index_of, .result = SCRIPT_INT),
    METHOD("indexOf", ON_TEXT, "si", index_of, .result = SCRIPT_INT),
    METHOD("lastIndexOf", ON_TEXT, "s", last_index_of, .result = SCRIPT_INT),
    METHOD("lastIndexOf", ON_TEXT, "si", last_index_of, .result = SCRIPT_INT),
    METHOD("contains", ON(STRING), "s", contains, .result = SCRIPT_BOOLEAN),
    METHOD("startsWith, endsWith", ON(STRING), "s", has_affix, .result = SCRIPT_BOOLEAN),
    METHOD("trim", ON(STRING), "", trim, .result = SCRIPT_STRING),
    METHOD("toLowerCase, toUpperCase", ON(STRING), "", change_case, .result = SCRIPT_STRING),
    METHOD("toLowerCase, toUpperCase", ON(STRING), "e", change_case, .result = SCRIPT_STRING),
    METHOD("compareToIgnoreCase", ON(STRING), "s", compare_ignoring_case, .result = SCRIPT_INT),
    METHOD("equalsIgnoreCase", ON(STRING), "o", equals_ignoring_case, .result = SCRIPT_BOOLEAN),
    METHOD("concat", ON(STRING), "s", concat, .result = SCRIPT_STRING),
    METHOD("replace", ON(STRING), "ss", replace, .result = SCRIPT_STRING),
    METHOD("repeat", ON(STRING), "i", repeat, .result = SCRIPT_STRING),
    METHOD("splitOnToken", ON(STRING), "s", split_on_token),
    METHOD("splitOnToken", ON(STRING), "si", split_on_token),
    METHOD("toCharArray", ON(STRING), "", to_char_array),
    METHOD("hashCode", ON(STRING), "", hash_code, .result = SCRIPT_INT),
    METHOD("encodeBase64", ON(STRING), "", encode_base64),
    METHOD("decodeBase64", ON(STRING), "", decode_base64),
    METHOD("sha1, sha256, sha512", ON(STRING), "", digest),
    STATIC("String", "join", "sc", join),
    METHOD("join", ON_ITERABLES, "s", join),
    STATIC("StringBuilder StringBuffer", "new", "", new_builder),
    STATIC("StringBuilder StringBuffer", "new", "o", new_builder),
    METHOD("append", ON(BUILDER), "o", append),
    METHOD("insert", ON(BUILDER), "io", insert),
    METHOD("deleteCharAt, setLength", ON(BUILDER), "i", replace_range),
    METHOD("delete", ON(BUILDER), "ii", replace_range),
    METHOD("replace", ON(BUILDER), "iis", replace_range),
    METHOD("reverse", ON(BUILDER), "", reverse),
    {0},
};
