#include "connector/extract/formats.h"
#include <glib.h>
#include <inttypes.h>

typedef enum Format { FORMAT_NONE, FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_HTML, FORMAT_PDF } Format;

/* Each extension stands between spaces. */
static const char *const extensions[] = {
    [FORMAT_TEXT] = (" txt text log csv tsv json jsonl ndjson xml yaml yml toml ini cfg conf rst "
                     "adoc org tex srt vtt sql sh c h cc cpp hpp cs go java js jsx ts tsx kt php "
                     "pl py rb rs swift css "),
    [FORMAT_MARKDOWN] = " md markdown mdx ",
    [FORMAT_HTML] = " html htm xhtml ",
    [FORMAT_PDF] = " pdf ",
};

static Format format_of(Str name)
{
    char word[16] = " ";
    size_t dot = str_find_last(name, '.');
    if (dot == STR_NOT_FOUND || name.len - dot > sizeof word - 2)
        return FORMAT_NONE;
    size_t len = 1;
    for (size_t i = dot + 1; i < name.len; i++) {
        if (!g_ascii_isalnum(name.ptr[i]))
            return FORMAT_NONE;
        word[len++] = g_ascii_tolower(name.ptr[i]);
    }
    word[len] = ' ';
    for (Format format = FORMAT_TEXT; format <= FORMAT_PDF; format++)
        if (strstr(extensions[format], word))
            return format;
    return FORMAT_NONE;
}

bool extract_wants(Str name)
{
    return format_of(name) != FORMAT_NONE;
}

bool extract_check_size(uint64_t size, Error *err)
{
    return size <= EXTRACT_MAX_BYTES ||
           error_set(err, ERR_TOO_LARGE,
                     "the file has %" PRIu64 " bytes, and text is extracted from at most %d MB",
                     size, EXTRACT_MAX_BYTES >> 20);
}

/* Logs and fixed-width exports are padded with them. One near the start means UTF-16, or no text.
 */
static Str with_spaces_for_nuls(Str content, Arena *arena)
{
    size_t first = str_find(content, '\0');
    if (first == STR_NOT_FOUND || first < 16)
        return content;
    char *copy = arena_copy(arena, content.ptr, content.len);
    for (size_t i = first; i < content.len; i++)
        if (!copy[i])
            copy[i] = ' ';
    return (Str){copy, content.len};
}

static bool decode(Str content, Str *text, Error *err)
{
    const char *bad = NULL;
    *text = str_skip_bom(content);
    return !content.len || g_utf8_validate_len(content.ptr, content.len, &bad) ||
           error_set(err, ERR_PARSE,
                     "the file is not UTF-8 text: it has the byte 0x%02X at offset %td; save it as "
                     "UTF-8",
                     (unsigned char)*bad, bad - content.ptr);
}

static Str with_plain_line_ends(Str text, Arena *arena)
{
    if (str_find(text, '\r') == STR_NOT_FOUND)
        return text;
    char *plain = arena_alloc_raw(arena, text.len);
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] != '\r')
            plain[len++] = text.ptr[i];
        else if (i + 1 == text.len || text.ptr[i + 1] != '\n')
            plain[len++] = '\n';
    }
    return (Str){plain, len};
}

static Str without_quotes(Str text)
{
    bool quoted = text.len >= 2 && (text.ptr[0] == '"' || text.ptr[0] == '\'') &&
                  text.ptr[text.len - 1] == text.ptr[0];
    return quoted ? str_slice(text, 1, text.len - 1) : text;
}

static Str next_filled_line(Str *rest)
{
    for (Str line; str_split_next(rest, '\n', &line);)
        if (str_trim(line).len)
            return str_trim(line);
    return STR_NONE;
}

/* The front matter's `title`, or else a heading that opens the text. */
static Str markdown_title(Str rest)
{
    Str line = next_filled_line(&rest);
    if (str_is(line, "---")) {
        while (str_split_next(&rest, '\n', &line) && !str_is(str_trim(line), "---"))
            if (str_starts_with(line, STR("title:")))
                return without_quotes(str_trim(str_skip(line, strlen("title:"))));
        line = next_filled_line(&rest);
    }
    if (str_starts_with(line, STR("# ")))
        return str_trim(str_skip(line, 2));
    return str_starts_with(rest, STR("==")) ? line : STR_NONE;
}

static Str with_single_spaces(Str text, Arena *arena)
{
    text = str_trim(text);
    char *reduced = arena_alloc_raw(arena, text.len + 1);
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (!g_ascii_isspace(text.ptr[i]))
            reduced[len++] = text.ptr[i];
        else if (len && reduced[len - 1] != ' ')
            reduced[len++] = ' ';
    }
    return (Str){reduced, len};
}

static void put_members(JsonWriter *out, Str title, Str body, bool reduces_whitespace,
                        Arena *scratch)
{
    if (title.len)
        json_put_string(out, "title", title);
    json_put_string(out, "body", reduces_whitespace ? with_single_spaces(body, scratch) : body);
}

bool extract_members(Str name, Str content, bool reduces_whitespace, Task *task, Arena *scratch,
                     JsonWriter *out, Error *err)
{
    Format format = format_of(name);
    if (format == FORMAT_NONE)
        return true;
    if (!extract_check_size(content.len, err) ||
        (format != FORMAT_PDF && !decode(with_spaces_for_nuls(content, scratch), &content, err)))
        return false;
    if (format == FORMAT_TEXT || format == FORMAT_MARKDOWN) {
        Str body = with_plain_line_ends(content, scratch);
        put_members(out, format == FORMAT_MARKDOWN ? markdown_title(body) : STR_NONE, body,
                    reduces_whitespace, scratch);
        return true;
    }
    Extracted text = {.title.budget = arena_budget(scratch), .body.budget = arena_budget(scratch)};
    bool ok = (format == FORMAT_HTML ? extract_html : extract_pdf)(content, task, &text, err);
    if (ok)
        put_members(out, str_trim(buf_str(&text.title)), str_trim(buf_str(&text.body)),
                    reduces_whitespace, scratch);
    buf_free(&text.title);
    buf_free(&text.body);
    return ok;
}
