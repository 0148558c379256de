/* The strings within two edits of a word, counted in characters. The automaton is never built: a
 * state is the three rows of the edit table's diagonal band, as bits, so it is ready at once for a
 * word of any length. It is constant, and may be shared between threads. */
#pragma once
#include "base/arena.h"

enum { LEVENSHTEIN_MAX_EDITS = 2, LEVENSHTEIN_TOO_FAR = LEVENSHTEIN_MAX_EDITS + 1 };

typedef struct Levenshtein {
    Str word;
    Str prefix; /* Of the word. No edit may touch it. */
    unsigned max_edits;
    bool transpositions; /* Swapping two neighbours is one edit. */
    uint32_t word_length;
    const uint32_t *chars; /* Those after the prefix, with padding on both sides. */
    uint32_t char_count;
} Levenshtein;

const Levenshtein *levenshtein_create(Arena *arena, Str word, unsigned max_edits,
                                      size_t prefix_length, bool transpositions);

typedef struct LevenshteinRun {
    unsigned edits; /* LEVENSHTEIN_TOO_FAR if there are more than `max_edits`. */
    /* The least edits to any beginning of the text, and the bytes of the shortest such. */
    unsigned prefix_edits;
    size_t prefix_len;
    bool dead; /* No text that begins like this one is near enough. */
} LevenshteinRun;

LevenshteinRun levenshtein_run(const Levenshtein *automaton, Str text);

/* For one text after another: keeps the states along the last, for the beginning that the next
 * shares with it. Serves one thread. */
typedef struct LevenshteinTrail LevenshteinTrail;

/* No text may have more than `max_len` bytes. */
LevenshteinTrail *levenshtein_trail_create(Arena *arena, const Levenshtein *automaton,
                                           size_t max_len);
/* The `edits` and `dead` of a run. */
unsigned levenshtein_follow(LevenshteinTrail *trail, Str text, bool *dead);

/* What a skip may write beyond the length of its text. */
static inline size_t levenshtein_skip_room(const Levenshtein *automaton)
{
    return automaton->prefix.len + 4;
}

/* For a dead `text`, the last one followed: writes a greater string, such that all between the two
 * are dead. False when all greater ones are. */
bool levenshtein_skip_ahead(const LevenshteinTrail *trail, Str text, char *out, size_t *len);

/* 1 for the word itself, less with each edit, and the more so the shorter the two words are. */
float levenshtein_similarity(const Levenshtein *automaton, Str text, unsigned edits);
