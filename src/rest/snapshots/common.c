#include "rest/snapshots/common.h"
#include "base/clock.h"
#include "base/units.h"
#include "node/backup/catalog.h"
#include "node/backup/repositories.h"
#include "node/backup/repository/records.h"
#include "node/backup/request.h"

const char *const backup_state_names[] = {"IN_PROGRESS", "SUCCESS", "PARTIAL", "FAILED", NULL};

static bool check_found(RestCall *call, StrList patterns, const FoundBackups *found, Error *err)
{
    VEC_FOR_EACH(pattern, &patterns) {
        bool is_met = !pattern_is_name(*pattern) || str_is(*pattern, BACKUPS_UNDER_WAY);
        VEC_FOR_EACH(one, found)
            is_met |=
                str_equals(one->backup->name, *pattern) || str_equals(one->backup->uuid, *pattern);
        if (!is_met)
            return error_backup_missing(err, rest_param(call, "repository"), *pattern);
    }
    return true;
}

bool rest_find_backups(RestCall *call, StrList patterns, FoundBackups *found, Error *err)
{
    StrList names = {0};
    bool ignores_missing = false;
    *found = (FoundBackups){0};
    if (!rest_param_bool(call, "ignore_unavailable", &ignores_missing, err) ||
        !repositories_select(cluster_state(call->node->cluster, call->arena),
                             rest_param_list(call, "repository"), call->arena, &names, err))
        return false;
    VEC_FOR_EACH(name, &names) {
        BackupList backups;
        if (!backups_list(call->node, *name, patterns, &call->task, &backups, err))
            return false;
        VEC_FOR_EACH(backup, &backups)
            vec_push(call->arena, found, (FoundBackup){*name, backup});
    }
    return ignores_missing || check_found(call, patterns, found, err);
}

int64_t backup_millis(const Backup *backup)
{
    int64_t end = backup->state == BACKUP_RUNNING ? clock_epoch_millis() : backup->end_millis;
    return MAX(end - backup->start_millis, 0);
}

static void put_index_details(JsonWriter *out, const Backup *backup, bool human)
{
    json_put_object(out, "index_details");
    VEC_FOR_EACH(index, &backup->indices) {
        int64_t bytes = 0, segments = 0;
        VEC_FOR_EACH(shard, &index->shards) {
            bytes += shard->total.bytes;
            segments = MAX(segments, shard->total.files - 1);
        }
        json_key_str(out, index->name);
        json_begin_object(out);
        json_put_int(out, "shard_count", (int64_t)index->shards.len);
        if (human)
            json_put_text(out, "size", units_format_bytes(bytes).text);
        json_put_int(out, "size_in_bytes", bytes);
        json_put_int(out, "max_segments_per_shard", segments);
        json_end_object(out);
    }
    json_end_object(out);
}

static void put_failures(JsonWriter *out, const Backup *backup)
{
    json_put_array(out, "failures");
    VEC_FOR_EACH(index, &backup->indices)
        VEC_FOR_EACH(shard, &index->shards) {
            if (shard->stage != SAVE_FAILED)
                continue;
            json_begin_object(out);
            json_put_string(out, "index", index->name);
            json_put_string(out, "index_uuid", index->uuid);
            json_put_int(out, "shard_id", shard - index->shards.items);
            json_put_string(out, "reason", shard->failure);
            json_put_text(out, "status", "INTERNAL_SERVER_ERROR");
            json_end_object(out);
        }
    json_end_array(out);
}

static void put_particulars(RestCall *call, const Backup *backup)
{
    JsonWriter *out = &call->out;
    json_put_int(out, "version_id", BACKUP_FORMAT);
    json_put_string(out, "version", backup->version);
    json_put_bool(out, "include_global_state", backup->has_global_state);
    if (backup->metadata.len) {
        json_key(out, "metadata");
        json_raw(out, backup->metadata);
    }
    json_put_string(out, "start_time", rest_date_text(call->arena, backup->start_millis));
    json_put_int(out, "start_time_in_millis", backup->start_millis);
    json_put_string(out, "end_time", rest_date_text(call->arena, backup->end_millis));
    json_put_int(out, "end_time_in_millis", backup->end_millis);
    json_put_int(out, "duration_in_millis", backup_millis(backup));
    put_failures(out, backup);
    json_put_object(out, "shards");
    json_put_int(out, "total", backup_shard_total(backup));
    json_put_int(out, "failed", backup_count_shards(backup, SAVE_FAILED));
    json_put_int(out, "successful", backup_count_shards(backup, SAVE_DONE));
    json_end_object(out);
    json_put_array(out, "feature_states");
    json_end_array(out);
}

void rest_write_backup(RestCall *call, FoundBackup found, BackupDetail detail)
{
    JsonWriter *out = &call->out;
    const Backup *backup = found.backup;
    json_begin_object(out);
    json_put_string(out, "snapshot", backup->name);
    json_put_string(out, "uuid", backup->uuid);
    if (detail.repository)
        json_put_string(out, "repository", found.repository);
    if (detail.index_names) {
        json_put_array(out, "indices");
        VEC_FOR_EACH(index, &backup->indices)
            json_string(out, index->name);
        json_end_array(out);
    }
    if (detail.index_details)
        put_index_details(out, backup, detail.human);
    json_put_array(out, "data_streams");
    VEC_FOR_EACH(stream, &backup->streams)
        json_string(out, stream->name);
    json_end_array(out);
    json_put_text(out, "state", backup_state_names[backup->state]);
    if (backup->reason.len)
        json_put_string(out, "reason", backup->reason);
    if (detail.verbose)
        put_particulars(call, backup);
    json_end_object(out);
}

typedef struct Progress {
    int64_t stages[SAVE_FAILED + 1], shards;
    FileTally total, added;
    int64_t start_millis, end_millis;
} Progress;

static void add_shard(Progress *sum, const SavedShard *shard)
{
    sum->stages[shard->stage]++;
    sum->shards++;
    sum->total =
        (FileTally){sum->total.files + shard->total.files, sum->total.bytes + shard->total.bytes};
    sum->added =
        (FileTally){sum->added.files + shard->added.files, sum->added.bytes + shard->added.bytes};
    if (shard->start_millis && (!sum->start_millis || shard->start_millis < sum->start_millis))
        sum->start_millis = shard->start_millis;
    sum->end_millis = MAX(sum->end_millis, shard->start_millis + shard->millis);
}

static void put_tally(JsonWriter *out, const char *key, FileTally tally)
{
    json_put_object(out, key);
    json_put_int(out, "file_count", tally.files);
    json_put_int(out, "size_in_bytes", tally.bytes);
    json_end_object(out);
}

static void put_stats(JsonWriter *out, const Progress *progress)
{
    json_put_object(out, "stats");
    put_tally(out, "incremental", progress->added);
    put_tally(out, "total", progress->total);
    json_put_int(out, "start_time_in_millis", progress->start_millis);
    json_put_int(out, "time_in_millis", progress->end_millis - progress->start_millis);
    json_end_object(out);
}

static void put_progress(JsonWriter *out, const Progress *progress)
{
    static const char *const names[] = {"initializing", "started", "done", "failed"};
    json_put_object(out, "shards_stats");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        json_put_int(out, names[i], progress->stages[i]);
    json_put_int(out, "finalizing", 0);
    json_put_int(out, "total", progress->shards);
    json_end_object(out);
    put_stats(out, progress);
}

static void put_index_status(RestCall *call, const SavedIndex *index, Progress *whole)
{
    static const char *const stages[] = {"INIT", "STARTED", "DONE", "FAILURE"};
    JsonWriter *out = &call->out;
    Progress sum = {0};
    json_key_str(out, index->name);
    json_begin_object(out);
    json_put_object(out, "shards");
    VEC_FOR_EACH(shard, &index->shards) {
        Progress own = {0};
        add_shard(&own, shard);
        add_shard(&sum, shard);
        add_shard(whole, shard);
        json_put_object(out, arena_format(call->arena, "%td", shard - index->shards.items).ptr);
        json_put_text(out, "stage", stages[shard->stage]);
        put_stats(out, &own);
        if (shard->node.len)
            json_put_string(out, "node", shard->node);
        if (shard->failure.len)
            json_put_string(out, "reason", shard->failure);
        json_end_object(out);
    }
    json_end_object(out);
    put_progress(out, &sum);
    json_end_object(out);
}

void rest_write_backup_status(RestCall *call, FoundBackup found)
{
    JsonWriter *out = &call->out;
    const Backup *backup = found.backup;
    Progress whole = {0};
    json_begin_object(out);
    json_put_string(out, "snapshot", backup->name);
    json_put_string(out, "repository", found.repository);
    json_put_string(out, "uuid", backup->uuid);
    json_put_text(out, "state",
                  backup->state == BACKUP_RUNNING ? "STARTED" : backup_state_names[backup->state]);
    json_put_bool(out, "include_global_state", backup->has_global_state);
    json_put_object(out, "indices");
    VEC_FOR_EACH(index, &backup->indices)
        put_index_status(call, index, &whole);
    json_end_object(out);
    whole.start_millis = backup->start_millis;
    whole.end_millis = backup->start_millis + backup_millis(backup);
    put_progress(out, &whole);
    json_end_object(out);
}
