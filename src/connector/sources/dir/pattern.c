#include "connector/sources/dir/pattern.h"
#include <fnmatch.h>
#include <glib.h>
#include <locale.h>

enum { MAX_PARTS = 62, MAX_PATTERN_BYTES = 1024 };

struct PathPattern {
    const char *parts[MAX_PARTS + 1]; /* NULL stands for `**`, which is never the last. */
    unsigned len;
    locale_t utf8; /* Set if a part matches single characters, which are then not bytes. */
};

static void free_locale(void *locale)
{
    freelocale(locale);
}

static const char *compile(PathPattern *pattern, Arena *arena, Str text)
{
    if (text.len > MAX_PATTERN_BYTES)
        return "has over 1024 bytes";
    if (str_starts_with(text, STR("/")) || str_find(text, '\0') != STR_NOT_FOUND)
        return "is not a path relative to [directory]";
    if (str_ends_with(text, STR("/")))
        return "ends with a slash, so it matches no file";
    for (Str part; str_split_next(&text, '/', &part);) {
        if (str_is(part, ".."))
            return "leaves [directory] by [..]";
        if (!part.len || str_is(part, "."))
            continue;
        if (pattern->len == MAX_PARTS)
            return "has over 62 parts";
        pattern->parts[pattern->len++] =
            str_is(part, "**") ? NULL : arena_copy_str(arena, part).ptr;
    }
    if (!pattern->len)
        return "matches no file";
    if (!pattern->parts[pattern->len - 1])
        pattern->parts[pattern->len++] = "*";
    return NULL;
}

const PathPattern *path_pattern_compile(Arena *arena, Str text, Error *err)
{
    PathPattern *pattern = arena_new(arena, PathPattern);
    const char *fault = compile(pattern, arena, text);
    if (fault) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "[pattern] %s: [%.*s]", fault, STR_ARG(text));
        return NULL;
    }
    if (str_find(text, '?') != STR_NOT_FOUND || str_find(text, '[') != STR_NOT_FOUND)
        pattern->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (pattern->utf8)
        arena_defer(arena, free_locale, pattern->utf8);
    return pattern;
}

static bool part_matches(const PathPattern *pattern, unsigned part, const char *name)
{
    locale_t usual = pattern->utf8 && !g_str_is_ascii(name) ? uselocale(pattern->utf8) : NULL;
    bool matches = fnmatch(pattern->parts[part], name, FNM_NOESCAPE) == 0;
    if (usual)
        uselocale(usual);
    return matches;
}

/* `**` may stand for no folder at all. */
static PatternPlace pass_stars(const PathPattern *pattern, PatternPlace place)
{
    for (unsigned i = 0; i < pattern->len; i++)
        if (place >> i & 1 && !pattern->parts[i])
            place |= 2ULL << i;
    return place;
}

PatternPlace path_pattern_start(const PathPattern *pattern)
{
    return pass_stars(pattern, 1);
}

PatternPlace path_pattern_enter(const PathPattern *pattern, PatternPlace place, const char *folder)
{
    PatternPlace next = 0;
    for (unsigned i = 0; i + 1 < pattern->len; i++) {
        if (!(place >> i & 1))
            continue;
        if (!pattern->parts[i])
            next |= 1ULL << i;
        else if (part_matches(pattern, i, folder))
            next |= 2ULL << i;
    }
    return pass_stars(pattern, next);
}

bool path_pattern_takes(const PathPattern *pattern, PatternPlace place, const char *file)
{
    unsigned last = pattern->len - 1;
    return place >> last & 1 && part_matches(pattern, last, file);
}
