#include "query/weight/term_walk.h"
#include "query/weight/filters.h"

/* Stepping over this many rejected terms costs about as much as a seek. */
enum { STEPS_BEFORE_SEEK = 4 };

TermRange prefix_range(Arena *arena, Str prefix)
{
    TermRange range = term_range_of(prefix);
    size_t len = prefix.len;
    while (len > 0 && (uint8_t)prefix.ptr[len - 1] == 0xff)
        len--;
    char *upper = len ? arena_copy(arena, prefix.ptr, len) : NULL;
    if (upper)
        upper[len - 1] = (char)((uint8_t)upper[len - 1] + 1);
    range.include_upper = false;
    range.upper = (Str){upper, len};
    return range;
}

static bool count_visit(TermWalk *walk, Error *err)
{
    walk->failed = ++walk->visited % TERMS_PER_CHECK == 0 && !task_check(walk->task, err);
    return !walk->failed;
}

static bool next_in_range(TermWalk *walk, Error *err)
{
    const TermRange *range = &walk->shape->range;
    TermsCursor *cursor = walk->cursor;
    bool seek = walk->visited == 0 && range->lower.ptr;
    bool more = seek ? terms_seek_ceiling(cursor, range->lower) : terms_next(cursor);
    if (more && seek && !range->include_lower && str_equals(terms_term(cursor), range->lower))
        more = terms_next(cursor);
    return more && count_visit(walk, err) &&
           (!range->upper.ptr ||
            str_compare(terms_term(cursor), range->upper) < range->include_upper);
}

static bool next_accepted(TermWalk *walk, Error *err)
{
    const Automaton *automaton = walk->shape->automaton;
    TermsCursor *cursor = walk->cursor;
    if (!walk->target) {
        walk->target = arena_alloc_raw(walk->arena, terms_max_len(cursor) + 1);
        walk->states = arena_alloc_raw(walk->arena, (terms_max_len(cursor) + 1) * sizeof(uint16_t));
    }
    unsigned refused = walk->visited ? 0 : STEPS_BEFORE_SEEK;
    for (bool more = terms_next(cursor); more && count_visit(walk, err);) {
        Str term = terms_term(cursor);
        size_t shared = terms_shared_len(cursor);
        walk->read = MIN(walk->read, shared);
        if (automaton_resume(automaton, term, walk->states, &walk->read) != STATE_REJECTS)
            return true;
        refused = walk->read < term.len ? refused + 1 : 0;
        if (refused == 0 && !automaton->ends_anyhow) {
            more = terms_next_ending(cursor, automaton->endings);
            walk->read = 0;
            continue;
        }
        if (refused < STEPS_BEFORE_SEEK) {
            more = terms_next(cursor);
            continue;
        }
        size_t len = walk->read + 1;
        more = automaton_skip_ahead(automaton, memcpy(walk->target, term.ptr, len), &len) &&
               terms_seek_onward(cursor, (Str){walk->target, len});
        walk->read = refused = 0;
    }
    return false;
}

static bool next_near(TermWalk *walk, Error *err)
{
    const Levenshtein *near = walk->shape->near;
    TermsCursor *cursor = walk->cursor;
    if (!walk->target) {
        walk->target =
            arena_alloc_raw(walk->arena, terms_max_len(cursor) + levenshtein_skip_room(near));
        walk->trail = levenshtein_trail_create(walk->arena, near, terms_max_len(cursor));
    }
    for (bool more = terms_next(cursor); more && count_visit(walk, err);) {
        Str term = terms_term(cursor);
        bool dead;
        if ((walk->edits = levenshtein_follow(walk->trail, term, &dead)) != LEVENSHTEIN_TOO_FAR)
            return true;
        size_t len;
        more = dead ? levenshtein_skip_ahead(walk->trail, term, walk->target, &len) &&
                          terms_seek_onward(cursor, (Str){walk->target, len})
                    : terms_next(cursor);
    }
    return false;
}

bool term_walk_next(TermWalk *walk, Error *err)
{
    return walk->shape->automaton ? next_accepted(walk, err)
           : walk->shape->near    ? next_near(walk, err)
                                  : next_in_range(walk, err);
}
