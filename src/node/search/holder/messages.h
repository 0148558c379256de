/* What a coordinator and a peer tell each other, as codec/transfer.h moves it. A request goes as
 * the text that the client sent, with all that was settled for it since, so the peer needs nothing
 * but its shards.
 *
 *   call  = grip, (shards if the grip opens), task
 *   task  = order, terms, then for STEP_GROUPS the groups and for STEP_FETCH the picks
 *   reply = STEP_SURVEY: corpus
 *           STEP_RANK:   partial, foretaste
 *           STEP_GROUPS: partial*
 *           STEP_FETCH:  hits, as in hit_stream.h */
#pragma once
#include "codec/transfer.h"
#include "node/search/holder/holder.h"

#define SEARCH_MESSAGE "part of a search"

/* What depends on the other holders. */
typedef struct HolderTerms {
    uint32_t shard_count; /* Of the whole search. */
    size_t chunk_bytes;
    bool is_sole; /* So each of its hits from `from` on will be wanted. */
} HolderTerms;

/* What follows a partial: some of its hits, fetched in the hope of saving a round trip. */
typedef struct Foretaste {
    int64_t revision; /* These two are as in Holder. */
    HitWeight weight;
    bool keeps_views; /* Under the grip's id, since those were not all. */
    size_t first;     /* The place in the partial of the first of `hits`. */
    Str hits;
} Foretaste;

/* Both of these may be NULL. */
void transfer_written_query(Transfer *t, const WrittenQuery **written);
void transfer_corpus(Transfer *t, const Corpus **corpus);
/* The documents, for look-ups that both ends have. */
void transfer_lookups(Transfer *t, const LookupList *lookups);
void transfer_boosts(Transfer *t, StrMap *boosts);
void transfer_request(Transfer *t, const SearchRequest **place);
/* Leaves out the scope's `node_id`. */
void transfer_order(Transfer *t, SearchOrder *order);
void transfer_terms(Transfer *t, HolderTerms *terms);
/* The members of `holder` that the step needs. */
void transfer_step(Transfer *t, HolderStep step, Holder *holder);
void transfer_foretaste(Transfer *t, Foretaste *foretaste);

void stored_hit_write(const StoredHit *stored, Buf *out);
/* Points into `bytes`, which BUF_PADDING readable bytes follow. */
bool stored_hit_read(Str bytes, StoredHit *stored, Error *err);
