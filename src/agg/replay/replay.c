#include "agg/replay/replay.h"
#include "agg/replay/late.h"
#include "base/cpu.h"

typedef struct ReplayWork {
    const Replay *replay;
    const DocSet **sets;
    AggRun **runs;
} ReplayWork;

static bool enter_segment(const Replay *replay, Collector *collector, const DocSetWalk *walk,
                          Error *err)
{
    BucketTable *table = (BucketTable *)collector;
    if (!agg_run_enter_segment(collector->run, walk->segment, doc_set_left_in_segment(walk), err))
        return false;
    table->only_counts = false;
    return bucket_table_enter(table, (KeyRange){0, (int64_t)replay->list->len - 1}, false, err) &&
           (!replay->enter || replay->enter(collector, replay->list, err));
}

static bool replay_set(void *context, size_t number, Error *err)
{
    const ReplayWork *work = context;
    const Replay *replay = work->replay;
    const ShardContext *shard = replay->bound->plan->shard;
    AggRun *run = work->runs[number];
    Collector *collector = run->collectors[replay->bound->agg->id];
    DocSetWalk walk = {.set = work->sets[number], .segment = shard->view->items};
    while (doc_set_next(&walk) && late_run_has_time(run)) {
        if (run->segment != walk.segment && !enter_segment(replay, collector, &walk, err))
            return false;
        run->window_docs = walk.docs.bits;
        run->scores = walk.scores;
        if (!replay->collect(collector, &(AggBatch){.docs = walk.docs, .owner_span = 1}, err) ||
            !context_check(shard, err))
            return false;
    }
    return agg_run_leave_segment(run, err);
}

static bool finish_children(const Replay *replay, AggFinish *finish, Error *err)
{
    const Agg *agg = replay->bound->agg;
    AggSlot *slots = arena_array(finish->arena, AggSlot, finish->run_count);
    for (size_t run = 0; run < finish->run_count; run++)
        slots[run].run = (uint32_t)run;
    PageRefs pages = {0};
    KeyCounts counts;
    if (!pages_of_slots(finish->runs, agg, (AggSlots){slots, finish->run_count}, finish->arena,
                        &pages, err) ||
        !key_counts_join(&counts, pages, NULL, SIZE_MAX, finish->arena, err))
        return false;
    for (size_t i = 0; i < counts.len; i++) {
        if (counts.counts[i] > 0 &&
            !agg_finish_list(finish, agg->children, key_counts_slots(&counts, i),
                             &replay->list->items[key_counts_key(&counts, i)].children, err))
            return false;
    }
    return true;
}

bool replay_sets(const Replay *replay, const DocSet *sets, size_t count, AggFinish *finish,
                 Error *err)
{
    if (replay->bound->agg->children.len == 0 || replay->list->len == 0)
        return true;
    Arena *arena = finish->arena;
    ReplayWork work = {replay, arena_array(arena, const DocSet *, count),
                       arena_array(arena, AggRun *, count)};
    AggFinish inner = *finish;
    inner.runs = work.runs;
    inner.run_count = 0;
    inner.lasting = arena;
    inner.memos = arena_array(arena, void *, finish->plan->aggs->all.len);
    for (const DocSet *set = sets; set < sets + count; set++) {
        if (set->words.len == 0)
            continue;
        work.sets[inner.run_count] = set;
        work.runs[inner.run_count] = agg_run_create_under(replay->bound, arena_create_child(arena));
        late_run_begin(work.runs[inner.run_count++], finish);
    }
    bool ok = cpu_parallel_if_slow(inner.run_count, replay_set, &work, err) &&
              finish_children(replay, &inner, err);
    for (size_t i = 0; i < inner.run_count; i++)
        late_run_end(work.runs[i], finish);
    finish->certain_buckets = inner.certain_buckets;
    return ok;
}

bool replay_slots(const Replay *replay, AggSlots slots, AggFinish *finish, Error *err)
{
    const DocSet *sets = doc_sets_of_slots(replay->bound->agg, finish, slots, finish->arena, err);
    return sets && replay_sets(replay, sets, finish->run_count, finish, err);
}
