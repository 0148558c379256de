/* What some processors do to a value, which scripts reach through the class `Processors`. */
#pragma once
#include "ingest/field.h"

/* These take a string, and no config. */
FieldChange bytes_change, lowercase_change, uppercase_change, urldecode_change, uri_parts_change;

/* `allowed` holds JsonLeniency bits. Anything but a string is read as its text. */
bool json_processor_parse(IngestDoc *doc, ScriptValue *value, unsigned allowed, Error *err);
/* Adds the members of `parsed` to a map. Objects that both have are replaced unless it `merges`. */
bool json_processor_add(IngestDoc *doc, ScriptValue map, ScriptValue parsed, bool merges,
                        Error *err);

typedef enum FlowPart {
    FLOW_SOURCE_IP,
    FLOW_DESTINATION_IP,
    FLOW_IANA_NUMBER,
    FLOW_TRANSPORT,
    FLOW_SOURCE_PORT,
    FLOW_DESTINATION_PORT,
    FLOW_ICMP_TYPE,
    FLOW_ICMP_CODE,
    FLOW_PART_COUNT,
} FlowPart;

/* The addresses are strings. Any other part may be null. */
bool community_id_of(IngestDoc *doc, const ScriptValue parts[FLOW_PART_COUNT], int64_t seed,
                     ScriptValue *id, Error *err);

/* Its context is an IngestDoc. */
ProcessorCall ingest_call_function;
