#include "segment/build/field_buffer.h"
#include "base/memory.h"
#include "segment/token_run.h"

enum { TAKEN_TOKENS = 4 * TERM_TABLE_BATCH };
/* A table of fewer stays in the processor's cache. */
enum { CACHED_TERMS = 4096, FEW_TERMS = 8, WAITING_TERMS = TERM_TABLE_BATCH - FEW_TERMS };

FieldBuffer *field_buffer_create(const FieldSchema *schema, Budget *budget)
{
    FieldBuffer *field = memory_zeroed(sizeof *field + schema->name.len);
    budget_charge(budget, sizeof *field + schema->name.len);
    field->schema = *schema;
    if (schema->name.len)
        field->schema.name.ptr = memcpy(field + 1, schema->name.ptr, schema->name.len);
    field->doc_ends.budget = field->keys.budget = budget;
    field->tokens.budget = field->jumps.budget = field->waiting.budget = budget;
    field->last_doc = NO_DOC;
    term_table_init(&field->terms, budget);
    return field;
}

void field_buffer_free(FieldBuffer *field)
{
    budget_release(field->keys.budget, sizeof *field + field->schema.name.len);
    buf_free(&field->doc_ends);
    buf_free(&field->keys);
    chunk_log_free(&field->tokens);
    buf_free(&field->jumps);
    buf_free(&field->waiting);
    term_table_free(&field->terms);
    free(field);
}

static void add_keys(FieldBuffer *field, const FieldValue *values, size_t count)
{
    int64_t *keys = (int64_t *)buf_reserve(&field->keys, count * sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = values[i].key;
    field->keys.len += count * sizeof *keys;
}

static inline void number_terms(FieldBuffer *field, const Str *terms, size_t count)
{
    uint32_t numbers[TERM_TABLE_BATCH];
    if (count == 1) {
        numbers[0] = term_table_add(&field->terms, terms[0]);
        chunk_log_append(&field->tokens, numbers, sizeof *numbers);
    } else if (count > 0) {
        term_table_add_many(&field->terms, terms, count, numbers);
        chunk_log_append(&field->tokens, numbers, count * sizeof *numbers);
    }
}

void field_buffer_settle(FieldBuffer *field)
{
    Str terms[TERM_TABLE_BATCH];
    WireReader in = wire_reader(buf_str(&field->waiting));
    for (uint32_t i = 0; i < field->waiting_count; i++)
        terms[i] = wire_get_bytes(&in, wire_get_u32(&in));
    number_terms(field, terms, field->waiting_count);
    field->waiting.len = field->waiting_count = 0;
}

static inline void log_terms(FieldBuffer *field, const Str *terms, size_t count)
{
    if (count > FEW_TERMS || field->terms.count < CACHED_TERMS || field->terms.append_only) {
        if (field->waiting_count > 0)
            field_buffer_settle(field);
        number_terms(field, terms, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        wire_put_u32(&field->waiting, (uint32_t)terms[i].len);
        buf_append_str(&field->waiting, terms[i]);
    }
    field->waiting_count += (uint32_t)count;
    if (field->waiting_count > WAITING_TERMS)
        field_buffer_settle(field);
}

/* Returns the number of values that have a term. */
static uint32_t add_tokens(FieldBuffer *field, const FieldValue *values, size_t count)
{
    bool has_positions = field->schema.postings >= POSTINGS_FREQS && /* Norms need them too. */
                         !field->schema.keyed_freqs;
    uint32_t added = 0, expected = field->next_position;
    Str batch[TERM_TABLE_BATCH];
    for (const FieldValue *value = values; value < values + count; value++) {
        if (!value->term)
            continue;
        if (has_positions && UNLIKELY(value->position != expected)) {
            PositionJump jump = {field->value_count + added, value->position};
            buf_append(&field->jumps, &jump, sizeof jump);
        }
        expected = value->position + 1;
        batch[added++ % TERM_TABLE_BATCH] = (Str){value->term, value->term_len};
        if (added % TERM_TABLE_BATCH == 0)
            log_terms(field, batch, TERM_TABLE_BATCH);
    }
    log_terms(field, batch, added % TERM_TABLE_BATCH);
    field->next_position = expected;
    if (added > 0)
        field->highest_position = MAX(field->highest_position, expected - 1);
    return added;
}

static void add_token_run(FieldBuffer *field, FieldValue run)
{
    FieldValue tokens[TAKEN_TOKENS];
    for (size_t count; (count = token_run_take(&run, tokens, TAKEN_TOKENS)) > 0;)
        field->value_count += add_tokens(field, tokens, count);
}

static void end_doc(FieldBuffer *field, uint32_t doc)
{
    DocEnd end = {doc, field->value_count};
    if (field->doc_ends.len == 0 && doc <= field->regular_docs) {
        bool regular = end.end == doc + 1;
        field->regular_docs = doc + regular;
        if (regular)
            return;
    } else if (doc == field->last_doc) {
        field->doc_ends.len -= sizeof end;
    }
    buf_append(&field->doc_ends, &end, sizeof end);
}

void field_buffer_add(FieldBuffer *field, uint32_t doc, const FieldValue *values, size_t count)
{
    if (doc != field->last_doc)
        field->next_position = 0;
    ColumnKind kind = field->schema.column;
    if (kind == COLUMN_NORM && UNLIKELY(token_run_is(values))) {
        add_token_run(field, *values);
    } else if (kind == COLUMN_ORDINAL || kind == COLUMN_NORM) {
        field->value_count += add_tokens(field, values, count);
        if (field->schema.keyed_freqs)
            add_keys(field, values, count);
    } else {
        add_keys(field, values, count);
        if (values[0].term && field->schema.postings != POSTINGS_NONE)
            add_tokens(field, values, count);
        field->value_count += (uint32_t)count;
    }
    end_doc(field, doc);
    field->last_doc = doc;
}
