#include "segment/terms/packing.h"
#include "codec/simd.h"

#ifdef SIMD_X86
#include "codec/packed_avx512.h"

/* The run's sixteen values from `start` on. `bytes` moves from each vector to the next. */
TARGET_AVX512 static inline __m512i next_of_run(const Run *run, uint32_t start,
                                                const uint8_t **bytes)
{
    Packed packed = {*bytes, run->widths[start / RUN_GROUP]};
    Shuffle512 shuffle = shuffle512(packed.bits);
    *bytes = packed_skip(packed, 16).bytes;
    return load512(&shuffle, packed, 0);
}

TARGET_AVX512 static void unpack_avx512(Run run, uint32_t add, uint32_t *out)
{
    run_rewind(&run);
    for (uint32_t i = 0; i < run.count; i += 16)
        _mm512_storeu_si512(out + i, _mm512_add_epi32(next_of_run(&run, i, &run.group_data),
                                                      _mm512_set1_epi32((int)add)));
}

TARGET_AVX512 static void unpack_sums_avx512(Run run, uint32_t base, uint32_t *out)
{
    __m512i total = _mm512_set1_epi32((int)base), zero = _mm512_setzero_si512();
    run_rewind(&run);
    for (uint32_t i = 0; i < run.count; i += 16) {
        __m512i sums = next_of_run(&run, i, &run.group_data);
        sums = _mm512_add_epi32(sums, _mm512_set1_epi32(1));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 15));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 14));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 12));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 8));
        _mm512_storeu_si512(out + i, _mm512_add_epi32(sums, total));
        total = _mm512_add_epi32(total, _mm512_permutexvar_epi32(_mm512_set1_epi32(15), sums));
    }
}

TARGET_AVX2 static void prefix_sums_avx2(uint32_t *values, uint32_t count, uint32_t base,
                                         uint32_t step)
{
    __m256i total = _mm256_set1_epi32((int)base);
    for (uint32_t i = 0; i < count; i += 8) {
        __m256i sums = _mm256_loadu_si256((const __m256i_u *)(values + i));
        sums = _mm256_add_epi32(sums, _mm256_set1_epi32((int)step));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 4));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
        __m256i halves = _mm256_shuffle_epi32(sums, 0xff);
        sums = _mm256_add_epi32(sums, _mm256_permute2x128_si256(halves, halves, 0x08));
        _mm256_storeu_si256((__m256i_u *)(values + i), _mm256_add_epi32(sums, total));
        total = _mm256_add_epi32(total, _mm256_permutevar8x32_epi32(sums, _mm256_set1_epi32(7)));
    }
}
#endif

/* In whole vectors, for which the slack leaves room. */
SIMD_CLONES static void add_to_all(uint32_t *values, uint32_t count, uint32_t add)
{
    for (const uint32_t *end = values + count; values < end; values += UNPACK_SLACK)
        for (int i = 0; i < UNPACK_SLACK; i++)
            values[i] += add;
}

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
    packed_unpack((Packed){frame->data, frame->width}, count, out);
    add_to_all(out, count, (uint32_t)frame->least);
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
        packed_append(out, values, len, width);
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
    run.widest = widest;
    in->failed |= widest > 32;
    wire_get_bytes(in,
                   total_width * (RUN_GROUP / 8) + packed_size((count - 1) % RUN_GROUP + 1, last));
    return run;
}

void run_unpack(const Run *run, uint32_t add, uint32_t *out)
{
#ifdef SIMD_X86
    if (simd_level == SIMD_AVX512) {
        unpack_avx512(*run, add, out);
        return;
    }
#endif
    size_t groups = DIV_CEIL((size_t)run->count, RUN_GROUP);
    Packed packed = {.bytes = run->widths + groups};
    /* Neighbours of one width are one array. */
    for (size_t group = 0, end; group < groups; group = end) {
        packed.bits = run->widths[group];
        for (end = group + 1; end < groups && run->widths[end] == packed.bits;)
            end++;
        uint32_t count = (uint32_t)(MIN(end * RUN_GROUP, run->count) - group * RUN_GROUP);
        packed_unpack(packed, count, out + group * RUN_GROUP);
        packed = packed_skip(packed, count);
    }
    if (add)
        add_to_all(out, run->count, add);
}

void running_sums(uint32_t *values, uint32_t count, uint32_t base, uint32_t step)
{
#ifdef SIMD_X86
    if (simd_level >= SIMD_AVX2) {
        prefix_sums_avx2(values, count, base, step);
        return;
    }
#endif
    for (uint32_t i = 0; i < count; i++)
        values[i] = base += values[i] + step;
}

void run_unpack_sums(const Run *run, uint32_t base, uint32_t *out)
{
#ifdef SIMD_X86
    if (simd_level == SIMD_AVX512) {
        unpack_sums_avx512(*run, base, out);
        return;
    }
#endif
    run_unpack(run, 0, out);
    running_sums(out, run->count, base, 1);
}
