/* A document's term vectors, with the statistics of one copy of its shard, wherever that is. */
#pragma once
#include "fetch/term_vectors.h"
#include "node/index/index.h"
#include "node/transport/transport.h"

typedef struct VectorsOfDocument {
    Index *index;
    int number;
    Str preference;
    TermVectorOptions options;
    Str source;
} VectorsOfDocument;

/* As term_vectors_write. */
bool node_write_term_vectors(const VectorsOfDocument *request, Task *task, Arena *arena,
                             JsonWriter *out, Error *err);

extern const PeerAction term_vectors_action;
