#include "node/version.h"

void version_put(JsonWriter *out)
{
    json_put_object(out, "version");
    json_put_text(out, "number", API_VERSION);
    json_put_text(out, "build_flavor", "default");
    json_put_text(out, "build_type", "trawl");
    json_put_bool(out, "build_snapshot", false);
    json_put_text(out, "minimum_wire_compatibility_version", "8.19.0");
    json_put_text(out, "minimum_index_compatibility_version", "8.0.0");
    json_end_object(out);
}
