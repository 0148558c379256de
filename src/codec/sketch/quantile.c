#include "codec/sketch/quantile.h"
#include "codec/sort.h"
#include <math.h>

enum { FIRST_PENDING = 8, FIRST_FIXED_BINS = 2048, PENDING_PER_BIN = 4, SLOTS_PER_BIN = 8 };

static const char label[] = "percentiles";

static void *reserve_scratch(QuantileWorkspace *work, size_t size, Error *err)
{
    if (size > work->scratch_size) {
        size = MAX(size, 2 * work->scratch_size);
        void *grown =
            arena_try_grow(work->arena, work->scratch, work->scratch_size, size, label, err);
        if (!grown)
            return NULL;
        work->scratch = grown;
        work->scratch_size = size;
    }
    return work->scratch;
}

/* The least shift, from `shift` up, at which ascending bins fall into at most `max_bins`. */
static unsigned fitting_shift(const QuantileBin *bins, size_t count, unsigned shift,
                              size_t max_bins)
{
    /* Neighbours stay apart until the shift passes the highest bit in which they differ. */
    size_t parted_by[65] = {0};
    for (size_t i = 1; i < count; i++) {
        uint64_t differing = (uint64_t)(bins[i].keys.min ^ bins[i - 1].keys.min);
        parted_by[differing ? 64 - __builtin_clzll(differing) : 0]++;
    }
    for (unsigned bits = 0; bits < 63; bits++) {
        count -= parted_by[bits];
        if (bits >= shift && count <= max_bins)
            return bits;
    }
    return 63;
}

static size_t join_bins(QuantileBin *bins, size_t count, unsigned shift)
{
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        if (bins[i].keys.min >> shift != bins[last].keys.min >> shift) {
            bins[++last] = bins[i];
            continue;
        }
        bins[last].keys.max = MAX(bins[last].keys.max, bins[i].keys.max);
        bins[last].count += bins[i].count;
    }
    return last + 1;
}

/* Adds at least one bin. `merged` has room for them and the sketch's own. */
static bool add_bins(QuantileSketch *sketch, const QuantileBin *added, size_t added_count,
                     QuantileBin *merged, QuantileWorkspace *work, Error *err)
{
    size_t count = sketch->bin_count + added_count;
    for (size_t i = 0, own = 0; i < count; i++) {
        bool takes_own =
            own < sketch->bin_count &&
            (i - own == added_count || sketch->bins[own].keys.min < added[i - own].keys.min);
        merged[i] = takes_own ? sketch->bins[own] : added[i - own];
        own += takes_own;
    }
    if (count > work->max_bins)
        sketch->shift = fitting_shift(merged, count, sketch->shift, work->max_bins);
    count = join_bins(merged, count, sketch->shift);
    if (count > sketch->bin_capacity) {
        size_t capacity = MIN(MAX(count, (size_t)2 * sketch->bin_capacity), work->max_bins);
        QuantileBin *bins =
            arena_try_grow(work->arena, sketch->bins, sketch->bin_capacity * sizeof *bins,
                           capacity * sizeof *bins, label, err);
        if (!bins)
            return false;
        sketch->bins = bins;
        sketch->bin_capacity = (uint32_t)capacity;
    }
    memcpy(sketch->bins, merged, count * sizeof *merged);
    sketch->bin_count = (uint32_t)count;
    return true;
}

/* At least one key, ordered by bin. */
static size_t bin_keys(const int64_t *keys, size_t count, unsigned shift, QuantileBin *bins)
{
    size_t last = 0;
    QuantileBin bin = {{keys[0], keys[0]}, 0};
    for (size_t i = 0; i < count; i++) {
        int64_t key = keys[i];
        uint64_t same = -(uint64_t)(key >> shift == bin.keys.min >> shift);
        last += same + 1;
        /* Bins ascend, so only the minimum and the count have to start afresh. */
        bin.keys.min = MIN(key, (int64_t)(((uint64_t)bin.keys.min & same) | (~same >> 1)));
        bin.keys.max = MAX(key, bin.keys.max);
        bin.count = (bin.count & same) + 1;
        bins[last] = bin;
    }
    return last + 1;
}

/* Counts pending keys in the bins that exist for them, which is much cheaper than sorting. A bin
 * that loses its slot to another only leaves its keys pending. */
static bool fill_known_bins(QuantileSketch *sketch, QuantileWorkspace *work, Error *err)
{
    const uint64_t scatter = 0x9e3779b97f4a7c15;
    if (sketch->bin_count == 0 || sketch->pending_count < sketch->bin_count)
        return true;
    unsigned bits = 64 - (unsigned)__builtin_clzll((uint64_t)sketch->bin_count * SLOTS_PER_BIN);
    uint32_t *slots = reserve_scratch(work, sizeof *slots << bits, err);
    if (!slots)
        return false;
    memset(slots, 0, sizeof *slots << bits);
    QuantileBin *bins = sketch->bins;
    unsigned shift = sketch->shift;
    for (uint32_t i = 0; i < sketch->bin_count; i++)
        slots[(uint64_t)(bins[i].keys.min >> shift) * scatter >> (64 - bits)] = i;

    int64_t *pending = sketch->pending;
    uint32_t left = 0;
    for (size_t i = 0, count = sketch->pending_count; i < count; i++) {
        int64_t key = pending[i];
        QuantileBin *bin = &bins[slots[(uint64_t)(key >> shift) * scatter >> (64 - bits)]];
        if (UNLIKELY((bin->keys.min ^ key) >> shift)) {
            pending[left++] = key;
            continue;
        }
        bin->keys = (KeyRange){MIN(bin->keys.min, key), MAX(bin->keys.max, key)};
        bin->count++;
    }
    sketch->pending_count = left;
    return true;
}

static bool sort_into_bins(QuantileSketch *sketch, QuantileWorkspace *work, Error *err)
{
    size_t count = sketch->pending_count;
    if (count == 0)
        return true;
    QuantileBin *added =
        reserve_scratch(work, (2 * count + sketch->bin_count) * sizeof *added, err);
    if (!added)
        return false;
    sketch->shift = MAX(sketch->shift, work->least_shift);
    sort_keys(sketch->pending, count, sketch->shift, (int64_t *)added);
    count = bin_keys(sketch->pending, count, sketch->shift, added);
    sketch->pending_count = 0;
    return add_bins(sketch, added, count, added + count, work, err);
}

bool quantile_settle(QuantileSketch *sketch, QuantileWorkspace *work, Error *err)
{
    return fill_known_bins(sketch, work, err) && sort_into_bins(sketch, work, err);
}

bool quantile_make_room(QuantileSketch *sketch, QuantileWorkspace *work, Error *err)
{
    size_t held = sketch->pending_capacity;
    size_t bins =
        work->least_shift ? MAX(sketch->bin_count, (uint32_t)FIRST_FIXED_BINS) : work->max_bins;
    if (held >= bins * PENDING_PER_BIN)
        return fill_known_bins(sketch, work, err) &&
               (sketch->pending_count < held / 8 || sort_into_bins(sketch, work, err));
    size_t capacity = held ? 2 * held : FIRST_PENDING;
    int64_t *pending = arena_try_grow(work->arena, sketch->pending, held * sizeof *pending,
                                      capacity * sizeof *pending, label, err);
    if (!pending)
        return false;
    sketch->pending = pending;
    sketch->pending_capacity = (uint32_t)capacity;
    return true;
}

SIMD_CLONES static void to_keys(const double *values, size_t count, int64_t *keys)
{
    for (size_t i = 0; i < count; i++)
        keys[i] = key_from_double(values[i]);
}

/* Appends either `values` or `keys`. */
static bool append(QuantileSketch *sketch, const double *values, const int64_t *keys, size_t count,
                   QuantileWorkspace *work, Error *err)
{
    for (size_t done = 0; done < count;) {
        if (sketch->pending_count == sketch->pending_capacity &&
            !quantile_make_room(sketch, work, err))
            return false;
        size_t len = MIN(count - done, sketch->pending_capacity - sketch->pending_count);
        int64_t *to = sketch->pending + sketch->pending_count;
        if (values)
            to_keys(values + done, len, to);
        else
            memcpy(to, keys + done, len * sizeof *to);
        sketch->pending_count += (uint32_t)len;
        done += len;
    }
    return true;
}

bool quantile_add_all(QuantileSketch *sketch, const double *values, size_t count,
                      QuantileWorkspace *work, Error *err)
{
    return append(sketch, values, NULL, count, work, err);
}

bool quantile_merge(QuantileSketch *sketch, const QuantileSketch *other, QuantileWorkspace *work,
                    Error *err)
{
    if (other->bin_count > 0) {
        size_t count = (size_t)sketch->bin_count + other->bin_count;
        QuantileBin *merged = reserve_scratch(work, count * sizeof *merged, err);
        sketch->shift = MAX(sketch->shift, other->shift);
        if (!merged || !add_bins(sketch, other->bins, other->bin_count, merged, work, err))
            return false;
    }
    return append(sketch, NULL, other->pending, other->pending_count, work, err);
}

static double interpolate(double low, double high, double share)
{
    double width = high - low;
    return isfinite(width) ? low + share * width : low * (1 - share) + high * share;
}

/* A bin's values count as evenly spread from its least to its greatest. */
static double value_in_bin(const QuantileBin *bin, uint64_t rank)
{
    if (rank + 1 >= bin->count)
        return key_to_double(bin->keys.max);
    return interpolate(key_to_double(bin->keys.min), key_to_double(bin->keys.max),
                       (double)rank / (double)(bin->count - 1));
}

QuantileCursor quantile_cursor(const QuantileSketch *sketch)
{
    QuantileCursor cursor = {.bin = sketch->bins};
    for (size_t i = 0; i < sketch->bin_count; i++)
        cursor.count += sketch->bins[i].count;
    return cursor;
}

double quantile_at(QuantileCursor *cursor, uint64_t rank)
{
    const QuantileBin *bin = cursor->bin;
    uint64_t first = cursor->first_rank;
    while (rank < first)
        first -= (--bin)->count;
    while (rank - first >= bin->count)
        first += bin++->count;
    cursor->bin = bin;
    cursor->first_rank = first;
    return value_in_bin(bin, rank - first);
}

double quantile_at_share(QuantileCursor *cursor, double share)
{
    double place = share * (double)(cursor->count - 1);
    uint64_t rank = (uint64_t)place;
    if (rank >= cursor->count - 1)
        return quantile_at(cursor, cursor->count - 1);
    double low = quantile_at(cursor, rank);
    return interpolate(low, quantile_at(cursor, rank + 1), place - (double)rank);
}

double quantile_value(const QuantileSketch *sketch, double share)
{
    QuantileCursor cursor = quantile_cursor(sketch);
    return cursor.count ? quantile_at_share(&cursor, share) : NAN;
}
