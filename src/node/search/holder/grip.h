/* How a call names the shards that a peer is to read, and how the peer comes by their views. */
#pragma once
#include "node/search/snapshot.h"
#include "node/transport/transport.h"

/* The opening of a call to the peer that has these shards. Returns the revision that it needs. */
int64_t grip_write(const Snapshot *shards, Arena *scratch, Buf *out);

typedef struct Grasp {
    Snapshot shards;
    int64_t revision; /* As in Holder. */
    struct Pin *pin;  /* That holds the views. It is not yet open if the grip opens. */
} Grasp;

/* On the peer: finds or takes the views, held by the request's task. They are not yet sliced. */
bool grip_read(PeerRequest *request, Grasp *grasp, Error *err);
/* Opens the pin of a grip that opens. */
bool grasp_keep(PeerRequest *request, Grasp *grasp, Error *err);
