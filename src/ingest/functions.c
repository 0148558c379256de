#include "ingest/functions.h"

static bool parse_member(IngestDoc *doc, ScriptValue *args, Error *err)
{
    ScriptValue map = args[0], value = script_map_get(doc->values, map, script_str(args[1]));
    args[0] = script_null();
    return json_processor_parse(doc, &value, 0, err) &&
           json_processor_add(doc, map, value, false, err);
}

bool ingest_call_function(void *context, ProcessorFunction function, ScriptValue *args,
                          size_t count, Error *err)
{
    static FieldChange *const changes[] = {
        [PROCESSORS_BYTES] = bytes_change,         [PROCESSORS_LOWERCASE] = lowercase_change,
        [PROCESSORS_UPPERCASE] = uppercase_change, [PROCESSORS_URL_DECODE] = urldecode_change,
        [PROCESSORS_URI_PARTS] = uri_parts_change,
    };
    IngestDoc *doc = context;
    if (!script_host_spend_on(doc->values, args[0], err))
        return false;
    if (function == PROCESSORS_JSON)
        return json_processor_parse(doc, args, 0, err);
    if (function == PROCESSORS_JSON_INTO)
        return parse_member(doc, args, err);
    if (function == PROCESSORS_COMMUNITY_ID)
        return community_id_of(
            doc, args, count > FLOW_PART_COUNT ? args[FLOW_PART_COUNT].integer : 0, args, err);
    return changes[function](NULL, doc, args, err);
}
