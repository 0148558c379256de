/* Reads and filters a column in batches: finds the positions of a batch's values in their block. */
#include "base/breaker.h"
#include "segment/column/by_run.h"

typedef uint32_t Lanes4 __attribute__((vector_size(16), aligned(4), may_alias));

ColumnReader *column_reader_create(Arena *arena)
{
    ColumnReader *reader = arena_new(arena, ColumnReader);
    reader->arena = arena;
    reader->window = NO_WINDOW;
    return reader;
}

void column_reader_bind(ColumnReader *reader, const Column *column)
{
    reader->column = column;
    reader->window = NO_WINDOW;
    reader->found = reader->restricted = false;
}

void column_reader_restrict(ColumnReader *reader, uint32_t first, uint32_t count)
{
    reader->restricted = true;
    reader->first_kept = first;
    reader->kept_count = count;
}

bool grow_scratch(Arena *arena, Scratch *scratch, size_t size, Error *err)
{
    if (size <= scratch->size)
        return true;
    size = MAX(size, scratch->size * 2);
    char *bytes = err ? arena_try_alloc_raw(arena, size + SCRATCH_ALIGNMENT, "field values", err)
                      : arena_alloc_raw(arena, size + SCRATCH_ALIGNMENT);
    if (bytes)
        *scratch = (Scratch){bytes + (-(uintptr_t)bytes & (SCRATCH_ALIGNMENT - 1)), size};
    return bytes != NULL;
}

static inline const WindowBlock *load_block(ColumnReader *reader, uint32_t window)
{
    if (window != reader->window) {
        reader->window = window;
        reader->starts = NULL;
        reader->found = reader->column && window_block_open(reader->column, window, &reader->block);
    }
    return reader->found ? &reader->block : NULL;
}

SIMD_CLONES static bool ascends(const uint32_t *values, size_t count)
{
    uint32_t falls = 0;
    for (size_t i = 1; i < count; i++)
        falls |= values[i] <= values[i - 1];
    return !falls;
}

static const uint32_t *load_starts(ColumnReader *reader)
{
    if (reader->starts)
        return reader->starts;
    const WindowBlock *block = &reader->block;
    uint32_t docs = block->doc_count;
    uint32_t *starts = reserve(reader, &reader->start_space, docs + 1, sizeof *starts);
    if (block->pooled) {
        for (uint32_t i = 0, rank = 0; i <= block->value_count; i++)
            if (i == 0 || i == block->value_count || block->pooled[i] != block->pooled[i - 1])
                starts[rank++] = block->first_value + i;
        return reader->starts = starts;
    }
    starts[0] = 0;
    number_block_narrow(block->ends, (NumberSelection){.count = docs}, starts + 1);
    if (!ascends(starts, docs + 1) || starts[docs] != block->value_count) {
        segment_file_mark_damaged(reader->column->file);
        for (uint32_t i = 0; i <= docs; i++)
            starts[i] = i;
    }
    return reader->starts = starts;
}

static inline bool uses_starts(const WindowBlock *block)
{
    return block->pooled || block->ends.head;
}

static inline uint32_t bits_below(uint64_t word, unsigned bit)
{
    return (uint32_t)__builtin_popcountll(word & ((1ULL << bit) - 1));
}

void column_keep_present(ColumnReader *reader, uint32_t window, WindowBits *docs)
{
    const Column *column = reader->column;
    const WindowBlock *block;
    WindowBits present;
    if (column && column->by_run && !column->dense) {
        by_run_keep_range(reader, window, KEY_RANGE_ALL, docs);
        return;
    }
    if (column && column->dense && window < window_count(column->segment_docs))
        window_fill(&present, column_window_docs(column->segment_docs, window));
    else if ((block = load_block(reader, window)))
        window_block_present(block, &present);
    else
        window_clear(&present);
    window_and(docs, &present);
}

static inline bool mask_has_any(const uint64_t *mask, uint32_t start, uint32_t end)
{
    for (; end - start > 64; start += 64)
        if (bits_from(mask, start))
            return true;
    return bits_from(mask, start) << (64 - (end - start)) != 0;
}

/* Narrows `docs` to those with a value in `matches`, which has a bit for each position. */
SIMD_CLONES static void keep_matching(const WindowBits *present, const uint32_t *starts,
                                      const uint64_t *matches, WindowBits *docs)
{
    for (uint32_t i = 0; i < WINDOW_WORDS; i++) {
        uint64_t kept = 0, has = present->words[i];
        for (uint64_t word = docs->words[i] & has; word; word &= word - 1) {
            unsigned bit = (unsigned)__builtin_ctzll(word);
            uint32_t rank = bits_below(has, bit);
            kept |= (uint64_t)mask_has_any(matches, starts[rank], starts[rank + 1]) << bit;
        }
        docs->words[i] = kept;
        starts += __builtin_popcountll(has);
    }
}

void column_keep_range(ColumnReader *reader, uint32_t window, KeyRange range, WindowBits *docs)
{
    KeyRange bounds;
    if (reader->column && reader->column->by_run) {
        by_run_keep_range(reader, window, range, docs);
        return;
    }
    if (!column_block_bounds(reader->column, window, &bounds) || range.min > range.max ||
        bounds.min > range.max || bounds.max < range.min) {
        window_clear(docs);
        return;
    }
    column_keep_present(reader, window, docs);
    const WindowBlock *block;
    if ((bounds.min >= range.min && bounds.max <= range.max) || window_is_empty(docs))
        return;
    if (!(block = load_block(reader, window))) {
        window_clear(docs);
        return;
    }
    if (window_block_is_plain(block)) {
        number_block_keep_range(block->values, range, docs->words);
        return;
    }
    size_t words = block->values.head->count / 64 + 2;
    uint64_t *matches = reserve(reader, &reader->values, words, sizeof *matches);
    memset(matches, 0xff, words * sizeof *matches);
    number_block_keep_range(block->values, range, matches);
    WindowBits present;
    window_block_present(block, &present);
    if (uses_starts(block))
        keep_matching(&present, load_starts(reader), matches, docs);
    else
        window_and_spread(docs, &present, matches);
}

SIMD_CLONES static void widen(const uint16_t *offsets, size_t count, uint32_t *restrict out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = offsets[i];
}

/* The documents of a batch that have values. */
typedef struct Located {
    uint32_t count;
    uint32_t *rows;  /* In the batch. */
    uint32_t *ranks; /* Among the window's documents with values; NULL when it is all of them. */
} Located;

SIMD_CLONES static uint32_t locate_by_bits(const WindowBits *present, const WindowBits *wanted,
                                           uint32_t *restrict rows, uint32_t *restrict ranks)
{
    uint32_t count = 0;
    for (uint32_t i = 0, row = 0, rank = 0; i < WINDOW_WORDS; i++) {
        uint64_t has = present->words[i], wants = wanted->words[i];
        for (uint64_t word = has & wants; word; word &= word - 1) {
            unsigned bit = (unsigned)__builtin_ctzll(word);
            rows[count] = row + bits_below(wants, bit);
            ranks[count++] = rank + bits_below(has, bit);
        }
        row += (uint32_t)__builtin_popcountll(wants);
        rank += (uint32_t)__builtin_popcountll(has);
    }
    return count;
}

SIMD_CLONES static uint32_t locate_by_offsets(const WindowBits *present, const DocBatch *batch,
                                              uint32_t *restrict rows, uint32_t *restrict ranks)
{
    uint32_t before[WINDOW_WORDS], count = 0;
    for (uint32_t i = 0, rank = 0; i < WINDOW_WORDS; i++) {
        before[i] = rank;
        rank += (uint32_t)__builtin_popcountll(present->words[i]);
    }
    for (uint32_t row = 0; row < batch->count; row++) {
        uint32_t offset = batch->offsets[row];
        rows[count] = row;
        ranks[count] = before[offset / 64] + bits_below(present->words[offset / 64], offset % 64);
        count += window_has(present, offset);
    }
    return count;
}

static Located locate(ColumnReader *reader, const DocBatch *batch)
{
    const WindowBlock *block = &reader->block;
    WindowBits present;
    window_block_present(block, &present);
    Located located = {.rows = reserve(reader, &reader->doc_rows, batch->count, sizeof(uint32_t))};
    if (batch->whole && batch->count == block->window_docs) {
        uint16_t offsets[WINDOW_OFFSETS_MAX];
        located.count = window_list(&present, offsets);
        widen(offsets, located.count, located.rows);
        return located;
    }
    located.ranks = reserve(reader, &reader->doc_ranks, batch->count, sizeof(uint32_t));
    if (batch->bits && batch->count > 2 * block->doc_count)
        located.count = locate_by_bits(&present, batch->bits, located.rows, located.ranks);
    else
        located.count = locate_by_offsets(&present, batch, located.rows, located.ranks);
    return located;
}

static size_t count_values(const uint32_t *starts, Located located)
{
    if (!located.ranks)
        return starts[located.count] - starts[0];
    size_t total = 0;
    for (uint32_t i = 0; i < located.count; i++)
        total += starts[located.ranks[i] + 1] - starts[located.ranks[i]];
    return total;
}

static size_t count_if_many(ColumnReader *reader, const DocBatch *batch)
{
    const WindowBlock *block = load_block(reader, batch->window);
    if (!block || !uses_starts(block) || (uint64_t)batch->count * block->value_count < FEW_VALUES)
        return 0;
    return count_values(load_starts(reader), locate(reader, batch));
}

bool column_reserve_batch(ColumnReader *reader, const DocBatch *batch, Error *err)
{
    if (batch->bits || !reader->column || reader->column->single)
        return true;
    size_t total =
        reader->column->by_run ? by_run_count_values(reader, batch) : count_if_many(reader, batch);
    if (total < FEW_VALUES)
        return true;
    if (total > INT32_MAX)
        return breaker_refuse(err, "column_batch", "field values",
                              (int64_t)(total * sizeof(int64_t)), INT32_MAX * sizeof(int64_t));
    size_t narrow = total * sizeof(uint32_t) + SCRATCH_SLACK;
    return grow_scratch(reader->arena, &reader->rows, narrow, err) &&
           grow_scratch(reader->arena, &reader->positions, narrow, err) &&
           grow_scratch(reader->arena, &reader->values, 2 * narrow, err);
}

/* Which values of the block a batch wants, and ColumnValues.rows. */
typedef struct Plan {
    NumberSelection selection;
    const uint32_t *rows;
} Plan;

static Plan plan_several(ColumnReader *reader, const DocBatch *batch, Located located)
{
    const uint32_t *starts = load_starts(reader);
    size_t total = count_values(starts, located);
    uint32_t *rows = reserve(reader, &reader->rows, total, sizeof *rows);
    uint32_t *positions = reserve(reader, &reader->positions, total, sizeof *positions);
    size_t count = 0;
    for (uint32_t i = 0; i < located.count; i++) {
        uint32_t rank = located.ranks ? located.ranks[i] : i;
        uint32_t start = starts[rank], length = starts[rank + 1] - start, done = 0;
        /* Four at a time, so that the usual few values take no unpredictable branch. */
        do {
            *(Lanes4 *)(rows + count + done) = (Lanes4){0} + located.rows[i];
            *(Lanes4 *)(positions + count + done) = (Lanes4){0, 1, 2, 3} + (start + done);
        } while ((done += 4) < length);
        count += length;
    }
    bool all = !located.ranks && starts[0] == 0;
    bool one_each = located.count == batch->count && total == batch->count;
    return (Plan){{(uint32_t)total, all ? NULL : positions, NULL}, one_each ? NULL : rows};
}

static Plan plan_irregular(ColumnReader *reader, const DocBatch *batch)
{
    Located located = locate(reader, batch);
    if (uses_starts(&reader->block))
        return plan_several(reader, batch, located);
    return (Plan){{located.count, located.ranks, NULL},
                  located.count == batch->count ? NULL : located.rows};
}

static inline Plan plan_read(ColumnReader *reader, const DocBatch *batch)
{
    static const uint32_t no_rows[1];
    const WindowBlock *block = batch->count ? load_block(reader, batch->window) : NULL;
    if (!block)
        return (Plan){.rows = no_rows};
    if (!window_block_is_plain(block))
        return plan_irregular(reader, batch);
    if (batch->whole)
        return (Plan){.selection.count = batch->count};
    uint32_t *positions = reserve(reader, &reader->positions, batch->count, sizeof *positions);
    widen(batch->offsets, batch->count, positions);
    return (Plan){{batch->count, positions, batch->bits ? batch->bits->words : NULL}, NULL};
}

/* A caller may count on a dense column to give a value for each document, so damage gives zeros. */
static inline void *reserve_values(ColumnReader *reader, const DocBatch *batch, const Plan *plan,
                                   size_t item_size)
{
    if (UNLIKELY(plan->selection.count == 0 && reader->column && reader->column->dense))
        return memset(reserve(reader, &reader->values, batch->count, item_size), 0,
                      batch->count * item_size);
    return reserve(reader, &reader->values, plan->selection.count, item_size);
}

/* The values are in the reader's scratch. */
static ColumnValues keep_restricted(ColumnReader *reader, ColumnValues values)
{
    uint32_t *ordinals = reader->values.data;
    uint32_t *rows = reserve(reader, &reader->kept_rows, values.count, sizeof *rows);
    uint32_t count = 0;
    for (uint32_t i = 0; i < values.count; i++) {
        uint32_t ordinal = ordinals[i] - reader->first_kept;
        ordinals[count] = ordinal;
        rows[count] = values.rows ? values.rows[i] : i;
        count += ordinal < reader->kept_count;
    }
    return (ColumnValues){.count = count, .rows = rows, .ordinals = ordinals};
}

static ColumnValues read_restricted_keys(ColumnReader *reader, const DocBatch *batch)
{
    ColumnValues values = column_read_ordinals(reader, batch);
    int64_t *keys = reserve(reader, &reader->positions, values.count, sizeof *keys);
    for (uint32_t i = 0; i < values.count; i++)
        keys[i] = values.ordinals[i];
    values.keys = keys;
    return values;
}

static inline bool is_by_run(const ColumnReader *reader)
{
    return reader->column && reader->column->by_run;
}

ColumnValues column_read_keys(ColumnReader *reader, const DocBatch *batch)
{
    if (UNLIKELY(reader->restricted))
        return read_restricted_keys(reader, batch);
    if (is_by_run(reader))
        return by_run_read(reader, batch, READ_KEYS);
    Plan plan = plan_read(reader, batch);
    int64_t *keys = reserve_values(reader, batch, &plan, sizeof *keys);
    if (plan.selection.count)
        number_block_keys(reader->block.values, plan.selection, keys);
    return (ColumnValues){.count = plan.selection.count, .rows = plan.rows, .keys = keys};
}

ColumnValues column_read_doubles(ColumnReader *reader, const DocBatch *batch)
{
    if (is_by_run(reader))
        return by_run_read(reader, batch, READ_DOUBLES);
    Plan plan = plan_read(reader, batch);
    double *doubles = reserve_values(reader, batch, &plan, sizeof *doubles);
    if (plan.selection.count)
        number_block_doubles(reader->block.values, plan.selection,
                             column_number_type(reader->column->kind), doubles);
    return (ColumnValues){.count = plan.selection.count, .rows = plan.rows, .doubles = doubles};
}

static inline ColumnValues read_all_ordinals(ColumnReader *reader, const DocBatch *batch)
{
    if (is_by_run(reader))
        return by_run_read(reader, batch, READ_ORDINALS);
    Plan plan = plan_read(reader, batch);
    uint32_t *ordinals = reserve_values(reader, batch, &plan, sizeof *ordinals);
    if (plan.selection.count)
        number_block_narrow(reader->block.values, plan.selection, ordinals);
    return (ColumnValues){.count = plan.selection.count, .rows = plan.rows, .ordinals = ordinals};
}

ColumnValues column_read_ordinals(ColumnReader *reader, const DocBatch *batch)
{
    ColumnValues values = read_all_ordinals(reader, batch);
    return UNLIKELY(reader->restricted) ? keep_restricted(reader, values) : values;
}
