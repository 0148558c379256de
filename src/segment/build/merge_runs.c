/* Joins the runs of a time series. The dimensions of a series are taken from one of its sources, by
 * a merge whose documents are runs. */
#include "base/memory.h"
#include "segment/build/merge.h"
#include "segment/build/sort.h"

/* The live points of one run of a source. */
typedef struct RunShare {
    const char *tsid;
    KeyRange times;
    uint32_t source, run;
} RunShare;

typedef struct RunMerge {
    VEC(RunShare) shares;
    VEC(SortItem) order; /* The first new document of each share, and its index. */
    VEC(uint32_t) starts;
    VEC(KeyRange) times;
    Buf tsids;
} RunMerge;

static void list_shares(RunMerge *state, const MergeSource *source, uint32_t number,
                        const SeriesTable *series)
{
    for (uint32_t run = 0; run < series->count; run++) {
        uint32_t first = series->starts[run], last = series->starts[run + 1] - 1;
        while (first <= last && !merge_is_live(source, first))
            first++;
        if (first > last)
            continue;
        while (!merge_is_live(source, last))
            last--;
        RunShare share = {series->tsids[run], series->times[run], number, run};
        if (first != series->starts[run])
            column_first_key(series->timestamps, first, &share.times.max);
        if (last != series->starts[run + 1] - 1)
            column_first_key(series->timestamps, last, &share.times.min);
        vec_push(NULL, &state->order,
                 (SortItem){merge_new_doc(source, first), (uint32_t)state->shares.len, 0});
        vec_push(NULL, &state->shares, share);
    }
}

/* The first share of each series begins a run of the result, and is the one that stays live. */
static void join_shares(RunMerge *state, WindowBits **live, uint32_t **new_runs)
{
    size_t count = state->order.len;
    vec_reserve(NULL, &state->order, 2 * count);
    sort_items(state->order.items, state->order.items + count, count);
    const char *tsid = NULL;
    VEC_FOR_EACH(item, &state->order) {
        const RunShare *share = &state->shares.items[item->value];
        if (tsid && memcmp(tsid, share->tsid, TSID_LEN) == 0) {
            KeyRange *times = &state->times.items[state->times.len - 1];
            times->min = MIN(times->min, share->times.min);
            continue;
        }
        tsid = share->tsid;
        window_add(&live[share->source][window_of(share->run)], window_offset(share->run));
        new_runs[share->source][share->run] = (uint32_t)state->starts.len;
        vec_push(NULL, &state->starts, (uint32_t)item->key);
        vec_push(NULL, &state->times, share->times);
        buf_append(&state->tsids, tsid, TSID_LEN);
    }
}

static bool write_runs(RunMerge *state, const Merge *points, Arena *arena, Error *err)
{
    size_t count = points->sources.len;
    WindowBits **live = arena_array(arena, WindowBits *, count);
    uint32_t **new_runs = arena_array(arena, uint32_t *, count);
    for (uint32_t i = 0; i < count; i++) {
        const Segment *segment = points->sources.items[i].segment;
        const SeriesTable *series = segment_series(segment);
        if (!series)
            return segment_check(segment, err) &&
                   error_set(err, ERR_INTERNAL, "only some segments are of a time series");
        list_shares(state, &points->sources.items[i], i, series);
        live[i] = arena_array(arena, WindowBits, window_count(series->count));
        new_runs[i] = arena_array(arena, uint32_t, series->count);
    }
    join_shares(state, live, new_runs);

    Merge runs = *points;
    runs.sources.items = arena_array(arena, MergeSource, count);
    runs.doc_count = (uint32_t)state->starts.len;
    runs.interleaved = true;
    for (size_t i = 0; i < count; i++) {
        merge_open_source(&runs.sources.items[i], arena,
                          segment_series(points->sources.items[i].segment)->runs, live[i], 0);
        runs.sources.items[i].new_docs = new_runs[i];
    }
    vec_push(NULL, &state->starts, points->doc_count);
    output_begin_runs(runs.output, &(SeriesTable){.count = runs.doc_count,
                                                  .starts = state->starts.items,
                                                  .times = state->times.items,
                                                  .tsids = (const void *)state->tsids.data});
    return merge_content(&runs, err);
}

bool merge_runs(const Merge *points, Error *err)
{
    Arena *arena = arena_create(NULL);
    RunMerge state = {0};
    bool ok = write_runs(&state, points, arena, err);
    free(state.shares.items);
    free(state.order.items);
    free(state.starts.items);
    free(state.times.items);
    buf_free(&state.tsids);
    arena_free(arena);
    return ok;
}
