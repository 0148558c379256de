/* `index.mode: time_series`, and the `@timestamp` that it and every data stream require. */
#pragma once
#include "mapping/mapping.h"

bool settings_are_time_series(const Settings *settings);
/* Refuses time-series settings that are malformed or do not go with the others. */
bool series_settings_check(const Settings *settings, Arena *arena, Error *err);
/* Refuses a time series that nothing routes. A fault of its mapping is the likelier cause, so this
 * comes after those. */
bool series_settings_check_routing(const Settings *settings, Error *err);
/* Refuses an `end_time` that moves back. */
bool series_settings_check_update(const Settings *before, const Settings *after, Error *err);

bool mapping_is_time_series(const Mapping *mapping);
/* NULL unless every document must have exactly one: in a time series, and where the mapping enables
 * `_data_stream_timestamp`. Either maps the field as a date unless it is mapped already. */
const Field *mapping_timestamp(const Mapping *mapping);
/* The milliseconds that a time series accepts, both ends included. */
KeyRange mapping_time_bounds(const Mapping *mapping);
/* Whether two parsed points have the same values. */
bool series_points_equal(const Document *a, const Document *b);
/* Refuses an `action`, such as "update", if the mapping of `index` is that of a time series. */
bool series_forbid(const Mapping *mapping, Str index, const char *action, Error *err);
/* Refuses routing that an alias or the mapping asks for, if the index is a time series. */
bool series_forbid_fixed_routing(const Mapping *mapping, Error *err);

/* `index.dimensions` is the server's to set. It lets an index go without `index.routing_path`, and
 * all of a point's dimensions then route it. */
extern const Setting setting_index_mode, setting_routing_path, setting_index_dimensions,
    setting_start_time, setting_end_time, setting_look_ahead_time, setting_look_back_time,
    setting_dimension_limit, setting_source_mode;
