#include "query/weight/term_walk.h"
#include "query/weight/filters.h"

/* Stepping over this many rejected terms costs about as much as a seek. */
enum { STEPS_BEFORE_SEEK = 8, NEAR_STEPS_BEFORE_SEEK = 2 };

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

/* `read` is the length of what an automaton took of the dead term. */
static bool seek_past(TermWalk *walk, Str term, size_t read)
{
    const TermShape *shape = walk->shape;
    size_t len = shape->automaton ? read + 1 : term.len + levenshtein_skip_room(shape->near);
    vec_reserve(walk->arena, &walk->target, len);
    char *target = walk->target.items;
    bool more = shape->automaton
                    ? automaton_skip_ahead(shape->automaton, memcpy(target, term.ptr, len), &len)
                    : levenshtein_skip_ahead(shape->near, term, target, &len);
    return more && terms_seek_ceiling(walk->cursor, (Str){target, len});
}

bool term_walk_next(TermWalk *walk, Error *err)
{
    const TermShape *shape = walk->shape;
    if (!shape->automaton && !shape->near)
        return next_in_range(walk, err);
    unsigned patience = shape->automaton ? STEPS_BEFORE_SEEK : NEAR_STEPS_BEFORE_SEEK;
    unsigned refused = walk->visited ? 0 : patience;
    for (bool more = terms_next(walk->cursor); more && count_visit(walk, err);) {
        Str term = terms_term(walk->cursor);
        size_t read = 0;
        bool dead;
        if (shape->automaton) {
            if (automaton_run(shape->automaton, term, &read) != STATE_REJECTS)
                return true;
            dead = read < term.len;
        } else {
            LevenshteinRun run = levenshtein_run(shape->near, term);
            if ((walk->edits = run.edits) != LEVENSHTEIN_TOO_FAR)
                return true;
            dead = run.dead;
        }
        refused = dead ? refused + 1 : 0;
        more = refused < patience ? terms_next(walk->cursor) : seek_past(walk, term, read);
        refused = refused < patience ? refused : 0;
    }
    return false;
}
