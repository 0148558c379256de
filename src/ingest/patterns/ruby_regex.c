#include "ingest/patterns/ruby_regex.h"
#include <ctype.h>

enum { GROUP_MAX_DEPTH = 200, INTERVAL_MAX_BYTES = 16 };

typedef struct OpenGroup {
    size_t start;     /* In the output. */
    bool is_implicit; /* Opened by `(?i)`, and closed with the group around it. */
} OpenGroup;

typedef struct Translation {
    Str rest;
    Buf *out;
    GroupNames *names;
    Arena *arena;
    size_t atom; /* Where in the output the last thing that can be repeated starts. */
    unsigned depth;
    OpenGroup open[GROUP_MAX_DEPTH];
} Translation;

/* `\w` is ASCII, but the edges of words and the POSIX classes follow Unicode. */
#define LETTER "\\p{Xwd}"
static const Str word_edge = STR_INIT("(?(?<=" LETTER ")(?!" LETTER ")|(?=" LETTER "))");
static const Str no_word_edge = STR_INIT("(?(?<=" LETTER ")(?=" LETTER ")|(?!" LETTER "))");

static const struct {
    const char *name, *members;
} named_classes[] = {
    {"alpha", "\\p{L}"},
    {"alnum", "\\p{L}\\p{Nd}"},
    {"digit", "\\p{Nd}"},
    {"upper", "\\p{Lu}"},
    {"lower", "\\p{Ll}"},
    {"space", "\\p{Xsp}"},
    {"blank", "\\t\\p{Zs}"},
    {"word", LETTER},
    {"punct", "\\p{P}\\p{Punct}"},
    {"cntrl", "\\p{Cc}"},
    {"xdigit", "0-9A-Fa-f"},
    {"ascii", "\\x00-\\x7f"},
    {"graph", "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}"},
    {"print", "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Zs}"},
};

static bool take(Translation *t, const char *text)
{
    bool found = str_starts_with(t->rest, str_from(text));
    t->rest = str_skip(t->rest, found ? strlen(text) : 0);
    return found;
}

static void copy(Translation *t, size_t len)
{
    len = MIN(len, t->rest.len);
    buf_append(t->out, t->rest.ptr, len);
    t->rest = str_skip(t->rest, len);
}

/* Takes the text up to `end`, and `end` itself. */
static bool take_until(Translation *t, char end, Str *text, Error *err)
{
    size_t len = str_find(t->rest, end);
    *text = str_slice(t->rest, 0, MIN(len, t->rest.len));
    if (len == STR_NOT_FOUND)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a [%c] is missing", end);
    t->rest = str_skip(t->rest, len + 1);
    return true;
}

static bool write_named_class(Translation *t, Str name, bool negated, bool in_class)
{
    for (size_t i = 0; i < COUNT_OF(named_classes); i++) {
        if (!str_equals_ignoring_case(name, str_from(named_classes[i].name)))
            continue;
        bool bare = in_class && !negated;
        buf_format(t->out, "%s%s%s",
                   bare      ? ""
                   : negated ? "[^"
                             : "[",
                   named_classes[i].members, bare ? "" : "]");
        /* A hyphen after a set of characters makes no range. */
        if (in_class && take(t, "-"))
            buf_append_str(t->out, STR("\\-"));
        return true;
    }
    return false;
}

static bool translate_property(Translation *t, bool negated, bool in_class, Error *err)
{
    Str name;
    negated ^= take(t, "^");
    if (!take_until(t, '}', &name, err))
        return false;
    if (!write_named_class(t, name, negated, in_class))
        buf_format(t->out, "\\%c{%.*s}", negated ? 'P' : 'p', STR_ARG(name));
    return true;
}

static bool translate_back_reference(Translation *t, Error *err)
{
    Str name;
    if (!take_until(t, '>', &name, err))
        return false;
    for (size_t group = t->names->len; group > 0; group--) {
        if (str_equals(t->names->items[group - 1], name)) {
            buf_format(t->out, "\\g{%zu}", group);
            return true;
        }
    }
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "no earlier group is named [%.*s]", STR_ARG(name));
}

static bool translate_escape(Translation *t, bool in_class, Error *err)
{
    char letter = t->rest.len > 1 ? t->rest.ptr[1] : '\0';
    if (take(t, "\\p{") || take(t, "\\P{"))
        return translate_property(t, letter == 'P', in_class, err);
    if (take(t, "\\h") || take(t, "\\H"))
        return write_named_class(t, STR("xdigit"), letter == 'H', in_class);
    if (!in_class && take(t, "\\k<"))
        return translate_back_reference(t, err);
    if (letter == 'g' || letter == 'k' || letter == 'Q' ||
        (!in_class && letter >= '1' && letter <= '9'))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[\\%c] is not supported%s", letter,
                         letter == 'Q' ? "" : "; refer to a named group with \\k<name>");
    if (!in_class && (take(t, "\\b") || take(t, "\\B")))
        buf_append_str(t->out, letter == 'b' ? word_edge : no_word_edge);
    else if (take(t, "\\v"))
        buf_append_str(t->out, STR("\\x0b"));
    else if (letter == 'x' || letter == 'u')
        copy(t, letter == 'u' ? 6 : 2);
    else
        copy(t, 2);
    return true;
}

static bool translate_posix_class(Translation *t, Error *err)
{
    Str name;
    bool negated = take(t, "^");
    return take_until(t, ':', &name, err) &&
           ((take(t, "]") && write_named_class(t, name, negated, true)) ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "unknown POSIX class [%.*s]", STR_ARG(name)));
}

static bool opens_posix_class(Str rest)
{
    size_t at = 2 + str_starts_with(rest, STR("[:^"));
    while (at < rest.len && islower((unsigned char)rest.ptr[at]))
        at++;
    return str_starts_with(rest, STR("[:")) && str_starts_with(str_skip(rest, at), STR(":]"));
}

static bool translate_class(Translation *t, Error *err)
{
    size_t depth = 0;
    bool ok = true;
    do {
        char c = t->rest.ptr[0];
        if (c == '\\') {
            ok = translate_escape(t, true, err);
        } else if (depth && opens_posix_class(t->rest)) {
            ok = take(t, "[:") && translate_posix_class(t, err);
        } else if (c == '[') {
            depth++;
            copy(t, 1 + str_starts_with(t->rest, STR("[^")));
            copy(t, str_starts_with(t->rest, STR("]")));
        } else {
            depth -= c == ']';
            copy(t, 1);
        }
    } while (ok && depth && t->rest.len);
    return ok;
}

/* After `(?`: any letters of options, and the sign of the group's kind. */
static void translate_group_kind(Translation *t, OpenGroup *group)
{
    buf_append_str(t->out, STR("(?"));
    while (t->rest.len && t->rest.ptr[0] && strchr("imx-", t->rest.ptr[0])) {
        buf_append_char(t->out, t->rest.ptr[0] == 'm' ? 's' : t->rest.ptr[0]);
        t->rest = str_skip(t->rest, 1);
    }
    if ((group->is_implicit = take(t, ")")))
        buf_append_char(t->out, ':');
}

static bool open_group(Translation *t, Error *err)
{
    Str name;
    if (take(t, "(?#"))
        return take_until(t, ')', &name, err);
    if (t->depth == GROUP_MAX_DEPTH)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "groups may nest at most [%d] deep",
                         GROUP_MAX_DEPTH);
    OpenGroup *group = &t->open[t->depth++];
    *group = (OpenGroup){.start = t->out->len};
    char quote = str_starts_with(t->rest, STR("(?'")) ? '\'' : '>';
    if (str_starts_with(t->rest, STR("(?<=")) || str_starts_with(t->rest, STR("(?<!"))) {
        copy(t, 4);
    } else if (take(t, "(?<") || take(t, "(?'")) {
        if (!take_until(t, quote, &name, err))
            return false;
        vec_push(t->arena, t->names, name);
        buf_append_char(t->out, '(');
    } else if (take(t, "(?")) {
        translate_group_kind(t, group);
        if (!group->is_implicit && !(t->rest.len && strchr(":=!>", t->rest.ptr[0])))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "undefined or unsupported group option");
    } else {
        take(t, "(");
        buf_append_str(t->out, STR("(?:"));
    }
    return true;
}

static void close_implicit_groups(Translation *t)
{
    for (; t->depth && t->open[t->depth - 1].is_implicit; t->depth--)
        buf_append_char(t->out, ')');
}

/* `{n}`, `{n,}`, `{,m}` or `{n,m}`. Returns false for any other brace, which is text. */
static bool translate_interval(Translation *t)
{
    size_t end = str_find(str_slice(t->rest, 0, MIN(t->rest.len, INTERVAL_MAX_BYTES)), '}');
    size_t digits = 0, commas = 0;
    for (size_t i = 1; end != STR_NOT_FOUND && i < end; i++) {
        digits += isdigit((unsigned char)t->rest.ptr[i]) != 0;
        commas += t->rest.ptr[i] == ',';
    }
    if (digits == 0 || commas > 1 || digits + commas != end - 1)
        return false;
    buf_format(t->out, "{%s%.*s", t->rest.ptr[1] == ',' ? "0" : "", (int)end, t->rest.ptr + 1);
    t->rest = str_skip(t->rest, end + 1);
    /* Here these repeat the repetition. In Java they would make it possessive or lazy. */
    if (str_starts_with(t->rest, STR("+")) || (!commas && str_starts_with(t->rest, STR("?")))) {
        const Str opening = STR("(?:");
        size_t len = t->out->len - t->atom;
        char *atom = buf_reserve(t->out, opening.len) - len;
        memmove(atom + opening.len, atom, len);
        memcpy(atom, opening.ptr, opening.len);
        t->out->len += opening.len;
        buf_append_char(t->out, ')');
    }
    return true;
}

static bool translate_item(Translation *t, Error *err)
{
    char c = t->rest.ptr[0];
    if (c == '{' && translate_interval(t))
        return true;
    if (c != '*' && c != '+' && c != '?')
        t->atom = t->out->len;
    if (c == '\\')
        return translate_escape(t, false, err);
    if (c == '[')
        return translate_class(t, err);
    if (c == '(')
        return open_group(t, err);
    if (c == ')') {
        close_implicit_groups(t);
        if (t->depth)
            t->atom = t->open[--t->depth].start;
    }
    copy(t, MAX(str_utf8_char_len(t->rest), 1));
    return true;
}

bool ruby_regex_translate(Str pattern, Buf *out, GroupNames *names, Arena *arena, Error *err)
{
    Translation t = {.rest = pattern, .out = out, .names = names, .arena = arena, .atom = out->len};
    while (t.rest.len)
        if (!translate_item(&t, err))
            return false;
    close_implicit_groups(&t);
    return true;
}
