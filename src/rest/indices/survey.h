/* What the handlers that survey copies share. */
#pragma once
#include "node/health.h"
#include "node/survey.h"
#include "rest/call.h"

/* Of the indices that the parameter `index` names. */
bool rest_survey(RestCall *call, IndicesOptions defaults, const SurveyRequest *request,
                 Survey *survey, Error *err);
/* The member `_shards`. Returns the first failure that it lists, or NULL. */
const Error *put_survey_counts(JsonWriter *out, const Survey *survey);
/* Of one shard, or of ALL_SHARDS. */
HealthStatus rest_index_health(RestCall *call, const IndexMeta *meta, int shard);
