/* Reads values out of a block: codes by shape, then one vector loop from codes to the result. */
#include "codec/number/pieces.h"

typedef uint32_t Codes8 __attribute__((vector_size(32), aligned(4), may_alias));

bool number_head_check(const NumberHead *head, uint64_t *payload_size)
{
    *payload_size = shape_size(head) + (uint64_t)head->exception_count * EXCEPTION_SIZE;
    return head->bits <= 32 && head->shape <= SHAPE_PIECES && head->step != 0 &&
           head->mapping <= MAPPING_DECIMAL_FLOAT && head->exponent <= DOUBLE_EXPONENT_MAX &&
           (head->shape < SHAPE_RUNS || head->run_count > 0) &&
           (head->shape != SHAPE_PIECES ||
            (head->count <= CHUNK_VALUES && head->packed_size <= sizeof(CodeChunk))) &&
           (head->count <= SHORT_BLOCK_MAX ||
            (head->shape <= SHAPE_WIDE && head->bits > 0 && head->count <= INT32_MAX));
}

static inline Packed packed_part(NumberBlock block)
{
    return (Packed){block.payload + shape_prefix_size(block.head), block.head->bits};
}

static inline Line stored_line(NumberBlock block)
{
    Line line;
    memcpy(&line, block.payload, sizeof line);
    return line;
}

static inline uint32_t run_at(NumberBlock block, uint32_t position)
{
    return stored_u16_search((const StoredU16 *)block.payload, block.head->run_count - 1U,
                             position + 1);
}

/* Replaces `key` if the position is an exception. */
static inline void apply_exception(NumberBlock block, uint32_t position, int64_t *key)
{
    uint32_t count = block.head->exception_count;
    const StoredU16 *positions = (const StoredU16 *)(block.payload + shape_size(block.head));
    uint32_t index = stored_u16_search(positions, count, position);
    if (index < count && positions[index] == position)
        *key = ((const StoredI64 *)(positions + count))[index];
}

static inline int64_t coded_integer(NumberBlock block, uint32_t position)
{
    const NumberHead *head = block.head;
    uint64_t code = packed_get(packed_part(block),
                               head->shape == SHAPE_RUNS ? run_at(block, position) : position);
    if (head->shape == SHAPE_LINE)
        code = (uint32_t)(code + line_at(stored_line(block), position));
    else if (head->shape == SHAPE_WIDE)
        code = code << 32 | packed_get((Packed){block.payload, 32}, position);
    return (int64_t)((uint64_t)head->base + head->step * code);
}

int64_t number_block_get(NumberBlock block, uint32_t position)
{
    const NumberHead *head = block.head;
    int64_t key = mapped_key(head, head->shape == SHAPE_PIECES ? pieces_get(block, position)
                                                               : coded_integer(block, position));
    if (head->exception_count)
        apply_exception(block, position, &key);
    return key;
}

void number_block_prefetch(NumberBlock block, uint32_t position)
{
    if (block.head->shape >= SHAPE_RUNS)
        return;
    __builtin_prefetch(packed_skip(packed_part(block), position).bytes +
                       position % 8 * block.head->bits / 8);
    if (block.head->shape == SHAPE_WIDE)
        __builtin_prefetch(block.payload + position * sizeof(uint32_t));
}

static inline void read_packed(Packed packed, NumberSelection selection, uint32_t start,
                               uint32_t count, uint32_t *out)
{
    if (!selection.positions)
        packed_unpack(packed_skip(packed, start), count, out);
    else
        packed_pick(packed, selection.positions + start,
                    count == selection.count ? selection.mask : NULL, count, out);
}

SIMD_CLONES static void add_line(Line line, const uint32_t *positions, uint32_t start,
                                 uint32_t count, uint32_t *restrict codes)
{
    if (positions)
        for (size_t i = 0; i < count; i++)
            codes[i] += line_at(line, positions[start + i]);
    else
        for (uint32_t i = 0; i < count; i++)
            codes[i] += line_at(line, start + i);
}

SIMD_CLONES static void expand_runs(NumberBlock block, uint32_t start, uint32_t count,
                                    uint32_t *out)
{
    const StoredU16 *ends = (const StoredU16 *)block.payload;
    Packed codes = packed_part(block);
    uint32_t last = block.head->run_count - 1U;
    for (uint32_t run = run_at(block, start), done = 0; done < count; run++) {
        uint32_t end = run == last ? count : MIN(ends[run] - start, count);
        Codes8 filler = (Codes8){0} + packed_get(codes, run);
        for (uint32_t i = done; i < end; i += 8)
            *(Codes8 *)(out + i) = filler;
        done = MAX(done, end);
    }
}

static void pick_runs(NumberBlock block, const uint32_t *positions, uint32_t count, uint32_t *out)
{
    if (block.head->count <= CHUNK_VALUES && count > 2U * block.head->run_count) {
        CodeChunk all;
        expand_runs(block, 0, block.head->count, all.codes);
        for (uint32_t i = 0; i < count; i++)
            out[i] = all.codes[positions[i]];
        return;
    }
    const StoredU16 *ends = (const StoredU16 *)block.payload;
    uint32_t start = 0, end = 0, code = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (positions[i] < start || positions[i] >= end) {
            uint32_t run = run_at(block, positions[i]);
            start = positions[i];
            end = ends[run];
            code = packed_get(packed_part(block), run);
        }
        out[i] = code;
    }
}

void number_read_codes(NumberBlock block, NumberSelection selection, uint32_t start, uint32_t count,
                       uint32_t *out)
{
    switch (block.head->shape) {
    case SHAPE_FRAME:
        read_packed(packed_part(block), selection, start, count, out);
        break;
    case SHAPE_WIDE:
        read_packed((Packed){block.payload, 32}, selection, start, count, out);
        break;
    case SHAPE_LINE:
        read_packed(packed_part(block), selection, start, count, out);
        add_line(stored_line(block), selection.positions, start, count, out);
        break;
    default:
        if (selection.positions)
            pick_runs(block, selection.positions + start, count, out);
        else
            expand_runs(block, start, count, out);
    }
}

/* `high` is NULL unless the codes are wide. */
SIMD_CLONES static void codes_to_integers(const NumberHead *head, const uint32_t *low,
                                          const uint32_t *high, size_t count, int64_t *restrict out)
{
    uint64_t base = (uint64_t)head->base, step = head->step;
    if (high)
        for (size_t i = 0; i < count; i++)
            out[i] = (int64_t)(base + step * ((uint64_t)high[i] << 32 | low[i]));
    else if (step == 1)
        for (size_t i = 0; i < count; i++)
            out[i] = (int64_t)(base + low[i]);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = (int64_t)(base + step * low[i]);
}

SIMD_CLONES static void integers_to_keys(const NumberHead *stored, size_t count, int64_t *keys)
{
    NumberHead head = *stored;
    double power = power_of_ten(head.exponent);
    if (head.mapping == MAPPING_FLOAT_BITS)
        for (size_t i = 0; i < count; i++)
            keys[i] = key_from_double(float_from_sortable((int32_t)keys[i]));
    else if (head.mapping == MAPPING_DECIMAL_FLOAT)
        for (size_t i = 0; i < count; i++)
            keys[i] =
                key_from_double(decimal_value(MAPPING_DECIMAL_FLOAT, (int32_t)keys[i], power));
    else
        for (size_t i = 0; i < count; i++)
            keys[i] =
                key_from_double(decimal_value(MAPPING_DECIMAL_DOUBLE, (double)keys[i], power));
}

static void apply_exceptions(NumberBlock block, NumberSelection selection, uint32_t start,
                             uint32_t count, int64_t *keys)
{
    if (selection.positions) {
        for (uint32_t i = 0; i < count; i++)
            apply_exception(block, selection.positions[start + i], &keys[i]);
        return;
    }
    uint32_t total = block.head->exception_count;
    const StoredU16 *positions = (const StoredU16 *)(block.payload + shape_size(block.head));
    const StoredI64 *stored = (const StoredI64 *)(positions + total);
    for (uint32_t i = stored_u16_search(positions, total, start);
         i < total && positions[i] - start < count; i++)
        keys[positions[i] - start] = stored[i];
}

static inline void read_integers(NumberBlock block, NumberSelection selection, uint32_t start,
                                 uint32_t count, int64_t *out)
{
    if (block.head->shape == SHAPE_PIECES) {
        pieces_read(block, selection.positions ? selection.positions + start : NULL, count, out);
        return;
    }
    CodeChunk low, high;
    bool wide = block.head->shape == SHAPE_WIDE;
    number_read_codes(block, selection, start, count, low.codes);
    if (wide)
        read_packed(packed_part(block), selection, start, count, high.codes);
    codes_to_integers(block.head, low.codes, wide ? high.codes : NULL, count, out);
}

void number_read_chunk(NumberBlock block, NumberSelection selection, uint32_t start, uint32_t count,
                       int64_t *out)
{
    read_integers(block, selection, start, count, out);
    if (block.head->mapping != MAPPING_IDENTITY)
        integers_to_keys(block.head, count, out);
    if (block.head->exception_count)
        apply_exceptions(block, selection, start, count, out);
}

void number_block_keys(NumberBlock block, NumberSelection selection, int64_t *out)
{
    for (uint32_t start = 0; start < selection.count; start += CHUNK_VALUES)
        number_read_chunk(block, selection, start, MIN(selection.count - start, CHUNK_VALUES),
                          out + start);
}

/* Whether doubles can hold each integer and each step on the way to it, which spares the slow
 * conversion from 64 bits. */
static bool fits_doubles(const NumberHead *head, NumberType type)
{
    const int64_t limit = 1LL << 51;
    bool scaled = type == NUMBER_INTEGER || head->mapping >= MAPPING_DECIMAL_DOUBLE;
    return scaled && !is_beyond_codes(head) && head->base > -limit && head->base < limit &&
           head->step < 1 << 19;
}

SIMD_CLONES static void codes_to_doubles(const NumberHead *head, const uint32_t *codes,
                                         size_t count, double *restrict out)
{
    double base = (double)head->base, step = (double)head->step;
    double power = power_of_ten(head->exponent);
    if (head->exponent == 0)
        for (size_t i = 0; i < count; i++)
            out[i] = base + step * codes[i];
    else if (head->mapping == MAPPING_DECIMAL_FLOAT)
        for (size_t i = 0; i < count; i++)
            out[i] = decimal_value(MAPPING_DECIMAL_FLOAT, base + step * codes[i], power);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = decimal_value(MAPPING_DECIMAL_DOUBLE, base + step * codes[i], power);
}

SIMD_CLONES static void keys_to_doubles(const int64_t *keys, size_t count, NumberType type,
                                        double *restrict out)
{
    if (type == NUMBER_INTEGER)
        for (size_t i = 0; i < count; i++)
            out[i] = (double)keys[i];
    else
        for (size_t i = 0; i < count; i++)
            out[i] = key_to_double(keys[i]);
}

void number_block_doubles(NumberBlock block, NumberSelection selection, NumberType type,
                          double *out)
{
    bool direct = fits_doubles(block.head, type);
    for (uint32_t start = 0; start < selection.count; start += CHUNK_VALUES) {
        uint32_t count = MIN(selection.count - start, CHUNK_VALUES);
        if (direct) {
            CodeChunk chunk;
            number_read_codes(block, selection, start, count, chunk.codes);
            codes_to_doubles(block.head, chunk.codes, count, out + start);
        } else {
            _Alignas(64) int64_t keys[CHUNK_VALUES];
            number_read_chunk(block, selection, start, count, keys);
            keys_to_doubles(keys, count, type, out + start);
        }
    }
}

SIMD_CLONES static void scale_codes(uint32_t base, uint32_t step, size_t count, uint32_t *codes)
{
    for (size_t i = 0; i < count; i++)
        codes[i] = base + step * codes[i];
}

static void narrow_pieces(NumberBlock block, NumberSelection selection, uint32_t *out)
{
    for (uint32_t start = 0; start < selection.count; start += CHUNK_VALUES) {
        int64_t integers[CHUNK_VALUES];
        uint32_t count = MIN(selection.count - start, CHUNK_VALUES);
        read_integers(block, selection, start, count, integers);
        for (uint32_t i = 0; i < count; i++)
            out[start + i] = (uint32_t)integers[i];
    }
}

void number_block_narrow(NumberBlock block, NumberSelection selection, uint32_t *out)
{
    if (UNLIKELY(block.head->shape == SHAPE_PIECES)) {
        narrow_pieces(block, selection, out);
        return;
    }
    number_read_codes(block, selection, 0, selection.count, out);
    if (block.head->base != 0 || block.head->step != 1)
        scale_codes((uint32_t)block.head->base, (uint32_t)block.head->step, selection.count, out);
}
