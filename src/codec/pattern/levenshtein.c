#include "codec/pattern/levenshtein.h"
#include <unicode/utf8.h>

/* Bit b of a row stands for `read + b - CENTRE` characters of the word. */
enum { BAND = 8, CENTRE = 3, PADDING = 2 * BAND, LAST_CHAR = 0x10ffff };
#define NO_CHAR UINT32_MAX

typedef struct State {
    uint32_t read;
    uint32_t rows[LEVENSHTEIN_MAX_EDITS + 1]; /* By the number of edits. */
    uint32_t swaps[LEVENSHTEIN_MAX_EDITS];    /* Where the last character may begin a swap. */
} State;

static inline uint32_t next_char(Str text, size_t *at)
{
    UChar32 c;
    size_t i = *at;
    U8_NEXT_OR_FFFD((const uint8_t *)text.ptr, i, text.len, c);
    *at = i;
    return (uint32_t)c;
}

static uint32_t char_count(Str text)
{
    uint32_t count = 0;
    for (size_t at = 0; at < text.len; count++)
        next_char(text, &at);
    return count;
}

const Levenshtein *levenshtein_create(Arena *arena, Str word, unsigned max_edits,
                                      size_t prefix_length, bool transpositions)
{
    Levenshtein *automaton = arena_new(arena, Levenshtein);
    size_t at = 0, size = (word.len + PADDING) * sizeof(uint32_t);
    for (size_t i = 0; i < prefix_length && at < word.len; i++)
        next_char(word, &at);
    uint32_t *chars = memset(arena_alloc_raw(arena, size), 0xff, size);
    *automaton = (Levenshtein){.word = word,
                               .prefix = str_slice(word, 0, at),
                               .max_edits = MIN(max_edits, LEVENSHTEIN_MAX_EDITS),
                               .transpositions = transpositions,
                               .word_length = char_count(word),
                               .chars = chars};
    while (at < word.len)
        chars[CENTRE + automaton->char_count++] = next_char(word, &at);
    return automaton;
}

/* The bits that do not stand beyond the word's end. */
static inline uint32_t inside(const Levenshtein *automaton, uint32_t read)
{
    return (2u << MIN(automaton->char_count + CENTRE - read, BAND - 1)) - 1;
}

static inline State start(const Levenshtein *automaton)
{
    uint32_t valid = inside(automaton, 0);
    return (State){.rows = {1 << CENTRE, 3 << CENTRE & valid, 7 << CENTRE & valid}};
}

static inline uint32_t places_of(const Levenshtein *automaton, const State *state, uint32_t c)
{
    const uint32_t *band = automaton->chars + state->read;
    uint32_t places = 0;
    for (unsigned bit = 0; bit < BAND; bit++)
        places |= (uint32_t)(band[bit] == c) << bit;
    return places;
}

static inline State step(const Levenshtein *automaton, const State *state, uint32_t places)
{
    State next = {.read = state->read + 1, .rows = {state->rows[0] & places}};
    uint32_t valid = inside(automaton, next.read);
    for (unsigned edits = 1; edits <= LEVENSHTEIN_MAX_EDITS; edits++) {
        uint32_t fewer = state->rows[edits - 1];
        uint32_t matched = state->rows[edits] & places, replaced = fewer, inserted = fewer >> 1;
        uint32_t deleted = next.rows[edits - 1] << 1,
                 swapped = state->swaps[edits - 1] & places << 1;
        next.rows[edits] = (matched | replaced | inserted | deleted | swapped) & valid;
        next.swaps[edits - 1] = automaton->transpositions ? fewer & places >> 1 : 0;
    }
    return next;
}

static inline bool is_alive(const Levenshtein *automaton, const State *state)
{
    return state->rows[automaton->max_edits] != 0;
}

static inline unsigned edits_at(const Levenshtein *automaton, const State *state)
{
    uint32_t end = automaton->char_count + CENTRE - state->read;
    for (unsigned edits = 0; end < BAND && edits <= automaton->max_edits; edits++)
        if (state->rows[edits] >> end & 1)
            return edits;
    return LEVENSHTEIN_TOO_FAR;
}

LevenshteinRun levenshtein_run(const Levenshtein *automaton, Str text)
{
    LevenshteinRun run = {LEVENSHTEIN_TOO_FAR, LEVENSHTEIN_TOO_FAR, 0, false};
    if (!str_starts_with(text, automaton->prefix)) {
        run.dead = !str_starts_with(automaton->prefix, text);
        return run;
    }
    State state = start(automaton);
    for (size_t at = automaton->prefix.len; is_alive(automaton, &state);) {
        unsigned edits = edits_at(automaton, &state);
        if (edits < run.prefix_edits) {
            run.prefix_edits = edits;
            run.prefix_len = at;
        }
        if (at == text.len) {
            run.edits = edits;
            return run;
        }
        state = step(automaton, &state, places_of(automaton, &state, next_char(text, &at)));
    }
    run.dead = true;
    return run;
}

/* The least character above `c` that leads on. */
static uint32_t next_viable(const Levenshtein *automaton, const State *state, uint32_t c)
{
    unsigned edits = automaton->max_edits;
    if (edits && state->rows[edits - 1])
        return c < LAST_CHAR ? c + 1 : NO_CHAR;
    uint32_t least = NO_CHAR,
             wanted = state->rows[edits] | (edits ? state->swaps[edits - 1] >> 1 : 0);
    for (; wanted; wanted &= wanted - 1) {
        uint32_t own = automaton->chars[state->read + (uint32_t)__builtin_ctz(wanted)];
        if (own > c)
            least = MIN(least, own);
    }
    return least;
}

/* A character of the text, where it ends, and the state after it. */
typedef struct Stop {
    State state;
    uint32_t c, end;
} Stop;

struct LevenshteinTrail {
    const Levenshtein *automaton;
    uint32_t last; /* The first stop stands for the prefix. Only the last can be dead. */
    Stop stops[];
};

LevenshteinTrail *levenshtein_trail_create(Arena *arena, const Levenshtein *automaton,
                                           size_t max_len)
{
    size_t stops = MIN(max_len, (size_t)automaton->char_count) + LEVENSHTEIN_TOO_FAR + 1;
    LevenshteinTrail *trail = arena_alloc_raw(arena, sizeof *trail + stops * sizeof(Stop));
    trail->automaton = automaton;
    trail->last = 0;
    trail->stops[0] = (Stop){.state = start(automaton), .end = (uint32_t)automaton->prefix.len};
    return trail;
}

unsigned levenshtein_follow(LevenshteinTrail *trail, Str text, bool *dead)
{
    const Levenshtein *automaton = trail->automaton;
    if (automaton->prefix.len && !str_starts_with(text, automaton->prefix)) {
        *dead = !str_starts_with(automaton->prefix, text);
        return LEVENSHTEIN_TOO_FAR;
    }
    Stop *stop = trail->stops;
    const Stop *known = stop + trail->last;
    for (size_t at = stop->end; at < text.len && is_alive(automaton, &stop->state); stop++) {
        uint32_t c = next_char(text, &at);
        if (stop >= known || stop[1].c != c) {
            stop[1].state = step(automaton, &stop->state, places_of(automaton, &stop->state, c));
            stop[1].c = c;
            known = stop;
        }
        stop[1].end = (uint32_t)at;
    }
    trail->last = (uint32_t)(stop - trail->stops);
    *dead = !is_alive(automaton, &stop->state);
    return *dead ? LEVENSHTEIN_TOO_FAR : edits_at(automaton, &stop->state);
}

bool levenshtein_skip_ahead(const LevenshteinTrail *trail, Str text, char *out, size_t *len)
{
    Str prefix = trail->automaton->prefix;
    if (prefix.len && !str_starts_with(text, prefix)) {
        memcpy(out, prefix.ptr, *len = prefix.len);
        return str_compare(text, prefix) < 0;
    }
    /* The last place at which a greater character leads on gives the least string. */
    uint32_t best = NO_CHAR;
    const Stop *stop = trail->stops + trail->last;
    for (; best == NO_CHAR && stop > trail->stops; stop--)
        best = next_viable(trail->automaton, &stop[-1].state, stop->c);
    if (best == NO_CHAR)
        return false;
    size_t kept = stop->end;
    memcpy(out, text.ptr, kept);
    U8_APPEND_UNSAFE((uint8_t *)out, kept, best);
    *len = kept;
    /* Malformed text does not sort as its characters do. */
    if (stop[1].c >= 0x80 && str_compare((Str){out, kept}, text) <= 0) {
        memcpy(out, text.ptr, text.len);
        out[text.len] = 0;
        *len = text.len + 1;
    }
    return true;
}

float levenshtein_similarity(const Levenshtein *automaton, Str text, unsigned edits)
{
    if (edits == 0)
        return 1;
    return 1.0f - (float)edits / (float)MIN(char_count(text), automaton->word_length);
}
