/* Growing bytes on the heap. A zeroed Buf is empty and ready. */
#pragma once
#include "base/arena.h"

/* This many readable bytes follow the capacity, for vector loads and the JSON parser. */
enum { BUF_PADDING = 64 };

typedef struct Buf {
    char *data;
    size_t len;
    size_t capacity;
    Budget *budget; /* If set before first use, the capacity is charged to it. */
} Buf;

void buf_grow(Buf *buf, size_t extra);
/* Makes room for exactly `extra` more bytes if the budget allows. */
bool buf_try_reserve(Buf *buf, size_t extra, const char *label, Error *err);
void buf_free(Buf *buf);
/* Frees `buf` and returns its content, terminated. */
Str buf_move_to_arena(Buf *buf, Arena *arena);
void buf_format(Buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
/* Text that is safe on a terminal: control characters and bytes that are not UTF-8 become \xNN. */
void buf_append_printable(Buf *buf, Str text);

/* Makes room for `extra` bytes and returns where they go. The caller advances `len`. */
static inline char *buf_reserve(Buf *buf, size_t extra)
{
    if (UNLIKELY(!buf->data || buf->capacity - buf->len < extra))
        buf_grow(buf, extra);
    return buf->data + buf->len;
}

static inline void buf_append(Buf *buf, const void *data, size_t len)
{
    if (len == 0)
        return;
    memcpy(buf_reserve(buf, len), data, len);
    buf->len += len;
}

static inline void buf_append_str(Buf *buf, Str s)
{
    buf_append(buf, s.ptr, s.len);
}

static inline void buf_append_char(Buf *buf, char c)
{
    *buf_reserve(buf, 1) = c;
    buf->len++;
}

static inline Str buf_str(const Buf *buf)
{
    return (Str){buf->data, buf->len};
}
