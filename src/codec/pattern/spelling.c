#include "codec/pattern/spelling.h"
#include "codec/pattern/levenshtein.h"

enum { NAME_MAX_BYTES = 100 };

const char *spelling_hint(Arena *arena, Str given, const char *names)
{
    if (given.len > NAME_MAX_BYTES || !str_is_utf8(given))
        return "";
    unsigned allowed = (unsigned)MIN(given.len / 2, LEVENSHTEIN_MAX_EDITS), least = allowed + 1;
    const Levenshtein *automaton = levenshtein_create(arena, given, allowed, 0, true);
    Str nearest = STR_NONE;
    for (Str rest = str_from(names), name; str_split_next(&rest, ' ', &name);) {
        unsigned edits = levenshtein_run(automaton, name).edits;
        if (edits < least) {
            least = edits;
            nearest = name;
        }
    }
    return nearest.len ? arena_format(arena, " did you mean [%.*s]?", STR_ARG(nearest)).ptr : "";
}
