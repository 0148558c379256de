/* Verifies the folder of one shard. */
#include "base/compare.h"
#include "base/cpu.h"
#include "base/file.h"
#include "base/map.h"
#include "cli/check/audit.h"
#include "segment/inspect.h"
#include "segment/segment.h"
#include "shard/file_names.h"
#include "shard/live_docs.h"
#include "shard/manifest.h"
#include "shard/operation.h"
#include "shard/wal.h"
#include <inttypes.h>
#include <stdlib.h>

typedef struct SegmentCheck {
    const char *path;
    const ManifestSegment *entry; /* NULL without a manifest. */
    Error failure;                /* ERR_NONE if it is sound. */
    uint64_t bytes, live;
} SegmentCheck;

typedef struct ShardCheck {
    Site site;
    Arena *arena;
    const char *folder;
    const Manifest *manifest; /* NULL if it cannot be read. */
    VEC(SegmentCheck) segments;
    int64_t last_seq_no; /* That the segments and the logs so far hold. */
} ShardCheck;

static const char *numbered(const ShardCheck *check, const char *prefix, uint64_t number)
{
    return arena_format(check->arena, "%s/%s%" PRIu64, check->folder, prefix, number).ptr;
}

static bool check_present(const char *path, Error *err)
{
    bool exists;
    return file_exists(path, &exists, err) &&
           (exists || error_set(err, ERR_CORRUPT, "it is missing"));
}

static bool check_entry(SegmentCheck *check, const Segment *segment, Error *err)
{
    const ManifestSegment *entry = check->entry;
    check->live = segment_doc_count(segment);
    if (entry && segment_file_id(segment_file(segment)) != entry->id)
        return error_set(err, ERR_CORRUPT, "it is not the segment that the manifest names");
    if (!entry || !entry->live.len)
        return true;
    LiveDocs *live = live_docs_load(entry->live, segment_doc_count(segment));
    if (!live)
        return error_set(err, ERR_CORRUPT, "the manifest's live documents do not fit it");
    check->live = live->count;
    live_docs_release(live);
    return true;
}

static bool verify_segment(SegmentCheck *check, Error *err)
{
    SegmentFile *file =
        check_present(check->path, err) ? segment_file_open(check->path, err) : NULL;
    if (!file)
        return false;
    check->bytes = segment_file_size(file);
    if (!segment_file_inspect(file, err)) {
        segment_file_close(file);
        return false;
    }
    Segment *segment = segment_open(file, err);
    if (!segment)
        return false;
    bool ok = check_entry(check, segment, err);
    segment_release(segment);
    return ok;
}

static bool run_piece(void *context, size_t number, Error *err UNUSED)
{
    SegmentCheck *check = &((ShardCheck *)context)->segments.items[number];
    if (verify_segment(check, &check->failure))
        check->failure.kind = ERR_NONE;
    return true;
}

static void check_segments(ShardCheck *check)
{
    Error unused;
    Audit *audit = check->site.audit;
    cpu_parallel(check->segments.len, run_piece, check, &unused);
    VEC_FOR_EACH(segment, &check->segments) {
        if (segment->failure.kind != ERR_NONE)
            audit_failure(check->site, segment->path, &segment->failure);
        audit->segments++;
        audit->bytes += segment->bytes;
        audit->documents += segment->live;
    }
}

static bool follow_operation(void *context, Str payload, Error *err)
{
    int64_t *last = context;
    Operation operation;
    if (!operation_decode(payload, &operation, err))
        return false;
    int64_t before = *last;
    *last = MAX(before, operation.seq_no);
    return *last - 1 <= before ||
           error_set(err, ERR_CORRUPT, "the operations from %" PRId64 " to %" PRId64 " are missing",
                     before + 1, operation.seq_no - 1);
}

static void check_log(ShardCheck *check, uint64_t generation)
{
    const char *path = numbered(check, LOG_PREFIX, generation);
    Site site = check->site;
    if (check->manifest && generation < check->manifest->log_generation)
        site.remedy = "The segments hold all of it. Delete it, and this shard's older logs.";
    WalCondition condition;
    Error err;
    if (!check_present(path, &err) ||
        !wal_inspect(path, generation, follow_operation, &check->last_seq_no, &condition, &err)) {
        audit_failure(site, path, &err);
        check->last_seq_no = INT64_MAX; /* The gap that follows is the same damage. */
        return;
    }
    site.audit->bytes += condition.bytes;
    audit_log_ends(site, path, condition.torn_bytes, condition.has_bad_mark);
}

static void check_logs(ShardCheck *check, StrList names)
{
    uint64_t *generations = arena_array(check->arena, uint64_t, names.len + 1);
    size_t count = 0;
    VEC_FOR_EACH(name, &names)
        count += numbered_file_parse(*name, LOG_PREFIX, &generations[count]);
    qsort(generations, count, sizeof *generations, compare_u64);
    uint64_t due = check->manifest ? check->manifest->log_generation : UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        if (generations[i] > due)
            check_log(check, due);
        check_log(check, generations[i]);
        due = generations[i] >= due ? generations[i] + 1 : due;
    }
    if (check->manifest && due == check->manifest->log_generation)
        check_log(check, due);
}

static void list_segments(ShardCheck *check, StrList names)
{
    StrMap named = {0};
    if (check->manifest) {
        VEC_FOR_EACH(entry, &check->manifest->segments) {
            const char *path = numbered(check, SEGMENT_PREFIX, entry->number);
            vec_push(check->arena, &check->segments, (SegmentCheck){.path = path, .entry = entry});
            str_map_put(check->arena, &named, str_from(path), check);
        }
    }
    VEC_FOR_EACH(name, &names) {
        Str path = arena_format(check->arena, "%s/%s", check->folder, name->ptr);
        uint64_t number;
        if (str_is(*name, MANIFEST_NAME) || numbered_file_parse(*name, LOG_PREFIX, &number) ||
            str_map_get(&named, path))
            continue;
        bool is_segment = numbered_file_parse(*name, SEGMENT_PREFIX, &number);
        if (is_segment && !check->manifest)
            vec_push(check->arena, &check->segments, (SegmentCheck){.path = path.ptr});
        else if (is_segment || str_ends_with(*name, STR(".tmp")))
            audit_note(check->site, path.ptr, "not in the manifest; the next start removes it");
        else
            audit_note(check->site, path.ptr, "a stray file, which nothing reads");
    }
}

static void read_manifest(ShardCheck *check, Str copy_id)
{
    const char *path = arena_format(check->arena, "%s/" MANIFEST_NAME, check->folder).ptr;
    Manifest *manifest = arena_new(check->arena, Manifest);
    Error err;
    if (!check_present(path, &err) || !manifest_read(check->folder, check->arena, manifest, &err)) {
        audit_failure(check->site, path, &err);
        return;
    }
    if (copy_id.len && !str_equals(copy_id, manifest->copy_id))
        audit_damage(check->site, path, "it belongs to another copy of the shard");
    check->manifest = manifest;
    check->last_seq_no = manifest->max_seq_no;
}

void audit_shard(Site site, const char *folder, Str copy_id)
{
    ShardCheck check = {site, arena_create(NULL), folder, .last_seq_no = INT64_MAX};
    StrList names;
    Error err;
    site.audit->shards++;
    if (check_present(folder, &err) && folder_list(folder, check.arena, &names, &err)) {
        read_manifest(&check, copy_id);
        list_segments(&check, names);
        check_segments(&check);
        check_logs(&check, names);
    } else {
        audit_failure(site, folder, &err);
    }
    arena_free(check.arena);
}
