/* The layout of codec/packed.h for wider integers, such as file offsets, a value at a time. */
#pragma once
#include "codec/bitpack.h"
#include "codec/packed.h"
#include "codec/wire.h"

/* For arrays in a file, which are not aligned. */
typedef uint32_t LooseU32 __attribute__((aligned(1), may_alias));
typedef uint64_t LooseU64 __attribute__((aligned(1), may_alias));

enum { BITS_WIDTH_MAX = 56 };

static inline uint64_t bits_get(const uint8_t *data, size_t index, unsigned width)
{
    size_t bit = index * width;
    return *(const LooseU64 *)(data + bit / 8) >> (bit % 8) & ((1ULL << width) - 1);
}

typedef struct BitWriter {
    uint8_t *at;
    uint64_t pending;
    unsigned used;
} BitWriter;

/* Appends the room for `count` values, which bits_put then fills. */
static inline BitWriter bits_append(Buf *out, size_t count, unsigned width)
{
    size_t size = packed_size(count, width);
    BitWriter writer = {.at = (uint8_t *)buf_reserve(out, size + sizeof(uint64_t))};
    out->len += size;
    return writer;
}

static inline void bits_put(BitWriter *writer, uint64_t value, unsigned width)
{
    writer->pending |= value << writer->used;
    writer->used += width;
    *(LooseU64 *)writer->at = writer->pending;
    writer->at += writer->used / 8;
    writer->pending >>= writer->used & ~7U;
    writer->used %= 8;
}
