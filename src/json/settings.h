/* Settings to and from JSON. */
#pragma once
#include "base/settings.h"
#include "json/writer.h"

/* Adds the leaves of `object` under their dotted names. */
bool json_read_settings(const Json *object, Arena *arena, Settings *settings, Error *err);
/* One object whose values are strings or lists of them, with dotted keys if `flat`. */
void json_settings(JsonWriter *out, const Settings *settings, bool flat);
