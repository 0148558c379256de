#include "node/search/holder/hit_stream.h"
#include "node/search/holder/messages.h"

static void free_hits(void *sender)
{
    buf_free(&((HitSender *)sender)->hits.buf);
}

HitSender *hit_sender_create(HitForm form, size_t chunk_bytes, Arena *arena)
{
    HitSender *sender = arena_new(arena, HitSender);
    *sender = (HitSender){.form = form,
                          .chunk_bytes = chunk_bytes,
                          .hits.buf.budget = arena_budget(arena),
                          .arena = arena};
    arena_defer(arena, free_hits, sender);
    return sender;
}

static bool write_next(HitSender *sender, Error *err)
{
    const Hit *hit = sender->picks.items[sender->written].hit;
    Holder *holder = sender->by_position ? sender->by_position[hit->shard] : sender->holder;
    sender->hits.needs_comma = false;
    if (sender->form == HITS_AS_JSON)
        return holder->type->write_hit(holder, &sender->hits, err);
    StoredHit stored;
    if (!holder->type->read_hit(holder, &stored, err))
        return false;
    stored_hit_write(&stored, &sender->hits.buf);
    return true;
}

bool hit_sender_append(HitSender *sender, Error *err)
{
    Buf *buf = &sender->hits.buf;
    size_t start = buf->len;
    wire_put_u64(buf, 0);
    if (!write_next(sender, err)) {
        buf->len = start;
        return false;
    }
    uint64_t size = buf->len - start - sizeof size;
    memcpy(buf->data + start, &size, sizeof size);
    sender->written++;
    return true;
}

void hit_sender_fill(HitSender *sender)
{
    Error failure;
    Buf *buf = &sender->hits.buf;
    size_t chunk = sender->chunk_bytes, wanted = sender->picks.len;
    if (sender->sent_bytes && buf->len - sender->sent_bytes < chunk) {
        buf->len -= sender->sent_bytes;
        memmove(buf->data, buf->data + sender->sent_bytes, buf->len);
        sender->sent_bytes = 0;
    }
    while (!sender->failure && buf->len - sender->sent_bytes < chunk && sender->written < wanted)
        if (!hit_sender_append(sender, &failure))
            sender->failure = arena_copy(sender->arena, &failure, sizeof failure);
}

bool hit_sender_chunk(HitSender *sender, Buf *out, bool *done, Error *err)
{
    Buf *buf = &sender->hits.buf;
    hit_sender_fill(sender);
    size_t len = MIN(sender->chunk_bytes, buf->len - sender->sent_bytes);
    if (len == 0 && sender->failure) {
        *err = *sender->failure;
        return false;
    }
    if (len && !buf_try_reserve(out, len, "<fetch_chunk>", err))
        return false;
    buf_append_str(out, str_slice(buf_str(buf), sender->sent_bytes, sender->sent_bytes + len));
    sender->sent_bytes += len;
    *done = sender->written == sender->picks.len && sender->sent_bytes == buf->len;
    return true;
}

bool error_malformed_hits(Error *err)
{
    return error_set(err, ERR_INTERNAL, "another node sent hits in a form that is not valid");
}

/* Without `out`, they are dropped. */
static bool receive_bytes(FarHolder *far, uint64_t size, Buf *out, Error *err)
{
    while (size) {
        if (far->unread.len == 0 &&
            (!task_check(far->base.task, err) || !peer_stream_read(far->stream, &far->unread, err)))
            return false;
        if (!far->unread.ptr)
            return error_malformed_hits(err);
        size_t len = MIN(size, far->unread.len);
        if (out)
            buf_append(out, far->unread.ptr, len);
        far->unread = str_skip(far->unread, len);
        size -= len;
    }
    return true;
}

/* Appends the next hit if it `wins`. */
static bool receive_next(FarHolder *far, bool wins, Buf *out, Error *err)
{
    uint64_t size;
    if (!receive_bytes(far, sizeof size, out, err))
        return false;
    out->len -= sizeof size;
    memcpy(&size, out->data + out->len, sizeof size);
    if (size == 0 || size > INT64_MAX)
        return error_malformed_hits(err);
    return wins ? chunk_make_room(out, size, err) && receive_bytes(far, size, out, err)
                : receive_bytes(far, size, NULL, err);
}

bool far_pass_losers(FarHolder *far, Error *err)
{
    for (; far->skips[0] > 0; far->skips[0]--)
        if (!receive_next(far, false, &far->buffer, err))
            return false;
    return true;
}

/* Appends the hit of a pick. */
static bool receive_hit(FarHolder *far, size_t pick, Buf *out, Error *err)
{
    for (size_t left = far->skips ? (size_t)far->skips[pick] + 1 : 1; left > 0; left--)
        if (!receive_next(far, left == 1, out, err))
            return false;
    return true;
}

bool far_secure_hit(Holder *holder, size_t *bytes, Error *err)
{
    FarHolder *far = (FarHolder *)holder;
    size_t pick = far->secured_end++;
    Str *ready = &far->ready[pick];
    if (!ready->ptr) {
        far->buffer.len = 0;
        if (!receive_hit(far, pick, &far->buffer, err))
            return false;
        size_t len = far->buffer.len;
        char *copy = arena_try_alloc_raw(holder->arena, len + BUF_PADDING, "<fetch_chunk>", err);
        if (!copy)
            return false;
        *ready = (Str){memcpy(copy, far->buffer.data, len), len};
    }
    *bytes += ready->len;
    return true;
}

bool far_write_hit(Holder *holder, JsonWriter *out, Error *err)
{
    FarHolder *far = (FarHolder *)holder;
    size_t pick = far->next_pick++;
    json_raw(out, far->ready[pick]);
    if (!far->ready[pick].ptr && !receive_hit(far, pick, &out->buf, err))
        return false;
    out->needs_comma = out->buf.data[out->buf.len - 1] != '{';
    return true;
}

bool far_read_hit(Holder *holder, StoredHit *stored, Error *err)
{
    FarHolder *far = (FarHolder *)holder;
    size_t pick = far->next_pick++;
    Str ready = far->ready[pick];
    far->buffer.len = 0;
    return (ready.ptr || receive_hit(far, pick, &far->buffer, err)) &&
           stored_hit_read(ready.ptr ? ready : buf_str(&far->buffer), stored, err);
}
