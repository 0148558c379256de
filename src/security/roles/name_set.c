#include "security/roles/name_set.h"
#include "codec/pattern/regexp.h"
#include <glib.h>

enum { MAX_STATES = 2000 };

static bool has_char(Str text, char c)
{
    return str_find(text, c) != STR_NOT_FOUND;
}

static bool is_regexp(Str pattern)
{
    return str_starts_with(pattern, STR("/"));
}

static bool is_glob(Str pattern)
{
    return !is_regexp(pattern) && !has_char(pattern, '?') && !has_char(pattern, '\\');
}

bool name_pattern_is_literal(Str pattern)
{
    return is_glob(pattern) && !has_char(pattern, '*');
}

static void put_wildcards(Str pattern, Buf *out)
{
    for (size_t i = 0; i < pattern.len; i++) {
        char c = pattern.ptr[i];
        if (c == '*' || c == '?') {
            buf_append_str(out, c == '*' ? STR(".*") : STR("."));
            continue;
        }
        if (c == '\\' && i + 1 < pattern.len)
            c = pattern.ptr[++i];
        if (g_ascii_ispunct(c))
            buf_append_char(out, '\\');
        buf_append_char(out, c);
    }
}

static Str regexp_within(Str pattern)
{
    return str_slice(pattern, 1, pattern.len - 1);
}

void name_pattern_put_regexp(Str pattern, Buf *out)
{
    buf_append_char(out, '(');
    if (is_regexp(pattern))
        buf_append_str(out, regexp_within(pattern));
    else
        put_wildcards(pattern, out);
    buf_append_char(out, ')');
}

/* Only the table is kept, not all that its making took. */
static const Automaton *compile(Str pattern, Arena *arena, Error *err)
{
    Arena *scratch = arena_create_child(arena);
    Buf wildcards = {0};
    if (!is_regexp(pattern))
        put_wildcards(pattern, &wildcards);
    const Automaton *made =
        regexp_compile(scratch, is_regexp(pattern) ? regexp_within(pattern) : buf_str(&wildcards),
                       (RegexpOptions){REGEXP_ALL, false, MAX_STATES}, err);
    Automaton *kept = made ? arena_copy(arena, made, sizeof *made) : NULL;
    if (kept) {
        kept->next = arena_copy(arena, made->next,
                                sizeof *made->next * made->state_count * made->class_count);
        kept->verdicts = arena_copy(arena, made->verdicts, made->state_count);
    }
    buf_free(&wildcards);
    arena_free(scratch);
    return kept;
}

bool name_set_add(NameSet *set, Str pattern, Arena *arena, Error *err)
{
    if (pattern.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a name pattern must not be empty");
    if (is_regexp(pattern) && (pattern.len < 2 || !str_ends_with(pattern, STR("/"))))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "invalid pattern [%.*s]: one that opens with '/' is a regular expression, "
                         "and must end with '/'",
                         STR_ARG(pattern));
    vec_push(arena, &set->patterns, pattern);
    if (name_pattern_is_literal(pattern)) {
        str_map_put(arena, &set->names, pattern, (void *)pattern.ptr);
    } else if (is_glob(pattern)) {
        vec_push(arena, &set->globs, pattern);
    } else {
        const Automaton *automaton = compile(pattern, arena, err);
        if (!automaton)
            return error_wrap(err, ERR_ILLEGAL_ARGUMENT, "invalid pattern [%.*s]: %s",
                              STR_ARG(pattern), err->reason);
        vec_push(arena, &set->automata, automaton);
    }
    return true;
}

static bool matches_a_glob(const NameSet *set, Str text)
{
    VEC_FOR_EACH(glob, &set->globs)
        if (str_matches_glob(text, *glob))
            return true;
    return false;
}

bool name_set_has(const NameSet *set, Str name)
{
    if (matches_a_glob(set, name) || str_map_get(&set->names, name))
        return true;
    VEC_FOR_EACH(automaton, &set->automata) {
        size_t read = 0;
        if (automaton_run(*automaton, name, &read) != STATE_REJECTS)
            return true;
    }
    return false;
}

bool name_set_plainly_covers(const NameSet *set, Str pattern)
{
    if (name_pattern_is_literal(pattern))
        return name_set_has(set, pattern);
    VEC_FOR_EACH(own, &set->patterns)
        if (str_equals(*own, pattern))
            return true;
    /* Only a star matches a star. */
    return matches_a_glob(set, is_glob(pattern) ? pattern : STR("*"));
}

bool name_is_restricted(Str name)
{
    return str_starts_with(name, STR(".tasks")) || str_starts_with(name, STR(".connector-notes"));
}

bool pattern_reaches_restricted(Str pattern)
{
    return !str_is(pattern, "*") && (str_matches_glob(STR(".tasks"), pattern) ||
                                     str_matches_glob(STR(".connector-notes"), pattern));
}
