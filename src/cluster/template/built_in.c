#include "cluster/template/built_in.h"
#include <pthread.h>
#include <stdlib.h>

#define QUOTED(...) #__VA_ARGS__

/* clang-format off */
#define STREAM_TEMPLATE(type)                                                                     \
    "{\"index_patterns\":[\"" type "-*-*\"],\"priority\":100,"                                    \
    "\"composed_of\":[\"data-streams@mappings\",\"" type "@mappings\",\"" type "@custom\"],"      \
    "\"ignore_missing_component_templates\":[\"" type "@custom\"],"                               \
    QUOTED("data_stream":{"hidden":false,"allow_custom_routing":false},)                          \
    QUOTED("allow_auto_create":true,"_meta":{"managed":true}) "}"

#define TYPE_COMPONENT(type, settings)                                                            \
    "{\"template\":{\"settings\":{" settings "},\"mappings\":{\"properties\":{"                   \
    "\"data_stream\":{\"properties\":{\"type\":{\"type\":\"constant_keyword\",\"value\":\"" type  \
    "\"}}}}}},\"_meta\":{\"managed\":true}}"

static const struct {
    DefinitionKind kind;
    const char *name, *body;
} rows[] = {
    {DEFINITION_COMPONENT_TEMPLATE, "data-streams@mappings", QUOTED({
        "template": {
            "lifecycle": {"enabled": true},
            "mappings": {
                "date_detection": false,
                "dynamic_templates": [
                    {"message_as_text": {"match": "message", "match_mapping_type": "string",
                                         "mapping": {"type": "match_only_text"}}},
                    {"strings_as_keyword": {"match_mapping_type": "string",
                                            "mapping": {"type": "keyword", "ignore_above": 1024}}}],
                "properties": {
                    "@timestamp": {"type": "date", "ignore_malformed": false},
                    "data_stream": {"properties": {"dataset": {"type": "constant_keyword"},
                                                   "namespace": {"type": "constant_keyword"}}}}}},
        "_meta": {"managed": true}})},
    {DEFINITION_COMPONENT_TEMPLATE, "logs@mappings",
     TYPE_COMPONENT("logs", QUOTED("index.mapping.ignore_malformed": "true"))},
    {DEFINITION_COMPONENT_TEMPLATE, "metrics@mappings",
     TYPE_COMPONENT("metrics", QUOTED("index.mapping.total_fields.limit": "10000"))},
    {DEFINITION_INDEX_TEMPLATE, "logs", STREAM_TEMPLATE("logs")},
    {DEFINITION_INDEX_TEMPLATE, "metrics", STREAM_TEMPLATE("metrics")},
};
/* clang-format on */

static Definitions *kinds[DEFINITION_KIND_COUNT];

static void load(void)
{
    Error err;
    for (size_t kind = 0; kind < DEFINITION_KIND_COUNT; kind++)
        kinds[kind] = definitions_with(NULL, STR_NONE, STR_NONE, &err);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        Definitions *before = kinds[rows[i].kind];
        kinds[rows[i].kind] =
            definitions_with(before, str_from(rows[i].name), str_from(rows[i].body), &err);
        if (!kinds[rows[i].kind])
            abort();
        definitions_release(before);
    }
}

const Definitions *built_in_templates(DefinitionKind kind)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return kinds[kind];
}
