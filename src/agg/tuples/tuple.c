#include "agg/tuples/tuple.h"

bool tuple_check_parts(const Agg *agg, const Json *parts, Error *err)
{
    return json_expect(parts, JSON_ARRAY, err) &&
           (parts->len <= TUPLE_PARTS_MAX ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] may have at most [%d] [%.*s]",
                      agg->type->name, TUPLE_PARTS_MAX, STR_ARG(parts->key)));
}

static char inversion_of(const Agg *part)
{
    return ((const TuplePart *)part)->descends ? ~0 : 0;
}

void tuple_append(Buf *tuple, const Agg *part, TupleValue value)
{
    buf_append_char(tuple, (char)value.tag);
    if (tuple_value_is_null(value))
        return;
    char *start = buf_reserve(tuple, 2 * value.term.len + KEY_TERM_LEN), *end = start;
    if (value.tag == TUPLE_TERM) {
        for (size_t i = 0; i < value.term.len; i++) {
            if ((*end++ = value.term.ptr[i]) == 0)
                *end++ = 1;
        }
        *end++ = 0;
        *end++ = 0;
    } else {
        end += key_to_term(value.key, start).len;
    }
    tuple->len += (size_t)(end - start);
    for (; start < end; start++)
        *start = (char)(*start ^ inversion_of(part));
}

TupleValue tuple_take(Str *tuple, const Agg *part, Buf *scratch)
{
    TupleValue value = {.tag = (TupleTag)tuple->ptr[0]};
    char inversion = inversion_of(part);
    size_t at = 1;
    if (value.tag == TUPLE_TERM) {
        scratch->len = 0;
        for (; tuple->ptr[at] != inversion || tuple->ptr[at + 1] != inversion; at++) {
            buf_append_char(scratch, (char)(tuple->ptr[at] ^ inversion));
            at += tuple->ptr[at] == inversion;
        }
        value.term = buf_str(scratch);
        at += 2;
    } else if (!tuple_value_is_null(value)) {
        value.key = key_of_term(str_skip(*tuple, at)) ^ (inversion ? -1 : 0);
        at += KEY_TERM_LEN;
    }
    *tuple = str_skip(*tuple, at);
    return value;
}

/* The parts that have this tag in the list. A list has one kind of number in a part. */
static uint64_t parts_with(const Agg *agg, const BucketList *list, TupleTag tag, Buf *scratch)
{
    uint64_t found = 0, unknown = agg->parts.len ? UINT64_MAX >> (64 - agg->parts.len) : 0;
    for (size_t i = 0; unknown && i < list->len; i++) {
        Str tuple = list->items[i].term;
        for (size_t part = 0; part < agg->parts.len; part++) {
            TupleValue value = tuple_take(&tuple, agg->parts.items[part], scratch);
            found |= (uint64_t)(value.tag == tag) << part;
            unknown &= ~((uint64_t)!tuple_value_is_null(value) << part);
        }
    }
    return found;
}

static void make_real(const Agg *agg, BucketList *list, uint64_t parts, Buf *scratch, Arena *arena)
{
    Buf made = {0};
    VEC_FOR_EACH(bucket, list) {
        made.len = 0;
        for (size_t part = 0; part < agg->parts.len; part++) {
            TupleValue value = tuple_take(&bucket->term, agg->parts.items[part], scratch);
            if (value.tag == TUPLE_LONG && parts >> part & 1)
                value = (TupleValue){.tag = TUPLE_REAL, .key = key_from_double((double)value.key)};
            tuple_append(&made, agg->parts.items[part], value);
        }
        bucket->term = arena_copy_str(arena, buf_str(&made));
    }
    buf_free(&made);
    bucket_list_sort(list); /* Large numbers may have become equal. */
}

bool tuple_lists_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena,
                       void **result, Error *err)
{
    Buf scratch = {0};
    uint64_t real = 0;
    for (size_t i = 0; i < count; i++)
        real |= parts_with(agg, parts[i], TUPLE_REAL, &scratch);
    for (size_t i = 0; real && i < count; i++) {
        if (parts_with(agg, parts[i], TUPLE_LONG, &scratch) & real)
            make_real(agg, parts[i], real, &scratch, arena);
    }
    buf_free(&scratch);
    return bucket_list_merge(agg, parts, count, arena, result, err);
}

/* The place after the value at `at`, which is past the end if there is no whole one. */
static size_t skip_value(Str tuple, size_t at, const Agg *part)
{
    uint8_t tag = at < tuple.len ? (uint8_t)tuple.ptr[at++] : UINT8_MAX;
    if (tag != TUPLE_TERM)
        return tag > TUPLE_NULL_LAST
                   ? SIZE_MAX
                   : at + (tag == TUPLE_LONG || tag == TUPLE_REAL ? KEY_TERM_LEN : 0);
    char inversion = inversion_of(part);
    while (at + 1 < tuple.len && (tuple.ptr[at] != inversion || tuple.ptr[at + 1] != inversion))
        at += 1 + (tuple.ptr[at] == inversion);
    return at + 2;
}

static bool is_tuple(const Agg *agg, Str tuple)
{
    size_t at = 0;
    VEC_FOR_EACH(part, &agg->parts)
        at = skip_value(tuple, at, *part);
    return at == tuple.len;
}

void tuple_list_transfer(const Agg *agg, void **result, Transfer *t)
{
    bucket_result_transfer(agg, result,
                           (BucketRules){.keys = BUCKET_KEYS_TERM, .accepts_term = is_tuple}, t);
}

void tuple_value_render(TupleValue value, const ValueFormat *format, AggRender *render, Buf *text)
{
    if (tuple_value_is_null(value)) {
        json_null(render->out);
        return;
    }
    /* Another shard may have real values, though none in this list. */
    if (value.tag == TUPLE_LONG && value_kind_is_real(format->kind))
        value = (TupleValue){.tag = TUPLE_REAL, .key = key_from_double((double)value.key)};
    render->text.len = 0;
    if (value.tag == TUPLE_TERM)
        value_format_term(format, value.term, &render->text);
    else if (value.tag == TUPLE_REAL)
        value_format_double(format, key_to_double(value.key), &render->text);
    else
        value_format_key(format, value.key, &render->text);
    if (text)
        buf_append_str(text, buf_str(&render->text));

    if (value.tag == TUPLE_LONG)
        value_write_key(format, value.key, render->out);
    else if (value.tag == TUPLE_REAL && !value_format_has_text(format))
        json_double(render->out, key_to_double(value.key));
    else
        json_string(render->out, buf_str(&render->text));
}
