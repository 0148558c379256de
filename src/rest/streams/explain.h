/* What `_lifecycle/explain` and `_ilm/explain` share. */
#pragma once
#include "rest/streams/common.h"

/* The members of one index, but for its name. `failure` is that of the latest run, or NULL. */
typedef bool (*IndexExplainer)(RestCall *call, const IndexMeta *meta, const Schedule *schedule,
                               const Error *failure, Error *err);

/* `only_managed` and `only_errors` keep the indices that `manager` has. */
bool reply_explained(RestCall *call, Manager manager, IndexExplainer explain, Error *err);
void put_index_creation(const IndexMeta *meta, JsonWriter *out);
void put_time_since(const char *key, int64_t millis, JsonWriter *out);
