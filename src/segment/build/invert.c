/* Writes a field buffer: sorts its terms, and then its tokens by term with one counting pass. */
#include "base/compare.h"
#include "base/memory.h"
#include "segment/build/arrange.h"
#include "segment/build/sort.h"
#include "segment/norm.h"
#include <assert.h>

typedef struct Inversion {
    const FieldBuffer *field;
    uint32_t token_count;
    uint32_t term_count;
    uint32_t *ordinal_of; /* By term number. */
    uint32_t *number_of;  /* By ordinal. */
    /* NULL unless documents move. The second lists the entries by their new documents. */
    const uint32_t *new_docs, *entry_order;
} Inversion;

/* The documents that have the field, as if none were regular. */
static inline uint32_t entry_count(const FieldBuffer *field)
{
    return field->regular_docs + (uint32_t)(field->doc_ends.len / sizeof(DocEnd));
}

static inline DocEnd entry_at(const FieldBuffer *field, uint32_t index)
{
    if (index < field->regular_docs)
        return (DocEnd){index, index + 1};
    return ((const DocEnd *)field->doc_ends.data)[index - field->regular_docs];
}

static inline uint32_t term_of(const FieldBuffer *field, uint32_t token)
{
    return *(const uint32_t *)chunk_log_at(&field->tokens, token * sizeof(uint32_t));
}

/* A document of the result, and its logged values. */
typedef struct Span {
    uint32_t doc, start, end;
} Span;

/* `previous` is the span at the index before, or zeroed. */
static inline Span span_at(const Inversion *inversion, uint32_t index, Span previous)
{
    const FieldBuffer *field = inversion->field;
    if (LIKELY(!inversion->new_docs)) {
        DocEnd entry = entry_at(field, index);
        return (Span){entry.doc, previous.end, entry.end};
    }
    uint32_t at = inversion->entry_order[index];
    DocEnd entry = entry_at(field, at);
    return (Span){inversion->new_docs[entry.doc], at ? entry_at(field, at - 1).end : 0, entry.end};
}

/* For a field that some documents lack. The caller frees the result. */
static uint32_t *order_entries(const FieldBuffer *field, const uint32_t *new_docs)
{
    uint32_t count = entry_count(field), *order = memory_array(uint32_t, count);
    SortItem *items = memory_alloc(2 * (size_t)count * sizeof *items);
    for (uint32_t i = 0; i < count; i++)
        items[i] = (SortItem){.key = new_docs[entry_at(field, i).doc], .value = i};
    sort_items(items, items + count, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = items[i].value;
    free(items);
    return order;
}

static void rank_terms(Inversion *inversion)
{
    const TermTable *table = &inversion->field->terms;
    SortItem *sorted = sort_terms(table->text.data, (const size_t *)table->ends.data, table->count);
    inversion->ordinal_of = memory_alloc(table->count * sizeof(uint32_t));
    inversion->number_of = memory_alloc(table->count * sizeof(uint32_t));
    for (uint32_t i = 0; i < table->count; i++) {
        if (!sorted[i].mark)
            inversion->number_of[inversion->term_count++] = sorted[i].value;
        inversion->ordinal_of[sorted[i].value] = inversion->term_count - 1;
    }
    free(sorted);
}

static size_t sort_keys(int64_t *keys, size_t count, bool distinct)
{
    qsort(keys, count, sizeof *keys, compare_i64);
    if (!distinct)
        return count;
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (keys[i] != keys[kept - 1])
            keys[kept++] = keys[i];
    return kept;
}

static size_t first_jump_from(const PositionJump *jumps, size_t count, uint32_t token)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (jumps[middle].token < token)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* The tokens in [start, end) that share the position of the one before, as synonyms do. They add
 * nothing to the length of a text. */
static uint32_t count_stacked(const FieldBuffer *field, uint32_t start, uint32_t end)
{
    const PositionJump *jumps = (const PositionJump *)field->jumps.data;
    size_t count = field->jumps.len / sizeof *jumps;
    uint32_t stacked = 0;
    PositionJump last = {start, 0};
    for (size_t i = first_jump_from(jumps, count, start); i < count && jumps[i].token < end; i++) {
        stacked += jumps[i].position + 1 == last.position + (jumps[i].token - last.token);
        last = jumps[i];
    }
    return stacked;
}

/* Puts the column values of the logged ones in [start, end) into `keys`, and returns their number.
 */
static inline size_t doc_keys(const Inversion *inversion, uint32_t start, uint32_t end,
                              int64_t *keys)
{
    const FieldSchema *schema = &inversion->field->schema;
    size_t count = end - start;
    if (schema->column == COLUMN_NORM &&
        (schema->omit_norms || schema->postings != POSTINGS_DOCS)) {
        keys[0] = norm_encode(schema->omit_norms
                                  ? count > 0
                                  : end - start - count_stacked(inversion->field, start, end));
        return 1;
    }
    bool of_terms = schema->column == COLUMN_ORDINAL || schema->column == COLUMN_NORM;
    const int64_t *logged = (const int64_t *)inversion->field->keys.data;
    for (uint32_t i = start; i < end; i++)
        keys[i - start] =
            of_terms ? inversion->ordinal_of[term_of(inversion->field, i)] : logged[i];
    if (count > 1)
        count = sort_keys(keys, count, of_terms);
    if (schema->column != COLUMN_NORM)
        return count;
    keys[0] = norm_encode((uint32_t)count); /* Without frequencies, a repeat adds no length. */
    return 1;
}

/* Of a number that every document has once. The loads do not wait for each other. */
static void scan_regular(void *context, ValueSink sink)
{
    const Inversion *inversion = context;
    const int64_t *logged = (const int64_t *)inversion->field->keys.data;
    const uint32_t *order = inversion->entry_order;
    uint32_t docs[WINDOW_DOCS], count = inversion->field->regular_docs;
    int64_t keys[WINDOW_DOCS];
    for (uint32_t base = 0; base < count; base += WINDOW_DOCS) {
        uint32_t len = MIN(count - base, WINDOW_DOCS);
        for (uint32_t i = 0; i < len; i++)
            docs[i] = base + i;
        for (uint32_t i = 0; order && i < len; i++)
            keys[i] = logged[order[base + i]];
        sink.add(sink.context, docs, order ? keys : logged + base, len);
    }
}

static void scan_values(void *context, ValueSink sink)
{
    const Inversion *inversion = context;
    VEC(uint32_t) docs = {0};
    VEC(int64_t) keys = {0};
    uint32_t entries = entry_count(inversion->field);
    Span span = {0};
    size_t len = 0;
    for (uint32_t i = 0; i < entries; i++) {
        span = span_at(inversion, i, span);
        vec_reserve(NULL, &keys, len + span.end - span.start + 1);
        vec_reserve(NULL, &docs, keys.capacity);
        for (size_t count = doc_keys(inversion, span.start, span.end, keys.items + len); count;
             count--)
            docs.items[len++] = span.doc;
        if (len >= WINDOW_DOCS || i + 1 == entries) {
            sink.add(sink.context, docs.items, keys.items, len);
            len = 0;
        }
    }
    free(docs.items);
    free(keys.items);
}

/* The tokens in the order of term, document and position. */
typedef struct Occurrences {
    /* By term number, in which frequent terms lie close together. Equal terms that have several
     * numbers go by the one in number_of. */
    uint32_t *ends;
    /* The document, above `shift` bits of the position. That halves the memory and its misses. */
    uint32_t *places;
    unsigned shift;
    uint32_t *positions; /* NULL unless they are kept and do not fit there. */
    uint32_t *freqs;     /* NULL unless the tokens give them. */
} Occurrences;

static inline uint32_t *end_of(const Inversion *inversion, uint32_t *ends, uint32_t number)
{
    bool has_repeats = inversion->term_count < inversion->field->terms.count;
    return &ends[has_repeats ? inversion->number_of[inversion->ordinal_of[number]] : number];
}

static void place_tokens(const Inversion *shared, Occurrences sorted)
{
    const Inversion inversion = *shared; /* So that no store seems to change it. */
    const FieldBuffer *field = inversion.field;
    const PositionJump *jumps = (const PositionJump *)field->jumps.data;
    size_t jump = 0, jump_count = field->jumps.len / sizeof *jumps;
    uint32_t mask = packed_max(sorted.shift);
    Span span = {0};
    for (uint32_t i = 0, entries = entry_count(field); i < entries; i++) {
        span = span_at(&inversion, i, span);
        if (inversion.new_docs)
            jump = first_jump_from(jumps, jump_count, span.start);
        for (uint32_t token = span.start, position = 0; token < span.end; token++, position++) {
            if (jump < jump_count && jumps[jump].token == token)
                position = jumps[jump++].position;
            uint32_t at = (*end_of(&inversion, sorted.ends, term_of(field, token)))++;
            sorted.places[at] = span.doc << sorted.shift | (position & mask);
            if (sorted.positions)
                sorted.positions[at] = position;
            if (sorted.freqs)
                sorted.freqs[at] = (uint32_t)((const int64_t *)field->keys.data)[token];
        }
    }
}

static Occurrences sort_tokens(const Inversion *inversion, uint32_t doc_count)
{
    const FieldBuffer *field = inversion->field;
    size_t size = inversion->token_count * sizeof(uint32_t);
    unsigned position_bits =
        field->schema.postings == POSTINGS_POSITIONS ? bitpack_width(field->highest_position) : 0;
    bool fits = position_bits + bitpack_width(doc_count) <= 32;
    Occurrences sorted = {memory_array(uint32_t, field->terms.count), memory_alloc(size),
                          fits ? position_bits : 0, fits ? NULL : memory_alloc(size),
                          field->schema.keyed_freqs ? memory_alloc(size) : NULL};
    for (uint32_t i = 0, count = inversion->token_count; i < count; i++)
        ++*end_of(inversion, sorted.ends, term_of(field, i));
    for (uint32_t ordinal = 0, start = 0; ordinal < inversion->term_count; ordinal++) {
        uint32_t *end = &sorted.ends[inversion->number_of[ordinal]], count = *end;
        *end = start;
        start += count;
    }
    place_tokens(inversion, sorted);
    return sorted;
}

/* Passes on the occurrences in [start, end), whose places become gaps. No branch asks where a
 * document ends, as that cannot be predicted. */
static void add_postings(TermsWriter *writer, Occurrences sorted, uint32_t start, uint32_t end)
{
    uint32_t docs[WINDOW_DOCS], freqs[WINDOW_DOCS], mask = packed_max(sorted.shift);
    while (start < end) {
        PostingsChunk chunk = {0, docs, freqs, sorted.places + start};
        for (uint32_t last_doc = NO_DOC, last_position = 0, freq = 0; start < end; start++) {
            uint32_t doc = sorted.places[start] >> sorted.shift;
            uint32_t position =
                sorted.positions ? sorted.positions[start] : sorted.places[start] & mask;
            uint32_t goes_on = 0 - (uint32_t)(doc == last_doc);
            if (UNLIKELY(chunk.count + 1 + goes_on > WINDOW_DOCS))
                break;
            chunk.count += 1 + goes_on;
            freq = sorted.freqs ? MIN(freq | ~goes_on, sorted.freqs[start]) : (freq & goes_on) + 1;
            docs[chunk.count - 1] = last_doc = doc;
            freqs[chunk.count - 1] = freq;
            sorted.places[start] = position - (last_position & goes_on);
            last_position = position;
        }
        terms_writer_add(writer, chunk);
    }
}

/* Of a dimension, whose occurrences are in runs. */
static void add_doc_count(SegmentOutput *output, const uint32_t *runs, uint32_t start, uint32_t end)
{
    PostingsChunk chunk = {0};
    for (uint32_t i = start; i < end; i++)
        if (i == start || runs[i] != runs[i - 1])
            chunk.count += output_weight(output, runs[i]);
    terms_writer_add(output->terms, chunk);
}

/* Terms come in an order that has nothing to do with where they lie. */
static inline void prefetch_term(const Inversion *inversion, const uint32_t *ends, uint32_t ordinal)
{
    enum { AHEAD = 8 };
    const TermTable *table = &inversion->field->terms;
    if (ordinal + 2 * AHEAD >= inversion->term_count)
        return;
    uint32_t later = inversion->number_of[ordinal + 2 * AHEAD];
    __builtin_prefetch(&ends[later]);
    __builtin_prefetch((const size_t *)table->ends.data + later);
    __builtin_prefetch(term_table_get(table, inversion->number_of[ordinal + AHEAD]).ptr);
}

static void write_terms(const Inversion *inversion, SegmentOutput *output)
{
    output_begin_terms(output);
    if (inversion->term_count > 0) {
        Occurrences sorted = sort_tokens(inversion, output->doc_count);
        for (uint32_t i = 0, start = 0, end; i < inversion->term_count; i++, start = end) {
            uint32_t number = inversion->number_of[i];
            end = sorted.ends[number];
            prefetch_term(inversion, sorted.ends, i);
            if (output->run_starts)
                add_doc_count(output, sorted.places, start, end);
            else
                add_postings(output->terms, sorted, start, end);
            terms_writer_end_term(output->terms, term_table_get(&inversion->field->terms, number));
        }
        free(sorted.ends);
        free(sorted.places);
        free(sorted.positions);
        free(sorted.freqs);
    }
    output_end_terms(output);
}

static Inversion inversion_begin(const FieldBuffer *field)
{
    Inversion inversion = {.field = field,
                           .token_count = (uint32_t)(field->tokens.len / sizeof(uint32_t))};
    assert(inversion.token_count == 0 || inversion.token_count == field->value_count);
    if (inversion.token_count > 0 &&
        !(field->schema.column == COLUMN_NORM && field->schema.postings == POSTINGS_NONE))
        rank_terms(&inversion);
    return inversion;
}

static void inversion_end(Inversion *inversion)
{
    free(inversion->ordinal_of);
    free(inversion->number_of);
}

void field_buffer_scan(const FieldBuffer *field, ValueSink sink)
{
    Inversion inversion = inversion_begin(field);
    scan_values(&inversion, sink);
    inversion_end(&inversion);
}

void field_buffer_write(const FieldBuffer *field, const Arrangement *arrangement,
                        SegmentOutput *output)
{
    const FieldSchema *schema = &field->schema;
    bool is_text = schema->column == COLUMN_NORM;
    if (!is_text && field->value_count == 0)
        return;
    Inversion inversion = inversion_begin(field);
    uint32_t *own_order = arrangement->new_docs && entry_count(field) < arrangement->doc_count
                              ? order_entries(field, arrangement->new_docs)
                              : NULL;
    inversion.new_docs = arrangement->new_docs;
    inversion.entry_order = own_order ? own_order : arrangement->old_docs;

    output_begin_field(output, schema);
    bool regular = !is_text && schema->column != COLUMN_ORDINAL &&
                   field->regular_docs == arrangement->doc_count;
    output_column(output, (ValueSource){regular ? scan_regular : scan_values, &inversion});
    if (is_text || inversion.term_count > 0)
        write_terms(&inversion, output);
    output_end_field(output);
    inversion_end(&inversion);
    free(own_order);
}
