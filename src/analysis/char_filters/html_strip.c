/* Drops markup and decodes references. A block element's tag becomes a line break, and a `<` that
 * opens no markup is text. */
#include "analysis/char_filters/entities.h"
#include "analysis/parts.h"
#include "analysis/unicode.h"
#include "analysis/word_set.h"
#include <glib.h>

typedef struct HtmlStrip {
    CharFilter base;
    const WordSet *inline_tags, *kept_tags;
} HtmlStrip;

typedef struct Stripping {
    const HtmlStrip *filter;
    Analysis *run;
    OffsetShifts *shifts;
    Str text;
    Buf out;
    size_t copied; /* The text before this is dealt with. */
} Stripping;

static void replace(Stripping *s, size_t start, size_t end, Str replacement)
{
    buf_append_str(&s->out, str_slice(s->text, s->copied, start));
    buf_append_str(&s->out, replacement);
    offsets_shift(s->run, s->shifts, s->out.len, end);
    s->copied = end;
}

/* Past the next `closer`, or else the end of the text. */
static size_t skip_past(Str text, size_t at, const char *closer)
{
    const char *found = memmem(text.ptr + at, text.len - at, closer, strlen(closer));
    return found ? (size_t)(found - text.ptr) + strlen(closer) : text.len;
}

static size_t skip_spaces(Str text, size_t at)
{
    while (at < text.len && g_ascii_isspace(text.ptr[at]))
        at++;
    return at;
}

static bool opens_name(char c)
{
    return g_ascii_isalpha(c) || c == '_' || c == ':' || (uint8_t)c >= 0x80;
}

static size_t skip_name(Str text, size_t at)
{
    if (at == text.len || !opens_name(text.ptr[at]))
        return at;
    while (at < text.len && (opens_name(text.ptr[at]) || g_ascii_isdigit(text.ptr[at]) ||
                             text.ptr[at] == '-' || text.ptr[at] == '.'))
        at++;
    return at;
}

static size_t skip_value(Str text, size_t at)
{
    if (at < text.len && (text.ptr[at] == '"' || text.ptr[at] == '\''))
        return skip_past(text, at + 1, text.ptr[at] == '"' ? "\"" : "'");
    while (at < text.len && text.ptr[at] != '>' && text.ptr[at] != '<' &&
           !g_ascii_isspace(text.ptr[at]))
        at++;
    return at;
}

/* Stops at the tag's `>`, or at what makes it no tag. */
static size_t skip_attributes(Str text, size_t at)
{
    for (;;) {
        size_t start = skip_spaces(text, at);
        if ((at = skip_name(text, start)) == start)
            return at + (at < text.len && text.ptr[at] == '/');
        size_t next = skip_spaces(text, at);
        if (next < text.len && text.ptr[next] == '=')
            at = skip_value(text, skip_spaces(text, next + 1));
    }
}

static size_t skip_element(Str text, size_t at, Str name)
{
    while ((at = skip_past(text, at, "</")) < text.len) {
        size_t start = skip_spaces(text, at);
        at = skip_name(text, start);
        if (str_equals_ignoring_case(str_slice(text, start, at), name))
            return skip_past(text, at, ">");
    }
    return at;
}

/* The strip_* return where to go on. */
static size_t strip_tag(Stripping *s, size_t start)
{
    Str text = s->text;
    size_t at = skip_spaces(text, start + 1);
    bool closes = at < text.len && text.ptr[at] == '/';
    at = skip_spaces(text, at + closes);
    Str name = str_slice(text, at, skip_name(text, at));
    size_t end = name.len ? skip_attributes(text, at + name.len) : at;
    analysis_spend(s->run, end - start);
    if (!name.len || end == text.len || text.ptr[end++] != '>')
        return start + 1;
    if (word_set_find(s->filter->kept_tags, s->run, name))
        return end;
    if (!closes && text.ptr[end - 2] != '/' &&
        (str_equals_ignoring_case(name, STR("script")) ||
         str_equals_ignoring_case(name, STR("style"))))
        end = skip_element(text, end, name);
    replace(s, start, end,
            word_set_find(s->filter->inline_tags, s->run, name) ? STR("") : STR("\n"));
    return end;
}

static size_t strip_markup(Stripping *s, size_t start)
{
    Str rest = str_skip(s->text, start);
    if (str_starts_with(rest, STR("<![CDATA["))) {
        replace(s, start, start + strlen("<![CDATA["), STR(""));
        size_t end = skip_past(s->text, s->copied, "]]>");
        if (str_ends_with(str_slice(s->text, s->copied, end), STR("]]>")))
            replace(s, end - strlen("]]>"), end, STR(""));
        return end;
    }
    if (!str_starts_with(rest, STR("<!")) && !str_starts_with(rest, STR("<?")))
        return strip_tag(s, start);
    bool is_comment = str_starts_with(rest, STR("<!--"));
    replace(s, start, skip_past(s->text, start + 2, is_comment ? "-->" : ">"), STR(""));
    return s->copied;
}

/* The character of the reference at `*at`, which moves past it, or -1. */
static UChar32 read_reference(Str text, size_t *at)
{
    enum { REFERENCE_MAX = 12 };
    size_t start = *at + 1, end = start;
    if (*at == text.len || text.ptr[*at] != '&')
        return -1;
    while (end < MIN(text.len, start + REFERENCE_MAX) &&
           (g_ascii_isalnum(text.ptr[end]) || (end == start && text.ptr[end] == '#')))
        end++;
    bool closed = end < text.len && text.ptr[end] == ';';
    if (!closed && end < text.len && !g_ascii_isspace(text.ptr[end]))
        return -1;
    *at = end + closed;
    return html_entity(str_slice(text, start, end));
}

static size_t strip_reference(Stripping *s, size_t start)
{
    size_t end = start;
    UChar32 c = read_reference(s->text, &end);
    if (c < 0)
        return start + 1;
    size_t pair_end = end;
    UChar32 trail = U16_IS_LEAD(c) ? read_reference(s->text, &pair_end) : -1;
    if (U16_IS_TRAIL(trail)) {
        c = U16_GET_SUPPLEMENTARY(c, trail);
        end = pair_end;
    }
    char bytes[U8_MAX_LENGTH];
    replace(s, start, end, (Str){bytes, unicode_put(bytes, U_IS_SURROGATE(c) ? 0xFFFD : c)});
    return end;
}

static Str html_strip_run(const CharFilter *filter, Analysis *run, Str text, OffsetShifts *shifts)
{
    Stripping s = {(const HtmlStrip *)filter, run, shifts, .text = text};
    for (size_t at = 0; at < text.len && !run->failed;)
        at = text.ptr[at] == '<'   ? strip_markup(&s, at)
             : text.ptr[at] == '&' ? strip_reference(&s, at)
                                   : at + 1;
    if (s.copied == 0)
        return text;
    buf_append_str(&s.out, str_skip(text, s.copied));
    return analysis_keep(run, &s.out);
}

const CharFilter *html_strip_build(Recipe *recipe)
{
    StrList inline_tags =
        arena_split(recipe->arena,
                    STR("a abbr acronym b basefont bdo big cite code dfn em font i img input kbd "
                        "label q s samp "
                        "select small span strike strong sub sup textarea tt u var"),
                    ' ');
    return recipe_part(recipe, HtmlStrip, {.run = html_strip_run},
                       word_set_of(recipe->arena, inline_tags, true),
                       word_set_of(recipe->arena, recipe_list(recipe, "escaped_tags"), true));
}
