#include "segment/column/by_run.h"
#include "segment/state.h"

static const OrderKey series_keys[] = {
    {.field = STR_INIT("_tsid")},
    {.field = STR_INIT(SERIES_TIME_FIELD), .descending = true, .by_max = true},
};
const SegmentOrder series_order = {series_keys, COUNT_OF(series_keys)};

/* The bytes of the table before the starts, for each run. */
enum { RUN_SIZE = sizeof(KeyRange) + TSID_LEN };

bool series_open(Segment *root, WireReader *in)
{
    uint64_t count = wire_get_varint(in);
    uint64_t offset = wire_get_varint(in);
    if (in->failed || count == 0 || count > root->doc_count || offset % sizeof(int64_t) != 0 ||
        offset > segment_file_size(root->file))
        return false;
    const uint8_t *bytes =
        segment_file_bytes(root->file, offset + count * RUN_SIZE, (count + 1) * sizeof(uint32_t));
    if (!bytes)
        return false;
    const uint32_t *starts = (const uint32_t *)bytes;
    const KeyRange *times = (const KeyRange *)(bytes - count * RUN_SIZE);
    root->series_offset = offset;
    root->series = (SeriesTable){.count = (uint32_t)count,
                                 .starts = starts,
                                 .times = times,
                                 .tsids = (const void *)(times + count)};
    bool ascends = starts[0] == 0 && starts[count] == root->doc_count;
    for (size_t run = 0; run < count; run++)
        ascends &= starts[run] < starts[run + 1];
    return ascends;
}

const SeriesTable *segment_series(const Segment *segment)
{
    if (segment->series.count == 0)
        return NULL;
    if (!atomic_load_explicit(&segment->series_verified, memory_order_relaxed)) {
        if (!segment_file_bytes(segment->file, segment->series_offset,
                                (uint64_t)segment->series.count * RUN_SIZE))
            return NULL;
        atomic_store_explicit(&((Segment *)segment)->series_verified, true, memory_order_relaxed);
    }
    return &segment->series;
}

uint32_t series_run_of(const SeriesTable *series, uint32_t doc)
{
    return run_holding(series->starts, series->count, doc);
}

/* Reads single times, and keeps the block of the last one open. */
typedef struct TimeProbe {
    const Column *column;
    uint32_t window;
    WindowBlock block;
} TimeProbe;

static inline int64_t time_at(TimeProbe *probe, uint32_t doc)
{
    if (probe->window != window_of(doc)) {
        bool found = window_block_open(probe->column, window_of(doc), &probe->block) &&
                     window_block_is_plain(&probe->block);
        probe->window = found ? window_of(doc) : NO_WINDOW;
        if (!found) {
            segment_file_mark_damaged(probe->column->file);
            return INT64_MIN;
        }
    }
    return number_block_get(probe->block.values, window_offset(doc));
}

uint32_t series_seek_time(const SeriesTable *series, uint32_t run, int64_t time)
{
    enum { GUESSES = 4 };
    KeyRange times = series->times[run];
    uint32_t newer = series->starts[run], older = series->starts[run + 1] - 1;
    if (time >= times.max)
        return newer;
    if (time < times.min)
        return older + 1;
    /* From here on `newer` is above the time, and `older` is not. */
    TimeProbe probe = {.column = series->timestamps, .window = NO_WINDOW};
    for (unsigned step = 0; older - newer > 1; step++) {
        uint32_t gap = older - newer, ahead = gap / 2;
        if (step < GUESSES) {
            double share = (double)((uint64_t)times.max - (uint64_t)time) /
                           (double)((uint64_t)times.max - (uint64_t)times.min);
            ahead = MIN((uint32_t)(share * gap) + 1, gap - 1);
        }
        int64_t found = time_at(&probe, newer + ahead);
        if (found > time) {
            newer += ahead;
            times.max = found;
        } else {
            older = newer + ahead;
            times.min = found;
        }
    }
    return older;
}

static inline bool holds(KeyRange range, int64_t key)
{
    return key >= range.min && key <= range.max;
}

/* The prefix as two numbers with the same order. */
static inline int compare_prefixes(const char *a, const char *b)
{
    uint64_t heads[2];
    uint32_t tails[2];
    memcpy(&heads[0], a, sizeof *heads);
    memcpy(&heads[1], b, sizeof *heads);
    if (heads[0] != heads[1])
        return __builtin_bswap64(heads[0]) < __builtin_bswap64(heads[1]) ? -1 : 1;
    memcpy(&tails[0], a + sizeof *heads, sizeof *tails);
    memcpy(&tails[1], b + sizeof *heads, sizeof *tails);
    return COMPARE(__builtin_bswap32(tails[0]), __builtin_bswap32(tails[1]));
}

static uint32_t first_run_from(const SeriesTable *series, const char *prefix)
{
    uint32_t low = 0;
    for (uint32_t count = series->count; count > 1; count -= count / 2)
        low += compare_prefixes(series->tsids[low + count / 2 - 1], prefix) < 0 ? count / 2 : 0;
    return low;
}

uint32_t series_find_point(const Segment *segment, const SeriesId *id, const WindowBits *live)
{
    const SeriesTable *series = segment_series(segment);
    if (!series || !holds(series->timestamps->bounds, id->time))
        return NO_DOC;
    uint32_t found = NO_DOC;
    for (uint32_t run = first_run_from(series, id->tsid_prefix);
         run < series->count && compare_prefixes(series->tsids[run], id->tsid_prefix) == 0; run++) {
        if (!holds(series->times[run], id->time))
            continue;
        TimeProbe probe = {.column = series->timestamps, .window = NO_WINDOW};
        for (uint32_t doc = series_seek_time(series, run, id->time);
             doc < series->starts[run + 1] && time_at(&probe, doc) == id->time; doc++)
            if (!live || window_has(&live[window_of(doc)], window_offset(doc)))
                found = doc;
    }
    return found;
}
