#include "connector/jobs/job.h"
#include "connector/record/configuration.h"
#include "connector/record/connector.h"
#include "connector/record/filtering.h"
#include "connector/record/updates.h"
#include "connector/sync/target.h"
#include <stdlib.h>

enum {
    UNFINISHED_MAX = 100, /* Of one connector. */
    KEPT_OF_CONNECTOR = 100,
    KEPT_IN_ALL = 2000,
    KEPT_BYTES = 16 * 1024 * 1024,
    PRUNED_AT_ONCE = 16,
    BYTES_IN_MIB = 1024 * 1024,
};

const char *const job_type_names[] = {[SYNC_FULL] = "full",
                                      [SYNC_INCREMENTAL] = "incremental",
                                      [SYNC_ACCESS_CONTROL] = "access_control",
                                      [SYNC_SHALLOW] = "shallow",
                                      NULL};

static const char blank[] =
    "{\"id\":null,\"status\":\"pending\",\"job_type\":\"full\",\"trigger_method\":\"on_demand\","
    "\"force\":false,\"dry_run\":false,\"confirm_deletes\":false,\"error\":null,"
    "\"worker_hostname\":null,\"created_at\":null,\"started_at\":null,\"completed_at\":null,"
    "\"cancelation_requested_at\":null,\"canceled_at\":null,\"metadata\":{},"
    "\"total_document_count\":0}";

JobStatus job_status(const Json *job)
{
    return MAX(shape_choice(job_status_names, json_get_text(job, "status")), 0);
}

SyncType job_type(const Json *job)
{
    return MAX(shape_choice(job_type_names, json_get_text(job, "job_type")), 0);
}

Str job_connector_id(const Json *job)
{
    return json_get_text(json_get(job, "connector"), "id");
}

bool job_is_local(const Json *job)
{
    return json_is_true(record_internal(job, "local"));
}

static int64_t sequence_of(const Json *job)
{
    return json_int_of(record_internal(job, "sequence"));
}

static int compare_sequences(const void *a, const void *b)
{
    return COMPARE(sequence_of(*(const Json *const *)a), sequence_of(*(const Json *const *)b));
}

JobList jobs_in_order(const ClusterState *state, bool unfinished_only, Arena *arena)
{
    JobList jobs = {0};
    VEC_FOR_EACH(job, state->definitions[DEFINITION_SYNC_JOB])
        if (!unfinished_only || !job_is_finished((*job)->body))
            vec_push(arena, &jobs, (*job)->body);
    if (jobs.len)
        qsort(jobs.items, jobs.len, sizeof(Json *), compare_sequences);
    return jobs;
}

/* Drops the oldest finished jobs, and refuses a connector that has too many others. */
static bool make_room(Records *records, JobList jobs, Str connector_id, Error *err)
{
    size_t unfinished = 0, own = 0, all = 0, bytes = 0, dropped = 0;
    for (size_t i = jobs.len; i-- > 0;) {
        const Json *job = jobs.items[i];
        bool is_own = str_equals(job_connector_id(job), connector_id);
        if (!job_is_finished(job)) {
            unfinished += is_own;
        } else if ((is_own && ++own >= KEPT_OF_CONNECTOR) || ++all >= KEPT_IN_ALL ||
                   (bytes += job->text.len) > KEPT_BYTES) {
            if (dropped++ < PRUNED_AT_ONCE)
                records_drop(records, DEFINITION_SYNC_JOB, json_get_text(job, "id"));
        }
    }
    return unfinished < UNFINISHED_MAX ||
           error_set(err, ERR_REJECTED, "connector [%.*s] already has %d unfinished jobs",
                     STR_ARG(connector_id), UNFINISHED_MAX);
}

static bool check_runnable(const Json *connector, const Json *job, Error *err)
{
    Str id = json_get_text(connector, "id");
    if (!json_get_text(connector, "index_name").len)
        return error_set(err, ERR_STATUS, "cannot sync connector [%.*s], which has no [index_name]",
                         STR_ARG(id));
    if (!json_get_text(connector, "service_type").len)
        return error_set(err, ERR_STATUS,
                         "cannot sync connector [%.*s], which has no [service_type]", STR_ARG(id));
    const SourceType *source = connector_source(connector);
    if (source)
        return configuration_check_complete(source, json_get(connector, "configuration"), err);
    static const char *const own_flags[] = {"force", "dry_run", "confirm_deletes"};
    const char *own = job_type(job) == SYNC_SHALLOW ? "shallow" : NULL;
    for (size_t i = 0; i < COUNT_OF(own_flags); i++)
        own = json_is_true(json_get(job, own_flags[i])) ? own_flags[i] : own;
    return !own || error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[%s] is not supported for service type [%.*s], which Trawl does not "
                             "run itself",
                             own, STR_ARG(json_get_text(connector, "service_type")));
}

bool job_add(Records *records, const Json *connector, const Json *request, Str id, Error *err)
{
    Arena *arena = records->arena;
    JobList jobs = jobs_in_order(records->change.state, false, arena);
    if (!check_runnable(connector, request, err) ||
        !records_check_new(records, DEFINITION_SYNC_JOB, id, err) ||
        !records_check_room(records, DEFINITION_SYNC_JOB, connector, err) ||
        !make_room(records, jobs, json_get_text(connector, "id"), err))
        return false;
    Draft job = draft_of(arena, json_known(arena, blank));
    draft_merge(&job, request);
    Draft internal = draft_within(&job, RECORD_INTERNAL);
    draft_set_str(&job, "id", id);
    record_stamp(&job, "created_at");
    draft_set(&job, "last_seen", draft_get(&job, "created_at"));
    job_set_counts(&job, &(SyncCounts){0});
    job_set_connector(&job, connector);
    draft_set_int(&internal, "sequence", jobs.len ? sequence_of(jobs.items[jobs.len - 1]) + 1 : 0);
    draft_set_bool(&internal, "local", connector_source(connector) != NULL);
    draft_nest(&job, RECORD_INTERNAL, &internal);
    return records_put(records, DEFINITION_SYNC_JOB, id, &job, err);
}

void job_set_connector(Draft *job, const Json *connector)
{
    static const char *const members[] = {"id",       "index_name", "service_type",
                                          "language", "pipeline",   "configuration"};
    Draft copy = draft_of(job->arena, NULL);
    for (size_t i = 0; i < COUNT_OF(members); i++)
        draft_set(&copy, members[i], json_get(connector, members[i]));
    draft_set(&copy, "filtering", filtering_active(json_get(connector, "filtering")));
    if (str_is(json_text_of(draft_get(job, "job_type")), job_type_names[SYNC_ACCESS_CONTROL]))
        draft_set_str(&copy, "index_name",
                      arena_format(job->arena, ACCESS_INDEX_PREFIX "%.*s",
                                   STR_ARG(json_get_text(connector, "index_name"))));
    draft_nest(job, "connector", &copy);
}

void job_set_counts(Draft *job, const SyncCounts *counts)
{
    draft_set_int(job, "indexed_document_count", counts->added + counts->changed);
    draft_set_int(job, "indexed_document_volume",
                  (counts->bytes + BYTES_IN_MIB / 2) / BYTES_IN_MIB);
    draft_set_int(job, "added_document_count", counts->added);
    draft_set_int(job, "changed_document_count", counts->changed);
    draft_set_int(job, "skipped_document_count", counts->skipped);
    draft_set_int(job, "deleted_document_count", counts->deleted);
    draft_set_int(job, "failed_document_count", counts->failed);
    draft_set_int(job, "excluded_document_count", counts->excluded);
    record_stamp(job, "last_seen");
}

void job_set_status(Draft *job, JobStatus status)
{
    draft_set_text(job, "status", job_status_names[status]);
    record_stamp(job, "last_seen");
    const Json *now = draft_get(job, "last_seen");
    if (status == JOB_IN_PROGRESS && !json_is_present(draft_get(job, "started_at")))
        draft_set(job, "started_at", now);
    if ((status == JOB_CANCELING || status == JOB_CANCELED) &&
        !json_is_present(draft_get(job, "cancelation_requested_at")))
        draft_set(job, "cancelation_requested_at", now);
    if (status == JOB_CANCELED)
        draft_set(job, "canceled_at", now);
    if (status >= JOB_COMPLETED)
        draft_set(job, "completed_at", now);
}

static void note_on_connector(Draft *connector, const Json *job, const Json *cursor)
{
    bool is_content = job_type(job) != SYNC_ACCESS_CONTROL;
    JobStatus status = job_status(job);
    draft_set(connector, is_content ? "last_sync_status" : "last_access_control_sync_status",
              json_get(job, "status"));
    draft_set(connector, is_content ? "last_sync_error" : "last_access_control_sync_error",
              json_get(job, "error"));
    draft_set(connector, "last_seen", json_get(job, "last_seen"));
    if (is_content && job_is_finished(job)) {
        draft_set(connector, "last_synced", json_get(job, "completed_at"));
        draft_set(connector, "last_indexed_document_count",
                  json_get(job, "indexed_document_count"));
        draft_set(connector, "last_deleted_document_count",
                  json_get(job, "deleted_document_count"));
    }
    /* The rest is true only of the settings that the job ran with. */
    if (!json_is_same(record_internal(job, "epoch"),
                      json_get(draft_get(connector, RECORD_INTERNAL), "epoch")))
        return;
    if (cursor)
        draft_set(connector, "sync_cursor", cursor);
    if (status == JOB_COMPLETED || status == JOB_ERROR) {
        draft_set_text(connector, "status", status == JOB_ERROR ? "error" : "connected");
        draft_set(connector, "error", json_get(job, "error"));
    }
}

bool job_save(Records *records, const Draft *draft, const Json *cursor, Error *err)
{
    const Json *job = draft_finish(draft);
    Str id = json_get_text(job, "id"), connector_id = job_connector_id(job);
    const Json *before = record_find(records->change.state, DEFINITION_SYNC_JOB, id, err);
    const Json *old = connector_find(records->change.state, connector_id, err);
    if (old && job_is_local(job) && !json_is_true(json_get(job, "dry_run")) &&
        json_get_text(job, "started_at").ptr && job_status(job) != job_status(before)) {
        Draft connector = draft_of(records->arena, old);
        note_on_connector(&connector, job, cursor);
        if (!records_put(records, DEFINITION_CONNECTOR, connector_id, &connector, err))
            return false;
    }
    return records_put(records, DEFINITION_SYNC_JOB, id, draft, err);
}
