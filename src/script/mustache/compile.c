#include "script/mustache/tags.h"
#include "json/writer.h"

enum { SOURCE_MAX_BYTES = 4 << 20 };

typedef struct Compiler {
    Arena *arena;
    Mustache *template;
    Str rest, opener, closer;
    size_t open[MUSTACHE_MAX_DEPTH], depth; /* The sections that are not yet closed. */
    Error *err;
} Compiler;

static bool add_tag(Compiler *compiler, TagKind kind, Str text)
{
    vec_push(compiler->arena, &compiler->template->tags, (Tag){kind, text, STR_NONE, 1});
    return true;
}

static bool refuse(const Compiler *compiler, const char *fault, Str name)
{
    return error_set(compiler->err, ERR_SCRIPT, "%s: %.*s in query-template", fault, STR_ARG(name));
}

static bool open_section(Compiler *compiler, TagKind kind, Str name)
{
    if (compiler->depth == MUSTACHE_MAX_DEPTH)
        return error_set(compiler->err, ERR_SCRIPT, "sections may be nested at most [%d] deep",
                         MUSTACHE_MAX_DEPTH);
    compiler->open[compiler->depth++] = compiler->template->tags.len;
    return add_tag(compiler, kind, name);
}

static bool is_join(Str name, Str *delimiter)
{
    const Str opening = STR("join delimiter='");
    *delimiter = STR(",");
    if (name.len <= opening.len || !str_starts_with(name, opening) ||
        name.ptr[name.len - 1] != '\'')
        return str_equals_ignoring_case(name, STR("join"));
    *delimiter = str_slice(name, opening.len, name.len - 1);
    return true;
}

/* Some names make a section a function of what it holds. */
static bool settle_function(Compiler *compiler, Tag *section)
{
    bool joins = is_join(section->text, &section->delimiter);
    if (str_equals_ignoring_case(section->text, STR("url")))
        section->kind = TAG_URL;
    if (!joins && !str_equals_ignoring_case(section->text, STR("toJson")))
        return true;
    if (section->span != 2 || section[1].kind != TAG_TEXT)
        return error_set(compiler->err, ERR_SCRIPT,
                         "Mustache function [%.*s] must contain one and only one identifier",
                         STR_ARG(section->text));
    section->kind = joins ? TAG_JOIN : TAG_TO_JSON;
    section->text = str_trim(section[1].text);
    return true;
}

static bool close_section(Compiler *compiler, Str name)
{
    if (compiler->depth == 0)
        return refuse(compiler, "Closing tag without a section", name);
    size_t start = compiler->open[--compiler->depth];
    Tag *section = &compiler->template->tags.items[start];
    if (!str_equals(section->text, name))
        return refuse(compiler, "Mismatched start/end tags", section->text);
    section->span = compiler->template->tags.len - start;
    return section->kind == TAG_INVERTED || settle_function(compiler, section);
}

static bool change_delimiters(Compiler *compiler, Str pair)
{
    Str inner =
        str_ends_with(pair, STR("=")) ? str_trim(str_slice(pair, 0, pair.len - 1)) : STR("");
    size_t space = str_find(inner, ' ');
    if (space == STR_NOT_FOUND)
        return refuse(compiler, "Invalid delimiters", pair);
    compiler->opener = str_slice(inner, 0, space);
    compiler->closer = str_trim(str_skip(inner, space));
    return true;
}

static bool read_triple(Compiler *compiler, Str name)
{
    if (str_ends_with(name, STR("}")))
        return add_tag(compiler, TAG_RAW_VALUE, str_trim(str_slice(name, 0, name.len - 1)));
    if (!str_starts_with(compiler->rest, STR("}")))
        return refuse(compiler, "Improperly closed variable", name);
    compiler->rest = str_skip(compiler->rest, 1);
    return add_tag(compiler, TAG_RAW_VALUE, name);
}

static bool read_tag(Compiler *compiler)
{
    size_t end = str_find_part(compiler->rest, compiler->closer);
    if (end == STR_NOT_FOUND)
        return refuse(compiler, "Improperly closed variable", compiler->rest);
    Str content = str_trim(str_slice(compiler->rest, 0, end));
    compiler->rest = str_skip(compiler->rest, end + compiler->closer.len);
    if (content.len == 0)
        return error_set(compiler->err, ERR_SCRIPT, "Empty mustache in query-template");
    Str name = str_trim(str_skip(content, 1));
    switch (content.ptr[0]) {
    case '!':
        return true;
    case '#':
        return open_section(compiler, TAG_SECTION, name);
    case '^':
        return open_section(compiler, TAG_INVERTED, name);
    case '/':
        return close_section(compiler, name);
    case '=':
        return change_delimiters(compiler, name);
    case '&':
        return add_tag(compiler, TAG_RAW_VALUE, name);
    case '{':
        return read_triple(compiler, name);
    case '>':
    case '<':
    case '$':
        return refuse(compiler, "Partial templates are not supported", name);
    default:
        return add_tag(compiler, TAG_VALUE, content);
    }
}

const Mustache *mustache_compile(Arena *arena, Str source, Error *err)
{
    if (source.len > SOURCE_MAX_BYTES) {
        error_set(err, ERR_SCRIPT, "a template may have at most [%d] bytes", SOURCE_MAX_BYTES);
        return NULL;
    }
    Compiler compiler = {arena,     arena_new(arena, Mustache), source, STR("{{"), STR("}}"),
                         .err = err};
    while (compiler.rest.len) {
        size_t start = str_find_part(compiler.rest, compiler.opener);
        if (start)
            add_tag(&compiler, TAG_TEXT,
                    str_slice(compiler.rest, 0, MIN(start, compiler.rest.len)));
        if (start == STR_NOT_FOUND)
            break;
        compiler.rest = str_skip(compiler.rest, start + compiler.opener.len);
        if (!read_tag(&compiler))
            return NULL;
    }
    if (compiler.depth == 0)
        return compiler.template;
    refuse(&compiler, "Failed to close section",
           compiler.template->tags.items[compiler.open[0]].text);
    return NULL;
}

bool mustache_read_source(const Json *value, Arena *arena, Str *source, Error *err)
{
    if (value->type != JSON_OBJECT)
        return json_read_string(value, source, err);
    JsonWriter compact = {0};
    json_value(&compact, value);
    *source = buf_move_to_arena(&compact.buf, arena);
    return true;
}

const Mustache *mustache_compile_spec(Arena *arena, const ScriptSpec *spec, Error *err)
{
    ScriptSpec resolved = *spec;
    if (!script_spec_resolve(&resolved, arena, err))
        return NULL;
    if (resolved.lang.len == 0 || str_is(resolved.lang, "mustache"))
        return mustache_compile(arena, resolved.source, err);
    error_set(err, ERR_ILLEGAL_ARGUMENT, "a template must be in [mustache], not in [%.*s]",
              STR_ARG(resolved.lang));
    return NULL;
}
