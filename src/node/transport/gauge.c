#include "node/transport/gauge.h"
#include "base/clock.h"
#include <math.h>

enum {
    NANOS_PER_SECOND = 1000 * NANOS_PER_MILLI,
    LEAST_SAMPLE_BYTES = 16 << 10,
    /* Bytes come in bursts, so a shorter sample can be ten times too fast. */
    STEADY_SAMPLE_NANOS = 15 * NANOS_PER_MILLI,
    STEADY_SAMPLE_BYTES = 1 << 20,
    NEAR_NANOS = NANOS_PER_MILLI,
    FAST_BYTES_PER_SECOND = 200 << 20, /* About what one core compresses. */
    UNMEASURED_TRIP_MILLIS = 500,
    TRIPS_ALLOWED = 8,        /* A new connection with TLS takes four. */
    QUEUED_BYTES = 256 << 10, /* What a ping may find ahead of it on the way. */
    LONGEST_QUEUE_MILLIS = 20000,
};

/* Every sample errs upwards, so the least of the last few is the best. */
void gauge_note_trip(Gauge *gauge, int64_t nanos, bool is_exact)
{
    int64_t least = MAX(nanos, 1);
    pthread_mutex_lock(&gauge->lock);
    if (is_exact || gauge->round_trip_nanos == 0 || least < gauge->round_trip_nanos) {
        gauge->trips[gauge->trip_count++ % GAUGE_TRIPS] = least;
        for (size_t i = 0; i < GAUGE_TRIPS; i++)
            least = gauge->trips[i] ? MIN(least, gauge->trips[i]) : least;
        gauge->round_trip_nanos = least;
    }
    pthread_mutex_unlock(&gauge->lock);
}

/* Rates differ by orders of magnitude, which a geometric mean follows as fast up as down. */
static double blend(double known, double sample)
{
    return known > 0 ? sqrt(known * sample) : sample;
}

void gauge_note_arrival(Gauge *gauge, Arrival arrival)
{
    if (arrival.plain_bytes < LEAST_SAMPLE_BYTES && arrival.awaited_bytes == 0)
        return;
    pthread_mutex_lock(&gauge->lock);
    double rate = (double)gauge->wire_bytes_per_second;
    if (arrival.plain_bytes >= LEAST_SAMPLE_BYTES)
        gauge->ratio =
            blend(gauge->ratio, (double)arrival.plain_bytes / (double)arrival.wire_bytes);
    gauge->pending_bytes += arrival.awaited_bytes;
    gauge->pending_nanos += arrival.awaited_nanos;
    bool is_steady =
        gauge->pending_nanos >= STEADY_SAMPLE_NANOS || gauge->pending_bytes >= STEADY_SAMPLE_BYTES;
    if (gauge->pending_bytes >= LEAST_SAMPLE_BYTES && gauge->pending_nanos > 0 &&
        (is_steady || rate == 0)) {
        rate = blend(rate, (double)gauge->pending_bytes * NANOS_PER_SECOND /
                               (double)gauge->pending_nanos);
        gauge->pending_bytes = gauge->pending_nanos = 0;
    }
    gauge->wire_bytes_per_second = (int64_t)rate;
    gauge->plain_bytes_per_second = (int64_t)(rate * gauge->ratio);
    pthread_mutex_unlock(&gauge->lock);
}

bool gauge_wants_compression(const Gauge *gauge)
{
    int64_t trip = gauge->round_trip_nanos, rate = gauge->wire_bytes_per_second;
    bool is_fast = trip && trip < NEAR_NANOS && (rate == 0 || rate > FAST_BYTES_PER_SECOND);
    Compression compression = gauge->compression;
    return compression == COMPRESS_IF_SLOW ? !is_fast : compression == COMPRESS_ALWAYS;
}

int64_t gauge_allow_millis(const Gauge *gauge, int64_t millis)
{
    if (!gauge)
        return millis;
    int64_t trip = gauge->round_trip_nanos, rate = gauge->wire_bytes_per_second;
    int64_t queue = rate ? MIN(INT64_C(1000) * QUEUED_BYTES / rate, LONGEST_QUEUE_MILLIS) : 0;
    return millis + queue +
           TRIPS_ALLOWED * (trip ? trip / NANOS_PER_MILLI : UNMEASURED_TRIP_MILLIS);
}
