#include "segment/terms/positions.h"
#include "codec/window.h"

enum { CHUNK_GAPS = 1024 };

typedef struct Shape {
    uint32_t least;
    unsigned width;
    uint64_t high_bits; /* 0 for no highs. */
} Shape;

SIMD_CLONES static Shape choose_shape(const uint32_t *gaps, size_t count)
{
    uint32_t least = UINT32_MAX, most = 0;
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, gaps[i]);
        most = MAX(most, gaps[i]);
        sum += gaps[i];
    }
    /* Taking it off saves about least / mean bits a gap, and costs a byte. */
    if (count * least <= 8 * (sum / count))
        least = 0;
    Shape frame = {least, bitpack_width(most - least), 0};
    Shape rice = {least, bitpack_width((sum / count - least) / 2), count};
    for (size_t i = 0; i < count; i++)
        rice.high_bits += (gaps[i] - least) >> rice.width;
    /* A frame is read faster, so it may be a little larger. */
    uint64_t rice_size = packed_size(count, rice.width) + packed_size(rice.high_bits, 1);
    return rice_size + count / 32 < packed_size(count, frame.width) ? rice : frame;
}

static void put_lows(Buf *out, const uint32_t *gaps, size_t count, Shape shape)
{
    uint32_t lows[CHUNK_GAPS], mask = packed_max(shape.width);
    for (size_t at = 0; at < count; at += CHUNK_GAPS) {
        size_t len = MIN(count - at, CHUNK_GAPS);
        for (size_t i = 0; i < len; i++)
            lows[i] = (gaps[at + i] - shape.least) & mask;
        packed_append(out, lows, len, shape.width);
    }
}

SIMD_CLONES static void put_highs(Buf *out, const uint32_t *gaps, size_t count, Shape shape)
{
    size_t size = packed_size(shape.high_bits, 1), room = size + sizeof(uint64_t);
    LooseU64 *words = memset(buf_reserve(out, room), 0, room);
    /* The word stays in a register, since reloading each store would be the slowest step. */
    uint64_t word = 0;
    for (size_t i = 0, bit = 0, previous = 0; i < count; i++, bit++) {
        bit += (gaps[i] - shape.least) >> shape.width;
        word = (word & (0 - (uint64_t)(bit / 64 == previous))) | 1ULL << (bit % 64);
        previous = bit / 64;
        words[previous] = word;
    }
    out->len += size;
}

void positions_put(Buf *out, const uint32_t *gaps, size_t count)
{
    if (count == 0)
        return;
    Shape shape = choose_shape(gaps, count);
    buf_append_char(out, (char)(shape.width | (shape.least ? POSITIONS_HAVE_LEAST : 0) |
                                (shape.high_bits ? POSITIONS_HAVE_HIGHS : 0)));
    if (shape.least)
        wire_put_varint(out, shape.least);
    put_lows(out, gaps, count, shape);
    if (shape.high_bits)
        put_highs(out, gaps, count, shape);
}

bool positions_open(Positions *positions, Str bytes, uint32_t count)
{
    WireReader in = wire_reader(bytes);
    unsigned header = (unsigned)wire_get_fixed(&in, 1), width = header & POSITIONS_WIDTH_MASK;
    uint32_t least = header & POSITIONS_HAVE_LEAST ? (uint32_t)wire_get_varint(&in) : 0;
    *positions = (Positions){.count = count, .least = least, .lows = {in.at, width}};
    wire_get_bytes(&in, packed_size(count, width));
    if (in.failed || !(header & POSITIONS_HAVE_HIGHS))
        return !in.failed && width <= 32;
    size_t size = (size_t)(in.end - in.at);
    positions->highs = (const LooseU64 *)in.at;
    positions->high_words = DIV_CEIL(size, sizeof(uint64_t));
    return width < 32 && count <= 8 * size;
}

/* The highs of the gaps up to a 1 bit add up to the 0 bits before it. */
SIMD_CLONES static void add_high_sums(uint32_t *restrict sums, const uint16_t *ones, uint32_t count,
                                      uint32_t zeros_before, unsigned width)
{
    for (uint32_t i = 0; i < count; i++)
        sums[i] += (zeros_before + ones[i] - i) << width;
}

SIMD_CLONES static void add_highs(uint32_t *restrict gaps, const uint16_t *ones, uint32_t count,
                                  uint32_t carried_zeros, unsigned width)
{
    gaps[0] += (carried_zeros + ones[0]) << width;
    for (size_t i = 1; i < count; i++)
        gaps[i] += (uint32_t)(ones[i] - ones[i - 1] - 1) << width;
}

/* Adds the highs, or their running sums, to `values`. */
static bool unpack_highs(const Positions *positions, uint32_t *values, bool summed)
{
    uint32_t done = 0, after_last_one = 0;
    for (size_t word = 0; done < positions->count; word += WINDOW_WORDS) {
        if (word >= positions->high_words)
            return false;
        WindowBits bits;
        uint16_t ones[WINDOW_OFFSETS_MAX];
        memcpy(&bits, positions->highs + word, sizeof bits);
        uint32_t listed = window_list(&bits, ones), count = MIN(listed, positions->count - done);
        uint32_t first_bit = (uint32_t)(word * 64);
        if (count == 0)
            continue;
        if (summed)
            add_high_sums(values + done, ones, count, first_bit - done, positions->lows.bits);
        else
            add_highs(values + done, ones, count, first_bit - after_last_one, positions->lows.bits);
        after_last_one = first_bit + ones[count - 1] + 1;
        done += count;
    }
    return true;
}

bool positions_unpack_gaps(const Positions *positions, uint32_t *gaps)
{
    Frame lows = {positions->lows.bytes, positions->least, positions->lows.bits};
    frame_unpack(&lows, positions->count, gaps);
    return !positions->highs || unpack_highs(positions, gaps, false);
}

bool positions_unpack_sums(const Positions *positions, uint32_t *sums)
{
    packed_unpack(positions->lows, positions->count, sums);
    running_sums(sums, positions->count, 0, positions->least);
    return !positions->highs || unpack_highs(positions, sums, true);
}

/* The place of the 1 bit that has `rank` others below it. */
static inline unsigned select_one(uint64_t word, unsigned rank)
{
    unsigned place = 0;
    for (unsigned half = 32; half > 0; half /= 2) {
        unsigned below = (unsigned)__builtin_popcountll(word >> place & ((1ULL << half) - 1));
        unsigned beyond = 0 - (unsigned)(rank >= below);
        rank -= below & beyond;
        place += half & beyond;
    }
    return place;
}

/* The bit after the highs of the first `count` gaps; beyond all words if there are too few. */
static inline size_t skip_highs(Positions *positions, uint32_t count)
{
    if (count == 0)
        return 0;
    bool goes_on = count > positions->ones_before;
    uint64_t ones = goes_on ? positions->ones_before : 0;
    for (size_t word = goes_on ? positions->word : 0; word < positions->high_words; word++) {
        uint64_t bits = positions->highs[word], own = (uint64_t)__builtin_popcountll(bits);
        if (ones + own >= count) {
            positions->word = word;
            positions->ones_before = ones;
            return word * 64 + select_one(bits, (unsigned)(count - ones - 1)) + 1;
        }
        ones += own;
    }
    return positions->high_words * 64;
}

bool positions_read(Positions *positions, uint32_t from, uint32_t to, uint32_t *out)
{
    Packed lows = positions->lows;
    uint32_t sum = 0, least = positions->least;
    if (!positions->highs) {
        for (uint32_t i = from; i < to; i++)
            *out++ = sum += least + packed_get(lows, i);
        return true;
    }
    size_t start = skip_highs(positions, from), word = start / 64;
    uint64_t bits = positions->highs[word] >> (start % 64) << (start % 64);
    for (uint32_t i = from; i < to; i++, start++, bits &= bits - 1) {
        for (; UNLIKELY(!bits); bits = positions->highs[word])
            if (++word >= positions->high_words)
                return false;
        sum += least + packed_get(lows, i);
        *out++ = sum + ((uint32_t)(word * 64 + (size_t)__builtin_ctzll(bits) - start) << lows.bits);
    }
    return word < positions->high_words;
}
