/* Filters a block by a range, which is turned into a range of codes so that no key is decoded. */
#include "codec/number/layout.h"
#include <math.h>

/* The least integer that a mapping of real numbers takes to `key` or above. */
static int64_t integer_ceiling(const NumberHead *head, int64_t key)
{
    if (key <= key_from_double(-INFINITY))
        return INT64_MIN / 2;
    if (key > key_from_double(INFINITY))
        return INT64_MAX / 2;
    double value = key_to_double(key);
    if (head->mapping == MAPPING_FLOAT_BITS) {
        int64_t nearest = float_to_sortable((float)value);
        return nearest + (mapped_key(head, nearest) < key);
    }
    /* Rounding leaves the guess a few steps off at most. */
    int64_t limit = decimal_limit(head->mapping);
    double guess = value * power_of_ten(head->exponent);
    int64_t integer = (int64_t)MAX(MIN(guess, (double)limit), (double)-limit);
    while (integer > -limit && mapped_key(head, integer - 1) >= key)
        integer--;
    while (integer < limit && mapped_key(head, integer) < key)
        integer++;
    return integer;
}

/* False when no code is in the range. */
static bool wide_code_range(const NumberHead *head, KeyRange range, uint64_t *min, uint64_t *max)
{
    if (head->mapping != MAPPING_IDENTITY) {
        range.min = integer_ceiling(head, range.min);
        range.max = range.max == INT64_MAX ? INT64_MAX : integer_ceiling(head, range.max + 1) - 1;
    }
    if (range.max < head->base)
        return false;
    uint64_t low = range.min > head->base ? (uint64_t)range.min - (uint64_t)head->base : 0;
    uint64_t high = (uint64_t)range.max - (uint64_t)head->base;
    if (head->step != 1) {
        low = low / head->step + (low % head->step != 0);
        high /= head->step;
    }
    *min = low;
    *max = high;
    return low <= high;
}

/* False when no code of 32 bits is in the range. */
static bool code_range(const NumberHead *head, KeyRange range, uint32_t *min, uint32_t *max)
{
    uint64_t low, high;
    if (!wide_code_range(head, range, &low, &high) || low > UINT32_MAX)
        return false;
    *min = (uint32_t)low;
    *max = (uint32_t)MIN(high, UINT32_MAX);
    return true;
}

/* The high halves of wide codes decide, but for the few that equal those of the range's ends. */
static void keep_by_high_halves(NumberBlock block, KeyRange range, uint64_t *mask)
{
    const NumberHead *head = block.head;
    size_t words = DIV_CEIL(head->count, 64);
    uint64_t low, high, inside[CHUNK_VALUES / 64] = {0};
    if (!wide_code_range(head, range, &low, &high)) {
        memset(mask, 0, words * sizeof *mask);
        return;
    }
    Packed halves = {block.payload + shape_prefix_size(head), head->bits};
    uint32_t first = (uint32_t)(low >> 32), last = (uint32_t)(high >> 32);
    packed_keep_range(halves, head->count, first, last, mask);
    if (head->count % 64)
        mask[words - 1] &= (1ULL << head->count % 64) - 1;
    if (last - first >= 2) {
        memcpy(inside, mask, words * sizeof *mask);
        packed_keep_range(halves, head->count, first + 1, last - 1, inside);
    }
    for (uint32_t i = 0; i < words; i++) {
        for (uint64_t unsure = mask[i] & ~inside[i]; unsure; unsure &= unsure - 1) {
            int64_t key = number_block_get(block, i * 64 + (uint32_t)__builtin_ctzll(unsure));
            if (key < range.min || key > range.max)
                mask[i] ^= unsure & -unsure;
        }
    }
}

/* Keys that crowd into a few high halves, as skewed ones do, are better decoded all at once. */
static bool high_halves_differ(NumberBlock block)
{
    const NumberHead *head = block.head;
    if (head->shape != SHAPE_WIDE || head->mapping != MAPPING_IDENTITY || head->exception_count ||
        head->count < 64 || head->count > CHUNK_VALUES)
        return false;
    Packed halves = {block.payload + shape_prefix_size(head), head->bits};
    bool differ = true;
    for (uint32_t i = 0; i < 8; i++)
        differ &= packed_get(halves, i) != packed_get(halves, i + 1);
    return differ && head->bits >= 8;
}

SIMD_CLONES static void keep_keys(const int64_t *keys, uint32_t count, KeyRange range,
                                  uint64_t *mask)
{
    for (uint32_t base = 0; base < count; base += 64) {
        uint64_t kept = 0, end = MIN(count - base, 64);
        for (uint64_t i = 0; i < end; i++)
            kept |= (uint64_t)((keys[base + i] >= range.min) & (keys[base + i] <= range.max)) << i;
        mask[base / 64] &= kept;
    }
}

void number_block_keep_range(NumberBlock block, KeyRange range, uint64_t *mask)
{
    const NumberHead *head = block.head;
    if (high_halves_differ(block)) {
        keep_by_high_halves(block, range, mask);
        return;
    }
    bool by_keys = is_beyond_codes(head);
    uint32_t min = 0, max = 0;
    if (!by_keys && !code_range(head, range, &min, &max)) {
        memset(mask, 0, DIV_CEIL(head->count, 64) * sizeof *mask);
        return;
    }
    if (!by_keys && head->shape == SHAPE_FRAME) {
        packed_keep_range((Packed){block.payload, head->bits}, head->count, min, max, mask);
        return;
    }
    NumberSelection all = {.count = head->count};
    for (uint32_t start = 0; start < all.count; start += CHUNK_VALUES) {
        uint32_t count = MIN(all.count - start, CHUNK_VALUES);
        if (by_keys) {
            _Alignas(64) int64_t keys[CHUNK_VALUES];
            number_read_chunk(block, all, start, count, keys);
            keep_keys(keys, count, range, mask + start / 64);
        } else {
            CodeChunk chunk;
            number_read_codes(block, all, start, count, chunk.codes);
            packed_keep_range((Packed){(const uint8_t *)chunk.codes, 32}, count, min, max,
                              mask + start / 64);
        }
    }
}
