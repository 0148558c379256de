/* Few random bytes are a message or a file, so an input edits a sound one:
 *
 *   edits = (u16 place, u8 bytes to drop << 4 | bytes to insert, those bytes)* */
#pragma once
#include "codec/wire.h"

/* Applies all that is left of `in`. */
static inline void edits_apply(Buf *subject, WireReader *in)
{
    while (in->at < in->end) {
        size_t at = wire_get_fixed(in, 2) % (subject->len + 1), sizes = wire_get_fixed(in, 1);
        size_t dropped = MIN(sizes >> 4, subject->len - at);
        Str inserted = wire_get_bytes(in, sizes & 15);
        buf_reserve(subject, inserted.len);
        memmove(subject->data + at + inserted.len, subject->data + at + dropped,
                subject->len - at - dropped);
        if (inserted.len)
            memcpy(subject->data + at, inserted.ptr, inserted.len);
        subject->len = subject->len + inserted.len - dropped;
    }
}
