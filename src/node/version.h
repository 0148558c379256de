#pragma once
#include "json/writer.h"

/* That of the API which Trawl speaks. */
#define API_VERSION "9.4.0"

/* The member `version`. */
void version_put(JsonWriter *out);
