/* A quantile sketch for each owner, which is all that percentiles, ranks, the median absolute
 * deviation and box plots collect. A result is a settled sketch with at least one value. */
#pragma once
#include "agg/agg.h"
#include "codec/sketch/distribution.h"

typedef struct SketchAgg {
    Agg base;
    double compression;
    bool is_hdr;
    unsigned hdr_digits;
} SketchAgg;

typedef struct SketchCollector {
    Collector base;
    VEC(QuantileSketch) sketches;
    QuantileWorkspace work;
} SketchCollector;

enum { SKETCH_DEFAULT_COMPRESSION = 100 };

/* Reads `compression` or `execution_hint`, and leaves `known` false for any other member. */
bool sketch_read_option(SketchAgg *agg, const Json *member, bool *known, Error *err);
/* An AggType.parse for a type with those and the common options, once it has set `compression`. */
bool sketch_parse(Agg *agg, Arena *arena, const Json *body, Error *err);
/* Sets an illegal argument, with `number` in brackets between two texts. Returns false. */
bool sketch_refuse(const char *before, double number, Str after, Error *err);

bool sketch_collect(Collector *collector, const AggBatch *batch, Error *err);
bool sketch_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                   Error *err);
bool sketch_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena, void **result,
                  Error *err);
void sketch_transfer(const Agg *agg, void **result, Transfer *t);

#define SKETCH_STAGES                                                          \
    .values = VALUES_NUMBERS, .collector_size = sizeof(SketchCollector),       \
    .collect = sketch_collect, .finish = sketch_finish, .merge = sketch_merge, \
    .transfer = sketch_transfer
