#include "mapping/types/sink.h"
#include "segment/token_run.h"

enum {
    FIRST_CHUNK_MAX = 256,
    CHUNK_MAX = 1 << 16,
    UNCHECKED_BYTES_MAX = 1 << 16, /* Smaller blocks skip the budget's check. */
};

static const char budget_label[] = "<document_values>";

static void *allocate(ValueSink *sink, size_t size, Error *err)
{
    return size <= UNCHECKED_BYTES_MAX ? arena_alloc_raw(sink->arena, size)
                                       : arena_try_alloc_raw(sink->arena, size, budget_label, err);
}

void value_sink_begin(ValueSink *sink, Arena *arena, size_t value_count, uint32_t position_slots)
{
    /* One block for all. A string may give a keyword and a few tokens. */
    size_t count = MIN(value_count, (size_t)FIRST_CHUNK_MAX);
    size_t fields = position_slots ? 2 * count : count, values = position_slots ? 3 * count : count;
    size_t words = DIV_CEIL((size_t)position_slots, 64);
    FieldValues *block =
        arena_alloc_raw(arena, fields * sizeof(FieldValues) + values * sizeof(FieldValue) +
                                   words * sizeof(uint64_t) + position_slots * sizeof(uint32_t));
    *sink = (ValueSink){.arena = arena,
                        .fields = {block, 0, fields},
                        .next = (FieldValue *)(block + fields),
                        .room = values,
                        .chunk_len = values};
    sink->has_position = (uint64_t *)(sink->next + values);
    sink->next_positions = (uint32_t *)(sink->has_position + words);
    memset(sink->has_position, 0, words * sizeof(uint64_t));
}

bool value_sink_grow(ValueSink *sink, size_t count, Error *err)
{
    if (sink->room < count) {
        sink->chunk_len = MIN(2 * sink->chunk_len, (size_t)CHUNK_MAX);
        size_t len = MAX(count, sink->chunk_len);
        if (!(sink->next = allocate(sink, len * sizeof(FieldValue), err)))
            return false;
        sink->room = len;
    }
    if (sink->fields.len == sink->fields.capacity) {
        FieldValues *fields = allocate(sink, 2 * sink->fields.len * sizeof *fields, err);
        if (!fields)
            return false;
        sink->fields.items = memcpy(fields, sink->fields.items, sink->fields.len * sizeof *fields);
        sink->fields.capacity *= 2;
    }
    return true;
}

bool value_sink_analyze(ValueSink *sink, const Analyzer *analyzer, Str text, Error *err)
{
    /* Enough for ordinary text. The densest needs twice as much, which overdraws the budget. */
    size_t wanted = text.len / 4 + 4;
    TokenList *tokens = &sink->tokens;
    if (tokens->capacity < wanted) {
        wanted = MAX(wanted, 2 * tokens->capacity);
        Token *items = allocate(sink, wanted * sizeof(Token), err);
        if (!items)
            return false;
        *tokens = (TokenList){.items = items, .capacity = wanted};
    }
    tokens->len = 0;
    return analyzer_run(analyzer, sink->arena, text, tokens, err);
}

bool value_sink_put_run(ValueSink *sink, const Field *field, Str run, uint32_t position, Error *err)
{
    FieldValue *value =
        arena_try_alloc_raw(sink->arena, sizeof *value + run.len, budget_label, err);
    if (!value || !value_sink_grow(sink, 0, err))
        return false;
    *value = (FieldValue){memcpy(value + 1, run.ptr, run.len), (uint32_t)run.len, position,
                          TOKEN_RUN_KEY};
    sink->fields.items[sink->fields.len++] = (FieldValues){&field->schema, value, 1};
    return true;
}

bool value_sink_refuse_term(const Field *field, Str term, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Document contains at least one immense term in field=\"%.*s\" (whose UTF8 "
                     "encoding is longer than the max length %d): it has %zu bytes",
                     STR_ARG(field->schema.name), TERM_MAX_BYTES, term.len);
}
