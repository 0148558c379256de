#include "connector/record/updates.h"
#include "base/clock.h"
#include "connector/record/configuration.h"
#include "connector/record/connector.h"
#include "connector/record/filtering.h"

enum { CREATED, NEEDS_CONFIGURATION, CONFIGURED, CONNECTED, FAILED };

static const char *const status_names[] = {
    "created", "needs_configuration", "configured", "connected", "error", NULL};

static const unsigned next_statuses[] = {
    [CREATED] = 1 << NEEDS_CONFIGURATION | 1 << FAILED,
    [NEEDS_CONFIGURATION] = 1 << CONFIGURED,
    [CONFIGURED] = 1 << NEEDS_CONFIGURATION | 1 << CONNECTED | 1 << FAILED,
    [CONNECTED] = 1 << CONFIGURED | 1 << FAILED,
    [FAILED] = 1 << CONNECTED | 1 << CONFIGURED,
};

const char *const job_status_names[] = {"pending",   "in_progress", "suspended", "canceling",
                                        "completed", "canceled",    "error",     NULL};

bool record_check_in(Records *records UNUSED, Draft *record, const Json *body UNUSED,
                     Error *err UNUSED)
{
    record_stamp(record, "last_seen");
    return true;
}

static bool set_status(Records *records UNUSED, Draft *connector, const Json *body, Error *err)
{
    Str from = json_text_of(draft_get(connector, "status")), to = json_get_text(body, "status");
    if (!(next_statuses[MAX(shape_choice(status_names, from), 0)] &
          1U << MAX(shape_choice(status_names, to), 0)))
        return error_set(err, ERR_STATUS,
                         "Invalid transition attempt from [%.*s] to [%.*s]. Such a status "
                         "transition is not supported by the Connector Protocol.",
                         STR_ARG(from), STR_ARG(to));
    draft_merge(connector, body);
    return true;
}

static bool set_error(Records *records UNUSED, Draft *connector, const Json *body,
                      Error *err UNUSED)
{
    draft_merge(connector, body);
    draft_set_text(connector, "status",
                   status_names[json_get_text(body, "error").ptr ? FAILED : CONNECTED]);
    return true;
}

static bool set_name(Records *records UNUSED, Draft *connector, const Json *body, Error *err)
{
    draft_merge(connector, body);
    return body->len ||
           error_invalid_request(err, "[name] and [description] cannot both be [null]");
}

static bool set_api_key(Records *records UNUSED, Draft *connector, const Json *body, Error *err)
{
    draft_merge(connector, body);
    return json_get_text(body, "api_key_id").ptr || json_get_text(body, "api_key_secret_id").ptr ||
           error_invalid_request(err, "[api_key_id] and [api_key_secret_id] cannot both be [null]. "
                                      "Please provide a value for at least one of them.");
}

static bool set_native(Records *records UNUSED, Draft *connector, const Json *body,
                       Error *err UNUSED)
{
    draft_merge(connector, body);
    if (json_is_true(json_get(body, "is_native")) &&
        str_is(json_text_of(draft_get(connector, "status")), status_names[CONNECTED]))
        draft_set_text(connector, "status", status_names[CONFIGURED]);
    return true;
}

/* Secrets were given for one kind of service, and are not for another. */
static bool set_service_type(Records *records UNUSED, Draft *connector, const Json *body,
                             Error *err UNUSED)
{
    if (json_is_same(draft_get(connector, "service_type"), json_get(body, "service_type")))
        return true;
    draft_merge(connector, body);
    connector_reset_configuration(connector);
    return true;
}

static bool set_configuration(Records *records, Draft *connector, const Json *body, Error *err)
{
    if (!configuration_update(records, connector, body, err))
        return false;
    const SourceType *source = source_type_find(json_text_of(draft_get(connector, "service_type")));
    Error missing;
    bool complete = !source || configuration_check_complete(
                                   source, draft_get(connector, "configuration"), &missing);
    draft_set_text(connector, "status", status_names[complete ? CONFIGURED : NEEDS_CONFIGURATION]);
    draft_set_text(connector, "error", NULL);
    return true;
}

/* A new schedule starts now. One that is given again goes on as it was. */
static bool set_scheduling(Records *records, Draft *connector, const Json *body, Error *err)
{
    const Json *given = json_get(body, "scheduling");
    Draft schedules = draft_within(connector, "scheduling");
    Draft internal = draft_within(connector, RECORD_INTERNAL);
    Draft served = draft_within(&internal, "scheduled_until");
    JSON_FOR_EACH(schedule, given) {
        const char *type = arena_copy_str(records->arena, schedule->key).ptr;
        const Json *old = draft_get(&schedules, type);
        if (!json_is_same(json_get(old, "enabled"), json_get(schedule, "enabled")) ||
            !json_is_same(json_get(old, "interval"), json_get(schedule, "interval")))
            draft_set_int(&served, type, clock_epoch_millis());
        draft_set(&schedules, type, schedule);
    }
    draft_nest(connector, "scheduling", &schedules);
    draft_nest(&internal, "scheduled_until", &served);
    draft_nest(connector, RECORD_INTERNAL, &internal);
    return given->len || error_invalid_request(err, "[scheduling] must hold [access_control], "
                                                    "[full] or [incremental]");
}

static bool set_features(Records *records UNUSED, Draft *connector, const Json *body,
                         Error *err UNUSED)
{
    Draft features = draft_within(connector, "features");
    draft_merge(&features, json_get(body, "features"));
    draft_nest(connector, "features", &features);
    return true;
}

static bool set_change_detection(Records *records, Draft *connector, const Json *body, Error *err)
{
    Draft detection =
        draft_of(records->arena, json_known(records->arena, "{\"mode\":null,\"fields\":[]}"));
    draft_merge(&detection, json_get(body, "change_detection"));
    const Json *fields = draft_get(&detection, "fields");
    if (!json_is_present(draft_get(&detection, "mode")))
        draft_set_text(&detection, "mode", fields->len ? "fields" : "default");
    if (str_is(json_text_of(draft_get(&detection, "mode")), "fields") != (fields->len > 0))
        return error_invalid_request(err, "[fields] are needed by the [mode] [fields], and by no "
                                          "other");
    JSON_FOR_EACH(field, fields)
        if (field->text.len == 0)
            return error_invalid_request(err, "[fields] holds an empty name");
    draft_nest(connector, "change_detection", &detection);
    return true;
}

static const Shape switch_shape[] = {{"enabled", .type = SHAPE_BOOL, SHAPE_REQUIRED}, {0}};

static const Shape schedule_shape[] = {
    {"enabled", .type = SHAPE_BOOL, SHAPE_REQUIRED},
    {"interval", .type = SHAPE_CRON, SHAPE_REQUIRED},
    {0},
};

static const Shape scheduling_shape[] = {
    {"access_control", .type = SHAPE_OBJECT, 0, schedule_shape},
    {"full", .type = SHAPE_OBJECT, 0, schedule_shape},
    {"incremental", .type = SHAPE_OBJECT, 0, schedule_shape},
    {0},
};

static const Shape pipeline_shape[] = {
    {"name", .type = SHAPE_TEXT, SHAPE_REQUIRED},
    {"extract_binary_content", .type = SHAPE_BOOL, SHAPE_REQUIRED},
    {"reduce_whitespace", .type = SHAPE_BOOL, SHAPE_REQUIRED},
    {"run_ml_inference", .type = SHAPE_BOOL, SHAPE_REQUIRED},
    {0},
};

static const Shape features_shape[] = {
    {"document_level_security", .type = SHAPE_OBJECT, 0, switch_shape},
    {"incremental_sync", .type = SHAPE_OBJECT, 0, switch_shape},
    {"native_connector_api_keys", .type = SHAPE_OBJECT, 0, switch_shape},
    {"sync_rules", .type = SHAPE_OBJECT, 0,
     SHAPES({"basic", .type = SHAPE_OBJECT, 0, switch_shape},
            {"advanced", .type = SHAPE_OBJECT, 0, switch_shape})},
    {0},
};

static const Shape detection_shape[] = {
    {"mode", .type = SHAPE_TEXT, 0, SHAPE_CHOICES("default", "fields", "off")},
    {"fields", .type = SHAPE_TEXTS},
    {0},
};

/* clang-format off */
#define LAST_SYNC_SHAPES \
    {"last_access_control_sync_error", .type = SHAPE_TEXT, SHAPE_NULLABLE}, \
    {"last_access_control_sync_scheduled_at", .type = SHAPE_DATE, SHAPE_NULLABLE}, \
    {"last_access_control_sync_status", .type = SHAPE_TEXT, SHAPE_NULLABLE, .choices = job_status_names}, \
    {"last_deleted_document_count", .type = SHAPE_COUNT, SHAPE_NULLABLE}, \
    {"last_incremental_sync_scheduled_at", .type = SHAPE_DATE, SHAPE_NULLABLE}, \
    {"last_indexed_document_count", .type = SHAPE_COUNT, SHAPE_NULLABLE}, \
    {"last_seen", .type = SHAPE_DATE, SHAPE_NULLABLE}, \
    {"last_sync_error", .type = SHAPE_TEXT, SHAPE_NULLABLE}, \
    {"last_sync_scheduled_at", .type = SHAPE_DATE, SHAPE_NULLABLE}, \
    {"last_sync_status", .type = SHAPE_TEXT, SHAPE_NULLABLE, .choices = job_status_names}, \
    {"last_synced", .type = SHAPE_DATE, SHAPE_NULLABLE}, \
    {"sync_cursor", .type = SHAPE_ANY}
/* clang-format on */

static const RecordUpdate updates[] = {
    {"_api_key_id",
     SHAPES({"api_key_id", .type = SHAPE_TEXT, SHAPE_NULLABLE},
            {"api_key_secret_id", .type = SHAPE_TEXT, SHAPE_NULLABLE}),
     set_api_key},
    {"_change_detection",
     SHAPES({"change_detection", .type = SHAPE_OBJECT, SHAPE_REQUIRED, detection_shape}),
     set_change_detection},
    {"_check_in", no_members, record_check_in},
    {"_configuration",
     SHAPES({"configuration", .type = SHAPE_MAP, 0, configuration_field_shape},
            {"values", .type = SHAPE_OBJECT}),
     set_configuration},
    {"_error", SHAPES({"error", .type = SHAPE_TEXT, SHAPE_REQUIRED | SHAPE_NULLABLE}), set_error},
    {"_features", SHAPES({"features", .type = SHAPE_OBJECT, SHAPE_REQUIRED, features_shape}),
     set_features},
    {"_filtering", filtering_update_shape, filtering_update},
    {"_filtering/_activate", no_members, filtering_activate},
    {"_filtering/_validation",
     SHAPES({"validation", .type = SHAPE_OBJECT, SHAPE_REQUIRED, filtering_validation_shape}),
     filtering_set_validation},
    {"_index_name", SHAPES({"index_name", .type = SHAPE_TEXT, SHAPE_REQUIRED | SHAPE_NULLABLE}),
     NULL},
    {"_last_sync", SHAPES(LAST_SYNC_SHAPES), NULL},
    {"_name",
     SHAPES({"name", .type = SHAPE_TEXT}, {"description", .type = SHAPE_TEXT, SHAPE_NULLABLE}),
     set_name},
    {"_native", SHAPES({"is_native", .type = SHAPE_BOOL, SHAPE_REQUIRED}), set_native},
    {"_pipeline",
     SHAPES({"pipeline", .type = SHAPE_OBJECT, SHAPE_REQUIRED | SHAPE_NULLABLE, pipeline_shape}),
     NULL},
    {"_scheduling", SHAPES({"scheduling", .type = SHAPE_OBJECT, SHAPE_REQUIRED, scheduling_shape}),
     set_scheduling},
    {"_service_type", SHAPES({"service_type", .type = SHAPE_TEXT, SHAPE_REQUIRED}),
     set_service_type},
    {"_status", SHAPES({"status", .type = SHAPE_TEXT, SHAPE_REQUIRED, .choices = status_names}),
     set_status},
    {0},
};

static const Shape whole_shape[] = {
    {"index_name", .type = SHAPE_TEXT, SHAPE_NULLABLE},
    {"name", .type = SHAPE_TEXT, SHAPE_NULLABLE},
    {"description", .type = SHAPE_TEXT, SHAPE_NULLABLE},
    {"service_type", .type = SHAPE_TEXT, SHAPE_NULLABLE},
    {"language", .type = SHAPE_TEXT, SHAPE_NULLABLE},
    {"is_native", .type = SHAPE_BOOL},
    {"api_key_id", .type = SHAPE_TEXT, SHAPE_NULLABLE},
    {"api_key_secret_id", .type = SHAPE_TEXT, SHAPE_NULLABLE},
    {"pipeline", .type = SHAPE_OBJECT, SHAPE_NULLABLE, pipeline_shape},
    /* Each of these goes through the update of its name. */
    {"configuration", .type = SHAPE_MAP, 0, configuration_field_shape},
    {"change_detection", .type = SHAPE_OBJECT, 0, detection_shape},
    {"features", .type = SHAPE_OBJECT, 0, features_shape},
    {"filtering", .type = SHAPE_LIST, 0, filtering_domain_shape},
    {"scheduling", .type = SHAPE_OBJECT, 0, scheduling_shape},
    /* The rest only tell the state of the record that was read. */
    {"id", .type = SHAPE_TEXT},
    {"status", .type = SHAPE_TEXT},
    {"error", .type = SHAPE_TEXT, SHAPE_NULLABLE},
    {"deleted", .type = SHAPE_BOOL},
    {"sync_now", .type = SHAPE_BOOL},
    {"custom_scheduling", .type = SHAPE_OBJECT, 0, no_members},
    LAST_SYNC_SHAPES,
    {0},
};

enum { PLAIN_MEMBERS = 9, SETTING_MEMBERS = 14 };

static const RecordUpdate *find_row(const RecordUpdate *row, Str part)
{
    while (row->part && !str_is(part, row->part))
        row++;
    return row->part ? row : NULL;
}

const RecordUpdate *record_update_find(const RecordUpdate *table, Str part, const Json *body,
                                       Error *err)
{
    const RecordUpdate *row = find_row(table, part);
    if (!row)
        error_set(err, ERR_ILLEGAL_ARGUMENT, "unknown update [%.*s]", STR_ARG(part));
    return row && shape_check(row->shape, body, err) ? row : NULL;
}

bool record_update_apply(const RecordUpdate *update, Records *records, Draft *record,
                         const Json *body, Error *err)
{
    if (update->apply)
        return update->apply(records, record, body, err);
    draft_merge(record, body);
    return true;
}

/* So that masks in the new configuration stand for the old secrets. */
static void inherit_secrets(Draft *connector, const Json *old)
{
    Draft internal = draft_within(connector, RECORD_INTERNAL);
    draft_set(&internal, "sealed", record_internal(old, "sealed"));
    draft_nest(connector, RECORD_INTERNAL, &internal);
    draft_set(connector, "configuration", json_get(old, "configuration"));
}

static bool fill(Records *records, Draft *connector, const Json *old, const Json *body, Error *err)
{
    for (const Shape *member = whole_shape; member < whole_shape + PLAIN_MEMBERS; member++)
        if (json_is_present(json_get(body, member->name)))
            draft_set(connector, member->name, json_get(body, member->name));
    connector_reset_configuration(connector);
    const Json *configuration = json_get(body, "configuration");
    if (old && configuration && configuration->len &&
        json_is_same(json_get(old, "service_type"), draft_get(connector, "service_type")))
        inherit_secrets(connector, old);
    if (old && json_get(body, "filtering"))
        draft_set(connector, "filtering", json_get(old, "filtering"));
    for (size_t i = PLAIN_MEMBERS; i < SETTING_MEMBERS; i++) {
        const char *name = whole_shape[i].name;
        const Json *given = json_get(body, name);
        if (given && given->len &&
            !record_update_apply(find_row(updates, arena_format(records->arena, "_%s", name)),
                                 records, connector, body, err))
            return false;
    }
    return true;
}

bool connector_put(Node *node, Str id, const Json *body, bool *created, Error *err)
{
    if (!shape_check(whole_shape, body, err))
        return false;
    Records records = records_begin(node);
    const Json *old = connector_find(records.change.state, id, err);
    *created = !old;
    Draft connector = connector_blank(records.arena, id);
    bool ok = (old || records_check_new(&records, DEFINITION_CONNECTOR, id, err)) &&
              fill(&records, &connector, old, body, err) &&
              connector_save(&records, &connector, err);
    return records_end(&records, ok, err);
}

bool connector_update(Node *node, Str id, Str part, const Json *body, Error *err)
{
    const RecordUpdate *update = record_update_find(updates, part, body, err);
    if (!update)
        return false;
    Records records = records_begin(node);
    const Json *old = connector_find(records.change.state, id, err);
    Draft connector = draft_of(records.arena, old);
    bool ok = old && record_update_apply(update, &records, &connector, body, err) &&
              connector_save(&records, &connector, err);
    return records_end(&records, ok, err);
}

const Json *connector_preview(Records *records, const Json *old, const Json *bodies, Error *err)
{
    Draft connector = draft_of(records->arena, old);
    JSON_FOR_EACH(body, bodies) {
        const RecordUpdate *update = record_update_find(updates, body->key, body, err);
        if (!update || !record_update_apply(update, records, &connector, body, err))
            return NULL;
    }
    return connector_settle(records, &connector, err) ? draft_finish(&connector) : NULL;
}
