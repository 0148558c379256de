/* Makes an index from the documents of one that refuses writes. The new index appears only once it
 * is complete and durable. */
#pragma once
#include "base/task.h"
#include "cluster/template/recipe.h"
#include "node/index/index.h"
#include "shard/view.h"

typedef struct Derivation {
    Task *task;
    Index *source, *target;
    const IndexMeta *source_meta, *meta; /* `meta` is the target's. */
    /* Writes what one shard of the source gives to the target. Shards run side by side. */
    bool (*fill)(const struct Derivation *derivation, int number, const View *view, Arena *arena,
                 Error *err);
} Derivation;

/* The steps, in order. What they set is held by the task's arena. */
bool derivation_open(Derivation *derivation, Node *node, Str source, Error *err);
bool derivation_plan(Derivation *derivation, Node *node, Str target, const IndexRecipe *recipe,
                     Error *err);
bool derivation_run(Derivation *derivation, Node *node, Error *err);

/* Of the target, for `fill`. */
Shard *derivation_shard(const Derivation *derivation, int number);
