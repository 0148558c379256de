/* Opens a column, finds a window's block, and answers what needs no scratch memory. */
#include "segment/column/by_run.h"

/* Bounds are tested this many at a time, without a branch. */
enum { SCAN_STRIDE = 16 };
/* The values that column_sift asks for before it reads the first. */
enum { SIFT_BATCH = 256 };

bool column_open(Column *column, const SegmentFile *file, uint32_t segment_docs,
                 WireReader *descriptor)
{
    *column = (Column){.file = file, .segment_docs = segment_docs};
    uint64_t kind = wire_get_varint(descriptor);
    uint64_t doc_count = wire_get_varint(descriptor);
    uint64_t block_count = wire_get_varint(descriptor);
    column->value_count = wire_get_varint(descriptor);
    column->bounds.min = wire_get_signed(descriptor);
    column->bounds.max = wire_get_signed(descriptor);
    column->table_offset = wire_get_varint(descriptor);
    column->stored_bytes = wire_get_varint(descriptor);
    uint32_t overlap = wire_get_u32(descriptor);
    memcpy(&column->overlap, &overlap, sizeof overlap);
    if (descriptor->failed || kind > COLUMN_NORM || doc_count > segment_docs ||
        block_count > window_count(segment_docs) || column->table_offset % sizeof(uint64_t) != 0)
        return false;
    column->kind = (ColumnKind)kind;
    column->doc_count = (uint32_t)doc_count;
    column->block_count = (uint32_t)block_count;
    column->single = column->value_count == doc_count;
    column->dense = doc_count == segment_docs;
    return true;
}

static inline bool open_table(const Column *column, ColumnTable *table)
{
    uint64_t count = column->block_count;
    bool direct = count == window_count(column->segment_docs);
    const uint8_t *bytes = atomic_load_explicit(&column->table, memory_order_relaxed);
    if (UNLIKELY(!bytes)) {
        size_t row = sizeof(KeyRange) + sizeof(BlockEntry) + (direct ? 0 : sizeof(uint32_t));
        bytes = segment_file_bytes(column->file, column->table_offset, count * row);
        if (!bytes)
            return false;
        atomic_store_explicit(&((Column *)column)->table, bytes, memory_order_relaxed);
    }
    table->bounds = (const KeyRange *)bytes;
    table->entries = (const BlockEntry *)(table->bounds + count);
    table->first_windows = direct ? NULL : (const uint32_t *)(table->entries + count);
    return count > 0;
}

static inline uint32_t first_window(const ColumnTable *table, uint32_t index)
{
    return table->first_windows ? table->first_windows[index] : index;
}

/* The last block that starts at or before `window`; the first if none does. */
static inline uint32_t block_near(const Column *column, const ColumnTable *table, uint32_t window)
{
    if (!table->first_windows)
        return MIN(window, column->block_count - 1);
    uint32_t low = 0;
    for (uint32_t count = column->block_count; count > 1; count -= count / 2)
        low += table->first_windows[low + count / 2] <= window ? count / 2 : 0;
    return low;
}

/* The only block that may hold values of the window. */
static inline bool find_block(const Column *column, uint32_t window, ColumnTable *table,
                              uint32_t *index)
{
    if (window >= window_count(column->segment_docs) || !open_table(column, table))
        return false;
    *index = block_near(column, table, window);
    uint32_t distance = window - first_window(table, *index);
    return distance == 0 || (distance < POOL_WINDOWS && table->entries[*index].doc_count == 0);
}

bool column_block_bounds(const Column *column, uint32_t window, KeyRange *bounds)
{
    ColumnTable table;
    uint32_t index;
    if (!column || !find_block(column, window, &table, &index))
        return false;
    *bounds = table.bounds[index];
    return true;
}

static bool mark_damaged(const Column *column)
{
    segment_file_mark_damaged(column->file);
    return false;
}

/* Verifies a payload and the `prefix` bytes before it, which start at `*offset`, and moves on. */
static inline bool open_numbers(const Column *column, const NumberHead *head, uint64_t prefix,
                                uint64_t *offset, NumberBlock *numbers)
{
    uint64_t size;
    if (!number_head_check(head, &size))
        return mark_damaged(column);
    const uint8_t *bytes = segment_file_bytes(column->file, *offset, prefix + size);
    if (!bytes)
        return false;
    *numbers = (NumberBlock){head, bytes + prefix};
    *offset += prefix + size;
    return true;
}

/* Returns the documents of the pool's values, or NULL. */
static const StoredU16 *open_pool(const Column *column, const BlockEntry *entry,
                                  NumberBlock *values)
{
    uint64_t offset = entry->offset, prefix = (uint64_t)entry->values.count * sizeof(uint16_t);
    if (!open_numbers(column, &entry->values, prefix, &offset, values))
        return NULL;
    return (const StoredU16 *)(values->payload - prefix);
}

static bool open_pooled(const Column *column, const BlockEntry *entry, uint32_t distance,
                        WindowBlock *block)
{
    const StoredU16 *docs = open_pool(column, entry, &block->values);
    if (!docs)
        return false;
    uint32_t count = entry->values.count;
    uint32_t first = stored_u16_search(docs, count, window_base(distance)), end = first;
    block->doc_count = 0;
    for (; end < count && window_of(docs[end]) == distance; end++) {
        if (end - first == POOLED_BELOW || window_offset(docs[end]) >= block->window_docs ||
            (end > first && docs[end] < docs[end - 1]))
            return mark_damaged(column);
        block->doc_count += end == first || docs[end] != docs[end - 1];
    }
    block->pooled = docs + first;
    block->first_value = first;
    block->value_count = end - first;
    return end > first;
}

static bool open_bitmap(const Column *column, uint64_t *offset, WindowBlock *block)
{
    block->bitmap = segment_file_bytes(column->file, *offset, sizeof(WindowBits));
    if (!block->bitmap)
        return false;
    *offset += sizeof(WindowBits);
    WindowBits present;
    window_block_present(block, &present);
    return (window_population(&present) == block->doc_count &&
            window_next(&present, block->window_docs) == WINDOW_DOCS) ||
           mark_damaged(column);
}

static bool open_ends(const Column *column, uint64_t *offset, WindowBlock *block)
{
    const NumberHead *head = (const void *)segment_file_bytes(column->file, *offset, sizeof *head);
    if (!head || head->count != block->doc_count)
        return mark_damaged(column);
    return open_numbers(column, head, sizeof *head, offset, &block->ends);
}

bool window_block_open(const Column *column, uint32_t window, WindowBlock *block)
{
    ColumnTable table;
    uint32_t index;
    if (!find_block(column, window, &table, &index))
        return false;
    const BlockEntry *entry = &table.entries[index];
    *block = (WindowBlock){.window_docs = column_window_docs(column->segment_docs, window),
                           .doc_count = entry->doc_count,
                           .value_count = entry->values.count};
    if (entry->doc_count == 0)
        return open_pooled(column, entry, window - first_window(&table, index), block);
    if (block->doc_count > block->window_docs || block->value_count < block->doc_count)
        return mark_damaged(column);
    uint64_t offset = entry->offset;
    return (block->doc_count == block->window_docs || open_bitmap(column, &offset, block)) &&
           (block->value_count == block->doc_count || open_ends(column, &offset, block)) &&
           open_numbers(column, &entry->values, 0, &offset, &block->values);
}

void window_block_present(const WindowBlock *block, WindowBits *present)
{
    if (block->bitmap) {
        memcpy(present, block->bitmap, sizeof *present);
    } else if (block->pooled) {
        window_clear(present);
        for (uint32_t i = 0; i < block->value_count; i++)
            window_add(present, window_offset(block->pooled[i]));
    } else {
        window_fill(present, block->window_docs);
    }
}

static bool summarize_pooled(const Column *column, uint32_t window, BlockSummary *summary)
{
    WindowBlock block;
    if (!window_block_open(column, window, &block))
        return false;
    int64_t keys[POOLED_BELOW] = {0};
    uint32_t count = block.value_count;
    for (uint32_t i = 0; i < count; i++)
        keys[i] = number_block_get(block.values, block.first_value + i);
    *summary = (BlockSummary){number_bounds(keys, count), block.doc_count, count,
                              number_sum(keys, count, column_number_type(column->kind))};
    return true;
}

bool column_summary(const Column *column, uint32_t window, BlockSummary *summary)
{
    ColumnTable table;
    uint32_t index;
    if (column && column->by_run)
        return by_run_summary(column, window, summary);
    if (!column || !find_block(column, window, &table, &index))
        return false;
    const BlockEntry *entry = &table.entries[index];
    if (entry->doc_count == 0)
        return summarize_pooled(column, window, summary);
    *summary =
        (BlockSummary){table.bounds[index], entry->doc_count, entry->values.count, entry->sum};
    return true;
}

static inline bool ranges_meet(KeyRange a, KeyRange b)
{
    return (a.min <= b.max) & (a.max >= b.min);
}

/* The first block in [index, end) whose bounds meet `range`, or `end`. */
SIMD_CLONES static uint32_t scan_bounds(const KeyRange *bounds, size_t index, size_t end,
                                        KeyRange range)
{
    for (; index + SCAN_STRIDE <= end; index += SCAN_STRIDE) {
        uint64_t met = 0;
#pragma GCC unroll 1
        for (size_t i = 0; i < SCAN_STRIDE; i++)
            met += ranges_meet(bounds[index + i], range);
        if (met)
            break;
    }
    while (index < end && !ranges_meet(bounds[index], range))
        index++;
    return (uint32_t)index;
}

static uint32_t next_pooled(const Column *column, const BlockEntry *entry, uint32_t first,
                            uint32_t from, KeyRange range)
{
    NumberBlock values;
    uint32_t skipped = from > first ? from - first : 0, count = entry->values.count;
    const StoredU16 *docs = skipped < POOL_WINDOWS ? open_pool(column, entry, &values) : NULL;
    if (!docs)
        return NO_WINDOW;
    for (uint32_t i = stored_u16_search(docs, count, window_base(skipped)); i < count; i++) {
        int64_t key = number_block_get(values, i);
        if (key >= range.min && key <= range.max)
            return first + window_of(docs[i]);
    }
    return NO_WINDOW;
}

uint32_t column_next_window(const Column *column, uint32_t from, uint32_t end, KeyRange range)
{
    ColumnTable table;
    if (!column || from >= end || range.min > range.max || !ranges_meet(column->bounds, range))
        return NO_WINDOW;
    if (column->by_run)
        return by_run_next_window(column, from, end, range);
    if (!open_table(column, &table))
        return NO_WINDOW;
    end = MIN(end, window_count(column->segment_docs));
    uint32_t stop = block_near(column, &table, end - 1) + 1;
    for (uint32_t index = block_near(column, &table, from); index < stop; index++) {
        if (!ranges_meet(table.bounds[index], range) &&
            (index = scan_bounds(table.bounds, index + 1, stop, range)) == stop)
            break;
        uint32_t window = first_window(&table, index);
        if (table.entries[index].doc_count == 0)
            window = next_pooled(column, &table.entries[index], window, from, range);
        if (window >= from && window < end)
            return window;
    }
    return NO_WINDOW;
}

bool window_block_locate(const WindowBlock *block, uint32_t offset, uint32_t *first, uint32_t *end)
{
    if (block->pooled) {
        uint32_t doc = window_base(window_of(block->pooled[0])) + offset;
        uint32_t index = stored_u16_search(block->pooled, block->value_count, doc);
        *first = *end = block->first_value + index;
        for (; index < block->value_count && block->pooled[index] == doc; index++)
            ++*end;
        return *first < *end;
    }
    uint32_t rank = offset;
    if (block->bitmap) {
        WindowBits present, before;
        window_block_present(block, &present);
        if (!window_has(&present, offset))
            return false;
        window_fill(&before, offset);
        window_and(&before, &present);
        rank = window_population(&before);
    }
    *first = block->ends.head && rank ? (uint32_t)number_block_get(block->ends, rank - 1) : rank;
    *end = block->ends.head ? (uint32_t)number_block_get(block->ends, rank) : rank + 1;
    return *first < *end && *end <= block->value_count;
}

bool column_first_key(const Column *column, uint32_t doc, int64_t *key)
{
    WindowBlock block;
    uint32_t position, end;
    if (!column || doc >= column->segment_docs)
        return false;
    if (column->by_run)
        return column_first_key(column->by_run, column_run_of(column, doc), key);
    if (!window_block_open(column, window_of(doc), &block) ||
        !window_block_locate(&block, window_offset(doc), &position, &end))
        return false;
    *key = number_block_get(block.values, position);
    return true;
}

/* The pool of a short last window holds all its values, and so is read like any other block. */
static inline bool open_plain(const Column *column, uint32_t window, NumberBlock *values)
{
    WindowBlock block;
    if (!window_block_open(column, window, &block))
        return false;
    *values = block.values;
    return (block.first_value == 0 && block.value_count == block.window_docs) ||
           mark_damaged(column);
}

void column_prefetch(const Column *column, uint32_t doc)
{
    NumberBlock values;
    if (column_is_plain(column) && doc < column->segment_docs &&
        open_plain(column, window_of(doc), &values))
        number_block_prefetch(values, window_offset(doc));
}

static uint32_t sift_batch(const Column *column, KeyRange range, const uint32_t *docs,
                           uint32_t count, uint32_t *out)
{
    NumberBlock blocks[SIFT_BATCH], values = {0}; /* With no head where all values match. */
    uint32_t candidates[SIFT_BATCH], len = 0, window = NO_WINDOW, kept = 0;
    bool may_match = false, all_match = false;
    for (uint32_t i = 0; i < count; i++) {
        if (window_of(docs[i]) != window) {
            KeyRange bounds;
            window = window_of(docs[i]);
            may_match = column_block_bounds(column, window, &bounds) && ranges_meet(bounds, range);
            all_match = may_match && bounds.min >= range.min && bounds.max <= range.max;
            values.head = NULL;
            may_match = all_match || (may_match && open_plain(column, window, &values));
        }
        if (!may_match)
            continue;
        if (!all_match)
            number_block_prefetch(values, window_offset(docs[i]));
        blocks[len] = values;
        candidates[len++] = docs[i];
    }
    for (uint32_t i = 0; i < len; i++) {
        int64_t key =
            blocks[i].head ? number_block_get(blocks[i], window_offset(candidates[i])) : range.min;
        out[kept] = candidates[i];
        kept += (key >= range.min) & (key <= range.max);
    }
    return kept;
}

uint32_t column_sift(const Column *column, KeyRange range, uint32_t *docs, uint32_t count)
{
    uint32_t kept = 0;
    for (uint32_t at = 0; at < count; at += SIFT_BATCH)
        kept += sift_batch(column, range, docs + at, MIN(count - at, SIFT_BATCH), docs + kept);
    return kept;
}
