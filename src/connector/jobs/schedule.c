#include "connector/jobs/schedule.h"
#include "base/clock.h"
#include "base/log.h"
#include "codec/date/cron.h"
#include "connector/jobs/job.h"
#include "connector/record/connector.h"

enum { RETRY_MILLIS = 1000 };

typedef struct Schedule {
    SyncType type;
    const char *time_key, *error_key; /* Of the connector. */
} Schedule;

static const Schedule schedules[] = {
    {SYNC_FULL, "last_sync_scheduled_at", "last_sync_error"},
    {SYNC_INCREMENTAL, "last_incremental_sync_scheduled_at", "last_sync_error"},
    {SYNC_ACCESS_CONTROL, "last_access_control_sync_scheduled_at",
     "last_access_control_sync_error"},
};

static int64_t due_millis(const Json *connector, const Json *scheduling, const Schedule *schedule)
{
    const char *type = job_type_names[schedule->type];
    const Json *given = json_get(scheduling, type);
    Cron cron;
    Error ignored;
    if (!json_is_true(json_get(given, "enabled")) || !connector_source(connector) ||
        json_is_true(json_get(connector, "deleted")) ||
        !cron_parse(json_get_text(given, "interval"), &cron, &ignored))
        return INT64_MAX;
    return cron_next(&cron,
                     json_int_of(json_get(record_internal(connector, "scheduled_until"), type)));
}

/* One that has not started yet will do all that a second would. */
static bool has_waiting_job(Records *records, Str connector_id, SyncType type)
{
    JobList jobs = jobs_in_order(records->change.state, true, records->arena);
    VEC_FOR_EACH(job, &jobs)
        if (job_status(*job) == JOB_PENDING && job_type(*job) == type &&
            str_equals(job_connector_id(*job), connector_id) &&
            str_is(json_get_text(*job, "trigger_method"), "scheduled"))
            return true;
    return false;
}

static bool serve(Records *records, Str id, const Schedule *schedule, Error *err)
{
    const Json *old = connector_find(records->change.state, id, err);
    int64_t due = due_millis(old, json_get(old, "scheduling"), schedule),
            now = clock_epoch_millis();
    if (due > now)
        return true;
    const char *type = job_type_names[schedule->type];
    Draft connector = draft_of(records->arena, old), request = draft_of(records->arena, NULL);
    draft_set_text(&request, "job_type", type);
    draft_set_text(&request, "trigger_method", "scheduled");
    record_set_time(&request, "scheduled_for", (Instant){due, 0});
    Error refusal;
    if (!has_waiting_job(records, id, schedule->type) &&
        !job_add(records, old, draft_finish(&request), record_new_id(records->arena), &refusal))
        draft_set_text(&connector, schedule->error_key, refusal.reason);
    draft_set(&connector, schedule->time_key, draft_get(&request, "scheduled_for"));
    /* Times that passed while the cluster was down give one job between them. */
    Draft internal = draft_within(&connector, RECORD_INTERNAL);
    Draft served = draft_within(&internal, "scheduled_until");
    draft_set_int(&served, type, now);
    draft_nest(&internal, "scheduled_until", &served);
    draft_nest(&connector, RECORD_INTERNAL, &internal);
    return records_put(records, DEFINITION_CONNECTOR, id, &connector, err);
}

int64_t schedules_serve(Node *node, const ClusterState *state)
{
    int64_t next = INT64_MAX, now = clock_epoch_millis();
    VEC_FOR_EACH(connector, state->definitions[DEFINITION_CONNECTOR]) {
        const Json *scheduling = json_get((*connector)->body, "scheduling");
        for (const Schedule *at = schedules; at < schedules + COUNT_OF(schedules); at++) {
            int64_t due = due_millis((*connector)->body, scheduling, at);
            next = MIN(next, due);
            if (due > now)
                continue;
            Error err;
            Records records = records_begin(node);
            if (records_end(&records, serve(&records, (*connector)->name, at, &err), &err))
                continue;
            log_warn("cannot schedule a job of connector [%.*s]: %s", STR_ARG((*connector)->name),
                     err.reason);
            return clock_epoch_millis() + RETRY_MILLIS;
        }
    }
    return next;
}
