/* Chooses a block's mapping and shape in a few passes, and writes it. */
#include "codec/bitpack.h"
#include "codec/number/pieces.h"
#include <math.h>

enum { DECIMAL_SAMPLES = 32 };
/* Lines and runs decode more slowly than a frame, so they must save this much. */
enum { LINE_MIN_SAVED_BITS = 2, RUN_MIN_LENGTH = 16 };

typedef struct Encoder {
    NumberHead head;
    const int64_t *keys;
    const int64_t *integers; /* The keys, or `mapped`. */
    KeyRange bounds;         /* Of the integers. */
    int64_t *mapped;
    uint32_t *codes;
    uint16_t *exceptions;
} Encoder;

SIMD_CLONES KeyRange number_bounds(const int64_t *keys, size_t count)
{
    int64_t min = INT64_MAX, max = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        min = MIN(min, keys[i]);
        max = MAX(max, keys[i]);
    }
    return (KeyRange){min, max};
}

double number_sum(const int64_t *keys, size_t count, NumberType type)
{
    double sum = 0, lost = 0;
    for (size_t i = 0; i < count; i++) {
        double value = type == NUMBER_INTEGER ? (double)keys[i] : key_to_double(keys[i]);
        double next = sum + value, added = next - sum;
        lost += (sum - (next - added)) + (value - added);
        sum = next;
    }
    return isfinite(lost) ? sum + lost : sum;
}

static uint64_t span_of(KeyRange bounds)
{
    return (uint64_t)bounds.max - (uint64_t)bounds.min;
}

static inline bool to_decimal(NumberMapping mapping, double power, int64_t key, int64_t *integer)
{
    double scaled = rint(key_to_double(key) * power);
    if (!(fabs(scaled) < (double)decimal_limit(mapping)))
        return false;
    *integer = (int64_t)scaled;
    return key_from_double(decimal_value(mapping, (double)*integer, power)) == key;
}

/* The exponent at which a sample is smallest: each digit costs all values 3.3 bits. */
static bool choose_exponent(const Encoder *encoder, NumberMapping mapping, uint8_t *exponent)
{
    unsigned limit = mapping == MAPPING_DECIMAL_FLOAT ? FLOAT_EXPONENT_MAX : DOUBLE_EXPONENT_MAX;
    uint32_t count = encoder->head.count, samples = MIN(count, DECIMAL_SAMPLES);
    uint32_t best_cost = UINT32_MAX, best_misses = samples;
    for (unsigned tried = 0; tried <= limit && best_misses > 0; tried++) {
        uint32_t misses = 0;
        for (uint64_t i = 0; i < samples; i++) {
            /* The added i keeps the sample from falling in step with a period in the data. */
            int64_t key = encoder->keys[i * (count / samples) + i % (count / samples)], integer;
            misses += !to_decimal(mapping, power_of_ten(tried), key, &integer);
        }
        uint32_t cost = tried * samples * 10 / 3 + misses * EXCEPTION_SIZE * 8;
        if (cost < best_cost) {
            best_cost = cost;
            best_misses = misses;
            *exponent = (uint8_t)tried;
        }
    }
    return best_misses <= samples / 4;
}

static bool map_decimals(Encoder *encoder, NumberMapping mapping)
{
    uint8_t exponent = 0;
    if (!choose_exponent(encoder, mapping, &exponent))
        return false;
    uint32_t count = encoder->head.count, misses = 0;
    uint32_t allowed = count > SHORT_BLOCK_MAX ? 0 : count / 4;
    double power = power_of_ten(exponent);
    int64_t *mapped = encoder->mapped, filler = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (to_decimal(mapping, power, encoder->keys[i], &mapped[i]))
            filler = mapped[i];
        else if (misses == allowed)
            return false;
        else
            encoder->exceptions[misses++] = (uint16_t)i;
    }
    for (uint32_t i = 0; i < misses; i++)
        mapped[encoder->exceptions[i]] = filler;

    KeyRange bounds = number_bounds(mapped, count);
    uint64_t plain_bits = bitpack_width(span_of(encoder->bounds));
    if (mapping == MAPPING_DECIMAL_FLOAT)
        plain_bits = MIN(plain_bits, 32);
    if ((uint64_t)count * bitpack_width(span_of(bounds)) + misses * EXCEPTION_SIZE * 8ULL >=
        count * plain_bits)
        return false;
    encoder->head.mapping = (uint8_t)mapping;
    encoder->head.exponent = exponent;
    encoder->head.exception_count = (uint16_t)misses;
    encoder->integers = mapped;
    encoder->bounds = bounds;
    return true;
}

static void map_float_bits(Encoder *encoder)
{
    uint32_t count = encoder->head.count;
    for (uint32_t i = 0; i < count; i++) {
        double value = key_to_double(encoder->keys[i]);
        if ((double)(float)value != value)
            return;
        encoder->mapped[i] = float_to_sortable((float)value);
    }
    encoder->head.mapping = MAPPING_FLOAT_BITS;
    encoder->integers = encoder->mapped;
    encoder->bounds = number_bounds(encoder->mapped, count);
}

static void choose_mapping(Encoder *encoder, NumberType type)
{
    if (type == NUMBER_INTEGER || span_of(encoder->bounds) == 0)
        return;
    bool is_float = type == NUMBER_FLOAT;
    if (!map_decimals(encoder, is_float ? MAPPING_DECIMAL_FLOAT : MAPPING_DECIMAL_DOUBLE))
        map_float_bits(encoder);
}

static uint64_t common_step(const int64_t *integers, uint32_t count, KeyRange bounds)
{
    uint64_t step = span_of(bounds);
    for (uint32_t i = 0; i < count && step > 1; i++) {
        if (i > 0 && integers[i] == integers[i - 1])
            continue;
        uint64_t rest = ((uint64_t)integers[i] - (uint64_t)bounds.min) % step;
        while (rest) {
            uint64_t next = step % rest;
            step = rest;
            rest = next;
        }
    }
    return MAX(step, 1);
}

/* An exact division is a multiplication by the inverse modulo 2^64, found by Newton's method. */
typedef struct Coder {
    uint64_t base, inverse;
    unsigned zeros;
} Coder;

static inline Coder coder_for(const NumberHead *head)
{
    unsigned zeros = (unsigned)__builtin_ctzll(head->step);
    uint64_t odd = head->step >> zeros, inverse = odd;
    for (int i = 0; i < 5; i++)
        inverse *= 2 - odd * inverse;
    return (Coder){(uint64_t)head->base, inverse, zeros};
}

static inline uint64_t code_of(Coder coder, int64_t integer)
{
    return (((uint64_t)integer - coder.base) >> coder.zeros) * coder.inverse;
}

SIMD_CLONES static void compute_whole_codes(const Encoder *encoder, uint64_t *restrict codes)
{
    Coder coder = coder_for(&encoder->head);
    for (size_t i = 0; i < encoder->head.count; i++)
        codes[i] = code_of(coder, encoder->integers[i]);
}

/* Stores 32 bits of each code, from bit `shift` on. */
SIMD_CLONES static void compute_codes(const Encoder *encoder, unsigned shift)
{
    Coder coder = coder_for(&encoder->head);
    uint32_t count = encoder->head.count, *codes = encoder->codes;
    for (size_t i = 0; i < count; i++)
        codes[i] = (uint32_t)(code_of(coder, encoder->integers[i]) >> shift);
}

SIMD_CLONES static uint32_t count_runs(const uint32_t *codes, size_t count)
{
    uint32_t runs = 1;
    for (size_t i = 1; i < count; i++)
        runs += codes[i] != codes[i - 1];
    return runs;
}

/* The line through the first and last code, lowered until none is below it. Returns the bits that
 * the distances need. */
SIMD_CLONES static unsigned fit_line(const uint32_t *codes, uint32_t count, Line *fitted)
{
    int64_t slope = ((int64_t)codes[count - 1] - codes[0]) * 65536 / (count - 1);
    Line line = {codes[0], (uint32_t)(slope >> 16), (uint32_t)(slope & 0xffff)};
    int32_t min = 0, max = 0;
    for (uint32_t i = 0; i < count; i++) {
        int32_t distance = (int32_t)(codes[i] - line_at(line, i));
        min = MIN(min, distance);
        max = MAX(max, distance);
    }
    line.start += (uint32_t)min;
    *fitted = line;
    return bitpack_width((uint32_t)max - (uint32_t)min);
}

static void choose_shape(Encoder *encoder, Line *line)
{
    NumberHead frame = encoder->head, runs = frame, sloped = frame;
    if (frame.count < RUN_MIN_LENGTH || frame.count > SHORT_BLOCK_MAX)
        return;
    sloped.shape = SHAPE_LINE;
    sloped.bits = (uint8_t)fit_line(encoder->codes, frame.count, line);
    if (sloped.bits + LINE_MIN_SAVED_BITS <= frame.bits && shape_size(&sloped) < shape_size(&frame))
        encoder->head = sloped;
    runs.shape = SHAPE_RUNS;
    runs.run_count = (uint16_t)count_runs(encoder->codes, frame.count);
    if (runs.run_count <= frame.count / RUN_MIN_LENGTH &&
        shape_size(&runs) * 2 <= shape_size(&encoder->head))
        encoder->head = runs;
}

/* Writes pieces in place of the shape that was chosen, if they save enough. */
static bool write_pieces(Encoder *encoder, Buf *out)
{
    NumberHead *head = &encoder->head;
    uint64_t size = shape_size(head), least_saving = packed_size(head->count, LINE_MIN_SAVED_BITS);
    if (head->count < RUN_MIN_LENGTH || head->count > CHUNK_VALUES || size <= least_saving)
        return false;
    uint64_t codes[CHUNK_VALUES];
    PiecePlan plan;
    compute_whole_codes(encoder, codes);
    if (!pieces_plan(codes, head->count, &plan) ||
        plan.count * sizeof(Piece) + plan.packed_size + least_saving > size)
        return false;
    pieces_write(&plan, codes, (uint64_t)head->base, head->step, out);
    head->shape = SHAPE_PIECES;
    head->run_count = (uint16_t)plan.count;
    head->packed_size = plan.packed_size;
    return true;
}

static void write_narrow(Encoder *encoder, Line line, Buf *out)
{
    uint32_t count = encoder->head.count, *codes = encoder->codes, packed = count;
    if (encoder->head.shape == SHAPE_LINE) {
        buf_append(out, &line, sizeof line);
        for (uint32_t i = 0; i < count; i++)
            codes[i] -= line_at(line, i);
    } else if (encoder->head.shape == SHAPE_RUNS) {
        packed = 0;
        for (uint32_t end = 1; end <= count; end++) {
            if (end < count && codes[end] == codes[end - 1])
                continue;
            buf_append(out, &(uint16_t){(uint16_t)end}, sizeof(uint16_t));
            codes[packed++] = codes[end - 1];
        }
    }
    packed_append(out, codes, packed, encoder->head.bits);
}

static void write_wide(Encoder *encoder, Buf *out)
{
    compute_codes(encoder, 0);
    buf_append(out, encoder->codes, encoder->head.count * sizeof(uint32_t));
    compute_codes(encoder, 32);
    packed_append(out, encoder->codes, encoder->head.count, encoder->head.bits);
}

static void write_shape(Encoder *encoder, bool tries_pieces, Buf *out)
{
    Line line = {0};
    if (encoder->head.bits > 32) {
        encoder->head.shape = SHAPE_WIDE;
        encoder->head.bits -= 32;
    } else {
        compute_codes(encoder, 0);
        choose_shape(encoder, &line);
    }
    if (tries_pieces && write_pieces(encoder, out))
        return;
    if (encoder->head.shape == SHAPE_WIDE)
        write_wide(encoder, out);
    else
        write_narrow(encoder, line, out);
}

static NumberHead encode(const int64_t *keys, uint32_t count, NumberType type, bool tries_pieces,
                         Buf *scratch, Buf *out)
{
    Encoder encoder = {.head.count = count, .keys = keys, .integers = keys};
    size_t scratch_size = count * (sizeof(int64_t) + sizeof(uint32_t) + sizeof(uint16_t));
    encoder.mapped = (int64_t *)buf_reserve(scratch, scratch_size);
    encoder.codes = (uint32_t *)(encoder.mapped + count);
    encoder.exceptions = (uint16_t *)(encoder.codes + count);
    encoder.bounds = number_bounds(keys, count);
    choose_mapping(&encoder, type);

    NumberHead *head = &encoder.head;
    head->base = encoder.bounds.min;
    head->step = common_step(encoder.integers, count, encoder.bounds);
    head->bits = (uint8_t)bitpack_width(span_of(encoder.bounds) / head->step);
    if (count > SHORT_BLOCK_MAX && head->bits == 0)
        head->bits = 1;
    if (head->bits > 0)
        write_shape(&encoder, tries_pieces, out);

    buf_append(out, encoder.exceptions, head->exception_count * sizeof(uint16_t));
    for (uint32_t i = 0; i < head->exception_count; i++)
        buf_append(out, &keys[encoder.exceptions[i]], sizeof(int64_t));
    return *head;
}

NumberHead number_block_encode(const int64_t *keys, uint32_t count, NumberType type, Buf *scratch,
                               Buf *out)
{
    return encode(keys, count, type, false, scratch, out);
}

NumberHead number_block_encode_samples(const int64_t *keys, uint32_t count, NumberType type,
                                       Buf *scratch, Buf *out)
{
    return encode(keys, count, type, true, scratch, out);
}
