#include "codec/sketch/wire.h"

enum { HASHES_AT_ONCE = 256 };

static void write_set(Transfer *t, const DistinctSketch *sketch)
{
    if (sketch->has_zero)
        wire_put_u64(t->out, 0);
    for (size_t i = 0; sketch->slots && i < (size_t)1 << sketch->slot_bits; i++) {
        if (sketch->slots[i])
            wire_put_u64(t->out, sketch->slots[i]);
    }
}

/* Each process scatters hashes by a seed of its own, so the set is built again. */
static void read_set(Transfer *t, DistinctSketch *sketch, size_t count)
{
    uint64_t hashes[HASHES_AT_ONCE];
    if (!transfer_require(t, count <= transfer_bytes_left(t) / sizeof *hashes) ||
        !transfer_check(t, distinct_expect(sketch, count, t->arena, t->err)))
        return;
    for (size_t len; count > 0 && transfer_ok(t); count -= len) {
        len = MIN(count, (size_t)HASHES_AT_ONCE);
        transfer_bytes(t, hashes, len * sizeof *hashes);
        transfer_check(t, distinct_add(sketch, hashes, len, t->arena, t->err));
    }
}

void transfer_distinct(Transfer *t, DistinctSketch *sketch, uint8_t precision)
{
    if (transfer_reads(t))
        sketch->precision = precision;
    transfer_up_to(t, &sketch->estimating, precision <= DISTINCT_MAX_PRECISION);
    if (sketch->estimating) {
        size_t size = (size_t)1 << precision, len = size;
        transfer_length(t, (void *)&sketch->registers, &len, 1, size);
        if (transfer_require(t, len == size))
            transfer_bytes(t, sketch->registers, size);
        return;
    }
    size_t count = transfer_number(t, sketch->count, UINT32_MAX);
    if (transfer_reads(t))
        read_set(t, sketch, count);
    else
        write_set(t, sketch);
}

void transfer_quantiles(Transfer *t, QuantileSketch *sketch, uint32_t max_bins)
{
    size_t len = sketch->bin_count;
    transfer_up_to(t, &sketch->shift, 63);
    transfer_length(t, (void *)&sketch->bins, &len, sizeof(QuantileBin), max_bins);
    if (transfer_reads(t))
        sketch->bin_count = (uint32_t)len;
    transfer_require(t, len > 0);
    unsigned shift = sketch->shift;
    for (size_t i = 0; i < len && transfer_ok(t); i++) {
        QuantileBin *bin = &sketch->bins[i];
        int64_t before = i ? bin[-1].keys.max : 0;
        transfer_near(t, &bin->keys.min, before);
        transfer_near(t, &bin->keys.max, bin->keys.min);
        transfer_count(t, (int64_t *)&bin->count);
        transfer_require(t, bin->count > 0 && bin->keys.min <= bin->keys.max &&
                                bin->keys.min >> shift == bin->keys.max >> shift &&
                                (i == 0 || before >> shift < bin->keys.min >> shift));
    }
}
