#pragma once
#include "json/writer.h"

/* The member `version`: that of the API which Trawl speaks. */
void rest_put_version(JsonWriter *out);
