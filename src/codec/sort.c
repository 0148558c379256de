#include "codec/sort.h"
#include <string.h>

enum { INSERTION_MAX = 40, WIDE_DIGITS_FROM = 1024, NARROW_DIGIT = 8, WIDE_DIGIT = 11 };

/* A record is `words` words, of which the first is its key. Both sorts inline these with a
 * constant, so that a record moves in one instruction. */
#define SPECIALIZED static inline __attribute__((always_inline))

SPECIALIZED void insertion_sort(int64_t *records, size_t count, size_t words, unsigned shift)
{
    for (size_t i = 1; i < count; i++) {
        int64_t held[2];
        memcpy(held, records + i * words, words * sizeof *held);
        size_t at = i;
        for (; at > 0 && records[(at - 1) * words] >> shift > held[0] >> shift; at--)
            memcpy(records + at * words, records + (at - 1) * words, words * sizeof *held);
        memcpy(records + at * words, held, words * sizeof *held);
    }
}

SPECIALIZED void radix_pass(const int64_t *from, int64_t *to, size_t count, size_t words,
                            uint64_t least, unsigned low, unsigned bits)
{
    size_t starts[1 << WIDE_DIGIT];
    uint64_t mask = (1ULL << bits) - 1;
    memset(starts, 0, sizeof *starts << bits);
    for (size_t i = 0; i < count; i++)
        starts[((uint64_t)from[i * words] - least) >> low & mask]++;
    for (size_t digit = 0, total = 0; digit <= mask; digit++) {
        size_t here = starts[digit];
        starts[digit] = total;
        total += here;
    }
    for (size_t i = 0; i < count; i++) {
        size_t at = starts[((uint64_t)from[i * words] - least) >> low & mask]++;
        memcpy(to + at * words, from + i * words, words * sizeof *to);
    }
}

SPECIALIZED void sort_records(int64_t *records, size_t count, size_t words, unsigned shift,
                              int64_t *scratch)
{
    if (count <= INSERTION_MAX) {
        insertion_sort(records, count, words, shift);
        return;
    }
    int64_t min = records[0], max = records[0], differing = 0, descents = 0;
    for (size_t i = 1; i < count; i++) {
        int64_t key = records[i * words];
        min = MIN(min, key);
        max = MAX(max, key);
        differing |= key ^ records[0];
        descents |= key >> shift < records[(i - 1) * words] >> shift;
    }
    if (!descents)
        return;
    unsigned low = shift + (unsigned)__builtin_ctzll((uint64_t)differing >> shift);
    uint64_t least = (uint64_t)min >> low << low;
    unsigned high = 64 - (unsigned)__builtin_clzll((uint64_t)max - least);
    unsigned digit = count < WIDE_DIGITS_FROM ? NARROW_DIGIT : WIDE_DIGIT;
    unsigned passes = DIV_CEIL(high - low, digit), bits = DIV_CEIL(high - low, passes);

    int64_t *from = records, *to = scratch;
    for (; low < high; low += bits) {
        radix_pass(from, to, count, words, least, low, bits);
        int64_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != records)
        memcpy(records, from, count * words * sizeof *records);
}

SIMD_CLONES void sort_keys(int64_t *keys, size_t count, unsigned shift, int64_t *scratch)
{
    sort_records(keys, count, 1, shift, scratch);
}

void sort_keyed_items(KeyedItem *items, size_t count, unsigned shift, KeyedItem *scratch)
{
    sort_records((int64_t *)items, count, 2, shift, (int64_t *)scratch);
}
