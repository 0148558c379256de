/* Opens the segments that the manifest names, replays the log, and removes what a crash left. */
#include "base/file.h"
#include "base/memory.h"
#include "shard/file_names.h"
#include "shard/state.h"

enum { REPLAY_RUN_BYTES = 2 << 20 };

typedef struct Replay {
    Shard *shard;
    const Mapping *mapping;
    Buf run;
} Replay;

bool shard_create_from(const char *path, Manifest *manifest, Error *err)
{
    manifest->log_generation = 1;
    char *log_path = numbered_file_path(path, LOG_PREFIX, manifest->log_generation);
    Wal *wal = wal_create(log_path, manifest->log_generation, err);
    bool ok = wal && manifest_write(manifest, path, err);
    wal_release(wal);
    free(log_path);
    return ok;
}

bool shard_create(const char *path, Str copy_id, Error *err)
{
    return folder_create(path, err) &&
           shard_create_from(path, &(Manifest){.copy_id = copy_id, .max_seq_no = -1}, err);
}

static bool open_part(Shard *shard, const ManifestSegment *entry, Error *err)
{
    char *path = numbered_file_path(shard->path, SEGMENT_PREFIX, entry->number);
    SegmentFile *file = segment_file_open(path, err);
    Segment *segment = file ? segment_open(file, err) : NULL;
    if (!segment) {
        free(path);
        return false;
    }
    Part *part = part_create();
    part->segment = segment;
    part->path = path;
    part->number = entry->number;
    part->synced = true;
    vec_push(NULL, &shard->parts, part);
    vec_push(NULL, &shard->flushed, part_retain(part));
    shard->last_segment_number = MAX(shard->last_segment_number, entry->number);
    if (segment_file_id(file) != entry->id ||
        (entry->live.len &&
         !(part->live = live_docs_load(entry->live, segment_doc_count(segment)))))
        return error_set(err, ERR_CORRUPT, "[%s] is not the segment that the manifest names", path);
    return true;
}

static bool open_segments(Shard *shard, const Manifest *manifest, Error *err)
{
    VEC_FOR_EACH(entry, &manifest->segments)
        if (!open_part(shard, entry, err))
            return false;
    for (size_t i = shard->parts.len; i-- > 0;)
        source_codec_adopt(shard->codec, segment_source(shard->parts.items[i]->segment));
    shard->history = manifest->history;
    shard->first_log_generation = shard->manifest_log_generation = manifest->log_generation;
    shard->max_seq_no = shard->flushed_seq_no = shard->manifest_seq_no = manifest->max_seq_no;
    shard->latest_seq_no = manifest->max_seq_no;
    Garbage garbage = {0};
    shard_lock(shard);
    shard_publish(shard, true, &garbage);
    shard_unlock(shard);
    garbage_free(&garbage);
    return true;
}

static bool is_stray(const Manifest *manifest, Str name)
{
    uint64_t number;
    if (!numbered_file_parse(name, SEGMENT_PREFIX, &number))
        return str_ends_with(name, STR(".tmp"));
    VEC_FOR_EACH(entry, &manifest->segments)
        if (entry->number == number)
            return false;
    return true;
}

static bool tidy_folder(Shard *shard, const Manifest *manifest, Arena *arena,
                        uint64_t *last_generation, Error *err)
{
    StrList names;
    if (!folder_list(shard->path, arena, &names, err))
        return false;
    /* More than the manifest, its segments and one log: a flush may have stopped short of its
     * sync, and what is seen here must not come undone after it has been relied on. */
    if (names.len > manifest->segments.len + 2 && !folder_sync(shard->path, err))
        return false;
    *last_generation = manifest->log_generation;
    VEC_FOR_EACH(name, &names) {
        uint64_t generation;
        if (is_stray(manifest, *name))
            unused_file_remove(arena_format(arena, "%s/%s", shard->path, name->ptr).ptr);
        if (!numbered_file_parse(*name, LOG_PREFIX, &generation))
            continue;
        shard->first_log_generation = MIN(shard->first_log_generation, generation);
        *last_generation = MAX(*last_generation, generation);
    }
    return true;
}

static bool replay_run(Replay *replay, Error *err)
{
    bool ok =
        shard_apply_run(replay->shard, replay->mapping, buf_str(&replay->run), WRITE_REPLAYED, err);
    replay->run.len = 0;
    return ok;
}

static bool replay_record(void *context, Str payload, Error *err)
{
    Replay *replay = context;
    Operation operation;
    if (!operation_decode(payload, &operation, err))
        return false;
    if (operation.seq_no > replay->shard->flushed_seq_no)
        wire_put_str(&replay->run, payload);
    return replay->run.len < REPLAY_RUN_BYTES || replay_run(replay, err);
}

static bool replay_generation(Replay *replay, uint64_t generation, Error *err)
{
    Shard *shard = replay->shard;
    char *path = numbered_file_path(shard->path, LOG_PREFIX, generation);
    Wal *wal = wal_recover(path, generation, replay_record, replay, err);
    free(path);
    if (!wal)
        return false;
    shard_lock(shard);
    shard->earlier_log_bytes += shard->wal ? (int64_t)wal_end(shard->wal) : 0;
    wal_release(shard->wal);
    shard->wal = wal;
    shard_unlock(shard);
    return true;
}

static bool replay_log(Shard *shard, const Mapping *mapping, uint64_t last_generation, Error *err)
{
    Replay replay = {.shard = shard, .mapping = mapping};
    bool ok = true;
    for (uint64_t next = shard->manifest_log_generation; ok && next <= last_generation; next++)
        ok = replay_generation(&replay, next, err);
    ok = ok && (replay.run.len == 0 || replay_run(&replay, err));
    buf_free(&replay.run);
    /* The refresh also retires the version map, whose replayed entries do not point into the log.
     */
    return ok && (shard_position(shard, NULL) == shard->flushed_seq_no ||
                  shard_cut(shard, true, NULL, err));
}

bool shard_recover(Shard *shard, const ShardConfig *config, Error *err)
{
    Arena *arena = arena_create(NULL);
    Manifest manifest;
    uint64_t last_generation;
    bool ok = manifest_read(shard->path, arena, &manifest, err) &&
              (str_equals(manifest.copy_id, shard->copy_id) ||
               error_set(err, ERR_CORRUPT, "[%s] holds another copy of the shard", shard->path));
    shard->checkpoints = ok && config->has_peers ? (Checkpoints){manifest.max_seq_no, INT64_MAX, 0}
                                                 : CHECKPOINTS_ALONE;
    ok = ok && open_segments(shard, &manifest, err) &&
         tidy_folder(shard, &manifest, arena, &last_generation, err) &&
         replay_log(shard, config->mapping, last_generation, err);
    if (ok)
        shard_trim_log(shard);
    arena_free(arena);
    return ok;
}
