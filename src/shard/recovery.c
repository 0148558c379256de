/* Opens the segments that the manifest names, replays the log, and removes what a crash left. */
#include "base/file.h"
#include "base/memory.h"
#include "shard/file_names.h"
#include "shard/manifest.h"
#include "shard/reparse.h"
#include "shard/state.h"
#include <inttypes.h>

typedef struct Replay {
    Shard *shard;
    const Mapping *mapping;
    Arena *arena; /* Of the batch's documents. */
    int64_t last_seq_no;
    WriteBatch batch;
} Replay;

bool shard_create(const char *path, Error *err)
{
    Manifest manifest = {.max_seq_no = -1, .log_generation = 1};
    char *log_path = numbered_file_path(path, LOG_PREFIX, manifest.log_generation);
    Wal *wal = folder_create(path, err) ? wal_create(log_path, manifest.log_generation, err) : NULL;
    bool ok = wal && manifest_write(&manifest, path, err);
    wal_release(wal);
    free(log_path);
    return ok;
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
    shard->primary_term = manifest->primary_term;
    shard->first_log_generation = manifest->log_generation;
    shard->max_seq_no = shard->flushed_seq_no = manifest->max_seq_no;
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
    if (numbered_file_parse(name, LOG_PREFIX, &number))
        return number < manifest->log_generation;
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
        else if (numbered_file_parse(*name, LOG_PREFIX, &generation))
            *last_generation = MAX(*last_generation, generation);
    }
    return true;
}

static bool replay_batch(Replay *replay, Error *err)
{
    bool ok = shard_replay(replay->shard, &replay->batch, err);
    write_batch_clear(&replay->batch);
    arena_reset(replay->arena);
    return ok;
}

static bool replay_record(void *context, Str payload, Error *err)
{
    Replay *replay = context;
    Operation operation;
    Document *document = &operation.document;
    if (!operation_decode(payload, &operation, err))
        return false;
    replay->shard->primary_term = MAX(replay->shard->primary_term, operation.stamp.primary_term);
    if (operation.seq_no <= replay->shard->flushed_seq_no)
        return true;
    if (operation.seq_no != ++replay->last_seq_no)
        return error_set(err, ERR_CORRUPT, "the log lacks operation [%" PRId64 "]",
                         replay->last_seq_no);
    if ((write_batch_is_full(&replay->batch) || write_batch_has(&replay->batch, document->id)) &&
        !replay_batch(replay, err))
        return false;
    document->id = arena_copy_str(replay->arena, document->id);
    if (operation.kind != OPERATION_DELETE) {
        document->routing = arena_copy_str(replay->arena, document->routing);
        document->source.ptr =
            arena_copy(replay->arena, document->source.ptr, document->source.len + JSON_PADDING);
        document_reparse(replay->mapping, replay->arena, document);
    }
    write_batch_add(&replay->batch, &operation, (Condition){0});
    return true;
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

static bool replay_log(Shard *shard, const Mapping *mapping, Arena *arena, uint64_t last_generation,
                       Error *err)
{
    Replay *replay = arena_alloc_raw(arena, sizeof *replay);
    replay->shard = shard;
    replay->mapping = mapping;
    replay->arena = arena_create_child(arena);
    replay->last_seq_no = shard->flushed_seq_no;
    write_batch_clear(&replay->batch);
    for (uint64_t next = shard->first_log_generation; next <= last_generation; next++)
        if (!replay_generation(replay, next, err))
            return false;
    /* The refresh also retires the version map, whose replayed entries do not point into the log.
     */
    return replay->last_seq_no == shard->flushed_seq_no ||
           (replay_batch(replay, err) && shard_cut(shard, true, NULL, err));
}

bool shard_recover(Shard *shard, const Mapping *mapping, Error *err)
{
    Arena *arena = arena_create(NULL);
    Manifest manifest;
    uint64_t last_generation;
    bool ok = manifest_read(shard->path, arena, &manifest, err) &&
              open_segments(shard, &manifest, err) &&
              tidy_folder(shard, &manifest, arena, &last_generation, err) &&
              replay_log(shard, mapping, arena, last_generation, err);
    /* A get may have shown a sequence number that a power cut then took back. In a new term, its
     * second use cannot pass for the first. */
    shard_lock(shard);
    shard->primary_term++;
    shard->new_point_seq_no = shard->max_seq_no + 1;
    shard_unlock(shard);
    arena_free(arena);
    return ok;
}
