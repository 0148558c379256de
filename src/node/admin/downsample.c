/* Walks the segments of a shard side by side: series by series, and in each from the newest point
 * to the oldest. Only one interval is held at a time. */
#include "node/admin/downsample/output.h"
#include "segment/series.h"

typedef struct Downsampling {
    Derivation base;
    DownsampleDesign design;
} Downsampling;

/* A place in one segment. */
typedef struct Cursor {
    const ViewSegment *segment;
    const SeriesTable *series;
    const SampledColumns *columns;
    TermsCursor *tsids;
    ColumnReader *reader;
    bool has_run; /* At which `tsids` stands. */
    uint32_t doc, end;
    uint32_t window; /* Of `times`. */
    int64_t times[WINDOW_DOCS];
} Cursor;

typedef struct Walk {
    Task *task;
    const DownsampleDesign *design;
    VEC(Cursor *) cursors, in_series;
    IntervalSample sample;
    SampleOutput *output;
    uint16_t all_offsets[WINDOW_OFFSETS_MAX];
} Walk;

static bool is_live(const Cursor *cursor)
{
    const WindowBits *live = cursor->segment->live;
    return !live || window_has(&live[cursor->doc / WINDOW_DOCS], cursor->doc % WINDOW_DOCS);
}

/* Moves to the next live point of the run, and reads its time. */
static bool settle(const Walk *walk, Cursor *cursor)
{
    while (cursor->doc < cursor->end && !is_live(cursor))
        cursor->doc++;
    uint32_t window = cursor->doc / WINDOW_DOCS;
    if (cursor->doc < cursor->end && window != cursor->window) {
        DocBatch docs = {window, view_window_docs(cursor->segment, window),
                         .offsets = walk->all_offsets};
        ColumnValues times = column_read_keys(cursor->reader, &docs);
        if (times.count > 0)
            memcpy(cursor->times, times.keys, MIN(times.count, docs.count) * sizeof *times.keys);
        cursor->window = window;
    }
    return cursor->doc < cursor->end;
}

static int64_t time_of(const Cursor *cursor)
{
    return cursor->times[cursor->doc % WINDOW_DOCS];
}

static int64_t interval_start(const DownsampleDesign *design, int64_t time)
{
    int64_t past = time % design->interval;
    __int128 start = (__int128)time - past - (past < 0 ? design->interval : 0);
    return (int64_t)MAX(start, (__int128)MIN(design->earliest, time));
}

/* Takes at least one point, and those after it in the window that are no older than `oldest`. */
static bool take_stretch(Walk *walk, Cursor *cursor, int64_t oldest, Error *err)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    int64_t times[WINDOW_DOCS];
    Stretch stretch = {cursor->segment->segment, {cursor->window, .offsets = offsets}, times};
    uint32_t end = MIN(cursor->end, window_base(cursor->window) + WINDOW_DOCS);
    do {
        offsets[stretch.docs.count] = (uint16_t)(cursor->doc % WINDOW_DOCS);
        times[stretch.docs.count] = time_of(cursor);
        stretch.docs.count += is_live(cursor);
    } while (++cursor->doc < end && time_of(cursor) >= oldest);
    return sample_add(&walk->sample, cursor->columns, &stretch, err) && task_check(walk->task, err);
}

static bool end_interval(Walk *walk, Error *err)
{
    sample_end(&walk->sample);
    return sample_output_put(walk->output, &walk->sample, err);
}

static bool walk_series(Walk *walk, Error *err)
{
    for (bool started = false;; started = true) {
        Cursor *newest = NULL;
        int64_t second = INT64_MIN;
        VEC_FOR_EACH(item, &walk->in_series) {
            if (!settle(walk, *item))
                continue;
            if (newest)
                second = MAX(second, MIN(time_of(*item), time_of(newest)));
            if (!newest || time_of(*item) > time_of(newest))
                newest = *item;
        }
        if (!newest)
            return !started || end_interval(walk, err);
        int64_t start = interval_start(walk->design, time_of(newest));
        if (!started || start != walk->sample.start) {
            if (started && !end_interval(walk, err))
                return false;
            sample_begin(&walk->sample, start, !started);
        }
        if (!take_stretch(walk, newest, MAX(start, second), err))
            return false;
    }
}

/* Lists the cursors that stand at the least series, each at the start of its run. */
static bool next_series(Walk *walk, Arena *arena)
{
    VEC_FOR_EACH(item, &walk->in_series)
        (*item)->has_run = terms_next((*item)->tsids);
    walk->in_series.len = 0;
    VEC_FOR_EACH(item, &walk->cursors) {
        Cursor *cursor = *item;
        if (!cursor->has_run)
            continue;
        int order = walk->in_series.len == 0
                        ? 0
                        : str_compare(terms_term(cursor->tsids),
                                      terms_term(walk->in_series.items[0]->tsids));
        if (order > 0)
            continue;
        walk->in_series.len *= order == 0;
        vec_push(arena, &walk->in_series, cursor);
        uint32_t run = MIN(terms_info(cursor->tsids)->ordinal, cursor->series->count - 1);
        cursor->doc = cursor->series->starts[run];
        cursor->end = cursor->series->starts[run + 1];
    }
    return walk->in_series.len > 0;
}

static bool open_cursor(Walk *walk, const ViewSegment *segment, Arena *arena, Error *err)
{
    const SeriesTable *series = segment_series(segment->segment);
    const SegmentField *tsid = segment_meta_field(segment->segment, META_TSID);
    if (!series || !tsid)
        return segment_check(segment->segment, err) &&
               error_set(err, ERR_INTERNAL, "a segment of a time series has no table of series");
    Cursor *cursor = arena_new(arena, Cursor);
    *cursor = (Cursor){segment,
                       series,
                       sampled_columns(walk->design, segment->segment, arena),
                       terms_cursor_create(arena),
                       column_reader_create(arena),
                       .window = NO_WINDOW};
    terms_cursor_bind(cursor->tsids, tsid->terms);
    column_reader_bind(cursor->reader, series->timestamps);
    cursor->has_run = terms_next(cursor->tsids);
    vec_push(arena, &walk->cursors, cursor);
    return true;
}

/* The target routes as the source does, so each series stays on its shard. */
static bool downsample_shard(const Derivation *derivation, int number, const View *view,
                             Arena *arena, Error *err)
{
    Shard *shard = derivation_shard(derivation, number);
    Walk walk = {derivation->task, &((const Downsampling *)derivation)->design,
                 .output = sample_output_create(derivation, shard, arena)};
    for (size_t i = 0; i < WINDOW_DOCS; i++)
        walk.all_offsets[i] = (uint16_t)i;
    sample_init(&walk.sample, walk.design, arena);
    for (size_t i = 0; i < view->len; i++) {
        if (view->items[i].live_count > 0 && !open_cursor(&walk, &view->items[i], arena, err))
            return false;
    }
    while (next_series(&walk, arena)) {
        if (!walk_series(&walk, err))
            return false;
    }
    for (size_t i = 0; i < view->len; i++) {
        if (!segment_check(view->items[i].segment, err))
            return false;
    }
    return sample_output_flush(walk.output, err);
}

const IndexMeta *node_downsample(Node *node, const Downsample *downsample, Task *task, Error *err)
{
    Downsampling job = {.base = {.task = task, .fill = downsample_shard}};
    bool ok = derivation_open(&job.base, node, downsample->source, err) &&
              downsample_design(&job.design, downsample, job.base.source_meta, task->arena, err) &&
              derivation_plan(&job.base, node, downsample->target, &job.design.recipe, err) &&
              derivation_run(&job.base, node, err);
    return ok ? job.base.meta : NULL;
}
