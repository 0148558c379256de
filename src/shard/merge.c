/* Runs merges. One reads its inputs as of its start; deletions that come later are renumbered into
 * the result when that takes their place. */
#include "base/cpu.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "segment/build/merge_memory.h"
#include "segment/build/merger.h"
#include "shard/merge_policy.h"
#include "shard/state.h"

enum {
    IN_MEMORY_BYTES = 256 * 1024,
    SMALL_MERGE_BYTES = 64 << 20,
    RETRY_MILLIS = 10000,
    /* With this many segments, whoever refreshes also runs a small merge, or a larger one. */
    BEHIND_SEGMENTS = 48,
    FAR_BEHIND_SEGMENTS = 128,
};

typedef struct MergeSource {
    Part *part;
    Segment *segment;
    LiveDocs *live;         /* At the start. */
    uint32_t base;          /* The new number of its first live document. */
    uint32_t *window_ranks; /* The live documents before each window, once it is needed. */
    uint32_t *new_docs;     /* In place of both, where a sorted merge mixed its inputs. */
} MergeSource;

typedef struct Merge {
    uint64_t bytes;
    uint32_t doc_count;
    bool is_forced; /* The policy did not keep it within the memory for one merge. */
    bool is_dense;  /* See segment_merge_numbered. */
    size_t len;
    MergeSource items[];
} Merge;

static uint64_t quick_source_bytes(const Segment *segment)
{
    const SourceStore *store = segment_source(segment);
    return source_store_effort(store) == SOURCE_QUICK ? source_store_bytes(store) : 0;
}

static MergeCandidate *list_candidates(const Shard *shard)
{
    MergeCandidate *candidates = memory_array(MergeCandidate, shard->parts.len + 1);
    for (size_t i = 0; i < shard->parts.len; i++) {
        const Part *part = shard->parts.items[i];
        candidates[i] = (MergeCandidate){segment_file_size(segment_file(part->segment)),
                                         segment_doc_count(part->segment), part_live_count(part),
                                         part->merging, quick_source_bytes(part->segment)};
    }
    return candidates;
}

static bool is_quiet(const Shard *shard)
{
    return clock_millis() - shard->last_write_millis >= QUIET_MILLIS;
}

/* The size of the largest segment that there is memory to make. */
static uint64_t affordable_bytes(const Shard *shard, const MergeCandidate *candidates)
{
    uint64_t most_docs = merge_docs_for_memory(runtime_merge_bytes(shard->runtime));
    uint64_t docs = 0, bytes = 0;
    for (size_t i = 0; i < shard->parts.len; i++) {
        docs += candidates[i].doc_count;
        bytes += candidates[i].bytes;
    }
    return docs <= most_docs ? UINT64_MAX
                             : (uint64_t)((double)bytes * (double)most_docs / (double)docs);
}

static MergeRun pick_run(const Shard *shard, uint64_t max_bytes, bool quiet)
{
    MergeCandidate *candidates = list_candidates(shard);
    max_bytes = MIN(max_bytes, affordable_bytes(shard, candidates));
    MergeRun run = merge_policy_pick(candidates, shard->parts.len, max_bytes,
                                     (uint64_t)shard->max_merged_bytes, quiet);
    free(candidates);
    return run;
}

/* Only once the shard has nothing else to merge, so that it holds up no merge that is due. */
static MergeRun pick_dense_run(const Shard *shard)
{
    if (!is_quiet(shard) || !source_codec_may_be_dense(shard->codec) ||
        shard->counters.merge_current > 0 || pick_run(shard, MERGED_BYTES_MAX, true).count > 0)
        return (MergeRun){0};
    MergeCandidate *candidates = list_candidates(shard);
    uint64_t max_bytes = MIN(MIN(MERGED_BYTES_MAX, (uint64_t)shard->max_merged_bytes),
                             affordable_bytes(shard, candidates));
    MergeRun run =
        merge_policy_pick_dense(candidates, shard->parts.len, max_bytes, SOURCE_DENSE_FROM);
    free(candidates);
    return run;
}

static bool may_merge(const Shard *shard)
{
    return !shard->failed && !shard->interrupted && shard->forced_merges_waiting == 0;
}

void shard_consider_merges(Shard *shard)
{
    if (!may_merge(shard))
        return;
    int64_t delay = MAX(shard->merges_resume_millis - clock_millis(), 0);
    if (pick_dense_run(shard).count > 0)
        shard_schedule(shard, CHORE_DENSE_MERGE, delay);
    MergeRun run = pick_run(shard, MERGED_BYTES_MAX, is_quiet(shard));
    if (run.count > 0)
        shard_schedule(shard, run.bytes > SMALL_MERGE_BYTES ? CHORE_LARGE_MERGE : CHORE_SMALL_MERGE,
                       delay);
    /* The large lane may be taken for a long time. */
    if (run.bytes > SMALL_MERGE_BYTES && pick_run(shard, SMALL_MERGE_BYTES, false).count > 0)
        shard_schedule(shard, CHORE_SMALL_MERGE, delay);
}

static Merge *claim_run(Shard *shard, MergeRun run)
{
    Merge *merge = memory_zeroed(sizeof *merge + run.count * sizeof(MergeSource));
    merge->bytes = run.bytes;
    merge->len = run.count;
    for (size_t i = 0; i < run.count; i++) {
        Part *part = shard->parts.items[run.first + i];
        part->merging = true;
        merge->items[i] = (MergeSource){part,
                                        segment_retain(part->segment),
                                        live_docs_retain(part->live),
                                        merge->doc_count,
                                        NULL,
                                        NULL};
        merge->doc_count += part_live_count(part);
    }
    shard->counters.merge_current++;
    return merge;
}

static void merge_free(Merge *merge)
{
    for (size_t i = 0; i < merge->len; i++) {
        segment_release(merge->items[i].segment);
        live_docs_release(merge->items[i].live);
        free(merge->items[i].window_ranks);
        free(merge->items[i].new_docs);
    }
    free(merge);
}

/* The number in the result of a document that was live at the start. */
static uint32_t renumber(MergeSource *source, uint32_t doc)
{
    if (source->new_docs)
        return source->new_docs[doc];
    if (!source->live)
        return source->base + doc;
    const WindowBits *windows = source->live->windows;
    if (!source->window_ranks) {
        uint32_t count = window_count(segment_doc_count(source->segment));
        source->window_ranks = memory_array(uint32_t, count);
        for (uint32_t i = 1; i < count; i++)
            source->window_ranks[i] =
                source->window_ranks[i - 1] + window_population(&windows[i - 1]);
    }
    WindowBits before;
    window_fill(&before, window_offset(doc));
    window_and(&before, &windows[window_of(doc)]);
    return source->base + source->window_ranks[window_of(doc)] + window_population(&before);
}

static void carry_refreshed_deletions(MergeSource *source, Part *result)
{
    const LiveDocs *now = source->part->live;
    if (now == source->live)
        return;
    if (!result->live)
        result->live = live_docs_copy(NULL, segment_doc_count(result->segment));
    uint32_t doc_count = segment_doc_count(source->segment);
    for (uint32_t window = 0; window < window_count(doc_count); window++) {
        WindowBits gone;
        if (source->live)
            gone = source->live->windows[window];
        else
            window_fill(&gone, doc_count - window_base(window));
        window_and_not(&gone, &now->windows[window]);
        WINDOW_FOR_EACH(offset, &gone)
            live_docs_remove(result->live, renumber(source, window_base(window) + offset));
    }
}

static void carry_doomed(MergeSource *source, size_t from, size_t end, Part *result)
{
    for (size_t i = from; i < end; i++)
        vec_push(NULL, &result->doomed, renumber(source, source->part->doomed.items[i]));
}

static void carry_deletions(Merge *merge, Part *result)
{
    MergeSource *end = merge->items + merge->len;
    for (MergeSource *source = merge->items; source < end; source++) {
        carry_refreshed_deletions(source, result);
        carry_doomed(source, 0, source->part->due, result);
    }
    result->due = result->doomed.len;
    for (MergeSource *source = merge->items; source < end; source++)
        carry_doomed(source, source->part->due, source->part->doomed.len, result);
}

static void replace_sources(Shard *shard, Merge *merge, Part *result, Garbage *garbage)
{
    carry_deletions(merge, result);
    Part **place = shard->parts.items;
    while (*place != merge->items[0].part)
        place++;
    for (size_t i = 0; i < merge->len; i++) {
        place[i]->obsolete = true;
        vec_push(NULL, &garbage->parts, place[i]);
    }
    Part **rest = place + merge->len, **end = shard->parts.items + shard->parts.len;
    *place = part_retain(result);
    memmove(place + 1, rest, (size_t)(end - rest) * sizeof(Part *));
    shard->parts.len -= merge->len - 1;

    shard->counters.merge_total++;
    shard->counters.merge_docs += merge->doc_count;
    shard->counters.merge_bytes += (int64_t)merge->bytes;
    shard_mark_dirty(shard);
}

static bool write_result(Shard *shard, Merge *merge, Part *result, Error *err)
{
    Budget *budget = runtime_budget(shard->runtime);
    size_t memory = merge_memory_for_docs(merge->doc_count);
    if (memory <= runtime_merge_bytes(shard->runtime) || !merge->is_forced)
        budget_charge(budget, memory);
    else if (!budget_reserve(budget, memory, "merge", err))
        return false;
    if (merge->bytes > IN_MEMORY_BYTES)
        shard_name_part(shard, result);
    MergeInput *inputs = memory_array(MergeInput, merge->len);
    for (size_t i = 0; i < merge->len; i++) {
        const MergeSource *source = &merge->items[i];
        inputs[i] = (MergeInput){source->segment, source->live ? source->live->windows : NULL};
    }
    uint32_t **new_docs = memory_array(uint32_t *, merge->len);
    result->segment = segment_merge_numbered(inputs, merge->len, shard->codec, merge->is_dense,
                                             result->path, &shard->interrupted, new_docs, err);
    for (size_t i = 0; i < merge->len; i++)
        merge->items[i].new_docs = new_docs[i];
    free(new_docs);
    free(inputs);
    budget_release(budget, memory);
    return result->segment != NULL;
}

/* A merge must not be what fills the disk. */
static bool write_result_if_room(Shard *shard, Merge *merge, Part *result, Error *err)
{
    if (merge->bytes <= IN_MEMORY_BYTES)
        return write_result(shard, merge, result, err);
    uint64_t total, available, wanted = merge->bytes + merge->bytes / 4;
    if (!folder_space(shard->path, &total, &available, err))
        return false;
    if (!runtime_claim_disk(shard->runtime, wanted, available))
        return error_set(err, ERR_DISK_FULL, "the disk is too full to merge segments");
    bool ok = write_result(shard, merge, result, err);
    runtime_release_disk(shard->runtime, wanted);
    return ok;
}

/* With the lock held. Without a `result`, it only gives the parts back. */
static void end_merge(Shard *shard, Merge *merge, Part *result, Garbage *garbage)
{
    for (size_t i = 0; i < merge->len; i++)
        merge->items[i].part->merging = false;
    if (result)
        replace_sources(shard, merge, result, garbage);
    shard->counters.merge_current--;
    shard_publish(shard, shard->visible == shard->latest, garbage);
    pthread_cond_broadcast(&shard->changed);
}

/* Frees `merge`. Unless `wanted`, it only gives the parts back. */
static bool run_merge(Shard *shard, Merge *merge, bool wanted, Error *err)
{
    int64_t start_millis = clock_millis();
    Part *result = part_create();
    bool ok = wanted && write_result_if_room(shard, merge, result, err);

    Garbage garbage = {0};
    shard_lock(shard);
    if (!ok)
        shard->merges_resume_millis = clock_millis() + RETRY_MILLIS;
    shard->counters.merge_millis += clock_millis() - start_millis;
    end_merge(shard, merge, ok ? result : NULL, &garbage);
    shard_unlock(shard);

    garbage_free(&garbage);
    merge_free(merge);
    part_release(result);
    return ok || (err->kind == ERR_CORRUPT ? shard_fail(shard, err) : shard_blame(shard, err));
}

/* Without the lock, since it may train a dictionary. Returns whether the merge will be dense. */
static bool try_to_make_dense(Shard *shard, Merge *merge)
{
    const SourceStore **stores = memory_array(const SourceStore *, merge->len);
    uint64_t bytes = 0;
    for (size_t i = 0; i < merge->len; i++) {
        stores[i] = segment_source(merge->items[i].segment);
        bytes += source_store_bytes(stores[i]);
    }
    merge->is_dense =
        bytes >= SOURCE_DENSE_FROM && source_codec_prepare_dense(shard->codec, stores, merge->len);
    free(stores);
    return merge->is_dense;
}

static void abandon_merge(Shard *shard, Merge *merge)
{
    Garbage garbage = {0};
    shard_lock(shard);
    end_merge(shard, merge, NULL, &garbage);
    shard_unlock(shard);
    garbage_free(&garbage);
    merge_free(merge);
}

/* Called with the lock held, and releases it. */
static void merge_if_allowed(Shard *shard, MergeRun run, bool for_density)
{
    bool allowed = may_merge(shard) && clock_millis() >= shard->merges_resume_millis;
    Merge *merge = allowed && run.count > 0 ? claim_run(shard, run) : NULL;
    shard_consider_merges(shard);
    shard_unlock(shard);
    if (!merge)
        return;
    Error err;
    bool held = cpu_pause();
    if (for_density && !try_to_make_dense(shard, merge))
        abandon_merge(shard, merge);
    else if (!run_merge(shard, merge, true, &err) && !shard->failed && !shard->interrupted)
        log_warn("[%s][%d] cannot merge, and will try again: %s", shard->index_name, shard->number,
                 err.reason);
    cpu_resume(held);
}

static void merge_by_policy(Shard *shard, uint64_t max_bytes)
{
    merge_if_allowed(shard, pick_run(shard, max_bytes, is_quiet(shard)), false);
}

void shard_dense_merge_chore(Shard *shard)
{
    shard_lock(shard);
    merge_if_allowed(shard, pick_dense_run(shard), true);
}

void shard_small_merge_chore(Shard *shard)
{
    shard_lock(shard);
    merge_by_policy(shard, SMALL_MERGE_BYTES);
}

void shard_large_merge_chore(Shard *shard)
{
    shard_lock(shard);
    merge_by_policy(shard, MERGED_BYTES_MAX);
}

void shard_help_merging(Shard *shard)
{
    shard_lock(shard);
    size_t count = shard->parts.len;
    if (count < BEHIND_SEGMENTS)
        shard_unlock(shard);
    else
        merge_by_policy(shard,
                        count < FAR_BEHIND_SEGMENTS ? SMALL_MERGE_BYTES : SMALL_MERGE_BYTES * 8);
}

typedef VEC(Merge *) MergeList;

/* Claims all its merges at once, so that new segments cannot keep it going for ever. */
static MergeList claim_forced(Shard *shard, size_t max_segments)
{
    MergeCandidate *candidates = list_candidates(shard);
    MergeRun *runs = memory_array(MergeRun, shard->parts.len + 1);
    size_t count = merge_policy_partition(candidates, shard->parts.len, max_segments, runs);
    MergeList merges = {0};
    for (size_t i = 0; i < count; i++)
        if (runs[i].count > 1 || shard->parts.items[runs[i].first]->live)
            vec_push(NULL, &merges, claim_run(shard, runs[i]));
    VEC_FOR_EACH(merge, &merges)
        (*merge)->is_forced = true;
    free(runs);
    free(candidates);
    return merges;
}

static MergeList claim_by_policy(Shard *shard)
{
    MergeList merges = {0};
    for (MergeRun run; (run = pick_run(shard, MERGED_BYTES_MAX, true)).count > 0;)
        vec_push(NULL, &merges, claim_run(shard, run));
    return merges;
}

bool shard_force_merge(Shard *shard, int max_segments, bool only_expunge_deletes, Error *err)
{
    if (!shard_cut(shard, true, NULL, err))
        return false;
    bool held = cpu_pause();
    shard_lock(shard);
    shard->forced_merges_waiting++;
    while (shard->counters.merge_current > 0)
        shard_wait(shard);
    shard->forced_merges_waiting--;
    MergeList merges = only_expunge_deletes ? claim_forced(shard, SIZE_MAX)
                       : max_segments > 0   ? claim_forced(shard, (size_t)max_segments)
                                            : claim_by_policy(shard);
    shard_consider_merges(shard);
    shard_unlock(shard);

    bool ok = shard_check(shard, err);
    VEC_FOR_EACH(merge, &merges) {
        if (ok)
            try_to_make_dense(shard, *merge);
        ok = run_merge(shard, *merge, ok, err);
    }
    free(merges.items);
    cpu_resume(held);
    return shard->interrupted ? shard_report_interruption(shard, err) : ok;
}
