/* A shard whose manifest or log was edited behind its checksums is refused, or opens and works.
 *
 *   input = u8 part (the manifest, a record of the log, or the log's raw bytes), edits */
#include "base/file.h"
#include "base/hash.h"
#include "mapping/document.h"
#include "shard/file_names.h"
#include "shard/get.h"
#include "shard/manifest.h"
#include "shard/operation.h"
#include "shard/replica/copies.h"
#include "shard/replica/log_reader.h"
#include "shard/wal.h"
#include "shared/edits.h"
#include "support/leading_shard.h"
#include "support/test.h"
#include <stdlib.h>

enum { FLUSHED = 4, LOGGED = 4, MANIFEST_PART = LOGGED, RAW_LOG_PART, PART_COUNT };

static const char MAPPING[] =
    "{\"properties\":{\"n\":{\"type\":\"long\"},\"t\":{\"type\":\"text\"}}}";

static Arena *lasting;
static ShardConfig config;
static Str sound_manifest, sound_segment;
static Manifest described;
static Error err;

static Operation operation_at(int seq_no, Arena *arena)
{
    static const char source[64 + JSON_PADDING] = "{\"n\":[1,2],\"t\":\"a b\"}";
    Operation operation = {seq_no % 4 == 3 ? OPERATION_DELETE : OPERATION_INDEX,
                           seq_no,
                           {seq_no, 1, 1 + seq_no / 3},
                           {.id = arena_format(arena, "%d", seq_no % 3)}};
    if (operation.kind != OPERATION_DELETE)
        operation.document.source = str_from(source);
    return operation;
}

static const char *path_of(const char *prefix, uint64_t number, Arena *arena)
{
    char *path = numbered_file_path(config.path, prefix, number);
    const char *kept = arena_copy_str(arena, str_from(path)).ptr;
    free(path);
    return kept;
}

static void write_log(uint64_t generation, int first, int count, size_t part, WireReader *edits,
                      Arena *arena)
{
    const char *path = path_of(LOG_PREFIX, generation, arena);
    Wal *wal = wal_create(path, generation, &err);
    assert_ok(wal, err);
    Buf bytes = {0}, payload = {0};
    for (int i = 0; i < count; i++) {
        Operation operation = operation_at(first + i, arena);
        payload.len = 0;
        operation_encode(&operation, &payload);
        if (part == (size_t)i)
            edits_apply(&payload, edits);
        size_t start = wal_record_begin(&bytes);
        buf_append_str(&bytes, buf_str(&payload));
        wal_record_end(wal, &bytes, start);
    }
    assert_ok(wal_append(wal, buf_str(&bytes), &err) && wal_sync(wal, &err), err);
    wal_release(wal);
    if (part == RAW_LOG_PART) {
        bytes.len = 0;
        assert_ok(file_read_whole(path, &bytes, &err), err);
        edits_apply(&bytes, edits);
        assert_ok(file_replace(path, buf_str(&bytes), &err), err);
    }
    buf_free(&bytes);
    buf_free(&payload);
}

static Str read_file(const char *path)
{
    Buf bytes = {0};
    assert_ok(file_read_whole(path, &bytes, &err), err);
    return buf_move_to_arena(&bytes, lasting);
}

static void remove_folder(void)
{
    shard_runtime_stop(config.runtime);
    temp_folder_remove((char *)config.path);
}

static void prepare(void)
{
    lasting = arena_create(NULL);
    config = (ShardConfig){
        .path = temp_folder_create(),
        .index_name = STR("things"),
        .settings = arena_new(lasting, Settings),
        .mapping = mapping_merge(NULL, json_parse(lasting, str_from(MAPPING), &err), NULL, &err),
        .codec = source_codec_create(),
        .runtime = shard_runtime_start(1 << 20, NULL),
        .copy_id = STR("c")};
    atexit(remove_folder);
    assert_ok(shard_create(config.path, config.copy_id, &err), err);
    write_log(1, 0, FLUSHED, PART_COUNT, NULL, lasting);
    Shard *shard = open_leading(&config, &err);
    assert_ok(shard && shard_flush(shard, &err), err);
    shard_close(shard, false);
    sound_manifest = read_file(arena_format(lasting, "%s/" MANIFEST_NAME, config.path).ptr);
    assert_ok(manifest_decode(sound_manifest, lasting, &described, &err), err);
    assert_int_equal(described.segments.len, 1);
    sound_segment = read_file(path_of(SEGMENT_PREFIX, described.segments.items[0].number, lasting));
}

static void write_files(size_t part, WireReader *edits, Arena *arena)
{
    Buf manifest = {0};
    buf_append_str(&manifest, str_slice(sound_manifest, 0, sound_manifest.len - sizeof(uint64_t)));
    if (part == MANIFEST_PART)
        edits_apply(&manifest, edits);
    wire_put_u64(&manifest, hash_bytes(manifest.data, manifest.len, 0));
    assert_ok(folder_remove_tree(config.path, &err) && folder_create(config.path, &err) &&
                  file_replace(arena_format(arena, "%s/" MANIFEST_NAME, config.path).ptr,
                               buf_str(&manifest), &err) &&
                  file_replace(path_of(SEGMENT_PREFIX, described.segments.items[0].number, arena),
                               sound_segment, &err),
              err);
    buf_free(&manifest);
    write_log(described.log_generation, FLUSHED, LOGGED, part, edits, arena);
}

static void use(Shard *shard, Arena *arena)
{
    DocReader *reader = doc_reader_create(arena);
    for (char id[] = "0"; id[0] < '3'; id[0]++)
        shard_get(shard, str_from(id), GET_REALTIME | GET_SOURCE, reader, &(StoredDoc){0}, &err);
    Buf run = {0};
    LogReader *log = log_reader_open(shard, FLUSHED, &err);
    if (log) {
        log_reader_read(log, 1 << 10, &run, &err);
        log_reader_close(log);
    }
    buf_free(&run);
    shard_force_merge(shard, 1, false, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!lasting)
        prepare();
    Arena *arena = arena_create(NULL);
    WireReader in = wire_reader((Str){(const char *)data, size});
    size_t part = wire_get_fixed(&in, 1) % PART_COUNT;
    write_files(part, &in, arena);
    Shard *shard = open_leading(&config, &err);
    assert_ok(shard || size > 1, err);
    if (shard)
        use(shard, arena);
    arena_free(arena);
    if (shard)
        shard_close(shard, true);
    return 0;
}
