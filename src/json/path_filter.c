#include "json/path_filter.h"
#include "base/vec.h"

typedef struct Part {
    Str glob;
    bool any_depth; /* `**` */
    bool last;
    bool excludes;
} Part;

struct PathFilter {
    Arena *arena;
    VEC(Part) parts;
    bool has_includes;
    size_t words;       /* In a set of parts. */
    VEC(uint64_t) sets; /* For each depth, the parts that the next key may match. */
};

/* Splits at the dots that no backslash precedes. */
static void add_pattern(PathFilter *filter, Str pattern)
{
    bool excludes = str_starts_with(pattern, STR("-"));
    pattern = str_skip(pattern, excludes);
    if (pattern.len == 0)
        return;
    filter->has_includes |= !excludes;
    char *text = arena_alloc_raw(filter->arena, pattern.len);
    size_t len = 0;
    for (size_t at = 0; at <= pattern.len; at++) {
        if (at < pattern.len && pattern.ptr[at] != '.') {
            at += str_starts_with(str_skip(pattern, at), STR("\\."));
            text[len++] = pattern.ptr[at];
            continue;
        }
        Str glob = {text, len};
        vec_push(filter->arena, &filter->parts,
                 (Part){glob, str_is(glob, "**"), at == pattern.len, excludes});
        text += len;
        len = 0;
    }
}

/* `**` may stand for no key at all, so the part after it is due as well. */
static void make_due(const PathFilter *filter, uint64_t *set, size_t at)
{
    for (; !(set[at / 64] >> (at % 64) & 1); at++) {
        set[at / 64] |= 1ULL << (at % 64);
        if (!filter->parts.items[at].any_depth || filter->parts.items[at].last)
            break;
    }
}

PathFilter *path_filter_create(Arena *arena, StrList patterns)
{
    PathFilter *filter = arena_new(arena, PathFilter);
    filter->arena = arena;
    VEC_FOR_EACH(pattern, &patterns)
        add_pattern(filter, *pattern);
    filter->words = DIV_CEIL(filter->parts.len, 64);
    vec_reserve(arena, &filter->sets, filter->words);
    for (size_t at = 0; at < filter->parts.len; at++)
        if (at == 0 || filter->parts.items[at - 1].last)
            make_due(filter, filter->sets.items, at);
    return filter;
}

PathFate path_filter_root(const PathFilter *filter)
{
    return filter->has_includes ? PATH_UNDECIDED : PATH_SHOWN;
}

PathFate path_filter_step(PathFilter *filter, size_t depth, PathFate parent, Str key)
{
    size_t words = filter->words;
    if (words == 0)
        return parent;
    vec_reserve(filter->arena, &filter->sets, (depth + 2) * words);
    uint64_t *due = filter->sets.items + depth * words, *next = due + words;
    memset(next, 0, words * sizeof *next);
    bool shown = parent == PATH_SHOWN, leads_on = false;
    for (size_t word = 0; word < words; word++) {
        for (uint64_t bits = due[word]; bits; bits &= bits - 1) {
            size_t at = word * 64 + (size_t)__builtin_ctzll(bits);
            const Part *part = &filter->parts.items[at];
            if ((shown && !part->excludes) || !str_matches_glob(key, part->glob))
                continue;
            if (part->last && part->excludes)
                return PATH_DROPPED;
            shown |= part->last;
            leads_on |= !part->excludes;
            if (!part->last)
                make_due(filter, next, part->any_depth ? at : at + 1);
        }
    }
    return shown ? PATH_SHOWN : leads_on ? PATH_UNDECIDED : PATH_DROPPED;
}
