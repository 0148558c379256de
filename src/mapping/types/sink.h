/* Collects the values of one document, as its fields' types produce them. */
#pragma once
#include "mapping/field.h"

typedef struct ValueSink {
    Arena *arena;
    VEC(FieldValues) fields;
    const Field *ignored; /* `_ignored`, or NULL if that is of no interest. */
    /* The unused part of the latest chunk. Values never move, as `fields` points at them. */
    FieldValue *next;
    size_t room, chunk_len;
    const Json *source; /* The whole document, or NULL. */
    TokenList tokens;   /* Scratch. */
    /* By position_slot: where the field's next value starts. Valid once its bit is set. */
    uint32_t *next_positions;
    uint64_t *has_position;
} ValueSink;

/* Sizes the first chunks for a document of about `value_count` JSON values. */
void value_sink_begin(ValueSink *sink, Arena *arena, size_t value_count, uint32_t position_slots);
/* Makes room for `count` values and one more field. Fails if the budget refuses. */
bool value_sink_grow(ValueSink *sink, size_t count, Error *err);

/* Where to write `count` values of `field`; NULL on failure. */
static inline FieldValue *value_sink_add(ValueSink *sink, const Field *field, size_t count,
                                         Error *err)
{
    if (UNLIKELY(sink->room < count || sink->fields.len == sink->fields.capacity) &&
        !value_sink_grow(sink, count, err))
        return NULL;
    FieldValue *values = sink->next;
    FieldValues *end = sink->fields.items + sink->fields.len;
    if (sink->fields.len && end[-1].field == &field->schema &&
        end[-1].items + end[-1].len == values)
        end[-1].len += count;
    else
        sink->fields.items[sink->fields.len++] = (FieldValues){&field->schema, values, count};
    sink->next += count;
    sink->room -= count;
    return values;
}

static inline bool value_sink_put(ValueSink *sink, const Field *field, Str term, int64_t key,
                                  Error *err)
{
    FieldValue *value = value_sink_add(sink, field, 1, err);
    if (LIKELY(value))
        *value = (FieldValue){.term = term.ptr, .term_len = (uint32_t)term.len, .key = key};
    return value;
}

/* Notes that a value of the field was left out. */
static inline bool value_sink_ignore(ValueSink *sink, const Field *field, Error *err)
{
    return !sink->ignored || value_sink_put(sink, sink->ignored, field->path, 0, err);
}

static inline uint32_t *value_sink_position(ValueSink *sink, const Field *field)
{
    uint32_t slot = field->position_slot;
    if (!(sink->has_position[slot / 64] >> slot % 64 & 1)) {
        sink->has_position[slot / 64] |= 1ULL << slot % 64;
        sink->next_positions[slot] = 0;
    }
    return &sink->next_positions[slot];
}

/* Analyzes `text` into `sink->tokens`. Fails if the budget refuses. */
bool value_sink_analyze(ValueSink *sink, const Analyzer *analyzer, Str text, Error *err);
/* Adds a copy of `run` (segment/token_run.h), whose steps start at `position`. */
bool value_sink_put_run(ValueSink *sink, const Field *field, Str run, uint32_t position,
                        Error *err);
/* Refuses a term that no segment can hold. */
bool value_sink_refuse_term(const Field *field, Str term, Error *err);
