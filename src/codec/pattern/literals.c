#include "codec/pattern/literals.h"

typedef struct Runs {
    Arena *arena;
    VEC(Str) done;
    char *start, *end; /* Of the present run. */
} Runs;

static Runs runs_begin(Arena *arena, Str pattern)
{
    char *room = arena_alloc_raw(arena, pattern.len + 1);
    return (Runs){.arena = arena, .start = room, .end = room};
}

static void end_run(Runs *runs)
{
    if (runs->end > runs->start)
        vec_push(runs->arena, &runs->done, (Str){runs->start, (size_t)(runs->end - runs->start)});
    runs->start = runs->end;
}

StrList wildcard_literals(Arena *arena, Str pattern)
{
    Runs runs = runs_begin(arena, pattern);
    for (size_t i = 0; i < pattern.len; i++) {
        char byte = pattern.ptr[i];
        if (byte == '*' || byte == '?')
            end_run(&runs);
        else
            *runs.end++ = pattern.ptr[byte == '\\' && i + 1 < pattern.len ? ++i : i];
    }
    end_run(&runs);
    return (StrList){runs.done.items, runs.done.len};
}

static bool is_among(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

static bool next_is_among(Str pattern, size_t at, const char *set)
{
    return at + 1 < pattern.len && is_among(pattern.ptr[at + 1], set);
}

/* Moves from a `[` to its `]`. False where a `]` may be a member instead. */
static bool pass_class(Str pattern, size_t *at)
{
    for (; *at < pattern.len && pattern.ptr[*at] != ']'; ++*at) {
        if (pattern.ptr[*at] == '\\')
            ++*at;
        else if (is_among(pattern.ptr[*at], "[^-") && next_is_among(pattern, *at, "]"))
            return false;
    }
    return true;
}

static void drop_last_char(Runs *runs)
{
    while (runs->end > runs->start && utf8_continues(*--runs->end))
        continue;
}

/* Takes only the plain characters outside all groups that nothing repeats. */
StrList regexp_literals(Arena *arena, Str pattern)
{
    Runs runs = runs_begin(arena, pattern);
    size_t depth = 0;
    for (size_t i = 0; i < pattern.len; i++) {
        char byte = pattern.ptr[i];
        bool escapes =
            byte == '\\' && next_is_among(pattern, i, "!\"#$%&'()*+,-./:;<=>?@[\\]^_{|}~");
        if (escapes || !is_among(byte, "\\.#@?*+{}[()|&~\"<")) {
            i += escapes;
            if (depth == 0)
                *runs.end++ = pattern.ptr[i];
            continue;
        }
        if (is_among(byte, "&~\"<") || (is_among(byte, "|)") && depth == 0) ||
            (byte == '|' && next_is_among(pattern, i, ")")) ||
            (byte == '[' && !pass_class(pattern, &i)))
            return (StrList){0};
        if (is_among(byte, "?*+{"))
            drop_last_char(&runs);
        end_run(&runs);
        depth += (size_t)(byte == '(') - (size_t)(byte == ')');
        i += byte == '\\';
        while (byte == '{' && next_is_among(pattern, i, "0123456789,"))
            i++;
    }
    end_run(&runs);
    return (StrList){runs.done.items, runs.done.len};
}
