/* Listing snapshots, their status, and `_cat/snapshots`. */
#include "cluster/names.h"
#include "node/backup/catalog.h"
#include "rest/cat/table.h"
#include "rest/snapshots/common.h"
#include <stdlib.h>

typedef enum SortKey {
    BY_START,
    BY_DURATION,
    BY_INDICES,
    BY_SHARDS,
    BY_FAILED_SHARDS,
    BY_NAME,
    BY_REPOSITORY
} SortKey;

static const char *const sort_names[] = {
    "start_time",         "duration", "index_count", "shard_count",
    "failed_shard_count", "name",     "repository",  NULL};

typedef struct Row {
    int64_t number;
    Str text;
    FoundBackup found;
} Row;

typedef VEC(Row) Rows;

static Row row_of(FoundBackup found, SortKey key)
{
    const Backup *backup = found.backup;
    int64_t numbers[] = {backup->start_millis, backup_millis(backup), (int64_t)backup->indices.len,
                         backup_shard_total(backup), backup_count_shards(backup, SAVE_FAILED)};
    return (Row){key < BY_NAME ? numbers[key] : 0,
                 key == BY_REPOSITORY ? found.repository : STR_NONE, found};
}

static int compare_rows(const void *a, const void *b)
{
    const Row *first = a, *second = b;
    int order = COMPARE(first->number, second->number);
    order = order ? order : str_compare(first->text, second->text);
    return order ? order : str_compare(first->found.backup->name, second->found.backup->name);
}

static bool read_states(RestCall *call, unsigned *wanted, Error *err)
{
    StrList names = rest_param_list(call, "state");
    *wanted = names.len ? 0 : ~0U;
    VEC_FOR_EACH(name, &names) {
        Json value = json_of_string(STR("state"), *name);
        int state;
        if (str_equals_ignoring_case(*name, STR("INCOMPATIBLE")))
            continue;
        if (!json_read_choice(&value, backup_state_names, &state, err))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[state] must be IN_PROGRESS, SUCCESS, PARTIAL or FAILED, not [%.*s]",
                             STR_ARG(*name));
        *wanted |= 1U << state;
    }
    return true;
}

static bool has_policy(StrList patterns, const Backup *backup)
{
    bool wants_none = patterns.len == 0;
    VEC_FOR_EACH(pattern, &patterns)
        wants_none |= str_is(*pattern, "_none");
    return backup->policy.len ? names_select(patterns, backup->policy) : wants_none;
}

static bool find_rows(RestCall *call, Rows *rows, Error *err)
{
    StrList policies = rest_param_list(call, "slm_policy_filter");
    FoundBackups found;
    unsigned states;
    int key = BY_START;
    if (!rest_param_choice(call, "sort", sort_names, &key, err) ||
        !read_states(call, &states, err) ||
        !rest_find_backups(call, rest_param_list(call, "snapshot"), &found, err))
        return false;
    VEC_FOR_EACH(one, &found)
        if (states >> one->backup->state & 1 && has_policy(policies, one->backup))
            vec_push(call->arena, rows, row_of(*one, (SortKey)key));
    if (rows->len)
        qsort(rows->items, rows->len, sizeof(Row), compare_rows);
    return true;
}

static bool read_detail(RestCall *call, BackupDetail *detail, Error *err)
{
    *detail = (BackupDetail){.verbose = true, .index_names = true, .repository = true};
    return rest_param_bool(call, "verbose", &detail->verbose, err) &&
           rest_param_bool(call, "index_names", &detail->index_names, err) &&
           rest_param_bool(call, "index_details", &detail->index_details, err) &&
           rest_param_bool(call, "include_repository", &detail->repository, err) &&
           rest_param_bool(call, "human", &detail->human, err);
}

WAITING_HANDLER(get_snapshots)
{
    JsonWriter *out = &call->out;
    BackupDetail detail;
    Rows rows = {0};
    int64_t offset = 0, size = -1;
    int descends = 0;
    if (!read_detail(call, &detail, err) || !rest_param_int(call, "offset", &offset, err) ||
        !rest_param_int(call, "size", &size, err) ||
        !rest_param_choice(call, "order", (const char *const[]){"asc", "desc", NULL}, &descends,
                           err))
        return false;
    if (offset < 0 || size == 0 || size < -1)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[offset] must not be negative, and [size] must be -1 or above 0");
    if (!find_rows(call, &rows, err))
        return false;
    size_t at = MIN((size_t)offset, rows.len), end = at + MIN((size_t)size, rows.len - at);
    json_begin_object(out);
    json_put_array(out, "snapshots");
    for (; at < end; at++)
        rest_write_backup(call, rows.items[descends ? rows.len - 1 - at : at].found, detail);
    json_end_array(out);
    json_put_int(out, "total", (int64_t)rows.len);
    json_put_int(out, "remaining", (int64_t)(rows.len - end));
    json_end_object(out);
    return true;
}

WAITING_HANDLER(get_status)
{
    Str under_way = STR(BACKUPS_UNDER_WAY);
    StrList names = rest_param_list(call, "snapshot");
    FoundBackups found;
    if (!rest_find_backups(call, names.len ? names : (StrList){&under_way, 1}, &found, err))
        return false;
    json_begin_object(&call->out);
    json_put_array(&call->out, "snapshots");
    VEC_FOR_EACH(one, &found) {
        rest_write_backup_status(call, *one);
        if (!task_check(&call->task, err))
            return false;
    }
    return rest_end_list(call);
}

static const CatColumn columns[] = {
    {"id", "snapshot", CAT_TEXT, false, "name"},
    {"repository", "re,repo", CAT_TEXT, false, "repository"},
    {"status", "s", CAT_TEXT, false, "state"},
    {"start_epoch", "ste,startEpoch", CAT_NUMBER, false, "start, in seconds since 1970"},
    {"start_time", "sti,startTime", CAT_TEXT, false, "its time of day, in UTC"},
    {"end_epoch", "ete,endEpoch", CAT_NUMBER, false, "end, in seconds since 1970"},
    {"end_time", "eti,endTime", CAT_TEXT, false, "its time of day, in UTC"},
    {"duration", "dur", CAT_MILLIS, false, "time taken"},
    {"indices", "i", CAT_NUMBER, false, "number of indices"},
    {"successful_shards", "ss", CAT_NUMBER, false, "shards that were saved"},
    {"failed_shards", "fs", CAT_NUMBER, false, "shards that could not be"},
    {"total_shards", "ts", CAT_NUMBER, false, "all shards"},
    {"reason", "r", CAT_TEXT, true, "why it failed"},
};

WAITING_HANDLER(cat_snapshots)
{
    CatTable table = {.call = call, .columns = columns, .column_count = COUNT_OF(columns)};
    Rows rows = {0};
    if (!find_rows(call, &rows, err))
        return false;
    VEC_FOR_EACH(row, &rows) {
        const Backup *backup = row->found.backup;
        int64_t numbers[] = {backup_millis(backup), (int64_t)backup->indices.len,
                             backup_count_shards(backup, SAVE_DONE),
                             backup_count_shards(backup, SAVE_FAILED), backup_shard_total(backup)};
        cat_text(&table, cat_printable(&table, backup->name));
        cat_text(&table, row->found.repository);
        cat_text(&table, str_from(backup_state_names[backup->state]));
        cat_moment(&table, backup->start_millis);
        cat_moment(&table, backup->end_millis);
        cat_numbers(&table, true, numbers, COUNT_OF(numbers));
        cat_text_if(&table, backup->reason.len > 0, cat_printable(&table, backup->reason));
    }
    return cat_reply(&table, err);
}

#define STATUS_PARAMS "ignore_unavailable master_timeout"

ROUTE_LIST(snapshot_listing_routes,
           {HTTP_GET, "/_snapshot/{repository}/{snapshot}", get_snapshots, BODY_NONE,
            STATUS_PARAMS " verbose index_names index_details include_repository sort order size "
                          "offset state slm_policy_filter",
            NEED_MONITOR_SNAPSHOTS},
           {HTTP_GET, "/_snapshot/_status", get_status, BODY_NONE, STATUS_PARAMS,
            NEED_MONITOR_SNAPSHOTS},
           {HTTP_GET, "/_snapshot/{repository}/_status", get_status, BODY_NONE, STATUS_PARAMS,
            NEED_MONITOR_SNAPSHOTS},
           {HTTP_GET, "/_snapshot/{repository}/{snapshot}/_status", get_status, BODY_NONE,
            STATUS_PARAMS, NEED_MONITOR_SNAPSHOTS},
           {HTTP_GET, "/_cat/snapshots", cat_snapshots, BODY_NONE, CAT_PARAMS " ignore_unavailable",
            NEED_MONITOR_SNAPSHOTS},
           {HTTP_GET, "/_cat/snapshots/{repository}", cat_snapshots, BODY_NONE,
            CAT_PARAMS " ignore_unavailable", NEED_MONITOR_SNAPSHOTS});
