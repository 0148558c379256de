#include "fetch/highlight/text.h"
#include "analysis/unicode.h"
#include "segment/schema.h"

enum { BLOCK_BYTES = 32 };

static Str join(const Str *values, size_t count, Arena *arena)
{
    size_t size = 0, at = 0;
    for (size_t i = 0; i < count; i++)
        size += values[i].len + 1;
    char *joined = arena_alloc(arena, size);
    for (size_t i = 0; i < count; at += values[i++].len + 1)
        if (values[i].len)
            memcpy(joined + at, values[i].ptr, values[i].len);
    return (Str){joined, size - 1};
}

HighlightText highlight_text_of(const Str *values, size_t count, Arena *arena)
{
    HighlightText text = {.bytes = count == 1 ? values[0] : join(values, count, arena)};
    if (!unicode_is_ascii(text.bytes)) {
        size_t blocks = text.bytes.len / BLOCK_BYTES;
        uint32_t *units = text.units_by_block = arena_array(arena, uint32_t, blocks + 1);
        for (size_t i = 0; i < blocks; i++)
            units[i + 1] = units[i] + (uint32_t)unicode_length(
                                          (Str){text.bytes.ptr + i * BLOCK_BYTES, BLOCK_BYTES});
    }
    for (size_t i = 0, at = 0; i < count; at += values[i++].len + 1) {
        text.length = text_units_before(&text, (uint32_t)(at + values[i].len));
        vec_push(arena, &text.values, (Span){text_units_before(&text, (uint32_t)at), text.length});
    }
    return text;
}

uint32_t text_units_before(const HighlightText *text, uint32_t byte)
{
    if (!text->units_by_block)
        return byte;
    return text->units_by_block[byte / BLOCK_BYTES] +
           (uint32_t)unicode_length(str_slice(text->bytes, byte - byte % BLOCK_BYTES, byte));
}

uint32_t text_byte_at(const HighlightText *text, uint32_t unit)
{
    if (!text->units_by_block)
        return unit;
    size_t low = 0, high = text->bytes.len / BLOCK_BYTES;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (text->units_by_block[middle] <= unit)
            low = middle;
        else
            high = middle - 1;
    }
    size_t at = low * BLOCK_BYTES;
    for (uint32_t seen = text->units_by_block[low]; at < text->bytes.len; at++) {
        seen += (uint32_t)unicode_length(str_slice(text->bytes, at, at + 1));
        if (seen > unit)
            break;
    }
    return (uint32_t)at;
}

Str text_slice(const HighlightText *text, Span span)
{
    return str_slice(text->bytes, text_byte_at(text, span.start), text_byte_at(text, span.end));
}

Span text_value_at(const HighlightText *text, uint32_t unit)
{
    size_t low = 0, high = text->values.len - 1;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (text->values.items[middle].start <= unit)
            low = middle;
        else
            high = middle - 1;
    }
    return text->values.items[low];
}

static bool analyze_value(const Analyzer *analyzer, Str value, Arena *arena, TokenList *tokens,
                          Error *err)
{
    if (analyzer)
        return analyzer_run(analyzer, arena, value, tokens, err);
    vec_push(arena, tokens, (Token){.term = value, .end = (uint32_t)value.len});
    tokens->end_position = 1;
    return true;
}

bool text_analyze(const HighlightText *text, TextAnalysis how, Arena *arena, TokenList *tokens,
                  Error *err)
{
    uint32_t position = 0;
    VEC_FOR_EACH(value, &text->values) {
        uint64_t limit = (uint64_t)how.limit + (how.limit_each ? value->start : 0);
        if (limit < value->start)
            break;
        /* No token that starts within the limit is longer than a term may be. */
        Span wanted = {value->start, (uint32_t)MIN(value->end, limit + TERM_MAX_BYTES + 1)};
        uint32_t base = text_byte_at(text, value->start);
        uint32_t last_start = text_byte_at(text, (uint32_t)MIN(limit, value->end));
        size_t first = tokens->len;
        if (!analyze_value(how.analyzer, text_slice(text, wanted), arena, tokens, err))
            return false;
        for (size_t i = first; base && i < tokens->len; i++) {
            tokens->items[i].start += base;
            tokens->items[i].end += base;
            tokens->items[i].position += position;
        }
        while (tokens->len > first && tokens->items[tokens->len - 1].start > last_start)
            tokens->len--;
        position += tokens->end_position + how.gap;
    }
    return true;
}
