/* A segment waits as `incoming-ID` until all are there, so a copy that was cut short goes on with
 * the ones that it has whole. */
#include "base/memory.h"
#include "shard/file_names.h"
#include "shard/replica/files.h"
#include "shard/state.h"
#include <inttypes.h>

static void close_held(void *file)
{
    file_close(file);
}

static bool open_files(const Shard *shard, Arena *arena, ShardFiles *files, Error *err)
{
    if (!manifest_read(shard->path, arena, &files->manifest, err))
        return false;
    files->segments = arena_array(arena, File, files->manifest.segments.len);
    for (size_t i = 0; i < files->manifest.segments.len; i++) {
        char *path = numbered_file_path(shard->path, SEGMENT_PREFIX,
                                        files->manifest.segments.items[i].number);
        bool ok = file_open(&files->segments[i], path, FILE_READ, err);
        free(path);
        if (!ok)
            return false;
        arena_defer(arena, close_held, &files->segments[i]);
    }
    return true;
}

bool shard_hold_files(Shard *shard, Arena *arena, ShardFiles *files, Error *err)
{
    shard_begin_flushing(shard);
    bool ok = open_files(shard, arena, files, err);
    shard_end_flushing(shard);
    return ok;
}

static const char *incoming_path(const char *folder, uint64_t id, Arena *arena)
{
    return arena_format(arena, "%s/incoming-%016" PRIx64, folder, id).ptr;
}

static bool is_sound(const SegmentFile *file, Error *err)
{
    segment_file_verify(file, 0, file->paged_size);
    return segment_file_check(file, err);
}

/* The place in the manifest of the segment that the file holds, or SIZE_MAX. */
static size_t identify(const char *path, const Manifest *manifest)
{
    Error ignored;
    SegmentFile *file = segment_file_open(path, &ignored);
    size_t place = SIZE_MAX;
    for (size_t i = 0; file && i < manifest->segments.len; i++)
        if (manifest->segments.items[i].id == segment_file_id(file) && is_sound(file, &ignored))
            place = i;
    if (file)
        segment_file_close(file);
    return place;
}

static bool keep_or_remove(const char *folder, Str name, const Manifest *manifest, bool *lacking,
                           Arena *arena, Error *err)
{
    const char *path = arena_format(arena, "%s/%s", folder, name.ptr).ptr;
    size_t place = str_starts_with(name, STR(LOG_PREFIX)) ? SIZE_MAX : identify(path, manifest);
    if (place == SIZE_MAX)
        return file_remove(path, err);
    lacking[place] = false;
    return file_rename(path, incoming_path(folder, manifest->segments.items[place].id, arena), err);
}

bool shard_install_begin(const char *path, const Manifest *manifest, bool *lacking, Error *err)
{
    Arena *arena = arena_create(NULL);
    StrList names = {0};
    memset(lacking, true, manifest->segments.len);
    bool ok = folder_create(path, err) &&
              file_remove(arena_format(arena, "%s/" MANIFEST_NAME, path).ptr, err) &&
              folder_sync(path, err) && folder_list(path, arena, &names, err);
    for (size_t i = 0; ok && i < names.len; i++)
        ok = keep_or_remove(path, names.items[i], manifest, lacking, arena, err);
    arena_free(arena);
    return ok;
}

bool shard_install_piece(const char *path, uint64_t segment_id, uint64_t offset, Str bytes,
                         Error *err)
{
    Arena *arena = arena_create(NULL);
    File file;
    uint64_t size;
    bool ok = file_open(&file, incoming_path(path, segment_id, arena),
                        offset ? FILE_UPDATE : FILE_CREATE, err) &&
              file_size(&file, &size, err) &&
              (size == offset || error_set(err, ERR_ILLEGAL_ARGUMENT,
                                           "a piece of [%s] is out of place", file.path)) &&
              file_write_at(&file, offset, bytes.ptr, bytes.len, err);
    file_close(&file);
    arena_free(arena);
    return ok;
}

static bool settle_segment(const char *folder, const ManifestSegment *entry, Arena *arena,
                           Error *err)
{
    const char *incoming = incoming_path(folder, entry->id, arena);
    SegmentFile *segment = segment_file_open(incoming, err);
    if (!segment)
        return false;
    File file = {.fd = -1};
    char *path = numbered_file_path(folder, SEGMENT_PREFIX, entry->number);
    bool ok = is_sound(segment, err) && file_open(&file, incoming, FILE_READ, err) &&
              file_sync(&file, err) && file_rename(incoming, path, err);
    free(path);
    file_close(&file);
    segment_file_close(segment);
    return ok;
}

bool shard_install_end(const char *path, const Manifest *manifest, Str copy_id, Error *err)
{
    Arena *arena = arena_create(NULL);
    bool ok = true;
    for (size_t i = 0; ok && i < manifest->segments.len; i++)
        ok = settle_segment(path, &manifest->segments.items[i], arena, err);
    arena_free(arena);
    Manifest own = *manifest;
    own.copy_id = copy_id;
    return ok && shard_create_from(path, &own, err);
}
