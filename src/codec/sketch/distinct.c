#include "codec/sketch/distinct.h"
#include "base/hash.h"
#include <math.h>

enum { FIRST_SLOT_BITS = 2, RANKS = 64 };

static const char label[] = "distinct values";

static size_t set_room(unsigned slot_bits)
{
    return ((size_t)3 << slot_bits) / 4;
}

static size_t exact_limit(unsigned precision)
{
    return set_room(precision - 2);
}

static size_t slot_count(const DistinctSketch *sketch)
{
    return sketch->slots ? (size_t)1 << sketch->slot_bits : 0;
}

uint8_t distinct_precision_for(int64_t threshold)
{
    uint8_t precision = DISTINCT_MIN_PRECISION;
    while (precision < DISTINCT_MAX_PRECISION && (int64_t)exact_limit(precision) < threshold)
        precision++;
    return precision;
}

/* Returns how many of `hashes` it took: it stops at a new one for which there is no room. */
static size_t add_to_set(DistinctSketch *sketch, const uint64_t *hashes, size_t count)
{
    /* Users can choose values by their hashes, but not by this. */
    uint64_t scatter = hash_table_seed() | 1;
    size_t mask = slot_count(sketch) - 1, room = set_room(sketch->slot_bits), i = 0;
    for (; i < count; i++) {
        uint64_t hash = hashes[i];
        size_t at = hash * scatter >> (64 - sketch->slot_bits);
        while (sketch->slots[at] != hash && sketch->slots[at])
            at = (at + 1) & mask;
        if (hash ? sketch->slots[at] != 0 : sketch->has_zero)
            continue;
        if (sketch->count == room)
            break;
        sketch->slots[at] = hash;
        sketch->has_zero |= hash == 0;
        sketch->count++;
    }
    return i;
}

static bool add_members(DistinctSketch *sketch, const DistinctSketch *set, Arena *arena, Error *err)
{
    uint64_t members[256];
    size_t len = 0;
    if (set->has_zero)
        members[len++] = 0;
    for (size_t i = 0, slots = slot_count(set); i < slots; i++) {
        members[len] = set->slots[i];
        len += set->slots[i] != 0;
        if (len < COUNT_OF(members))
            continue;
        if (!distinct_add(sketch, members, len, arena, err))
            return false;
        len = 0;
    }
    return distinct_add(sketch, members, len, arena, err);
}

bool distinct_expect(DistinctSketch *sketch, size_t count, Arena *arena, Error *err)
{
    if (sketch->estimating || count <= (sketch->slots ? set_room(sketch->slot_bits) : 0))
        return true;
    DistinctSketch grown = {.precision = sketch->precision, .slot_bits = FIRST_SLOT_BITS};
    grown.estimating = count > exact_limit(grown.precision);
    while (!grown.estimating && set_room(grown.slot_bits) < count)
        grown.slot_bits++;
    size_t size =
        grown.estimating ? (size_t)1 << grown.precision : sizeof *grown.slots << grown.slot_bits;
    grown.slots = arena_try_alloc(arena, size, label, err);
    if (!grown.slots || !add_members(&grown, sketch, arena, err))
        return false;
    *sketch = grown;
    return true;
}

SIMD_CLONES static void add_to_registers(uint8_t *registers, unsigned precision,
                                         const uint64_t *hashes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        distinct_add_to_registers(registers, precision, hashes[i]);
}

bool distinct_add(DistinctSketch *sketch, const uint64_t *hashes, size_t count, Arena *arena,
                  Error *err)
{
    while (count > 0 && !sketch->estimating) {
        size_t taken = sketch->slots ? add_to_set(sketch, hashes, count) : 0;
        hashes += taken;
        count -= taken;
        if (count > 0 && !distinct_expect(sketch, sketch->count + 1, arena, err))
            return false;
    }
    if (count > 0)
        add_to_registers(sketch->registers, sketch->precision, hashes, count);
    return true;
}

bool distinct_merge(DistinctSketch *sketch, const DistinctSketch *other, Arena *arena, Error *err)
{
    if (!sketch->slots && other->slots && !other->estimating) {
        size_t size = sizeof *other->slots << other->slot_bits;
        uint64_t *slots = arena_try_alloc_raw(arena, size, label, err);
        if (!slots)
            return false;
        *sketch = *other;
        sketch->slots = memcpy(slots, other->slots, size);
        return true;
    }
    if (!distinct_expect(sketch, other->estimating ? SIZE_MAX : other->count, arena, err))
        return false;
    if (!other->estimating)
        return add_members(sketch, other, arena, err);
    uint8_t *registers = sketch->registers;
    const uint8_t *others = other->registers;
    for (size_t i = 0, count = (size_t)1 << sketch->precision; i < count; i++)
        registers[i] = MAX(registers[i], others[i]);
    return true;
}

/* The share of empty registers, corrected for the hashes that they would have shown. */
static double empty_weight(double share)
{
    double total = share, before, factor = 1;
    do {
        before = total;
        share *= share;
        total += share * factor;
        factor *= 2;
    } while (total != before);
    return total;
}

/* Ertl's estimator (2017), which is unbiased at small counts without tables of corrections. Its
 * term for saturated registers is left out: no index comes near 2^46 values. */
int64_t distinct_count(const DistinctSketch *sketch)
{
    if (!sketch->estimating)
        return sketch->count;
    size_t registers = (size_t)1 << sketch->precision;
    uint32_t with_rank[4][RANKS] = {{0}};
    for (size_t i = 0; i < registers; i++)
        with_rank[i % 4][sketch->registers[i] % RANKS]++;
    double weight = 0, size = (double)registers;
    for (int rank = RANKS - 1; rank >= 0; rank--) {
        double count =
            with_rank[0][rank] + with_rank[1][rank] + with_rank[2][rank] + with_rank[3][rank];
        weight = rank ? (weight + count) / 2 : weight + size * empty_weight(count / size);
    }
    double estimate = fmin(size * size / (2 * M_LN2) / weight, 0x1p62);
    return MAX(llround(estimate), (int64_t)exact_limit(sketch->precision) + 1);
}
