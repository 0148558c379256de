/* What a repository holds. A snapshot is called a backup here, since searches have snapshots too.
 * RUN is its random id, and no name is ever used twice.
 *
 *   snapshots/RUN.claim           while it is being taken: the blobs that it borrows
 *   data/RUN.FILE.N.blob          piece N of a segment or a shard's manifest, as it is on disk
 *   data/RUN.FILE.damaged.blob    a read found changed bytes, so no new backup borrows the file
 *   data/RUN.contents.blob        the whole backup
 *   snapshots/RUN.NAME.snapshot   its summary. Written last: the backup exists while this does
 *
 * The claim, the contents and the summary are records. Numbers are varints, and texts and lists
 * begin with their length (codec/wire.h). A summary lacks what is in brackets.
 *
 *   record     = magic "TBAK", u32 version, u64 size, body[size], u64 XXH3 of all before
 *   claim      = cluster, start_millis, text blobs[]
 *   backup     = name, uuid, cluster, version, policy, metadata, state, reason, has_global_state,
 *                start_millis, end_millis, index[], definition streams[], [definition[]]
 *   index      = name, uuid, [metadata as in the cluster's store], shard[]
 *   shard      = stage, node, failure, start_millis, millis, files and bytes in all,
 *                files and bytes added, [file[], the manifest first]
 *   file       = u64 id, "RUN.FILE", size, u64 checksums[], one for each piece
 *   definition = kind, name, [JSON]
 *
 * A piece's checksum is the XXH3 of its last block, seeded with that of the block before it, and
 * the first with the file's id. */
#pragma once
#include "base/random.h"
#include "base/vec.h"
#include "codec/transfer.h"

enum { BACKUP_FORMAT = 1, PIECE_BYTES = 32 << 20, BLOCK_BYTES = 1 << 20 };

typedef struct StoredFile {
    uint64_t id; /* A segment's own, or the hash of a manifest. */
    Str blob;
    int64_t size;
    VEC(uint64_t) checksums;
} StoredFile;

typedef VEC(StoredFile) StoredFiles;

typedef struct FileTally {
    int64_t files, bytes;
} FileTally;

typedef enum SaveStage { SAVE_WAITING, SAVE_STARTED, SAVE_DONE, SAVE_FAILED } SaveStage;

typedef struct SavedShard {
    SaveStage stage;
    Str node, failure;
    int64_t start_millis, millis;
    FileTally total, added;
    StoredFiles files;
} SavedShard;

typedef struct SavedIndex {
    Str name, uuid, meta;
    VEC(SavedShard) shards;
} SavedIndex;

typedef struct SavedDefinition {
    Str kind; /* Its definition_kind_prefix. */
    Str name, body;
} SavedDefinition;

typedef VEC(SavedDefinition) SavedDefinitions;

typedef enum BackupState {
    BACKUP_RUNNING,
    BACKUP_SUCCESS,
    BACKUP_PARTIAL,
    BACKUP_FAILED, /* It has no contents. */
} BackupState;

typedef struct Backup {
    Str name, uuid, cluster, version;
    Str policy;   /* That took it, or empty. */
    Str metadata; /* A JSON object, or empty. */
    BackupState state;
    Str reason;
    bool has_global_state;
    int64_t start_millis, end_millis;
    VEC(SavedIndex) indices; /* Sorted by name. */
    SavedDefinitions streams, definitions;
} Backup;

typedef VEC(Backup) BackupList;

typedef struct Claim {
    Str cluster;
    int64_t start_millis;
    VEC(Str) blobs;
} Claim;

typedef enum RecordKind { RECORD_SUMMARY, RECORD_CONTENTS, RECORD_CLAIM } RecordKind;

/* `subject` is a Backup or a Claim. Decoding fails with ERR_NEWER_FORMAT, or with ERR_CORRUPT and a
 * reason that follows the record's name. */
bool record_encode(RecordKind kind, const void *subject, Buf *out, Error *err);
bool record_decode(RecordKind kind, Str bytes, Arena *arena, void *subject, Error *err);

/* For calls between nodes. An id is safe in a path. */
void transfer_id(Transfer *t, Str *id);
void transfer_stored_files(Transfer *t, StoredFiles *files);
void transfer_saved_shard(Transfer *t, SavedShard *shard, bool with_files);

bool text_is_id(Str text);
/* NULL when there is none. */
const SavedIndex *backup_index(const Backup *backup, Str name);
/* Over all its indices. */
int64_t backup_count_shards(const Backup *backup, SaveStage stage);
int64_t backup_shard_total(const Backup *backup);
