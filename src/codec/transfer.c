#include "codec/transfer.h"

#define MEMORY_LABEL "<transport>"

#define X(kind, type, status) kind,
static const ErrorKind error_kinds[] = {ERROR_KINDS(X)};
#undef X

Transfer transfer_begin_writing(Buf *out, Arena *scratch, Error *err)
{
    wire_put_u64(out, 0);
    return (Transfer){.out = out, .arena = scratch, .err = err, .start = out->len};
}

Transfer transfer_begin_reading(WireReader *in, Arena *arena, Error *err)
{
    Transfer t = {.in = wire_reader(STR_NONE), .arena = arena, .err = err};
    Str message = wire_get_bytes(in, wire_get_u64(in));
    if (!transfer_require(&t, !in->failed && message.len > 0))
        return t;
    char *copy = arena_try_alloc_raw(arena, message.len + BUF_PADDING, MEMORY_LABEL, err);
    if (transfer_check(&t, copy != NULL)) {
        memset(mempcpy(copy, message.ptr, message.len), 0, BUF_PADDING);
        t.in = wire_reader((Str){copy, message.len});
    }
    return t;
}

bool transfer_end(Transfer *t, const char *what)
{
    if (t->out) {
        uint64_t size = t->out->len - t->start;
        memcpy(t->out->data + t->start - sizeof size, &size, sizeof size);
    }
    if (transfer_require(t, t->in.at == t->in.end) || t->has_error)
        return transfer_ok(t);
    return error_set(
        t->err, ERR_INTERNAL,
        t->out ? "cannot encode %s" : "another node sent %s in a form that is not valid", what);
}

void transfer_length(Transfer *t, void *items, size_t *len, size_t item_size, size_t max)
{
    size_t count = transfer_number(t, *len, max);
    if (t->out)
        return;
    void *array = NULL;
    if (transfer_require(t, count <= transfer_bytes_left(t))) {
        array = arena_try_alloc(t->arena, count * item_size, MEMORY_LABEL, t->err);
        transfer_check(t, array != NULL);
    }
    memcpy(items, &array, sizeof array);
    *len = array ? count : 0;
}

void transfer_strs(Transfer *t, StrList *list)
{
    transfer_list(t, list, SIZE_MAX);
    for (size_t i = 0; i < list->len; i++)
        transfer_str(t, &list->items[i]);
}

void transfer_text(Transfer *t, const char **text)
{
    Str value = str_from(*text);
    transfer_str(t, &value);
    if (transfer_reads(t))
        *text = arena_copy_str(t->arena, value).ptr;
}

static void transfer_chars(Transfer *t, char *text, size_t capacity)
{
    size_t len = transfer_number(t, t->out ? strlen(text) : 0, capacity - 1);
    transfer_bytes(t, text, len);
    if (transfer_reads(t))
        text[len] = '\0';
}

static void transfer_excerpt(Transfer *t, ErrorExcerpt *excerpt)
{
    transfer_up_to(t, &excerpt->end, UINT32_MAX);
    if (excerpt->end == 0)
        return;
    transfer_up_to(t, &excerpt->start, excerpt->end);
    transfer_up_to(t, &excerpt->offset, UINT32_MAX);
    if (transfer_require(t, excerpt->end - excerpt->start <= sizeof excerpt->text &&
                                excerpt->offset - excerpt->start <= ERROR_EXCERPT_REACH))
        transfer_bytes(t, excerpt->text, excerpt->end - excerpt->start);
}

void transfer_error(Transfer *t, Error *error)
{
    transfer_up_to(t, &error->kind, COUNT_OF(error_kinds) - 1);
    transfer_up_to(t, &error->cause_kind, COUNT_OF(error_kinds) - 1);
    int64_t shard =
        (int64_t)transfer_number(t, (uint64_t)((int64_t)error->shard + 1), INT32_MAX) - 1;
    if (transfer_reads(t))
        error->shard = (int)shard;
    transfer_chars(t, error->reason, sizeof error->reason);
    transfer_chars(t, error->cause_reason, sizeof error->cause_reason);
    transfer_chars(t, error->index, sizeof error->index);
    transfer_excerpt(t, &error->excerpt);
}
