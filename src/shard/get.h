/* Reading one document by its id. */
#pragma once
#include "shard/condition.h"
#include "shard/shard.h"

/* Scratch memory for one thread, for any shards. It goes with the arena. */
typedef struct DocReader DocReader;

DocReader *doc_reader_create(Arena *arena);

typedef enum GetFlags {
    GET_REALTIME = 1, /* Sees every write, refreshed or not. */
    GET_SOURCE = 2,   /* As it is stored; see doc_reader_load_source. */
} GetFlags;

/* Valid until the reader's next use. */
typedef struct StoredDoc {
    DocState state;
    Str routing;
    Str source; /* Padded for json_parse_padded. */
    Str kept;   /* After doc_reader_load_source: with the stored fields that `source` may lack. */
    /* An edit keeps it, so that the connector still deletes what its source no longer has. */
    uint64_t sync_owner;
} StoredDoc;

bool shard_get(Shard *shard, Str id, unsigned flags, DocReader *reader, StoredDoc *doc, Error *err);
/* The segment of the document that was last found, and its number there. NULL if it came from the
 * log, and it then has its whole source, asked for or not. */
Segment *doc_reader_place(const DocReader *reader, uint32_t *number);
/* Rebuilds, masks or trims the source of the document that was last found, if the mapping asks for
 * that. `mapping` was read after that. */
bool doc_reader_load_source(DocReader *reader, const Mapping *mapping, StoredDoc *doc, Error *err);
/* The document numbered `number` in a view, and its id, which is copied to `arena`. */
bool view_get(const View *view, uint32_t number, unsigned flags, DocReader *reader, Arena *arena,
              Str *id, StoredDoc *doc, Error *err);
