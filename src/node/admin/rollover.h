/* Giving an alias or a data stream a new write index once the old one is old or large enough. */
#pragma once
#include "cluster/template/recipe.h"
#include "node/index/index.h"

typedef enum Measure {
    MEASURE_AGE, /* In milliseconds. */
    MEASURE_DOCS,
    MEASURE_SIZE,
    MEASURE_PRIMARY_SHARD_SIZE,
    MEASURE_PRIMARY_SHARD_DOCS,
    MEASURE_COUNT,
} Measure;

/* It is met once the measure has reached the threshold. */
typedef struct RolloverCondition {
    Measure measure;
    bool is_minimum;
    int64_t threshold;
    Str label; /* Such as `[max_docs: 5]`. */
    bool met;
} RolloverCondition;

typedef VEC(RolloverCondition) RolloverConditions;

/* Reads an object such as `{"max_age": "1d", "min_docs": 1}`. */
bool rollover_conditions_read(const Json *object, Arena *arena, RolloverConditions *conditions,
                              Error *err);

typedef struct Rollover {
    Str target;
    Str new_name; /* If empty, the old name's number goes up by one. */
    IndexRecipe recipe;
    /* All minimums and any maximum must be met. Without conditions it always rolls over. */
    RolloverConditions conditions;
    bool dry_run;
    bool lazy;      /* Only marks a stream, to be rolled over by its next write. */
    Str only_index; /* If not empty, nothing is done unless the write index has this id. */

    /* The outcome. */
    Str old_index, new_index;
    bool rolled_over;
} Rollover;

/* The index is created and the alias moved in one step. The outcome lives in `arena`. */
bool node_rollover(Node *node, Rollover *rollover, Arena *arena, Error *err);
