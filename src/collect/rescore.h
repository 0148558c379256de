/* `rescore`: a second look at each shard's best hits. */
#pragma once
#include "base/vec.h"
#include "collect/hit.h"
#include "query/query.h"
#include "script/script.h"

typedef enum RescoreMode {
    RESCORE_TOTAL,
    RESCORE_MULTIPLY,
    RESCORE_AVG,
    RESCORE_MAX,
    RESCORE_MIN
} RescoreMode;

typedef struct Rescorer {
    int window;
    const Query *query; /* NULL for a script. */
    ScriptSpec script;
    float query_weight, rescore_weight;
    RescoreMode mode;
} Rescorer;

typedef VEC(Rescorer) Rescorers;

bool rescorers_parse(Arena *arena, const Json *json, Rescorers *rescorers, Error *err);
/* Raises `size` to the number of hits that they need of the shard. */
bool rescorers_widen(const Rescorers *rescorers, const ShardContext *shard, size_t *size,
                     Error *err);
/* Changes the scores and the order of `hits`, which `sort` ranks by their score first. */
bool rescorers_apply(const Rescorers *rescorers, const ShardContext *shard, Sort sort, HitList hits,
                     Error *err);

extern const Setting setting_max_rescore_window;
