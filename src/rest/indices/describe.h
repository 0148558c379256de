/* The parts of an index's description, which several APIs show. */
#pragma once
#include "rest/call.h"

typedef struct SettingsView {
    bool flat;
    bool with_defaults;
    bool human;
    StrList names; /* Patterns; empty for all. */
} SettingsView;

bool settings_view_read(const RestCall *call, SettingsView *view, Error *err);
/* The members `settings` and `defaults`. */
void settings_view_put(const SettingsView *view, const IndexMeta *meta, Arena *arena,
                       JsonWriter *out);
