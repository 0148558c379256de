/* Regular expressions in Lucene's syntax, which match a whole term. */
#pragma once
#include "codec/automaton.h"

/* Operators that are plain characters unless their flag is set. */
typedef enum RegexpFlag {
    REGEXP_INTERSECTION = 1, /* a&b */
    REGEXP_COMPLEMENT = 2,   /* ~a */
    REGEXP_EMPTY = 4,        /* # */
    REGEXP_ANYSTRING = 8,    /* @ */
    REGEXP_INTERVAL = 32,    /* <1-100> */
    REGEXP_ALL = 0xff,
} RegexpFlag;

typedef struct RegexpOptions {
    unsigned flags;
    bool ignore_case;    /* Of single characters, but not of ranges. */
    uint32_t max_states; /* Of the automaton. */
} RegexpOptions;

#define REGEXP_DEFAULTS ((RegexpOptions){REGEXP_ALL, false, AUTOMATON_MAX_STATES})

/* Reads names such as `COMPLEMENT|INTERVAL`. */
bool regexp_read_flags(Str names, unsigned *flags, Error *err);
/* Refuses bad syntax, and a pattern that passes a limit, with ERR_ILLEGAL_ARGUMENT. */
const Automaton *regexp_compile(Arena *arena, Str pattern, RegexpOptions options, Error *err);
