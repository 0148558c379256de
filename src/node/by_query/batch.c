/* One batch of a slice: a page of hits, their writes, and the tally of those. */
#include "mapping/source.h"
#include "node/by_query/state.h"
#include "node/node.h"
#include "node/search/search.h"
#include "node/write/update_script.h"

enum { BATCH_BYTES = 8 << 20 };

typedef struct Batch {
    Slice *slice;
    Job *job;
    Task task;
    Arena *scratch; /* For one document. */
    SearchOutcome found;
    ScriptRun *run;
    JsonWriter body;
    Bulk bulk;
    size_t available, taken, bytes;
    int64_t total; /* Of matches, on the first page. */
    int64_t noops;
} Batch;

bool slice_is_stopped(const Slice *slice)
{
    if (slice->job->node->stopping)
        slice->job->task.cancelled = true;
    return slice->job->task.cancelled || slice->task.cancelled;
}

static bool is_abandoned(void *slice)
{
    return slice_is_stopped(slice);
}

/* Views outlive their index, but its documents must not be written into a successor. */
static bool check_sources(Batch *batch, Error *err)
{
    VEC_FOR_EACH(shard, &batch->slice->snapshot) {
        if (shard->rank > 0)
            continue;
        Str name = shard->meta->name;
        Index *index = node_index(batch->job->node, name, batch->task.arena, err);
        if (index && str_equals(index_meta(index, batch->task.arena)->uuid, shard->meta->uuid))
            continue;
        error_set(err, ERR_INDEX_NOT_FOUND, "no such index [%.*s]", STR_ARG(name));
        return error_locate(err, name, -1);
    }
    return true;
}

static bool find_local_page(Batch *batch, Error *err)
{
    const Slice *slice = batch->slice;
    Arena *arena = batch->task.arena;
    SearchRequest *request = arena_copy(arena, &batch->job->spec.search, sizeof *request);
    request->count_up_to = slice->counted ? TOTAL_UNTRACKED : TOTAL_EXACT;
    SearchOrder order = batch->job->order;
    order.scope.request = request;
    order.scope.after = slice->seen ? &slice->last : NULL;
    if (!check_sources(batch, err) || !node_search(batch->job->node, &slice->snapshot, &order,
                                                   &batch->task, arena, &batch->found, err))
        return false;
    batch->task.deadline_nanos = 0;
    const SearchPartial *page = &batch->found.partial;
    batch->available = page->hits.len;
    batch->total = page->total;
    if (page->failures.len)
        *err = *page->failures.items[0];
    return page->failures.len == 0;
}

static bool find_page(Batch *batch, Error *err)
{
    Feed *feed = batch->job->feed;
    if (!feed)
        return find_local_page(batch, err);
    if (!feed_fill(feed, &batch->task, err))
        return false;
    batch->available = feed->page.len - feed->used;
    batch->total = feed->scroll.total;
    return true;
}

static void aim_at_destination(const Destination *destination, const DocAddress *address,
                               BulkItem *item)
{
    item->require_alias = destination->require_alias;
    item->id_is_inherited = true;
    item->condition = (Condition){address->version < 0 ? CONDITION_NONE : destination->version_type,
                                  {.version = address->version}};
    if (destination->only_creates && item->action == ACTION_INDEX) {
        item->action = ACTION_CREATE;
        item->condition.kind = CONDITION_ABSENT;
    }
}

static Str keep(Batch *batch, Str text)
{
    return text.ptr ? arena_copy_str(batch->task.arena, text) : text;
}

static bool add_item(Batch *batch, const DocAddress *address, const StoredDoc *doc, bool deletes,
                     Error *err)
{
    const JobSpec *spec = &batch->job->spec;
    BulkItem *item = &batch->bulk.items[batch->bulk.len];
    *item = (BulkItem){.action = deletes ? ACTION_DELETE : ACTION_INDEX,
                       .index = keep(batch, address->index),
                       .id = keep(batch, address->id),
                       .routing = address->routing.len ? keep(batch, address->routing) : STR_NONE,
                       .pipeline = spec->pipeline,
                       .condition = {CONDITION_SEQ_NO, doc->state.stamp}};
    if (spec->kind == JOB_REINDEX)
        aim_at_destination(&spec->destination, address, item);
    else if (!deletes)
        item->mark.owner = doc->sync_owner;
    if (!bulk_item_check_address(item, err))
        return false;
    if (!deletes) {
        char *body =
            arena_try_alloc_raw(batch->task.arena, doc->source.len + JSON_PADDING, "by_query", err);
        if (!body)
            return false;
        item->body = (Str){memcpy(body, doc->source.ptr, doc->source.len), doc->source.len};
    }
    batch->bytes += item->body.len + item->routing.len;
    batch->bulk.len++;
    return true;
}

static bool filter_source(Batch *batch, StoredDoc *doc, Error *err)
{
    const SourceFilter *filter = &batch->job->spec.search.fetch.source;
    if (batch->job->spec.kind != JOB_REINDEX || filter->includes.len + filter->excludes.len == 0)
        return true;
    json_rewind(&batch->body, (JsonMark){0});
    if (!source_filter_write(filter, doc->source, batch->scratch, &batch->body, err))
        return false;
    doc->source = buf_str(&batch->body.buf);
    return true;
}

/* A reindex script is shown where the document comes from, and what it leaves alone there is
 * replaced by the destination's. */
static void redirect(const Destination *destination, const DocAddress *origin, DocAddress *address)
{
    if (str_equals(address->index, origin->index))
        address->index = destination->index;
    if (destination->sets_routing && str_equals(address->routing, origin->routing))
        address->routing = destination->routing;
}

static bool run_script(Batch *batch, StoredDoc *doc, DocAddress *address, UpdateAction *action,
                       Error *err)
{
    const JobSpec *spec = &batch->job->spec;
    StoredDoc shown = {.state.stamp.version = address->version, .routing = address->routing};
    UpdateSubject subject = {address->index, address->id, &shown,
                             json_parse(batch->scratch, doc->source, err)};
    json_rewind(&batch->body, (JsonMark){0});
    script_reset(batch->run);
    if (!subject.source ||
        !update_apply_script(batch->run, &subject, spec->kind == JOB_REINDEX ? address : NULL,
                             action, &batch->body, err))
        return false;
    doc->source = buf_str(&batch->body.buf);
    return true;
}

static bool read_local_hit(Batch *batch, DocAddress *origin, StoredDoc *doc, Error *err)
{
    const JobSpec *spec = &batch->job->spec;
    const Hit *hit = &batch->found.partial.hits.items[batch->taken];
    const ShardSnapshot *shard = &batch->slice->snapshot.items[hit->shard];
    StoredHit stored;
    if (!search_read_hit(&batch->found, &stored, err))
        return false;
    *origin = (DocAddress){shard->meta->name, stored.id, .version = stored.doc.state.stamp.version};
    *doc = stored.doc;
    /* Routing by a field is the source's own affair: a copy is found by its id alone. */
    if (spec->kind != JOB_REINDEX || shard->meta->routing.field.len == 0)
        origin->routing = doc->routing;
    return spec->kind == JOB_DELETE || mapping_has_source(shard->meta->mapping) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s][%.*s] didn't store _source",
                     STR_ARG(origin->index), STR_ARG(origin->id));
}

static bool read_hit(Batch *batch, DocAddress *origin, StoredDoc *doc, Error *err)
{
    const Feed *feed = batch->job->feed;
    if (!feed)
        return read_local_hit(batch, origin, doc, err);
    const ScrollHit *hit = &feed->page.items[feed->used + batch->taken];
    *origin = (DocAddress){hit->index, hit->id, hit->routing, hit->version};
    *doc = (StoredDoc){.source = hit->source};
    return true;
}

static bool take_hit(Batch *batch, Error *err)
{
    const JobSpec *spec = &batch->job->spec;
    arena_reset(batch->scratch);
    DocAddress origin;
    StoredDoc doc;
    if (!read_hit(batch, &origin, &doc, err))
        return false;
    if (!spec->search.fetch.version && spec->destination.version_type == CONDITION_NONE)
        origin.version = -1;

    DocAddress address = origin;
    UpdateAction action = spec->kind == JOB_DELETE ? UPDATE_DELETES : UPDATE_WRITES;
    if (!filter_source(batch, &doc, err) ||
        (batch->run && !run_script(batch, &doc, &address, &action, err)))
        return false;
    if (spec->kind == JOB_REINDEX)
        redirect(&spec->destination, &origin, &address);
    batch->noops += action == UPDATE_DOES_NOTHING;
    return action == UPDATE_DOES_NOTHING ||
           add_item(batch, &address, &doc, action == UPDATE_DELETES, err);
}

/* Draws up to `wanted` writes from what `max_docs` leaves to all slices. */
static size_t draw_allowance(Job *job, size_t wanted)
{
    int64_t left = job->allowance, drawn;
    do
        drawn = MIN(left, (int64_t)wanted);
    while (!atomic_compare_exchange_weak(&job->allowance, &left, left - drawn));
    return (size_t)drawn;
}

static bool take_page(Batch *batch, size_t allowed, Error *err)
{
    Job *job = batch->job;
    batch->bulk.items = arena_array(batch->task.arena, BulkItem, allowed);
    if (job->script)
        batch->run = script_run_create(job->script, job->spec.script->params, &batch->task,
                                       batch->task.arena);
    while (batch->taken < batch->available && batch->bulk.len < allowed &&
           batch->bytes < BATCH_BYTES) {
        if (!task_check(&batch->task, err) || !take_hit(batch, err))
            return false;
        batch->taken++;
    }
    return true;
}

static void tally_item(Job *job, const BulkItem *item, Progress *progress)
{
    if (item->error) {
        bool conflict = item->error->kind == ERR_VERSION_CONFLICT;
        progress->version_conflicts += conflict;
        job->allowance++;
        if (conflict && job->spec.proceeds_on_conflict)
            return;
        Error failure;
        item_error_unpack(item->error, &failure);
        job_note_failure(job, item->index, item->id.ptr ? item->id : STR(""), &failure);
        return;
    }
    if (item->result == RESULT_NOOP) {
        progress->noops++;
        job->allowance++;
        return;
    }
    progress->created += item->result == RESULT_CREATED;
    progress->updated += item->result == RESULT_UPDATED;
    progress->deleted += item->action == ACTION_DELETE;
    if (job->spec.refreshes && !str_map_get(&job->written, item->index))
        str_map_entry(job->task.arena, &job->written, arena_copy_str(job->task.arena, item->index))
            ->value = job;
}

static void tally(Batch *batch)
{
    Slice *slice = batch->slice;
    Job *job = batch->job;
    slice->seen += (int64_t)batch->taken;
    if (job->feed) {
        job->feed->used += batch->taken;
    } else if (batch->taken) {
        arena_reset(slice->task.arena);
        slice->last = hit_copy(&batch->found.partial.hits.items[batch->taken - 1],
                               job->spec.search.sort.len, slice->task.arena);
    }
    pthread_mutex_lock(&job->lock);
    if (!slice->counted)
        slice->progress.total = batch->total;
    slice->counted = true;
    slice->done = batch->available == 0 || slice->seen >= slice->progress.total;
    slice->progress.batches += batch->taken > 0;
    slice->progress.noops += batch->noops;
    job->round_docs += (int64_t)batch->taken;
    VEC_FOR_EACH(item, &batch->bulk)
        tally_item(job, item, &slice->progress);
    pthread_mutex_unlock(&job->lock);
}

/* Once something is written, the client needs the counts more than a bare error. */
static bool report_unread(Job *job, const Error *failure)
{
    pthread_mutex_lock(&job->lock);
    bool under_way = job_progress(job).batches > 0;
    if (under_way)
        job_note_failure(job, str_from(failure->index), STR_NONE, failure);
    pthread_mutex_unlock(&job->lock);
    return under_way;
}

static bool run_batch(Batch *batch, Error *err)
{
    Job *job = batch->job;
    if (!find_page(batch, err))
        return err->kind != ERR_CANCELLED && report_unread(job, err);
    if (batch->found.partial.timed_out) {
        /* Going on from a page cut short would skip the documents that it never saw. */
        pthread_mutex_lock(&job->lock);
        job->timed_out = true;
        pthread_mutex_unlock(&job->lock);
        return true;
    }
    size_t allowed = draw_allowance(job, batch->available);
    bool ok = take_page(batch, allowed, err);
    job->allowance += (int64_t)(allowed - (ok ? batch->bulk.len : 0));
    if (!ok)
        return false;
    /* A batch that has begun to be written is finished, so that the counts are exact. */
    batch->task.abandoned = NULL;
    bulk_execute(job->node, &batch->bulk, &batch->task);
    tally(batch);
    return true;
}

bool slice_step(Slice *slice, Error *err)
{
    Job *job = slice->job;
    Batch batch = {.slice = slice,
                   .job = job,
                   .bulk = {.required_copies = job->spec.required_copies,
                            .timeout_millis = job->spec.timeout_millis}};
    task_begin(&batch.task, &job->task.budget, job->task.budget.limit);
    batch.task.caller = job->task.caller;
    batch.task.abandoned = is_abandoned;
    batch.task.abandoned_context = slice;
    batch.scratch = arena_create_child(batch.task.arena);
    batch.body.buf.budget = &batch.task.budget;
    bool ok = run_batch(&batch, err) || err->kind == ERR_CANCELLED;
    buf_free(&batch.body.buf);
    task_end(&batch.task);
    return ok;
}
