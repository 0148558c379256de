#include "ingest/patterns/grok.h"
#include "ingest/patterns/allowance.h"
#include "ingest/patterns/bank.h"
#include "ingest/patterns/ruby_regex.h"
#include <ctype.h>

typedef struct Expansion {
    const GrokDictionary *dictionary;
    Buf out;
    unsigned depth;
    Str open[GROK_MAX_DEPTH]; /* The names being expanded, outermost first. */
} Expansion;

static size_t skip_name(Str text, size_t at, const char *marks)
{
    for (; at < text.len; at++) {
        unsigned char c = (unsigned char)text.ptr[at];
        if (!isalnum(c) && c < 0x80 && !(c && strchr(marks, c)))
            break;
    }
    return at;
}

/* What stands between the braces of a reference that opens `text`. Empty if there is none. */
static Str reference_at(Str text)
{
    if (!str_starts_with(text, STR("%{")))
        return STR_NONE;
    size_t end = skip_name(text, 2, "_");
    if (end > 2 && end < text.len && text.ptr[end] == ':')
        end = skip_name(text, end, "_@[]:.-");
    return end < text.len && text.ptr[end] == '}' ? str_slice(text, 2, end) : STR_NONE;
}

static Str look_up(const GrokDictionary *dictionary, Str name)
{
    const Str *own = str_map_get(&dictionary->own, name);
    if (own)
        return *own;
    size_t count;
    const NamedPattern *bank = grok_bank(&count);
    for (size_t i = 0; i < count; i++)
        if (str_is(name, bank[i].name))
            return str_from(named_pattern_text(&bank[i], dictionary->ecs));
    return STR_NONE;
}

static bool expand(Expansion *expansion, Str pattern, Error *err);

static bool expand_reference(Expansion *expansion, Str reference, Error *err)
{
    Str name = str_slice(reference, 0, MIN(str_find(reference, ':'), reference.len));
    Str pattern = look_up(expansion->dictionary, name);
    if (!pattern.ptr)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Unable to find pattern [%.*s] in Grok's pattern dictionary",
                         STR_ARG(name));
    for (unsigned i = 0; i < expansion->depth; i++)
        if (str_equals(expansion->open[i], name))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "circular reference detected: [%.*s] refers back to [%.*s]",
                             STR_ARG(expansion->open[expansion->depth - 1]), STR_ARG(name));
    if (expansion->depth == GROK_MAX_DEPTH)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "patterns may nest at most [%d] deep",
                         GROK_MAX_DEPTH);
    if (name.len < reference.len)
        buf_format(&expansion->out, "(?<%.*s>", STR_ARG(reference));
    else
        buf_append_str(&expansion->out, STR("(?:"));
    expansion->open[expansion->depth++] = name;
    bool ok = expand(expansion, pattern, err);
    expansion->depth--;
    buf_append_char(&expansion->out, ')');
    return ok;
}

static bool expand(Expansion *expansion, Str pattern, Error *err)
{
    while (pattern.len) {
        if (expansion->out.len > GROK_MAX_BYTES)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "a pattern may expand to at most [%d] bytes", GROK_MAX_BYTES);
        Str reference = reference_at(pattern);
        size_t used = reference.len            ? reference.len + STR("%{}").len
                      : pattern.ptr[0] == '\\' ? MIN(pattern.len, 2)
                                               : 1;
        if (reference.len == 0)
            buf_append(&expansion->out, pattern.ptr, used);
        else if (!expand_reference(expansion, reference, err))
            return false;
        pattern = str_skip(pattern, used);
    }
    return true;
}

/* A group's name is `field`, `PATTERN:field` or `PATTERN:field:type`. Published pipelines use
 * types such as `keyword` and `ip` as remarks, so any other type is text. */
static GrokCapture capture_of(Str name)
{
    static const char *const types[] = {
        [CAPTURE_STRING] = "string", [CAPTURE_INT] = "int",       [CAPTURE_LONG] = "long",
        [CAPTURE_FLOAT] = "float",   [CAPTURE_DOUBLE] = "double", [CAPTURE_BOOLEAN] = "boolean"};
    GrokCapture capture = {0};
    str_split_next(&name, ':', &capture.field);
    if (name.len)
        str_split_next(&name, ':', &capture.field);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (str_is(name, types[i]))
            capture.type = (CaptureType)i;
    return capture;
}

static bool describe_captures(Grok *grok, const GroupNames *names, Arena *arena, Error *err)
{
    if (names->len != regex_group_count(grok->regex))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a named group in a comment is not supported");
    StrMap firsts = {0};
    grok->items = arena_array(arena, GrokCapture, names->len);
    for (grok->len = 0; grok->len < names->len; grok->len++) {
        GrokCapture *capture = &grok->items[grok->len];
        *capture = capture_of(names->items[grok->len]);
        if (capture->field.len == 0)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "group name is empty");
        capture->field = arena_copy_str(arena, capture->field);
        StrMapEntry *first = str_map_entry(arena, &firsts, capture->field);
        if (!first->value)
            first->value = capture;
        capture->first = (uint32_t)((GrokCapture *)first->value - grok->items);
    }
    return true;
}

bool grok_compile(Grok *grok, Str pattern, const GrokDictionary *dictionary, Arena *arena,
                  Error *err)
{
    Expansion expansion = {.dictionary = dictionary};
    Buf translated = {0};
    GroupNames names = {0};
    bool ok = expand(&expansion, pattern, err) &&
              pattern_allowance_spend(arena, expansion.out.len, err) &&
              ruby_regex_translate(buf_str(&expansion.out), &translated, &names, arena, err);
    grok->regex = ok ? pattern_compile(arena, buf_str(&translated), RUBY_REGEX_FLAGS, err) : NULL;
    ok = grok->regex && describe_captures(grok, &names, arena, err);
    buf_free(&expansion.out);
    buf_free(&translated);
    return ok;
}
