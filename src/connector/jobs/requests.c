#include "connector/jobs/requests.h"
#include "connector/jobs/job.h"
#include "connector/record/connector.h"
#include "connector/record/updates.h"

enum { DROPPED_AT_ONCE = 64 };

static const Shape create_shape[] = {
    {"id", .type = SHAPE_TEXT, SHAPE_REQUIRED},
    {"job_type", .type = SHAPE_TEXT, .choices = job_type_names},
    {"trigger_method", .type = SHAPE_TEXT, SHAPE_CHOICES("on_demand", "scheduled")},
    {"force", .type = SHAPE_BOOL},
    {"dry_run", .type = SHAPE_BOOL},
    {"confirm_deletes", .type = SHAPE_BOOL},
    {"assume", .type = SHAPE_OBJECT, 0,
     SHAPES({"_change_detection", .type = SHAPE_OBJECT}, {"_configuration", .type = SHAPE_OBJECT},
            {"_pipeline", .type = SHAPE_OBJECT})},
    {0},
};

/* A dry run may try out updates. Its job keeps the connector as they would leave it. */
static bool add_assuming(Records *records, const Json *connector, const Json *body, Str id,
                         Error *err)
{
    const Json *assumed = json_get(body, "assume");
    if (!assumed)
        return job_add(records, connector, body, id, err);
    if (!json_is_true(json_get(body, "dry_run")))
        return error_invalid_request(err, "[assume] needs [dry_run]");
    if (!(connector = connector_preview(records, connector, assumed, err)))
        return false;
    Draft request = draft_of(records->arena, body), internal = draft_of(records->arena, NULL);
    draft_set(&request, "assume", NULL); /* It may hold secrets in the clear. */
    draft_set(&internal, "assumed", connector);
    draft_nest(&request, RECORD_INTERNAL, &internal);
    return job_add(records, connector, draft_finish(&request), id, err);
}

bool job_submit(Node *node, const Json *body, Str id, Error *err)
{
    if (!shape_check(create_shape, body, err))
        return false;
    Records records = records_begin(node);
    const Json *connector = connector_find(records.change.state, json_get_text(body, "id"), err);
    return records_end(&records,
                       connector && connector_authorize(records.change.state, connector, err) &&
                           add_assuming(&records, connector, body, id, err),
                       err);
}

static bool move(Draft *job, unsigned from, JobStatus to, Error *err)
{
    JobStatus status = job_status(draft_finish(job));
    if (!(from & 1U << status))
        return error_set(err, ERR_STATUS,
                         "Invalid transition attempt from [%s] to [%s]. Such a status transition "
                         "is not supported by the Connector Protocol.",
                         job_status_names[status], job_status_names[to]);
    job_set_status(job, to);
    return true;
}

static bool cancel(Records *records UNUSED, Draft *job, const Json *body UNUSED, Error *err)
{
    return move(job, 1U << JOB_PENDING | 1U << JOB_SUSPENDED, JOB_CANCELED, err) ||
           move(job, 1U << JOB_IN_PROGRESS, JOB_CANCELING, err);
}

static bool complete(Records *records UNUSED, Draft *job, const Json *body UNUSED, Error *err)
{
    return move(job, 1U << JOB_CANCELING, JOB_CANCELED, err) ||
           move(job, 1U << JOB_IN_PROGRESS, JOB_COMPLETED, err);
}

static bool fail(Records *records UNUSED, Draft *job, const Json *body, Error *err)
{
    draft_merge(job, body);
    return move(job, 1U << JOB_IN_PROGRESS | 1U << JOB_CANCELING, JOB_ERROR, err);
}

/* As in Elasticsearch, whatever its status was. */
static bool claim(Records *records UNUSED, Draft *job, const Json *body, Error *err UNUSED)
{
    draft_set(job, "worker_hostname", json_get(body, "worker_hostname"));
    Draft connector = draft_within(job, "connector");
    draft_set(&connector, "sync_cursor", json_get(body, "sync_cursor"));
    draft_nest(job, "connector", &connector);
    job_set_status(job, JOB_IN_PROGRESS);
    return true;
}

static bool set_stats(Records *records UNUSED, Draft *job, const Json *body, Error *err UNUSED)
{
    record_stamp(job, "last_seen");
    draft_merge(job, body);
    return true;
}

static const Shape stats_shape[] = {
    {"deleted_document_count", .type = SHAPE_COUNT, SHAPE_REQUIRED},
    {"indexed_document_count", .type = SHAPE_COUNT, SHAPE_REQUIRED},
    {"indexed_document_volume", .type = SHAPE_COUNT, SHAPE_REQUIRED},
    {"total_document_count", .type = SHAPE_COUNT},
    {"last_seen", .type = SHAPE_DATE},
    {"metadata", .type = SHAPE_OBJECT},
    {0},
};

static const RecordUpdate updates[] = {
    {"_cancel", no_members, cancel},
    {"_check_in", no_members, record_check_in},
    {"_claim",
     SHAPES({"worker_hostname", .type = SHAPE_TEXT, SHAPE_REQUIRED},
            {"sync_cursor", .type = SHAPE_ANY}),
     claim},
    {"_complete", no_members, complete},
    {"_error", SHAPES({"error", .type = SHAPE_TEXT, SHAPE_REQUIRED}), fail},
    {"_stats", stats_shape, set_stats},
    {0},
};

static bool apply(Records *records, const Json *old, const RecordUpdate *update, const Json *body,
                  Error *err)
{
    if (job_is_local(old) && update->apply != cancel)
        return error_set(err, ERR_STATUS,
                         "Trawl runs job [%.*s] itself, so [%s] is not supported for it",
                         STR_ARG(json_get_text(old, "id")), update->part);
    Draft job = draft_of(records->arena, old);
    return (body->len == 0 || records_check_room(records, DEFINITION_SYNC_JOB, body, err)) &&
           record_update_apply(update, records, &job, body, err) &&
           job_save(records, &job, NULL, err);
}

bool job_update(Node *node, Str id, Str part, const Json *body, Error *err)
{
    const RecordUpdate *update = record_update_find(updates, part, body, err);
    if (!update)
        return false;
    Records records = records_begin(node);
    const Json *old = record_find(records.change.state, DEFINITION_SYNC_JOB, id, err);
    return records_end(&records, old && apply(&records, old, update, body, err), err);
}

/* A job's worker stops once it finds the job finished, or gone. */
static bool cut_short(Records *records, const Json *old, Error *err)
{
    if (!job_is_local(old) || job_is_finished(old))
        return true;
    Draft job = draft_of(records->arena, old);
    job_set_status(&job, JOB_CANCELED);
    return job_save(records, &job, NULL, err) && records_commit(records, err);
}

bool job_delete(Node *node, Str id, Error *err)
{
    Records records = records_begin(node);
    const Json *old = record_find(records.change.state, DEFINITION_SYNC_JOB, id, err);
    bool ok = old && cut_short(&records, old, err);
    records_drop(&records, DEFINITION_SYNC_JOB, id);
    return records_end(&records, ok, err);
}

static bool end_jobs(Records *records, Str connector_id, bool drops, Error *err)
{
    JobList jobs = jobs_in_order(records->change.state, !drops, records->arena);
    for (size_t i = jobs.len; i-- > 0;) {
        const Json *job = jobs.items[i];
        if (!str_equals(job_connector_id(job), connector_id))
            continue;
        if (drops)
            records_drop(records, DEFINITION_SYNC_JOB, json_get_text(job, "id"));
        if (drops ? records->edits.len == DROPPED_AT_ONCE && !records_commit(records, err)
                  : !cut_short(records, job, err))
            return false;
    }
    return true;
}

static bool mark_deleted(Records *records, Str id, Error *err)
{
    Draft connector = draft_of(records->arena, connector_find(records->change.state, id, err));
    draft_set_bool(&connector, "deleted", true);
    draft_set(&connector, RECORD_INTERNAL, NULL);
    return records_put(records, DEFINITION_CONNECTOR, id, &connector, err);
}

bool connector_delete(Node *node, Str id, ConnectorRemoval removal, Error *err)
{
    Records records = records_begin(node);
    const ClusterState *state = records.change.state;
    bool ok = (removal.hard ? record_find(state, DEFINITION_CONNECTOR, id, err)
                            : connector_find(state, id, err)) &&
              end_jobs(&records, id, removal.with_jobs, err) &&
              (removal.hard || mark_deleted(&records, id, err));
    if (removal.hard)
        records_drop(&records, DEFINITION_CONNECTOR, id);
    return records_end(&records, ok, err);
}
