/* Finite automata over bytes. A pattern is compiled into an Nfa, which is then made deterministic.
 * The result is constant, and may be shared between threads. */
#pragma once
#include "base/vec.h"

typedef struct NfaEdge {
    uint32_t to;
    uint8_t low, high; /* Takes one byte between them; none at all if low > high. */
} NfaEdge;

typedef struct NfaState {
    VEC(NfaEdge) edges;
    bool accepts;
} NfaState;

/* Starts zeroed but for `arena`. The first state added is the start. */
typedef struct Nfa {
    Arena *arena;
    VEC(NfaState) states;
} Nfa;

uint32_t nfa_add_state(Nfa *nfa);
void nfa_add_bytes(Nfa *nfa, uint32_t from, uint32_t to, uint8_t low, uint8_t high);
void nfa_add_epsilon(Nfa *nfa, uint32_t from, uint32_t to);
/* Any one character of valid UTF-8. */
void nfa_add_any_char(Nfa *nfa, uint32_t from, uint32_t to);
/* One character from `first` to `last`. */
void nfa_add_chars(Nfa *nfa, uint32_t from, uint32_t to, uint32_t first, uint32_t last);

/* The strings of `len` bytes from `low` to `high`, whose bytes after the first lie between `least`
 * and `most`. */
typedef struct ByteSpan {
    const char *low, *high;
    size_t len;
    uint8_t least, most;
} ByteSpan;

void nfa_add_span(Nfa *nfa, uint32_t from, uint32_t to, ByteSpan span);

enum { AUTOMATON_MAX_STATES = 10000, AUTOMATON_DEAD = 0, AUTOMATON_START = 1 };

typedef enum StateVerdict {
    STATE_REJECTS,
    STATE_ACCEPTS,
    STATE_ACCEPTS_ALL, /* Whatever follows. */
} StateVerdict;

typedef struct Automaton {
    uint8_t classes[256]; /* Bytes of one class are adjacent and behave alike. */
    uint32_t class_count, state_count;
    const uint16_t *next;    /* By state, then class. */
    const uint8_t *verdicts; /* A StateVerdict for each state. */
    /* By byte: bit 0 if it can be the last of an accepted string, bit 1 if the one before that. */
    uint8_t endings[256];
    bool ends_anyhow; /* The endings rule out too little to be worth a look. */
} Automaton;

/* Refuses a pattern that needs too many states or too much work. The result is in the Nfa's arena.
 */
const Automaton *automaton_determinize(const Nfa *nfa, Error *err);
/* The same under another limit, which is lowered to what a state's 16 bits can number. */
const Automaton *automaton_determinize_within(const Nfa *nfa, uint32_t max_states, Error *err);

static inline uint32_t automaton_step(const Automaton *automaton, uint32_t state, char byte)
{
    return automaton->next[state * automaton->class_count + automaton->classes[(uint8_t)byte]];
}

/* Reads `text` until the outcome is certain. `read` counts the bytes that led there, without one
 * that leads to the dead state. */
StateVerdict automaton_run(const Automaton *automaton, Str text, size_t *read);
/* The same for one text after another. `trail` has room for one more state than `text` has bytes.
 * `read` comes in as a number of bytes that the run before read, and that this text begins with. */
StateVerdict automaton_resume(const Automaton *automaton, Str text, uint16_t *trail, size_t *read);
/* For a `prefix` that leads to the dead state at its last byte: rewrites it into the least greater
 * string that does not, which is no longer. False when there is none. */
bool automaton_skip_ahead(const Automaton *automaton, char *prefix, size_t *len);
