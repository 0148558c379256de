/* Indexing pressure: the bytes of the writes that are under way on a node. New writes are refused
 * at the limit. A replica's never are, and they leave that much less room for new ones. */
#pragma once
#include "base/arena.h"
#include "json/writer.h"

typedef enum PressureStage {
    PRESSURE_COORDINATING,
    PRESSURE_PRIMARY,
    PRESSURE_REPLICA,
    PRESSURE_ADMITTED, /* The first two, counting a write that is in both once. */
    PRESSURE_STAGES,
} PressureStage;

typedef struct IndexingPressure {
    _Atomic int64_t limit;
    _Atomic int64_t current[PRESSURE_STAGES], total[PRESSURE_STAGES], rejections[PRESSURE_STAGES];
} IndexingPressure;

/* For writes from a client (coordinating) or from another node (primary). Here and below, the bytes
 * count until `holder` is freed. */
bool pressure_admit(IndexingPressure *pressure, PressureStage stage, size_t bytes, Arena *holder,
                    Error *err);
/* For writes that a primary or a replica is applying. */
void pressure_count(IndexingPressure *pressure, PressureStage stage, size_t bytes, Arena *holder);

/* The member `indexing_pressure`, inside an open object. */
void pressure_write_stats(const IndexingPressure *pressure, JsonWriter *out);
