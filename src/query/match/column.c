/* Matchers that scan a column, skipping blocks by their bounds. */
#include "query/match/series.h"

typedef struct ColumnMatcher {
    Matcher base;
    const Column *column;
    const KeyRange *ranges;
    size_t count;
    KeyRange bounds;
    /* Of many ranges: a bit for each stretch of 2^shift keys from bounds.min that meets one. */
    uint64_t *filter;
    unsigned shift;
} ColumnMatcher;

enum {
    /* Up to this many ranges, a packed scan for each beats unpacking the values. */
    SCANNED_RANGES_MAX = 4,
    FILTER_BITS_MIN = 1 << 16,
    FILTER_BITS_PER_RANGE = 64,
};

/* The first range that ends at or after `key`. */
static size_t first_reaching(const KeyRange *ranges, size_t count, int64_t key)
{
    size_t low = 0;
    while (count > 0) {
        size_t half = count / 2;
        bool below = ranges[low + half].max < key;
        low = below ? low + half + 1 : low;
        count = below ? count - half - 1 : half;
    }
    return low;
}

/* Moves `ranges` to those that meet `bounds`, and returns their number. */
static size_t ranges_meeting(const KeyRange **ranges, size_t count, KeyRange bounds)
{
    size_t first = first_reaching(*ranges, count, bounds.min);
    *ranges += first;
    count -= first;
    size_t last = first_reaching(*ranges, count, bounds.max);
    return last + (last < count && (*ranges)[last].min <= bounds.max);
}

static uint32_t keys_next_window(Matcher *matcher, uint32_t from)
{
    ColumnMatcher *scan = (ColumnMatcher *)matcher;
    return column_next_window(scan->column, from, matcher->window_count, scan->bounds);
}

static void presence_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    const Column *column = ((ColumnMatcher *)matcher)->column;
    column_keep_present(workspace_reader(matcher->workspace, column), window, docs);
}

static void range_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    ColumnMatcher *scan = (ColumnMatcher *)matcher;
    column_keep_range(workspace_reader(matcher->workspace, scan->column), window, scan->bounds,
                      docs);
}

static uint32_t range_sift(Matcher *matcher, uint32_t *docs, uint32_t count)
{
    ColumnMatcher *scan = (ColumnMatcher *)matcher;
    return column_sift(scan->column, scan->bounds, docs, count);
}

static inline uint64_t filter_slot(const ColumnMatcher *scan, int64_t key)
{
    return ((uint64_t)key - (uint64_t)scan->bounds.min) >> scan->shift;
}

static inline bool has_key(const ColumnMatcher *scan, int64_t key)
{
    bool inside = (key >= scan->bounds.min) & (key <= scan->bounds.max);
    uint64_t slot = inside ? filter_slot(scan, key) : 0;
    bool maybe = inside & (scan->filter[slot / 64] >> (slot % 64));
    if (scan->shift == 0 || !maybe)
        return maybe;
    return scan->ranges[first_reaching(scan->ranges, scan->count, key)].min <= key;
}

static void keep_by_filter(const ColumnMatcher *scan, ColumnReader *reader, uint32_t window,
                           WindowBits *docs)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    DocBatch batch = {window, window_list(docs, offsets), offsets, docs, false};
    batch.whole = batch.count == view_window_docs(scan->base.workspace->segment, window);
    ColumnValues values = column_read_keys(reader, &batch);
    WindowBits found = {0};
    for (uint32_t i = 0; i < values.count; i++) {
        uint32_t offset = offsets[values.rows ? values.rows[i] : i];
        found.words[offset / 64] |= (uint64_t)has_key(scan, values.keys[i]) << (offset % 64);
    }
    *docs = found;
}

static void set_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    ColumnMatcher *scan = (ColumnMatcher *)matcher;
    ColumnReader *reader = workspace_reader(matcher->workspace, scan->column);
    BlockSummary block;
    const KeyRange *ranges = scan->ranges;
    size_t count = column_summary(scan->column, window, &block)
                       ? ranges_meeting(&ranges, scan->count, block.bounds)
                       : 0;
    if (count > SCANNED_RANGES_MAX) {
        keep_by_filter(scan, reader, window, docs);
        return;
    }
    WindowBits candidates = *docs;
    window_clear(docs);
    for (size_t i = 0; i < count; i++) {
        WindowBits found = candidates;
        column_keep_range(reader, window, ranges[i], &found);
        window_or(docs, &found);
    }
}

static KeyRange clip(KeyRange range, KeyRange bounds)
{
    return (KeyRange){MAX(range.min, bounds.min), MIN(range.max, bounds.max)};
}

static bool build_filter(ColumnMatcher *scan, Error *err)
{
    uint64_t limit = MAX(scan->count * FILTER_BITS_PER_RANGE, FILTER_BITS_MIN);
    while (filter_slot(scan, scan->bounds.max) >= limit)
        scan->shift++;
    size_t words = filter_slot(scan, scan->bounds.max) / 64 + 1;
    scan->filter = arena_try_alloc(scan->base.workspace->arena, words * 8, "terms filter", err);
    if (!scan->filter)
        return false;
    for (size_t i = 0; i < scan->count; i++) {
        KeyRange range = clip(scan->ranges[i], scan->bounds);
        uint64_t last = filter_slot(scan, range.max);
        for (uint64_t slot = filter_slot(scan, range.min); slot <= last; slot++)
            scan->filter[slot / 64] |= 1ULL << (slot % 64);
    }
    return true;
}

Matcher *matcher_of_presence(Workspace *workspace, const Column *column)
{
    static const MatcherType type = {.next_window = keys_next_window, .match = presence_match};
    if (column->dense)
        return matcher_all(workspace);
    ColumnMatcher *scan = matcher_create(workspace, &type, sizeof *scan, column->doc_count);
    scan->column = column;
    scan->bounds = KEY_RANGE_ALL;
    return &scan->base;
}

/* As if the keys were spread evenly between the column's bounds. */
static uint64_t estimate_matches(const Column *column, const KeyRange *ranges, size_t count)
{
    double covered = 0;
    for (size_t i = 0; i < count; i++) {
        KeyRange range = clip(ranges[i], column->bounds);
        covered += (double)((uint64_t)range.max - (uint64_t)range.min) + 1;
    }
    double span = (double)((uint64_t)column->bounds.max - (uint64_t)column->bounds.min) + 1;
    return (uint64_t)(column->doc_count * covered / span) + 1;
}

Matcher *matcher_of_keys(Workspace *workspace, const Column *column, const KeyRange *ranges,
                         size_t count, Error *err)
{
    static const MatcherType range_type = {.next_window = keys_next_window, .match = range_match};
    static const MatcherType sifting_type = {
        .next_window = keys_next_window, .match = range_match, .sift = range_sift};
    static const MatcherType set_type = {.next_window = keys_next_window, .match = set_match};
    if (count == 0 || column->doc_count == 0 ||
        (count = ranges_meeting(&ranges, count, column->bounds)) == 0)
        return matcher_none(workspace);
    const SeriesTable *series = workspace->series;
    Matcher *by_run =
        series && column->by_run ? matcher_of_dimension(workspace, column, ranges, count) : NULL;
    if (by_run)
        return by_run;
    if (ranges[0].min <= column->bounds.min && ranges[0].max >= column->bounds.max)
        return matcher_of_presence(workspace, column);
    const MatcherType *type = count > 1                 ? &set_type
                              : column_is_plain(column) ? &sifting_type
                                                        : &range_type;
    ColumnMatcher *scan =
        matcher_create(workspace, type, sizeof *scan, estimate_matches(column, ranges, count));
    scan->base.effort = READS_COLUMN;
    if (series && column == series->timestamps)
        scan->base.by_series =
            series_filter_of_keys(series, column, ranges, count, workspace->arena);
    scan->column = column;
    scan->ranges = ranges;
    scan->count = count;
    scan->bounds = clip((KeyRange){ranges[0].min, ranges[count - 1].max}, column->bounds);
    return count <= SCANNED_RANGES_MAX || build_filter(scan, err) ? &scan->base : NULL;
}
