#include "segment/terms/run.h"

TermRun term_run_find(const Terms *terms, Str prefix, Arena *arena)
{
    if (!terms || prefix.len == 0)
        return (TermRun){prefix, 0, terms ? terms->count : 0};
    TermsCursor *cursor = terms_cursor_create(arena);
    terms_cursor_bind(cursor, terms);
    char *beyond = arena_copy(arena, prefix.ptr, prefix.len);
    beyond[prefix.len - 1]++;
    uint32_t first = terms_rank(cursor, prefix);
    uint32_t end = terms_rank(cursor, (Str){beyond, prefix.len});
    return (TermRun){prefix, first, MAX(first, end) - first};
}

Str term_with_prefix(Str prefix, Str term, Arena *arena)
{
    if (prefix.len == 0)
        return term;
    char *whole = memcpy(arena_alloc_raw(arena, prefix.len + term.len), prefix.ptr, prefix.len);
    if (term.len)
        memcpy(whole + prefix.len, term.ptr, term.len);
    return (Str){whole, prefix.len + term.len};
}
