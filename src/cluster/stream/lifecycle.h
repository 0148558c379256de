/* The `lifecycle` and the options of a data stream or a template. They are kept as JSON. */
#pragma once
#include "base/settings.h"
#include "json/json.h"

enum { MAX_DOWNSAMPLING_ROUNDS = 10, KEEP_FOREVER = -1 };

typedef struct DownsamplingRound {
    int64_t after_millis, interval_millis;
    Str interval;
} DownsamplingRound;

typedef struct StreamLifecycle {
    bool enabled;
    int64_t retention_millis; /* Or KEEP_FOREVER. */
    DownsamplingRound rounds[MAX_DOWNSAMPLING_ROUNDS];
    size_t round_count;
    Str method; /* Of downsampling; empty for the default. */
} StreamLifecycle;

bool lifecycle_read(const Json *object, StreamLifecycle *lifecycle, Error *err);
/* Checks it, and returns it with `enabled` filled in. Nulls stay, for lifecycle_overlay. */
const Json *lifecycle_accept(const Json *object, Arena *arena, Error *err);
/* Lays `upper` over `*lower`; either may be NULL. A null, whole or as a member, removes. */
bool lifecycle_overlay(const Json **lower, const Json *upper, Arena *arena, Error *err);
/* A duration that is not negative. */
bool lifecycle_read_age(const Json *member, int64_t *millis, Error *err);

bool stream_options_check(const Json *object, Error *err);

extern const Setting setting_lifecycle_name, setting_rollover_alias, setting_prefer_ilm,
    setting_origination_date, setting_indexing_complete;
