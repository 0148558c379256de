/* The settings `index.search.slowlog.*` and `index.indexing.slowlog.*`. */
#pragma once
#include "base/settings.h"

typedef enum SlowPhase { SLOW_QUERY, SLOW_FETCH, SLOW_INDEX, SLOW_PHASE_COUNT } SlowPhase;
/* The gravest first. */
typedef enum SlowLevel { SLOW_WARN, SLOW_INFO, SLOW_DEBUG, SLOW_TRACE, SLOW_LEVEL_COUNT } SlowLevel;

enum { SLOW_SOURCE_MAX = 65536 };

extern const Setting setting_slow_thresholds[SLOW_PHASE_COUNT][SLOW_LEVEL_COUNT];
extern const Setting setting_slow_source, setting_slow_reformat, setting_slow_search_user,
    setting_slow_index_user;

#define SLOW_THRESHOLD_ROWS(phase)                                                          \
    &setting_slow_thresholds[phase][SLOW_WARN], &setting_slow_thresholds[phase][SLOW_INFO], \
        &setting_slow_thresholds[phase][SLOW_DEBUG], &setting_slow_thresholds[phase][SLOW_TRACE]

/* Whether any threshold of the phase is set. Quick enough to ask for each search or batch. */
bool slow_log_is_on(const Settings *settings, SlowPhase phase);
/* The gravest level whose threshold is passed, or SLOW_LEVEL_COUNT. */
SlowLevel slow_log_level(const Settings *settings, SlowPhase phase, int64_t nanos);
/* How much of a document is logged. */
bool slow_log_source_chars(const Settings *settings, int64_t *chars, Error *err);
