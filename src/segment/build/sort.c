#include "segment/build/sort.h"
#include "base/memory.h"
#include "base/vec.h"
#include "segment/terms/bits.h"

enum { INSERTION_MAX = 24, RADIX_BITS_MAX = 11, KEY_BYTES = 7 };

static void insertion_sort(SortItem *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        SortItem item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

/* A radix sort from the top, each level over just the range that its keys span. */
void sort_items(SortItem *items, SortItem *scratch, size_t count)
{
    if (count <= INSERTION_MAX) {
        insertion_sort(items, count);
        return;
    }
    uint64_t least = items[0].key, most = least;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        sorted &= items[i].key >= most;
        least = MIN(least, items[i].key);
        most = MAX(most, items[i].key);
    }
    if (sorted)
        return;

    unsigned span = bitpack_width(most - least), bits = MIN(bitpack_width(count), RADIX_BITS_MAX);
    unsigned shift = span > bits ? span - bits : 0;
    size_t buckets = ((most - least) >> shift) + 1;
    size_t next[buckets];
    memset(next, 0, sizeof next);
    for (size_t i = 0; i < count; i++)
        next[(items[i].key - least) >> shift]++;
    for (size_t bucket = 0, start = 0; bucket < buckets; bucket++) {
        size_t size = next[bucket];
        next[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        scratch[next[(items[i].key - least) >> shift]++] = items[i];
    memcpy(items, scratch, count * sizeof *items);
    for (size_t bucket = 0, start = 0; shift > 0 && bucket < buckets; start = next[bucket++])
        if (next[bucket] - start > 1)
            sort_items(items + start, scratch, next[bucket] - start);
}

/* Seven bytes of the term, then how many it has left: equal keys that end below 8 are equal terms.
 */
static inline uint64_t key_at(const char *text, const size_t *ends, uint32_t term, size_t depth)
{
    size_t start = (term ? ends[term - 1] : 0) + depth, left = ends[term] - start;
    uint64_t bytes = __builtin_bswap64(*(const LooseU64 *)(text + start));
    return (bytes & ~(UINT64_MAX >> (8 * MIN(left, KEY_BYTES)))) | MIN(left, KEY_BYTES + 1);
}

/* Terms that agree in their first `depth` bytes. */
typedef struct Tie {
    uint32_t start, count, depth;
} Tie;

SortItem *sort_terms(const char *text, const size_t *ends, uint32_t count)
{
    SortItem *all = memory_alloc(count * sizeof *all);
    SortItem *scratch = memory_alloc(count * sizeof *all);
    for (uint32_t i = 0; i < count; i++)
        all[i] = (SortItem){.value = i};

    VEC(Tie) ties = {0};
    for (Tie tie = {.count = count};; tie = ties.items[--ties.len]) {
        SortItem *items = all + tie.start;
        for (uint32_t i = 0; i < tie.count; i++)
            items[i].key = key_at(text, ends, items[i].value, tie.depth);
        sort_items(items, scratch, tie.count);
        for (uint32_t start = 0, end; start < tie.count; start = end) {
            uint64_t key = items[start].key;
            bool whole = (uint8_t)key <= KEY_BYTES;
            for (end = start + 1; end < tie.count && items[end].key == key; end++)
                items[end].mark = whole;
            if (!whole && end - start > 1)
                vec_push(NULL, &ties, (Tie){tie.start + start, end - start, tie.depth + KEY_BYTES});
        }
        if (ties.len == 0)
            break;
    }
    free(ties.items);
    free(scratch);
    return all;
}
