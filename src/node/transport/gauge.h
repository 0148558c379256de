/* What calls reveal of the link to another cluster. Safe from any thread. */
#pragma once
#include "base/compiler.h"
#include <pthread.h>

typedef enum Compression { COMPRESS_IF_SLOW, COMPRESS_ALWAYS, COMPRESS_NEVER } Compression;

enum { GAUGE_TRIPS = 3 };

typedef struct Gauge {
    /* Each is 0 until it has been measured. */
    _Atomic int64_t round_trip_nanos, wire_bytes_per_second;
    _Atomic int64_t plain_bytes_per_second; /* Counted before compression. */
    _Atomic Compression compression;

    pthread_mutex_t lock;
    int64_t trips[GAUGE_TRIPS];
    unsigned trip_count;
    int64_t pending_bytes, pending_nanos;
    double ratio;
} Gauge;

#define GAUGE_INIT ((Gauge){.lock = PTHREAD_MUTEX_INITIALIZER, .ratio = 1})

/* One that is not exact shows only that the trip took no longer. */
void gauge_note_trip(Gauge *gauge, int64_t nanos, bool is_exact);

/* The arrival of one frame. */
typedef struct Arrival {
    size_t wire_bytes, plain_bytes;
    /* The part that its reader waited for after it had begun, when only the link set the pace. */
    int64_t awaited_bytes, awaited_nanos;
} Arrival;

void gauge_note_arrival(Gauge *gauge, Arrival arrival);
bool gauge_wants_compression(const Gauge *gauge);
/* A time limit, with room for connecting and calling over this link. `gauge` may be NULL. */
int64_t gauge_allow_millis(const Gauge *gauge, int64_t millis);
