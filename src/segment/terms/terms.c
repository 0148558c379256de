#include "segment/terms/terms.h"
#include "segment/terms/filter.h"
#include "segment/terms/index.h"

#define NO_BLOCK UINT32_MAX

enum { PREFETCHED_BYTES = 320 };

struct TermsCursor {
    Arena *arena;
    const Terms *terms;
    uint32_t next;   /* The ordinal that terms_next moves to. */
    bool on_term;    /* `text` holds the term before `next`. */
    uint32_t loaded; /* The number of `block`, or NO_BLOCK. */
    uint32_t len;
    char *text;
    size_t capacity;
    uint32_t sifted, sifted_mask; /* The block that terms_next_ending last saw, or NO_BLOCK. */
    TermInfo info;
    TermBlock block;
};

bool terms_open(Terms *terms, const SegmentFile *file, uint32_t segment_docs,
                WireReader *descriptor)
{
    *terms = (Terms){.file = file, .segment_docs = segment_docs};
    terms->count = (uint32_t)wire_get_varint(descriptor);
    terms->doc_count = (uint32_t)wire_get_varint(descriptor);
    terms->total_tokens = wire_get_varint(descriptor);
    uint64_t detail = wire_get_varint(descriptor);
    terms->detail = (PostingsDetail)MIN(detail, POSTINGS_POSITIONS);
    terms->has_impacts = wire_get_varint(descriptor);
    terms->stored_bytes = wire_get_varint(descriptor);
    terms->postings_bytes = wire_get_varint(descriptor);
    terms->positions_bytes = wire_get_varint(descriptor);
    terms->max_len = (uint32_t)wire_get_varint(descriptor);
    terms->prefix_len = (uint32_t)wire_get_varint(descriptor);
    terms->filter_blocks = (uint32_t)wire_get_varint(descriptor);
    terms->index_at = wire_get_varint(descriptor);
    uint64_t index_size = (uint64_t)index_block_count(terms) * INDEX_ENTRY_SIZE;
    terms->filter_at = terms->index_at + index_size + terms->prefix_len;
    return !descriptor->failed && detail <= POSTINGS_POSITIONS &&
           terms->max_len <= TERM_MAX_BYTES && terms->doc_count <= segment_docs &&
           index_size <= segment_file_size(file);
}

/* NULL when there are no terms, or on damage. */
static const LooseU64 *index_keys(const Terms *terms)
{
    const uint8_t *index = atomic_load_explicit(&terms->index, memory_order_relaxed);
    if (UNLIKELY(!index) && terms->count > 0) {
        index =
            segment_file_bytes(terms->file, terms->index_at, terms->filter_at - terms->index_at);
        atomic_store_explicit(&((Terms *)terms)->index, index, memory_order_relaxed);
    }
    return (const LooseU64 *)index;
}

static Str block_bytes(const Terms *terms, const LooseU64 *keys, uint32_t number)
{
    uint64_t place = keys[index_block_count(terms) + number];
    size_t size = place & ((1U << PLACE_SIZE_BITS) - 1);
    const uint8_t *bytes = segment_file_bytes(terms->file, place >> PLACE_SIZE_BITS, size);
    return bytes ? (Str){(const char *)bytes, size} : STR_NONE;
}

void terms_prefetch(const Terms *terms, uint32_t ordinal, bool block)
{
    const LooseU64 *keys = index_keys(terms);
    if (!keys || ordinal >= terms->count)
        return;
    const LooseU64 *place = keys + index_block_count(terms) + ordinal / BLOCK_TERMS;
    if (block)
        segment_file_prefetch(
            terms->file, *place >> PLACE_SIZE_BITS,
            MIN(*place & ((1U << PLACE_SIZE_BITS) - 1), (uint64_t)PREFETCHED_BYTES));
    else
        segment_file_prefetch(terms->file, (uint64_t)((const uint8_t *)place - terms->file->data),
                              1);
}

static bool load_block(TermBlock *block, const Terms *terms, uint32_t number)
{
    const LooseU64 *keys = index_keys(terms);
    if (!keys)
        return false;
    uint32_t count = MIN(terms->count - number * BLOCK_TERMS, BLOCK_TERMS);
    if (term_block_open(block, terms, block_bytes(terms, keys, number), count))
        return true;
    segment_file_mark_damaged(terms->file);
    return false;
}

static uint32_t count_keys_up_to(const LooseU64 *keys, uint32_t count, uint64_t key)
{
    const LooseU64 *low = keys;
    while (count > 1) {
        uint32_t half = count / 2;
        __builtin_prefetch(low + half / 2);
        __builtin_prefetch(low + half + half / 2);
        low += low[half] <= key ? half : 0;
        count -= half;
    }
    return (uint32_t)(low - keys) + (*low <= key);
}

/* The last block that starts at or below `term`, or else the first. `hint` is tried first. */
static uint32_t find_block(const Terms *terms, Str term, uint32_t hint)
{
    const LooseU64 *keys = index_keys(terms);
    if (!keys)
        return NO_BLOCK;
    uint32_t blocks = index_block_count(terms);
    Str prefix = {(const char *)(keys + (size_t)2 * blocks), terms->prefix_len};
    if (!str_starts_with(term, prefix))
        return str_compare(term, prefix) < 0 ? 0 : blocks - 1;

    uint64_t key = term_key(str_skip(term, prefix.len));
    if (hint < blocks - 1 && keys[hint] < key && key < keys[hint + 1])
        return hint;
    uint32_t high = count_keys_up_to(keys, blocks, key);
    uint32_t low = high;
    if (high > 0 && keys[high - 1] == key)
        low = key ? count_keys_up_to(keys, high, key - 1) : 0;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        WireReader in = wire_reader(block_bytes(terms, keys, middle));
        if (str_compare(wire_get_str(&in), term) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? low - 1 : 0;
}

static bool read_info(TermBlock *block, uint32_t ordinal, TermInfo *info)
{
    bool sound = term_block_info(block, ordinal % BLOCK_TERMS, info);
    if (UNLIKELY(!sound)) {
        segment_file_mark_damaged(block->terms->file);
        *info = (TermInfo){0};
    }
    info->ordinal = ordinal;
    return sound;
}

static bool passes_filter(const Terms *terms, Str term)
{
    FilterKey key = filter_key(term);
    uint32_t passed;
    return filter_sift(terms, &key, 1, &passed);
}

static uint32_t block_to_search(const Terms *terms, Str term)
{
    return terms->filter_blocks && !passes_filter(terms, term) ? NO_BLOCK
                                                               : find_block(terms, term, NO_BLOCK);
}

static bool find_in_block(const Terms *terms, uint32_t number, Str term, TermInfo *info)
{
    TermBlock block;
    if (number == NO_BLOCK || !load_block(&block, terms, number))
        return false;
    bool exact;
    uint32_t index = term_block_search(&block, term, &exact);
    return exact && read_info(&block, number * BLOCK_TERMS + index, info);
}

bool terms_find(const Terms *terms, Str term, TermInfo *info)
{
    return find_in_block(terms, block_to_search(terms, term), term, info);
}

/* Brings in the keys that the searches for many terms will compare, a level of all at a time. */
static void touch_keys(const Terms *terms, const LooseU64 *keys, const Str *wanted, size_t count)
{
    uint64_t sought[TERMS_FIND_MAX];
    uint32_t low[TERMS_FIND_MAX] = {0}, blocks = index_block_count(terms);
    for (size_t i = 0; i < count; i++)
        sought[i] = term_key(str_skip(wanted[i], MIN(wanted[i].len, terms->prefix_len)));
    for (uint32_t span = blocks; span > 1; span -= span / 2)
        for (size_t i = 0; i < count; i++)
            low[i] += keys[low[i] + span / 2] <= sought[i] ? span / 2 : 0;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(keys + blocks + low[i]);
}

size_t terms_find_many(const Terms *terms, const Str *wanted, size_t count, TermInfo *infos)
{
    const LooseU64 *keys = index_keys(terms);
    if (!keys)
        return 0;
    if (count > 1 && !terms->filter_blocks)
        touch_keys(terms, keys, wanted, count);
    uint32_t numbers[TERMS_FIND_MAX];
    for (size_t i = 0; i < count; i++)
        numbers[i] = block_to_search(terms, wanted[i]);
    for (size_t i = 0; i < count; i++)
        if (numbers[i] != NO_BLOCK)
            terms_prefetch(terms, numbers[i] * BLOCK_TERMS, true);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += find_in_block(terms, numbers[i], wanted[i], &infos[found]);
    return found;
}

TermsCursor *terms_cursor_create(Arena *arena)
{
    TermsCursor *cursor = arena_new(arena, TermsCursor);
    cursor->arena = arena;
    return cursor;
}

void terms_cursor_bind(TermsCursor *cursor, const Terms *terms)
{
    cursor->terms = terms;
    cursor->next = 0;
    cursor->len = 0;
    cursor->on_term = false;
    cursor->loaded = cursor->sifted = NO_BLOCK;
    terms_cursor_lend(cursor, terms->max_len);
}

char *terms_cursor_lend(TermsCursor *cursor, size_t len)
{
    size_t needed = len + TERM_COPY_SLACK;
    if (needed > cursor->capacity) {
        cursor->capacity = MAX(needed, 2 * cursor->capacity);
        cursor->text = arena_alloc_raw(cursor->arena, cursor->capacity);
    }
    return cursor->text;
}

static bool move_to_end(TermsCursor *cursor)
{
    cursor->next = cursor->terms->count;
    cursor->on_term = false;
    cursor->len = 0;
    return false;
}

static bool move_to_block(TermsCursor *cursor, uint32_t number)
{
    if (number != cursor->loaded)
        cursor->loaded = load_block(&cursor->block, cursor->terms, number) ? number : NO_BLOCK;
    return cursor->loaded != NO_BLOCK;
}

bool terms_seek_ordinal(TermsCursor *cursor, uint32_t ordinal)
{
    if (ordinal >= cursor->terms->count || !move_to_block(cursor, ordinal / BLOCK_TERMS))
        return move_to_end(cursor);
    uint32_t index = ordinal % BLOCK_TERMS;
    if (cursor->on_term && ordinal == cursor->next && index > 0)
        term_block_copy_next(&cursor->block, index, cursor->text);
    else
        term_block_copy(&cursor->block, index, cursor->text);
    cursor->len = cursor->block.lengths[index];
    cursor->next = ordinal + 1;
    cursor->on_term = true;
    return true;
}

bool terms_next(TermsCursor *cursor)
{
    return terms_seek_ordinal(cursor, cursor->next);
}

bool terms_next_ending(TermsCursor *cursor, const uint8_t endings[256])
{
    uint32_t index = cursor->next % BLOCK_TERMS;
    if (index == 0 || !cursor->on_term)
        return terms_next(cursor);
    if (cursor->sifted != cursor->loaded) {
        cursor->sifted = cursor->loaded;
        cursor->sifted_mask = term_block_endings(&cursor->block, endings);
    }
    uint64_t stops = cursor->sifted_mask | 1ULL << BLOCK_TERMS;
    return terms_seek_ordinal(cursor, cursor->next + (uint32_t)__builtin_ctzll(stops >> index));
}

bool terms_seek_ceiling(TermsCursor *cursor, Str term)
{
    uint32_t number = find_block(cursor->terms, term, cursor->loaded);
    if (number == NO_BLOCK || !move_to_block(cursor, number))
        return move_to_end(cursor);
    bool exact;
    uint32_t index = term_block_search(&cursor->block, term, &exact);
    return terms_seek_ordinal(cursor, number * BLOCK_TERMS + index);
}

bool terms_seek_onward(TermsCursor *cursor, Str term)
{
    const TermBlock *block = &cursor->block;
    size_t matched = term_shared_len(terms_term(cursor), term);
    bool exact;
    uint32_t index =
        term_block_search_after(block, (cursor->next - 1) % BLOCK_TERMS, matched, term, &exact);
    if (index == block->count)
        return terms_seek_ceiling(cursor, term);
    /* What the term found shares with the one before it, it also shares with `term`. */
    for (; matched < block->shared[index]; matched++)
        cursor->text[matched] = term.ptr[matched];
    term_block_copy_next(block, index, cursor->text);
    cursor->len = block->lengths[index];
    cursor->next = cursor->loaded * BLOCK_TERMS + index + 1;
    return true;
}

size_t terms_shared_len(const TermsCursor *cursor)
{
    return cursor->block.shared[(cursor->next - 1) % BLOCK_TERMS];
}

size_t terms_max_len(const TermsCursor *cursor)
{
    return cursor->terms->max_len;
}

uint32_t terms_rank(TermsCursor *cursor, Str term)
{
    return terms_seek_ceiling(cursor, term) ? cursor->next - 1 : cursor->terms->count;
}

Str terms_term(const TermsCursor *cursor)
{
    return (Str){cursor->text, cursor->len};
}

const TermInfo *terms_info(const TermsCursor *cursor)
{
    TermsCursor *cache = (TermsCursor *)cursor; /* Infos are decoded only when asked for. */
    if (cursor->on_term)
        read_info(&cache->block, cursor->next - 1, &cache->info);
    else
        cache->info = (TermInfo){.ordinal = cursor->next};
    return &cursor->info;
}
