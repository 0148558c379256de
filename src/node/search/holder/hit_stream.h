/* Fetched hits on their way from a peer or another cluster, in frames that may end anywhere.
 *
 *   hit = u64 size, bytes[size] */
#pragma once
#include "node/search/holder/holder.h"
#include "node/transport/transport.h"

/* Serves the holder of each pick, which has ended STEP_FETCH. */
typedef struct HitSender {
    HitForm form;
    Holder *holder;       /* Of every pick, */
    Holder **by_position; /* unless this is set. */
    PickList picks;
    size_t chunk_bytes;

    JsonWriter hits;
    size_t written, sent_bytes;
    Error *failure; /* Of a hit that is still to come. */
    Arena *arena;
} HitSender;

HitSender *hit_sender_create(HitForm form, size_t chunk_bytes, Arena *arena);
/* Adds the next pick to `hits`, or nothing. */
bool hit_sender_append(HitSender *sender, Error *err);
/* Fetches the next chunk ahead of its sending, or sets `failure`. */
void hit_sender_fill(HitSender *sender);
/* Appends a chunk to `out`. The hits before one that fails go first, as their reader may want no
 * more. */
bool hit_sender_chunk(HitSender *sender, Buf *out, bool *done, Error *err);

/* A holder whose hits come as a stream. */
typedef struct FarHolder {
    Holder base;
    PeerStream *stream;
    Str unread;      /* Of its current frame. */
    Str *ready;      /* For each pick. Its `ptr` is NULL if it is still to come. */
    uint32_t *skips; /* For each pick, the hits just before it that have lost. May be NULL. */
    size_t next_pick, secured_end;
    Buf buffer;
} FarHolder;

/* Returns false. */
bool error_malformed_hits(Error *err);
/* Reads past the lost hits before the first pick, which must exist. */
bool far_pass_losers(FarHolder *far, Error *err);
/* For its HolderType. */
bool far_secure_hit(Holder *holder, size_t *bytes, Error *err);
bool far_write_hit(Holder *holder, JsonWriter *out, Error *err);
bool far_read_hit(Holder *holder, StoredHit *stored, Error *err);
