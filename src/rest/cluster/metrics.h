/* Lists of metrics, which choose the sections of a report. */
#pragma once
#include "node/monitor/figures.h"
#include "rest/call.h"

/* NULL past the last section. */
typedef const char *(*MetricName)(size_t section);

/* Sets a bit for each section. No metric, or `_all`, means every one. */
bool metrics_read(const RestCall *call, StrList metrics, MetricName name, uint32_t *sections,
                  Error *err);
/* The sections of index figures that this parameter names. */
bool metrics_read_figures(const RestCall *call, const char *param, FigureChoice *choice,
                          Error *err);

#define FIGURE_PARAMS \
    "level groups fields fielddata_fields completion_fields include_unloaded_segments "
