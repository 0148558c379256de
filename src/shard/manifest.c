#include "shard/manifest.h"
#include "base/file.h"
#include "base/memory.h"
#include "codec/checksum.h"
#include "shard/file_names.h"

enum { MANIFEST_MAGIC = 0x4e414d54, MANIFEST_FORMAT = 1 };

void manifest_encode(const Manifest *manifest, Buf *out)
{
    wire_put_u32(out, MANIFEST_MAGIC);
    wire_put_u32(out, MANIFEST_FORMAT);
    wire_put_str(out, manifest->copy_id);
    history_encode(&manifest->history, out);
    wire_put_signed(out, manifest->max_seq_no);
    wire_put_varint(out, manifest->log_generation);
    wire_put_varint(out, manifest->segments.len);
    VEC_FOR_EACH(segment, &manifest->segments) {
        wire_put_varint(out, segment->number);
        wire_put_u64(out, segment->id);
        wire_put_str(out, segment->live);
    }
    checksum_append(out, 0);
}

bool manifest_decode(Str bytes, Arena *arena, Manifest *manifest, Error *err)
{
    WireReader in = wire_reader(bytes);
    uint32_t magic = wire_get_u32(&in), format = wire_get_u32(&in);
    if (magic == MANIFEST_MAGIC && format > MANIFEST_FORMAT && checksum_holds(bytes))
        return error_newer_format(err, format, MANIFEST_FORMAT, "the shard's manifest");
    bool known = magic == MANIFEST_MAGIC && format == MANIFEST_FORMAT;
    *manifest = (Manifest){.copy_id = wire_get_str(&in)};
    history_decode(&in, &manifest->history);
    manifest->max_seq_no = wire_get_signed(&in);
    manifest->log_generation = wire_get_varint(&in);
    for (uint64_t left = wire_get_varint(&in); left > 0 && !in.failed; left--) {
        ManifestSegment segment = {.number = wire_get_varint(&in)};
        segment.id = wire_get_u64(&in);
        segment.live = wire_get_str(&in);
        vec_push(arena, &manifest->segments, segment);
    }
    wire_get_u64(&in);
    if (!known || in.failed || manifest->max_seq_no < -1 || manifest->max_seq_no > INT64_MAX / 2 ||
        in.at != in.end || !checksum_holds(bytes))
        return error_set(err, ERR_CORRUPT, "the shard's manifest is damaged");
    return true;
}

bool manifest_write(const Manifest *manifest, const char *folder, Error *err)
{
    char *path = memory_format("%s/" MANIFEST_NAME, folder);
    Buf bytes = {0};
    manifest_encode(manifest, &bytes);
    bool ok = file_replace(path, buf_str(&bytes), err);
    buf_free(&bytes);
    free(path);
    return ok;
}

bool manifest_read(const char *folder, Arena *arena, Manifest *manifest, Error *err)
{
    Buf bytes = {0};
    bool ok = file_read_whole(arena_format(arena, "%s/" MANIFEST_NAME, folder).ptr, &bytes, err) &&
              manifest_decode(arena_copy_str(arena, buf_str(&bytes)), arena, manifest, err);
    buf_free(&bytes);
    return ok;
}
