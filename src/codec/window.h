/* The unit of work: 1,024 consecutive documents of a segment. Columns are cut at the same places,
 * so a window's values are one block. A document is window * WINDOW_DOCS + offset. */
#pragma once
#include "base/str.h"

enum { WINDOW_SHIFT = 10, WINDOW_DOCS = 1 << WINDOW_SHIFT, WINDOW_WORDS = WINDOW_DOCS / 64 };

/* Beyond every window, document and ordinal. */
#define NO_WINDOW UINT32_MAX
#define NO_DOC UINT32_MAX

typedef struct WindowBits {
    uint64_t words[WINDOW_WORDS];
} WindowBits;

static inline uint32_t window_of(uint32_t doc)
{
    return doc >> WINDOW_SHIFT;
}

static inline uint32_t window_offset(uint32_t doc)
{
    return doc & (WINDOW_DOCS - 1);
}

static inline uint32_t window_base(uint32_t window)
{
    return window << WINDOW_SHIFT;
}

static inline uint32_t window_count(uint32_t doc_count)
{
    return (uint32_t)DIV_CEIL((uint64_t)doc_count, WINDOW_DOCS);
}

static inline bool window_has(const WindowBits *bits, uint32_t offset)
{
    return bits->words[offset / 64] >> (offset % 64) & 1;
}

static inline void window_add(WindowBits *bits, uint32_t offset)
{
    bits->words[offset / 64] |= 1ULL << (offset % 64);
}

/* Adds the offsets [from, end). */
static inline void window_add_range(WindowBits *bits, uint32_t from, uint32_t end)
{
    for (; from < end; from = (from | 63) + 1)
        bits->words[from / 64] |= ~0ULL >> (64 - MIN(end - from, 64U)) << from % 64;
}

static inline void window_remove(WindowBits *bits, uint32_t offset)
{
    bits->words[offset / 64] &= ~(1ULL << (offset % 64));
}

/* In halves, which become vector stores. gcc clears a whole one with the far slower `rep stos`. */
static inline void window_clear(WindowBits *bits)
{
    memset(bits->words, 0, sizeof *bits / 2);
    memset(bits->words + WINDOW_WORDS / 2, 0, sizeof *bits / 2);
}

/* Sets the first `count` bits and clears the rest. */
static inline void window_fill(WindowBits *bits, uint32_t count)
{
    memset(bits->words, 0xff, sizeof *bits / 2);
    memset(bits->words + WINDOW_WORDS / 2, 0xff, sizeof *bits / 2);
    for (uint32_t i = count / 64; i < WINDOW_WORDS; i++)
        bits->words[i] = i == count / 64 ? (1ULL << (count % 64)) - 1 : 0;
}

static inline void window_and(WindowBits *bits, const WindowBits *other)
{
    for (int i = 0; i < WINDOW_WORDS; i++)
        bits->words[i] &= other->words[i];
}

static inline void window_or(WindowBits *bits, const WindowBits *other)
{
    for (int i = 0; i < WINDOW_WORDS; i++)
        bits->words[i] |= other->words[i];
}

static inline void window_and_not(WindowBits *bits, const WindowBits *other)
{
    for (int i = 0; i < WINDOW_WORDS; i++)
        bits->words[i] &= ~other->words[i];
}

static inline bool window_is_empty(const WindowBits *bits)
{
    uint64_t any = 0;
    for (int i = 0; i < WINDOW_WORDS; i++)
        any |= bits->words[i];
    return any == 0;
}

static inline uint32_t window_population(const WindowBits *bits)
{
    uint32_t count = 0;
    for (int i = 0; i < WINDOW_WORDS; i++)
        count += (uint32_t)__builtin_popcountll(bits->words[i]);
    return count;
}

/* The first set offset at or after `from`, or WINDOW_DOCS. */
static inline uint32_t window_next(const WindowBits *bits, uint32_t from)
{
    for (uint32_t i = from / 64; i < WINDOW_WORDS; i++) {
        uint64_t word = bits->words[i] & (i == from / 64 ? ~0ULL << (from % 64) : ~0ULL);
        if (word)
            return i * 64 + (uint32_t)__builtin_ctzll(word);
    }
    return WINDOW_DOCS;
}

#define WINDOW_FOR_EACH(offset, bits)                                  \
    for (uint32_t offset = window_next(bits, 0); offset < WINDOW_DOCS; \
         offset = window_next(bits, offset + 1))

/* Room for a window's offsets, and for the vector stores that overshoot them. */
enum { WINDOW_OFFSETS_MAX = WINDOW_DOCS + 64 };

/* Lists the set offsets in order and returns their number. Much faster than WINDOW_FOR_EACH. */
uint32_t window_list(const WindowBits *bits, uint16_t offsets[WINDOW_OFFSETS_MAX]);

/* 0, 1, 2, ...: the offsets of a whole window. */
extern const uint16_t window_all_offsets[WINDOW_OFFSETS_MAX];

/* Gives the nth set offset of `places` the nth bit of `dense`, which has a word to spare after the
 * last bit used, and narrows `bits` to the offsets that get a one. */
void window_and_spread(WindowBits *bits, const WindowBits *places, const uint64_t *dense);

/* The reverse: each offset of `bits`, all of which are among `places`, becomes its rank there. */
void window_rank(WindowBits *bits, const WindowBits *places);
/* Offsets may repeat, and never descend. */
void window_from_list(WindowBits *bits, const uint16_t *offsets, uint32_t count);

/* The 64 bits of `words` from bit `start` on. Reads the word after that bit's too. */
static inline uint64_t bits_from(const uint64_t *words, uint32_t start)
{
    return words[start / 64] >> (start % 64) | words[start / 64 + 1] << 1 << (63 - start % 64);
}

/* The first bit in [from, end) that is `set`, or `end`. */
static inline uint32_t bits_next(const uint64_t *words, uint32_t from, uint32_t end, bool set)
{
    for (; from < end; from = (from | 63) + 1) {
        uint64_t word = (set ? words[from / 64] : ~words[from / 64]) >> from % 64;
        if (word)
            return MIN(from + (uint32_t)__builtin_ctzll(word), end);
    }
    return end;
}

/* Some documents of one window. */
typedef struct DocBatch {
    uint32_t window;
    uint32_t count;
    /* Never descending. They repeat only where `bits` is NULL: under a bucket aggregation a
     * document stands once for each of its buckets, and `count` may then pass WINDOW_DOCS. */
    const uint16_t *offsets;
    const WindowBits *bits; /* The same documents; may be NULL. */
    bool whole;             /* Every document of the window, once: offsets[i] is i. */
} DocBatch;
