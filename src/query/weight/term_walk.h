/* The terms of a dictionary that have a shape, in order. The walk seeks past every run of terms
 * whose beginning the shape refuses. */
#pragma once
#include "base/task.h"
#include "codec/automaton.h"
#include "codec/pattern/levenshtein.h"
#include "mapping/field.h"
#include "segment/terms/terms.h"

/* The first of the three that is set. */
typedef struct TermShape {
    const Automaton *automaton;
    const Levenshtein *near;
    TermRange range;
    StrList literals; /* Optional: all that the automaton accepts has them, ASCII case aside. */
} TermShape;

/* Starts zeroed but for the first four. The cursor is before the first term. */
typedef struct TermWalk {
    const TermShape *shape;
    TermsCursor *cursor;
    Task *task;
    Arena *arena;
    unsigned edits; /* To the present term. */
    bool failed;
    size_t visited;
    char *target; /* Of a seek. */
    /* Along the present term, of which an automaton has `read` so many bytes. */
    LevenshteinTrail *trail;
    uint16_t *states;
    size_t read;
} TermWalk;

/* Puts the cursor on the next such term. False at the end, and when it has `failed`. */
bool term_walk_next(TermWalk *walk, Error *err);

TermRange prefix_range(Arena *arena, Str prefix);
