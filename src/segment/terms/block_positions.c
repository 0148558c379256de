#include "segment/terms/block_positions.h"
#include "base/vec.h"
#include "segment/terms/list.h"

/* Picking out one document costs about as much as indexing, or unpacking, this many. */
enum { DOCS_PER_PICK = 16, POSITIONS_PER_PICK = 128 };

struct BlockPositionsReader {
    Arena *arena;
    uint32_t unpacked_window; /* The last one of the block that is in `sums`. */
    uint32_t next_doc;        /* In a block that is no bitset: the first of a later window. */
    VEC(uint32_t) sums;
    BlockPositions result;
    uint32_t starts[WINDOW_DOCS + 1 + UNPACK_SLACK];
    List list;
};

BlockPositionsReader *block_positions_create(Arena *arena, const Terms *terms, const TermInfo *info)
{
    BlockPositionsReader *reader = arena_alloc_raw(arena, sizeof *reader);
    reader->arena = arena;
    reader->unpacked_window = NO_WINDOW;
    memset(&reader->sums, 0, sizeof reader->sums);
    list_open(&reader->list, terms, info);
    return reader;
}

SIMD_CLONES static bool ascends(const uint32_t *values, uint32_t count)
{
    uint32_t falls = 0;
    for (size_t i = 0; i < count; i++)
        falls |= values[i] >= values[i + 1];
    return !falls;
}

static bool unpack(BlockPositionsReader *reader, uint64_t picks)
{
    List *list = &reader->list;
    Positions block;
    reader->unpacked_window = NO_WINDOW;
    if (list->count > picks * DOCS_PER_PICK || !list_open_positions(list, reader->starts, &block) ||
        block.count > MIN(picks, WINDOW_DOCS) * POSITIONS_PER_PICK)
        return false;
    if (!ascends(reader->starts, list->count))
        return list_fail(list);
    vec_reserve(reader->arena, &reader->sums, block.count + 1 + UNPACK_SLACK);
    reader->sums.items[0] = 0;
    if (!positions_unpack_sums(&block, reader->sums.items + 1))
        return list_fail(list);
    reader->result.starts = reader->starts;
    reader->result.sums = reader->sums.items;
    reader->unpacked_window = list->last_window;
    reader->next_doc = 0;
    return true;
}

static void index_window(BlockPositionsReader *reader, uint32_t window)
{
    const List *list = &reader->list;
    uint16_t *indexes = reader->result.indexes;
    if (list->bitset) {
        WindowBits bits;
        uint16_t offsets[WINDOW_OFFSETS_MAX];
        memcpy(&bits, list->bitset, sizeof bits);
        for (uint32_t i = 0, count = window_list(&bits, offsets); i < count; i++)
            indexes[offsets[i]] = (uint16_t)i;
        return;
    }
    uint32_t i = reader->next_doc;
    for (; window_of(list->docs[i]) <= window; i++)
        indexes[window_offset(list->docs[i])] = (uint16_t)i;
    reader->next_doc = i;
}

const BlockPositions *block_positions_read(BlockPositionsReader *reader, uint32_t window,
                                           uint32_t wanted)
{
    List *list = &reader->list;
    /* A term that occurs once has its position in the dictionary. */
    if (list->info.total_freq == 1 || !list_load(list, window))
        return NULL;
    uint64_t picks = (uint64_t)wanted * (list->bitset ? 1 : list->last_window - window + 1);
    if (reader->unpacked_window != list->last_window && !unpack(reader, picks))
        return NULL;
    index_window(reader, window);
    return &reader->result;
}
