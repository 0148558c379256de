/* The binary encoding of descriptors, manifests and log records: little-endian integers, LEB128
 * varints and counted strings. A reader never leaves its input: past the end it returns zeros and
 * sets `failed`, which its user checks once. */
#pragma once
#include "base/buf.h"

enum { WIRE_VARINT_MAX = 10 };

typedef struct WireReader {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
} WireReader;

static inline void wire_put_u32(Buf *out, uint32_t value)
{
    buf_append(out, &value, sizeof value);
}

static inline void wire_put_u64(Buf *out, uint64_t value)
{
    buf_append(out, &value, sizeof value);
}

static inline void wire_put_varint(Buf *out, uint64_t value)
{
    char *at = buf_reserve(out, WIRE_VARINT_MAX);
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    out->len = (size_t)(at - out->data);
}

static inline void wire_put_signed(Buf *out, int64_t value)
{
    wire_put_varint(out, ((uint64_t)value << 1) ^ (uint64_t)(value >> 63));
}

static inline void wire_put_str(Buf *out, Str value)
{
    wire_put_varint(out, value.len);
    buf_append_str(out, value);
}

static inline WireReader wire_reader(Str bytes)
{
    const uint8_t *at = (const uint8_t *)(bytes.ptr ? bytes.ptr : "");
    return (WireReader){at, at + bytes.len, false};
}

static inline Str wire_get_bytes(WireReader *in, size_t len)
{
    if (UNLIKELY(len > (size_t)(in->end - in->at))) {
        in->failed = true;
        in->at = in->end;
        return STR_NONE;
    }
    in->at += len;
    return (Str){(const char *)in->at - len, len};
}

static inline uint64_t wire_get_fixed(WireReader *in, size_t size)
{
    uint64_t value = 0;
    Str bytes = wire_get_bytes(in, size);
    if (bytes.len)
        memcpy(&value, bytes.ptr, size);
    return value;
}

static inline uint32_t wire_get_u32(WireReader *in)
{
    return (uint32_t)wire_get_fixed(in, sizeof(uint32_t));
}

static inline uint64_t wire_get_u64(WireReader *in)
{
    return wire_get_fixed(in, sizeof(uint64_t));
}

static inline uint64_t wire_get_varint(WireReader *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (LIKELY(byte < 0x80))
            return value;
    }
    in->failed = true;
    return 0;
}

static inline int64_t wire_get_signed(WireReader *in)
{
    uint64_t value = wire_get_varint(in);
    return (int64_t)((value >> 1) ^ (0 - (value & 1)));
}

static inline Str wire_get_str(WireReader *in)
{
    return wire_get_bytes(in, wire_get_varint(in));
}
