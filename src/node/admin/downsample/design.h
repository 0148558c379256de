/* What a downsampling makes of the source's settings and fields. */
#pragma once
#include "base/map.h"
#include "cluster/template/recipe.h"
#include "node/admin/downsample.h"

typedef enum FieldRole {
    ROLE_LABEL,     /* Its latest value. */
    ROLE_DIMENSION, /* A label that every point of the series has. */
    ROLE_GAUGE,     /* Minimum, maximum, sum and count. */
    ROLE_COUNTER,   /* Its first value, and those around each reset. */
    ROLE_LATEST,    /* A metric's last value. */
} FieldRole;

typedef struct SampledField {
    const Field *field;
    FieldRole role;
} SampledField;

typedef struct DownsampleDesign {
    IndexRecipe recipe; /* Of the target. */
    const Field *timestamp;
    int64_t interval, earliest; /* In the unit of the timestamp's keys. */
    VEC(SampledField) fields;
    StrMap by_path; /* To an item of `fields`. */
} DownsampleDesign;

/* Refuses a source that cannot be downsampled so. */
bool downsample_design(DownsampleDesign *design, const Downsample *request, const IndexMeta *source,
                       Arena *arena, Error *err);
