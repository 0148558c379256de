/* The two integer arrays of dictionaries and postings. Both take any count, which their user knows,
 * and both give a single value without decoding the rest.
 *
 *   frame = varint least, u8 width, each value minus the least      (nothing for a count of 0)
 *   run   = u8 width of each group of 32 values, then the groups, each in its own width
 *
 * A run suits long and skewed data, since an outlier widens only its own group. */
#pragma once
#include "segment/terms/bits.h"

/* Unpacking may write this many values beyond the count. */
enum { UNPACK_SLACK = PACKED_OVERSHOOT };
enum { RUN_GROUP = 32 };

typedef struct Frame {
    const uint8_t *data;
    uint64_t least;
    unsigned width;
} Frame;

/* The bits that each value would take. */
unsigned frame_width(const uint64_t *values, uint32_t count);
void frame_put(Buf *out, const uint64_t *values, uint32_t count);

/* The frame may be read only if `in` has not failed. */
static inline Frame frame_open(WireReader *in, uint32_t count)
{
    Frame frame = {.data = in->at};
    if (count == 0)
        return frame;
    frame.least = wire_get_varint(in);
    frame.width = (unsigned)wire_get_fixed(in, 1);
    frame.data = in->at;
    in->failed |= frame.width > BITS_WIDTH_MAX;
    wire_get_bytes(in, packed_size(count, frame.width));
    return frame;
}

static inline uint64_t frame_get(const Frame *frame, uint32_t index)
{
    return frame->least + bits_get(frame->data, index, frame->width);
}

/* The width must be at most 32. */
void frame_unpack(const Frame *frame, uint32_t count, uint32_t *out);

/* values[i] = base + the sum of (values[j] + step) up to and including i. Needs the slack. */
void running_sums(uint32_t *values, uint32_t count, uint32_t base, uint32_t step);

typedef struct Run {
    const uint8_t *widths;
    uint32_t count;
    uint8_t widest;
    /* Where run_get last read. */
    uint32_t group;
    const uint8_t *group_data;
} Run;

void run_put(Buf *out, const uint32_t *values, size_t count);
/* The run may be read only if `in` has not failed. */
Run run_open(WireReader *in, uint32_t count);
/* out[i] = values[i] + add */
void run_unpack(const Run *run, uint32_t add, uint32_t *out);
/* out[i] = base + the sum of (values[j] + 1) up to and including i */
void run_unpack_sums(const Run *run, uint32_t base, uint32_t *out);

static inline void run_rewind(Run *run)
{
    run->group = 0;
    run->group_data = run->widths + DIV_CEIL((size_t)run->count, RUN_GROUP);
}

/* Fastest with ascending indexes. */
static inline uint32_t run_get(Run *run, uint32_t index)
{
    uint32_t group = index / RUN_GROUP;
    if (UNLIKELY(group < run->group))
        run_rewind(run);
    for (; run->group < group; run->group++)
        run->group_data += (size_t)run->widths[run->group] * (RUN_GROUP / 8);
    return packed_get((Packed){run->group_data, run->widths[group]}, index % RUN_GROUP);
}
