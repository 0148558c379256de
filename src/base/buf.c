#include "base/buf.h"
#include "base/memory.h"
#include <stdarg.h>
#include <stdio.h>

enum { FIRST_CAPACITY = 512 - BUF_PADDING };

static void resize(Buf *buf, size_t capacity)
{
    buf->data = memory_resize(buf->data, capacity + BUF_PADDING);
    buf->capacity = capacity;
}

void buf_grow(Buf *buf, size_t extra)
{
    if (buf->data && buf->capacity - buf->len >= extra)
        return;
    size_t doubled = buf->data ? 2 * buf->capacity + BUF_PADDING : FIRST_CAPACITY;
    size_t capacity = MAX(buf->len + extra, doubled);
    budget_charge(buf->budget, capacity - buf->capacity);
    resize(buf, capacity);
}

bool buf_try_reserve(Buf *buf, size_t extra, const char *label, Error *err)
{
    if (buf->data && buf->capacity - buf->len >= extra)
        return true;
    if (!budget_reserve(buf->budget, buf->len + extra - buf->capacity, label, err))
        return false;
    resize(buf, buf->len + extra);
    return true;
}

void buf_free(Buf *buf)
{
    if (buf->capacity)
        budget_release(buf->budget, buf->capacity);
    free(buf->data);
    *buf = (Buf){.budget = buf->budget};
}

Str buf_move_to_arena(Buf *buf, Arena *arena)
{
    Str copy = arena_copy_str(arena, buf_str(buf));
    buf_free(buf);
    return copy;
}

void buf_format(Buf *buf, const char *format, ...)
{
    for (size_t wanted = 64;;) {
        char *at = buf_reserve(buf, wanted);
        size_t room = buf->capacity - buf->len;
        va_list args;
        va_start(args, format);
        int written = vsnprintf(at, room, format, args);
        va_end(args);
        size_t len = (size_t)MAX(written, 0);
        if (len < room) {
            buf->len += len;
            return;
        }
        wanted = len + 1;
    }
}

void buf_append_printable(Buf *buf, Str text)
{
    while (text.len) {
        const uint8_t *at = (const uint8_t *)text.ptr;
        size_t len = str_utf8_char_len(text);
        if (len == 0 || at[0] < 0x20 || at[0] == 0x7F)
            buf_format(buf, "\\x%02x", at[0]);
        else if (at[0] == 0xC2 && at[1] < 0xA0)
            buf_format(buf, "\\x%02x", at[1]);
        else
            buf_append(buf, at, len);
        text = str_skip(text, MAX(len, 1));
    }
}
