/* Whatever a damaged file holds, the numbers given out here are in bounds and never descend. */
#include "segment/state.h"

const Segment *segment_level(const Segment *segment, Str path)
{
    const Segment *root = segment->root;
    if (path.len == 0)
        return root;
    VEC_FOR_EACH(level, &root->levels)
        if (str_equals((*level)->path, path))
            return *level;
    return root->empty_level;
}

const Segment *const *segment_levels(const Segment *segment, size_t *count)
{
    *count = segment->root->levels.len;
    return segment->root->levels.items;
}

const Segment *segment_root(const Segment *segment)
{
    return segment->root;
}

const Segment *segment_parent(const Segment *segment)
{
    return segment->parent;
}

Str segment_path(const Segment *segment)
{
    return segment->path;
}

static uint32_t read_one(const Column *column, uint32_t doc, uint32_t least, uint32_t most)
{
    int64_t key;
    if (column_first_key(column, doc, &key) && key >= least && key <= most)
        return (uint32_t)key;
    segment_file_mark_damaged(column->file);
    return least;
}

DocRange level_descendants(const Segment *upper, const Segment *lower, DocRange docs)
{
    if (lower == upper)
        return docs;
    if (lower->doc_count == 0 || !lower->parent)
        return (DocRange){0, 0};
    docs = level_descendants(upper, lower->parent, docs);
    uint32_t first = read_one(&lower->starts, docs.first, 0, lower->doc_count);
    return (DocRange){first, read_one(&lower->starts, docs.end, first, lower->doc_count)};
}

uint32_t level_ancestor(const Segment *upper, const Segment *lower, uint32_t doc)
{
    for (; lower != upper && lower->parent; lower = lower->parent)
        doc = read_one(&lower->parents, doc, 0, lower->parent->doc_count - 1);
    return doc;
}

static uint64_t count_below(const Segment *root, DocRange docs)
{
    uint64_t count = 0;
    VEC_FOR_EACH(level, &root->levels) {
        DocRange range = level_descendants(root, *level, docs);
        count += range.end - range.first;
    }
    return count;
}

uint64_t segment_nested_count(const Segment *root, const WindowBits *live)
{
    uint64_t count = 0;
    VEC_FOR_EACH(level, &root->levels)
        count += (*level)->doc_count;
    for (uint32_t window = 0; live && count && window < window_count(root->doc_count); window++) {
        WindowBits deleted;
        doc_range_window((DocRange){0, root->doc_count}, window, &deleted);
        window_and_not(&deleted, &live[window]);
        WINDOW_FOR_EACH(offset, &deleted) {
            uint32_t doc = window_base(window) + offset;
            count -= count_below(root, (DocRange){doc, doc + 1});
        }
    }
    return count;
}

struct LevelLink {
    const Segment *upper, *lower;
    ColumnReader *reader;
    const Column *column;
};

LevelLink *level_link_create(Arena *arena)
{
    LevelLink *link = arena_new(arena, LevelLink);
    link->reader = column_reader_create(arena);
    return link;
}

void level_link_bind(LevelLink *link, const Segment *upper, const Segment *lower)
{
    *link = (LevelLink){upper, lower, link->reader, NULL};
}

/* Puts values of a column in place of their documents. False on nonsense. */
SIMD_CLONES static bool look_up_window(LevelLink *link, uint32_t *docs, uint32_t count,
                                       uint32_t least, uint32_t most)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    uint32_t moved = 0;
    for (uint32_t i = 0; i < count; i++) {
        offsets[i] = (uint16_t)window_offset(docs[i]);
        moved |= offsets[i] ^ i;
    }
    DocBatch batch = {.window = window_of(docs[0]), .count = count, .offsets = offsets};
    batch.whole = count == WINDOW_DOCS && !moved;
    ColumnValues values = column_read_keys(link->reader, &batch);
    if (values.count != count)
        return false;
    const int64_t *keys = values.keys;
    unsigned descents = 0;
    docs[0] = (uint32_t)keys[0];
    for (uint32_t i = 1; i < count; i++) {
        docs[i] = (uint32_t)keys[i];
        descents |= keys[i] < keys[i - 1];
    }
    return !descents && keys[0] >= least && keys[count - 1] <= most;
}

/* How many of the first documents share a window, up to a window's worth. */
static uint32_t run_in_window(const uint32_t *docs, size_t count)
{
    uint32_t low = 1, high = (uint32_t)MIN(count, (size_t)WINDOW_DOCS);
    while (low < high) {
        uint32_t middle = (low + high + 1) / 2;
        if (window_of(docs[middle - 1]) == window_of(docs[0]))
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static void look_up(LevelLink *link, const Column *column, uint32_t *docs, size_t count,
                    uint32_t most)
{
    if (link->column != column)
        column_reader_bind(link->reader, link->column = column);
    for (size_t at = 0, len; at < count; at += len) {
        len = run_in_window(docs + at, count - at);
        if (!look_up_window(link, docs + at, (uint32_t)len, at ? docs[at - 1] : 0, most)) {
            segment_file_mark_damaged(column->file);
            memset(docs, 0, count * sizeof *docs);
            return;
        }
    }
}

void level_link_ancestors(LevelLink *link, uint32_t *docs, size_t count)
{
    for (const Segment *level = link->lower; level != link->upper && level->parent;
         level = level->parent)
        look_up(link, &level->parents, docs, count, level->parent->doc_count - 1);
}

static void find_starts(LevelLink *link, const Segment *level, uint32_t *docs, size_t count)
{
    if (level == link->upper)
        return;
    if (level->doc_count == 0 || !level->parent) {
        memset(docs, 0, count * sizeof *docs);
        return;
    }
    find_starts(link, level->parent, docs, count);
    look_up(link, &level->starts, docs, count, level->doc_count);
}

void level_link_starts(LevelLink *link, uint32_t *docs, size_t count)
{
    find_starts(link, link->lower, docs, count);
}

void level_link_window(LevelLink *link, uint32_t window, uint32_t starts[WINDOW_DOCS + 1])
{
    uint32_t base = window_base(window), end = link->upper->doc_count;
    for (uint32_t i = 0; i <= WINDOW_DOCS; i++)
        starts[i] = MIN(base + i, end);
    level_link_starts(link, starts, WINDOW_DOCS + 1);
}

static void add_range(WindowBits *docs, uint32_t first, uint32_t end)
{
    while (first < end) {
        uint32_t len = MIN(end - first, 64 - first % 64);
        docs[window_of(first)].words[window_offset(first) / 64] |= ~0ULL >> (64 - len)
                                                                                << first % 64;
        first += len;
    }
}

void level_link_expand(LevelLink *link, const WindowBits *docs, WindowBits *lower_docs)
{
    uint32_t starts[WINDOW_DOCS + 1];
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    for (uint32_t window = 0; window < window_count(link->upper->doc_count); window++) {
        uint32_t count = window_list(&docs[window], offsets);
        if (count > 0)
            level_link_window(link, window, starts);
        for (uint32_t i = 0; i < count; i++)
            add_range(lower_docs, starts[offsets[i]], starts[offsets[i] + 1]);
    }
}
