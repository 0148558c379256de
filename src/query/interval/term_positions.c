#include "query/interval/term_positions.h"
#include "codec/sort.h"
#include "query/match/positions.h"

/* Rarer terms are not worth the memory for unpacking whole blocks. */
enum { UNPACKED_MIN_DOCS = 256, UNPACKED_MAX_TERMS = 16 };

typedef struct Source {
    Postings *postings;
    BlockPositionsReader *blocks;
} Source;

struct TermPositions {
    Arena *arena;
    VEC(Source) sources;
    VEC(int64_t) keys; /* A document's offset, above a position. */
    size_t next;
    VEC(uint32_t) found;
    /* One term alone is not gathered, but read for each document that is asked about. */
    uint32_t window;
    WindowBits docs;
    const BlockPositions *block;
};

TermPositions *term_positions_create(Arena *arena, const ShardTermList *terms, size_t segment)
{
    TermPositions *positions = arena_new(arena, TermPositions);
    positions->arena = arena;
    size_t unpacked = 0;
    VEC_FOR_EACH(term, terms) {
        const TermInfo *info = &term->infos[segment];
        if (info->doc_freq == 0)
            continue;
        const Terms *stored = term->stats->by_segment[segment]->terms;
        Source source = {postings_create(arena), NULL};
        postings_open(source.postings, stored, info);
        if (info->doc_freq >= UNPACKED_MIN_DOCS && unpacked++ < UNPACKED_MAX_TERMS)
            source.blocks = block_positions_create(arena, stored, info);
        vec_push(arena, &positions->sources, source);
    }
    return positions;
}

/* Narrows `docs` to the term's. Returns its block, if that is worth unpacking for them. */
static const BlockPositions *enter_window(const Source *source, uint32_t window, WindowBits *docs)
{
    if (postings_next_window(source->postings, window) != window) {
        window_clear(docs);
        return NULL;
    }
    postings_keep_window(source->postings, window, docs);
    uint32_t count = source->blocks ? window_population(docs) : 0;
    return count ? block_positions_read(source->blocks, window, count) : NULL;
}

static inline PositionList list_of(const Source *source, const BlockPositions *block,
                                   uint32_t window, uint32_t offset)
{
    PositionList list = {0};
    if (block) {
        positions_point_at(&list, block, offset);
    } else {
        uint32_t freq;
        list.at = postings_positions(source->postings, window_base(window) + offset, &freq);
        list.end = list.at + freq;
    }
    return list;
}

static bool gather_source(TermPositions *positions, const Source *source, uint32_t window,
                          WindowBits docs)
{
    const BlockPositions *block = enter_window(source, window, &docs);
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    uint32_t count = window_is_empty(&docs) ? 0 : window_list(&docs, offsets);
    for (uint32_t i = 0; i < count; i++) {
        PositionList list = list_of(source, block, window, offsets[i]);
        vec_reserve(positions->arena, &positions->keys,
                    positions->keys.len + (size_t)(list.end - list.at));
        for (; list.at < list.end; list.at++)
            positions->keys.items[positions->keys.len++] =
                (int64_t)offsets[i] << 32 | MIN(*list.at - list.base, INT32_MAX - 1u);
    }
    return count > 0;
}

size_t term_positions_gather(TermPositions *positions, uint32_t window, const WindowBits *docs)
{
    if (positions->sources.len == 1) {
        positions->window = window;
        positions->docs = *docs;
        positions->block = enter_window(positions->sources.items, window, &positions->docs);
        return 0;
    }
    positions->keys.len = positions->next = 0;
    size_t sources = 0;
    VEC_FOR_EACH(source, &positions->sources)
        sources += gather_source(positions, source, window, *docs);
    size_t count = positions->keys.len;
    vec_reserve(positions->arena, &positions->keys, 2 * count);
    /* By document only: the few positions of each are merged when it is asked for. */
    if (sources > 1)
        sort_keys(positions->keys.items, count, 32, positions->keys.items + count);
    return count;
}

void term_positions_narrow(const TermPositions *positions, WindowBits *docs)
{
    WindowBits found = positions->docs;
    VEC_FOR_EACH(key, &positions->keys)
        window_add(&found, (uint32_t)(*key >> 32));
    window_and(docs, &found);
}

static uint32_t read_only_term(TermPositions *positions, uint32_t offset)
{
    if (!window_has(&positions->docs, offset))
        return 0;
    PositionList list =
        list_of(positions->sources.items, positions->block, positions->window, offset);
    vec_reserve(positions->arena, &positions->found, (size_t)(list.end - list.at));
    uint32_t *found = positions->found.items, count = 0;
    for (uint32_t last = UINT32_MAX; list.at < list.end; list.at++) {
        uint32_t position = found[count] = MIN(*list.at - list.base, INT32_MAX - 1u);
        count += position != last;
        last = position;
    }
    return count;
}

Postings *term_positions_only_postings(const TermPositions *positions)
{
    return positions->sources.len == 1 ? positions->sources.items->postings : NULL;
}

const uint32_t *term_positions_of(TermPositions *positions, uint32_t offset, uint32_t *count)
{
    if (positions->sources.len == 1) {
        *count = read_only_term(positions, offset);
        return positions->found.items;
    }
    int64_t *keys = positions->keys.items;
    size_t first = positions->next, len = positions->keys.len;
    while (first < len && keys[first] >> 32 < offset)
        first++;
    size_t end = first;
    bool ascending = true;
    for (; end < len && keys[end] >> 32 == offset; end++)
        ascending &= end == first || keys[end - 1] <= keys[end];
    if (!ascending)
        sort_keys(keys + first, end - first, 0, keys + len);
    vec_reserve(positions->arena, &positions->found, end - first);
    *count = 0;
    for (size_t i = first; i < end; i++)
        if (i == first || keys[i] != keys[i - 1])
            positions->found.items[(*count)++] = (uint32_t)keys[i];
    positions->next = end;
    return positions->found.items;
}
