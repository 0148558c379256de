#include "segment/terms/packing.h"
#include "codec/simd.h"

#ifdef SIMD_X86
#include <immintrin.h>

/* Eight values take `width` whole bytes, so one set of shuffles serves a whole group. */
typedef struct Unpacker {
    __m256i low_word, high_word, low_shift, high_shift, mask;
} Unpacker;

TARGET_AVX2 static inline Unpacker unpacker_for(unsigned width)
{
    __m256i bit =
        _mm256_madd_epi16(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)width));
    __m256i word = _mm256_srli_epi32(bit, 5);
    __m256i shift = _mm256_and_si256(bit, _mm256_set1_epi32(31));
    return (Unpacker){word, _mm256_add_epi32(word, _mm256_set1_epi32(1)), shift,
                      _mm256_sub_epi32(_mm256_set1_epi32(32), shift),
                      _mm256_set1_epi32((int)_bzhi_u32(UINT32_MAX, width))};
}

TARGET_AVX2 static inline __m256i unpack_eight(const Unpacker *with, const uint8_t *data)
{
    __m256i words = _mm256_loadu_si256((const __m256i_u *)data);
    __m256i low = _mm256_permutevar8x32_epi32(words, with->low_word);
    __m256i high = _mm256_permutevar8x32_epi32(words, with->high_word);
    return _mm256_and_si256(_mm256_or_si256(_mm256_srlv_epi32(low, with->low_shift),
                                            _mm256_sllv_epi32(high, with->high_shift)),
                            with->mask);
}

TARGET_AVX2 static inline void unpack_avx2(const uint8_t *data, unsigned width, uint32_t count,
                                           uint32_t add, uint32_t *out)
{
    Unpacker with = unpacker_for(width);
    for (uint32_t i = 0; i < count; i += 8, data += width)
        _mm256_storeu_si256((__m256i_u *)(out + i), _mm256_add_epi32(unpack_eight(&with, data),
                                                                     _mm256_set1_epi32((int)add)));
}

TARGET_AVX2 static void run_unpack_avx2(Run run, uint32_t add, uint32_t *out)
{
    for (uint32_t i = 0; i < run.count; i += RUN_GROUP) {
        unsigned width = run.widths[i / RUN_GROUP];
        unpack_avx2(run.group_data, width, MIN(run.count - i, RUN_GROUP), add, out + i);
        run.group_data += (size_t)width * (RUN_GROUP / 8);
    }
}

TARGET_AVX2 static void prefix_sums_avx2(uint32_t *values, uint32_t count, uint32_t base)
{
    __m256i total = _mm256_set1_epi32((int)base);
    for (uint32_t i = 0; i < count; i += 8) {
        __m256i sums = _mm256_loadu_si256((const __m256i_u *)(values + i));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 4));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
        __m256i halves = _mm256_shuffle_epi32(sums, 0xff);
        sums = _mm256_add_epi32(sums, _mm256_permute2x128_si256(halves, halves, 0x08));
        _mm256_storeu_si256((__m256i_u *)(values + i), _mm256_add_epi32(sums, total));
        total = _mm256_add_epi32(total, _mm256_permutevar8x32_epi32(sums, _mm256_set1_epi32(7)));
    }
}
#endif

static uint64_t least_of(const uint64_t *values, uint32_t count)
{
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < count; i++)
        least = MIN(least, values[i]);
    return least;
}

static unsigned width_above(const uint64_t *values, uint32_t count, uint64_t least)
{
    uint64_t any = 0;
    for (uint32_t i = 0; i < count; i++)
        any |= values[i] - least;
    return bitpack_width(any);
}

unsigned frame_width(const uint64_t *values, uint32_t count)
{
    return width_above(values, count, least_of(values, count));
}

void frame_put(Buf *out, const uint64_t *values, uint32_t count)
{
    if (count == 0)
        return;
    uint64_t least = least_of(values, count);
    unsigned width = width_above(values, count, least);
    wire_put_varint(out, least);
    buf_append_char(out, (char)width);
    BitWriter bits = bits_append(out, count, width);
    for (uint32_t i = 0; width && i < count; i++)
        bits_put(&bits, values[i] - least, width);
}

void frame_unpack(const Frame *frame, uint32_t count, uint32_t *out)
{
#ifdef SIMD_X86
    if (simd_level >= SIMD_AVX2) {
        unpack_avx2(frame->data, frame->width, count, (uint32_t)frame->least, out);
        return;
    }
#endif
    for (uint32_t i = 0; i < count; i++)
        out[i] = (uint32_t)frame_get(frame, i);
}

void run_put(Buf *out, const uint32_t *values, size_t count)
{
    size_t groups = DIV_CEIL(count, RUN_GROUP);
    size_t widths_at = out->len;
    buf_reserve(out, groups);
    out->len += groups;
    for (size_t group = 0; group < groups; group++, values += RUN_GROUP) {
        size_t len = MIN(count - group * RUN_GROUP, RUN_GROUP);
        uint32_t any = 0;
        for (size_t i = 0; i < len; i++)
            any |= values[i];
        unsigned width = bitpack_width(any);
        out->data[widths_at + group] = (char)width;
        BitWriter bits = bits_append(out, len, width);
        for (size_t i = 0; width && i < len; i++)
            bits_put(&bits, values[i], width);
    }
}

Run run_open(WireReader *in, uint32_t count)
{
    size_t groups = DIV_CEIL((size_t)count, RUN_GROUP);
    Run run = {.widths = in->at, .count = count};
    wire_get_bytes(in, groups);
    run.group_data = in->at;
    if (in->failed || count == 0)
        return run;

    size_t total_width = 0;
    uint8_t last = run.widths[groups - 1], widest = last;
    for (size_t i = 0; i + 1 < groups; i++) {
        total_width += run.widths[i];
        widest = MAX(widest, run.widths[i]);
    }
    in->failed |= widest > 32;
    wire_get_bytes(in,
                   total_width * (RUN_GROUP / 8) + bits_size((count - 1) % RUN_GROUP + 1, last));
    return run;
}

void run_unpack(const Run *run, uint32_t add, uint32_t *out)
{
    Run cursor = *run;
    run_rewind(&cursor);
#ifdef SIMD_X86
    if (simd_level >= SIMD_AVX2) {
        run_unpack_avx2(cursor, add, out);
        return;
    }
#endif
    for (uint32_t i = 0; i < run->count; i++)
        out[i] = run_get(&cursor, i) + add;
}

void run_unpack_sums(const Run *run, uint32_t base, uint32_t *out)
{
    run_unpack(run, 1, out);
#ifdef SIMD_X86
    if (simd_level >= SIMD_AVX2) {
        prefix_sums_avx2(out, run->count, base);
        return;
    }
#endif
    for (uint32_t i = 0; i < run->count; i++)
        out[i] = base += out[i];
}
