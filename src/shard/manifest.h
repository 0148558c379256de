/* What a flush made durable: the segments, their live documents, and where the log takes over.
 *
 *   manifest = magic "TMAN", u32 format, string copy_id, history, signed max_seq_no,
 *              varint log_generation, varint count, segment[count], u64 XXH3 of all before
 *   history  = varint count, (varint term, varint first_seq_no)[count]
 *   segment  = varint number, u64 id, string live (a bitset in whole windows; empty for all) */
#pragma once
#include "base/buf.h"
#include "base/vec.h"
#include "shard/history.h"

typedef struct ManifestSegment {
    uint64_t number; /* Names its file. */
    uint64_t id;     /* As segment_file_id gives it. */
    Str live;
} ManifestSegment;

typedef struct Manifest {
    Str copy_id;
    History history;
    int64_t max_seq_no;      /* The segments reflect every operation up to this, and no other. */
    uint64_t log_generation; /* The first that may hold a later one. */
    VEC(ManifestSegment) segments;
} Manifest;

void manifest_encode(const Manifest *manifest, Buf *out);
/* The result points into `bytes` and `arena`. */
bool manifest_decode(Str bytes, Arena *arena, Manifest *manifest, Error *err);
/* Atomic and durable. */
bool manifest_write(const Manifest *manifest, const char *folder, Error *err);
bool manifest_read(const char *folder, Arena *arena, Manifest *manifest, Error *err);
