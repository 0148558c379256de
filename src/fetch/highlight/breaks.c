#include "fetch/highlight/breaks.h"
#include "fetch/highlight/segmenter.h"

/* How far to look back for a space, before listing all the words instead. */
enum { LOOK_BACK_BYTES = 128 };

Breaks breaks_of(const HighlightText *text, Span value, BoundaryKind kind, Arena *arena)
{
    Str bytes = text_slice(text, value);
    return (Breaks){.text = text,
                    .value = value,
                    .kind = kind,
                    .arena = arena,
                    .bytes = bytes,
                    .base = (uint32_t)(bytes.ptr - text->bytes.ptr)};
}

static bool nearby_word(Str bytes, uint32_t byte, Span *word)
{
    uint32_t start = byte;
    while (start > 0 && !word_surely_starts(bytes, start))
        if (byte - --start > LOOK_BACK_BYTES)
            return false;
    for (*word = (Span){start, start}; word->end <= byte;)
        *word = (Span){word->end, (uint32_t)word_end(bytes, word->end)};
    return word->end - word->start <= LOOK_BACK_BYTES;
}

static Span listed_piece(Breaks *breaks, uint32_t byte)
{
    if (breaks->found.len == 0)
        vec_push(breaks->arena, &breaks->found, 0);
    for (uint32_t last; (last = breaks->found.items[breaks->found.len - 1]) <= byte;) {
        size_t end = (breaks->kind == BOUNDARY_WORD ? word_end : sentence_end)(breaks->bytes, last);
        vec_push(breaks->arena, &breaks->found, (uint32_t)end);
    }
    size_t low = 0, high = breaks->found.len - 1;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (breaks->found.items[middle] <= byte)
            low = middle;
        else
            high = middle;
    }
    return (Span){breaks->found.items[low], breaks->found.items[high]};
}

/* The word or sentence that holds `unit`, in bytes of the value. */
static Span piece_at(Breaks *breaks, uint32_t unit)
{
    uint32_t byte = text_byte_at(breaks->text, unit) - breaks->base;
    Span word;
    if (breaks->kind == BOUNDARY_WORD && breaks->found.len == 0 &&
        nearby_word(breaks->bytes, byte, &word))
        return word;
    return listed_piece(breaks, byte);
}

uint32_t break_before(Breaks *breaks, int64_t unit)
{
    if (unit <= breaks->value.start)
        return breaks->value.start;
    if (unit > breaks->value.end)
        return breaks->value.end;
    return text_units_before(breaks->text,
                             breaks->base + piece_at(breaks, (uint32_t)unit - 1).start);
}

uint32_t break_after(Breaks *breaks, int64_t unit)
{
    if (unit >= breaks->value.end)
        return breaks->value.end;
    return text_units_before(breaks->text, breaks->base + piece_at(breaks, (uint32_t)unit).end);
}
