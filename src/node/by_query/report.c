/* A job's progress and outcome, as JSON. */
#include "base/clock.h"
#include "node/by_query/state.h"
#include "node/node.h"
#include <math.h>

void job_note_failure(Job *job, Str index, Str id, const Error *failure)
{
    JsonWriter *out = &job->failures;
    int status = error_kind_status(failure->kind);
    job->failure_status = MAX(job->failure_status, status);
    json_begin_object(out);
    json_put_string(out, "index", index);
    if (id.ptr)
        json_put_string(out, "id", id);
    else if (failure->shard >= 0)
        json_put_int(out, "shard", failure->shard);
    json_put_object(out, id.ptr ? "cause" : "reason");
    json_error_members(out, failure);
    json_end_object(out);
    json_put_int(out, "status", status);
    json_end_object(out);
}

Progress job_progress(const Job *job)
{
    Progress sum = {.throttled_nanos = job->throttled_nanos};
    VEC_FOR_EACH(slice, &job->slices) {
        const Progress *part = &slice->progress;
        sum.total += part->total;
        sum.updated += part->updated;
        sum.created += part->created;
        sum.deleted += part->deleted;
        sum.batches += part->batches;
        sum.version_conflicts += part->version_conflicts;
        sum.noops += part->noops;
    }
    return sum;
}

/* `slice` is NULL for the whole job. */
static void put_progress(const Job *job, const Slice *slice, JobKind shown_as, JsonWriter *out)
{
    Progress progress = slice ? slice->progress : job_progress(job);
    int64_t max_docs = job->spec.max_docs;
    if (slice)
        json_put_int(out, "slice_id", slice->number);
    else if (job->spec.search.slicing.max)
        json_put_int(out, "slice_id", job->spec.search.slicing.id);
    json_put_int(out, "total",
                 max_docs == ALL_DOCS ? progress.total : MIN(progress.total, max_docs));
    if (shown_as != JOB_DELETE)
        json_put_int(out, "updated", progress.updated);
    if (shown_as == JOB_REINDEX)
        json_put_int(out, "created", progress.created);
    json_put_int(out, "deleted", progress.deleted);
    json_put_int(out, "batches", progress.batches);
    json_put_int(out, "version_conflicts", progress.version_conflicts);
    json_put_int(out, "noops", progress.noops);
    /* No queue stands before a search or a bulk, so none is turned away and tried again. */
    json_put_object(out, "retries");
    json_put_int(out, "bulk", 0);
    json_put_int(out, "search", 0);
    json_end_object(out);
    json_put_int(out, "throttled_millis", progress.throttled_nanos / NANOS_PER_MILLI);
    json_key(out, "requests_per_second");
    double share = job->per_second / (slice ? (double)job->slices.len : 1);
    json_float(out, isinf(share) ? -1 : (float)share);
    if (job->task.cancelled || (slice && slice->task.cancelled))
        json_put_text(out, "canceled",
                      tasks_are_winding_down(job->node->tasks) ? "node is stopping"
                                                               : "by user request");
    int64_t wait = slice && slice->done ? 0 : job->due_nanos - clock_nanos();
    json_put_int(out, "throttled_until_millis", MAX(wait, 0) / NANOS_PER_MILLI);
}

static void put_whole(const Job *job, JobKind shown_as, JsonWriter *out)
{
    put_progress(job, NULL, shown_as, out);
    if (job->slices.len == 1)
        return;
    json_put_array(out, "slices");
    VEC_FOR_EACH(slice, &job->slices) {
        json_begin_object(out);
        put_progress(job, slice, shown_as, out);
        json_end_object(out);
    }
    json_end_array(out);
}

void job_write_status(void *subject, JsonWriter *out)
{
    Job *job = subject;
    json_begin_object(out);
    pthread_mutex_lock(&job->lock);
    put_whole(job, JOB_REINDEX, out);
    pthread_mutex_unlock(&job->lock);
    json_end_object(out);
}

void slice_write_status(void *subject, JsonWriter *out)
{
    const Slice *slice = subject;
    json_begin_object(out);
    pthread_mutex_lock(&slice->job->lock);
    put_progress(slice->job, slice, JOB_REINDEX, out);
    pthread_mutex_unlock(&slice->job->lock);
    json_end_object(out);
}

void job_write_response(Job *job, bool direct, JsonWriter *out)
{
    json_begin_object(out);
    pthread_mutex_lock(&job->lock);
    json_put_int(out, "took", (clock_nanos() - job->task.start_nanos) / NANOS_PER_MILLI);
    json_put_bool(out, "timed_out", job->timed_out);
    put_whole(job, direct ? job->spec.kind : JOB_REINDEX, out);
    json_put_array(out, "failures");
    buf_append_str(&out->buf, buf_str(&job->failures.buf));
    json_end_array(out);
    pthread_mutex_unlock(&job->lock);
    json_end_object(out);
}
