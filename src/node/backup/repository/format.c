#include "node/backup/repository/format.h"
#include "codec/checksum.h"
#include "json/json.h"
#include <glib.h>

enum { RECORD_MAGIC = 'T' | 'B' << 8 | 'A' << 16 | 'K' << 24, LIST_MAX = INT32_MAX };
enum { SHARDS_MAX = 1024 };

#define AMOUNT_MAX (INT64_C(1) << 48)

bool text_is_id(Str text)
{
    return text.len == UUID_LEN && str_is_alnum_or(text, "-_");
}

void transfer_id(Transfer *t, Str *id)
{
    transfer_str(t, id);
    transfer_require(t, text_is_id(*id));
}

static void transfer_blob(Transfer *t, Str *blob)
{
    transfer_str(t, blob);
    transfer_require(t, blob->len > UUID_LEN && text_is_id(str_slice(*blob, 0, UUID_LEN)) &&
                            blob->ptr[UUID_LEN] == '.' &&
                            text_is_id(str_skip(*blob, UUID_LEN + 1)));
}

void transfer_stored_files(Transfer *t, StoredFiles *files)
{
    transfer_vec(t, files, LIST_MAX);
    VEC_FOR_EACH(file, files) {
        transfer_bytes(t, &file->id, sizeof file->id);
        transfer_blob(t, &file->blob);
        transfer_up_to(t, &file->size, AMOUNT_MAX);
        transfer_vec(t, &file->checksums, LIST_MAX);
        transfer_bytes(t, file->checksums.items, file->checksums.len * sizeof(uint64_t));
        transfer_require(t, (int64_t)file->checksums.len == DIV_CEIL(file->size, PIECE_BYTES));
    }
}

void transfer_saved_shard(Transfer *t, SavedShard *shard, bool with_files)
{
    transfer_up_to(t, &shard->stage, SAVE_FAILED);
    transfer_str(t, &shard->node);
    transfer_str(t, &shard->failure);
    transfer_up_to(t, &shard->start_millis, AMOUNT_MAX);
    transfer_up_to(t, &shard->millis, AMOUNT_MAX);
    int64_t *counts[] = {&shard->total.files, &shard->total.bytes, &shard->added.files,
                         &shard->added.bytes};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        transfer_count(t, counts[i]);
    if (!with_files)
        return;
    transfer_stored_files(t, &shard->files);
    transfer_require(t, (shard->files.len > 0) == (shard->stage == SAVE_DONE));
}

static void transfer_definitions(Transfer *t, SavedDefinitions *definitions, bool whole)
{
    transfer_vec(t, definitions, LIST_MAX);
    VEC_FOR_EACH(definition, definitions) {
        transfer_str(t, &definition->kind);
        transfer_str(t, &definition->name);
        if (whole)
            transfer_str(t, &definition->body);
    }
}

static void transfer_indices(Transfer *t, Backup *backup, bool whole)
{
    transfer_vec(t, &backup->indices, LIST_MAX);
    VEC_FOR_EACH(index, &backup->indices) {
        transfer_str(t, &index->name);
        transfer_require(t, index == backup->indices.items ||
                                str_compare(index[-1].name, index->name) < 0);
        transfer_id(t, &index->uuid);
        if (whole)
            transfer_str(t, &index->meta);
        transfer_vec(t, &index->shards, SHARDS_MAX);
        VEC_FOR_EACH(shard, &index->shards)
            transfer_saved_shard(t, shard, whole);
    }
}

static void transfer_backup(Transfer *t, Backup *backup, bool whole)
{
    transfer_str(t, &backup->name);
    transfer_id(t, &backup->uuid);
    transfer_str(t, &backup->cluster);
    transfer_str(t, &backup->version);
    transfer_str(t, &backup->policy);
    transfer_str(t, &backup->metadata);
    if (transfer_reads(t) && backup->metadata.len)
        transfer_require(t, json_parse(t->arena, backup->metadata, t->err) != NULL);
    transfer_up_to(t, &backup->state, BACKUP_FAILED);
    transfer_str(t, &backup->reason);
    transfer_bool(t, &backup->has_global_state);
    transfer_up_to(t, &backup->start_millis, AMOUNT_MAX);
    transfer_up_to(t, &backup->end_millis, AMOUNT_MAX);
    transfer_indices(t, backup, whole);
    transfer_definitions(t, &backup->streams, whole);
    if (whole)
        transfer_definitions(t, &backup->definitions, true);
}

static void transfer_claim(Transfer *t, Claim *claim)
{
    transfer_str(t, &claim->cluster);
    transfer_up_to(t, &claim->start_millis, AMOUNT_MAX);
    transfer_vec(t, &claim->blobs, LIST_MAX);
    VEC_FOR_EACH(blob, &claim->blobs)
        transfer_blob(t, blob);
}

static bool transfer_record(Transfer t, RecordKind kind, void *subject)
{
    if (kind == RECORD_CLAIM)
        transfer_claim(&t, subject);
    else
        transfer_backup(&t, subject, kind == RECORD_CONTENTS);
    return transfer_end(&t, "a snapshot's record");
}

bool record_encode(RecordKind kind, const void *subject, Buf *out, Error *err)
{
    size_t start = out->len;
    wire_put_u32(out, RECORD_MAGIC);
    wire_put_u32(out, BACKUP_FORMAT);
    bool ok = transfer_record(transfer_begin_writing(out, NULL, err), kind, (void *)subject);
    checksum_append(out, start);
    return ok;
}

bool record_decode(RecordKind kind, Str bytes, Arena *arena, void *subject, Error *err)
{
    WireReader in = wire_reader(checksum_covered(bytes));
    uint32_t magic = wire_get_u32(&in), format = wire_get_u32(&in);
    if (magic != RECORD_MAGIC || !checksum_holds(bytes))
        return error_set(err, ERR_CORRUPT, "is damaged");
    if (format > BACKUP_FORMAT)
        return error_newer_format(err, format, BACKUP_FORMAT, "it");
    memset(subject, 0, kind == RECORD_CLAIM ? sizeof(Claim) : sizeof(Backup));
    if (transfer_record(transfer_begin_reading(&in, arena, err), kind, subject))
        return true;
    return err->kind != ERR_BREAKER && error_set(err, ERR_CORRUPT, "is malformed");
}

const SavedIndex *backup_index(const Backup *backup, Str name)
{
    size_t at =
        str_lower_bound(backup->indices.items, backup->indices.len, sizeof(SavedIndex), name);
    return at < backup->indices.len && str_equals(backup->indices.items[at].name, name)
               ? &backup->indices.items[at]
               : NULL;
}

int64_t backup_count_shards(const Backup *backup, SaveStage stage)
{
    int64_t count = 0;
    VEC_FOR_EACH(index, &backup->indices)
        VEC_FOR_EACH(shard, &index->shards)
            count += shard->stage == stage;
    return count;
}

int64_t backup_shard_total(const Backup *backup)
{
    int64_t count = 0;
    VEC_FOR_EACH(index, &backup->indices)
        count += (int64_t)index->shards.len;
    return count;
}
