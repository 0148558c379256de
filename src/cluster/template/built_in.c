#include "cluster/template/built_in.h"
#include <pthread.h>
#include <stdlib.h>

#define QUOTED(...) #__VA_ARGS__

/* clang-format off */
#define STREAM_TEMPLATE(type)                                                                     \
    "{\"index_patterns\":[\"" type "-*-*\"],\"priority\":100,"                                    \
    "\"composed_of\":[\"data-streams@mappings\",\"" type "@mappings\",\"" type "@settings\","     \
    "\"" type "@custom\",\"ecs@mappings\"],"                                                      \
    "\"ignore_missing_component_templates\":[\"" type "@custom\"],"                               \
    QUOTED("data_stream":{"hidden":false,"allow_custom_routing":false},)                          \
    QUOTED("allow_auto_create":true,"_meta":{"managed":true}) "}"

#define COMPONENT(name, template)                                                                 \
    {DEFINITION_COMPONENT_TEMPLATE, name, "{\"template\":" template ",\"_meta\":{\"managed\":true}}"}

#define OF_TYPE(type)                                                                             \
    "{\"mappings\":{\"properties\":{\"data_stream\":{\"properties\":{"                            \
    "\"type\":{\"type\":\"constant_keyword\",\"value\":\"" type "\"}}}}}}"

static const struct {
    DefinitionKind kind;
    const char *name, *body;
} rows[] = {
    COMPONENT("data-streams@mappings", QUOTED({
        "lifecycle": {"enabled": true},
        "mappings": {
            "date_detection": false,
            "properties": {
                "@timestamp": {"type": "date", "ignore_malformed": false},
                "data_stream": {"properties": {"dataset": {"type": "constant_keyword"},
                                               "namespace": {"type": "constant_keyword"}}}}}})),
    /* Types by the naming conventions of the Elastic Common Schema, which shippers follow. A rule
     * that guesses from a name never refuses a value. */
    COMPONENT("ecs@mappings", QUOTED({"mappings": {"dynamic_templates": [
        {"messages": {"match": "message", "match_mapping_type": "string",
                      "mapping": {"type": "match_only_text"}}},
        {"originals": {"path_match": "event.original", "match_mapping_type": "string",
                       "mapping": {"type": "keyword", "index": false, "doc_values": false}}},
        {"addresses": {"match": ["ip", "*_ip"], "match_mapping_type": "string",
                       "mapping": {"type": "ip", "ignore_malformed": true}}},
        {"places": {"path_match": "*.geo.location",
                    "mapping": {"type": "geo_point", "ignore_malformed": true}}},
        {"times": {"path_match": ["created", "ingested", "*_timestamp", "*.timestamp", "*.created",
                                  "*.ingested", "*.accessed", "*.installed", "*.start", "*.end",
                                  "*.ctime", "*.mtime", "*.not_before", "*.not_after"],
                   "unmatch_mapping_type": "object",
                   "mapping": {"type": "date", "ignore_malformed": true}}},
        {"long_strings": {"path_match": ["*url.full", "*url.original", "*url.path", "*command_line",
                                         "*stack_trace", "*.body.content"],
                          "match_mapping_type": "string",
                          "mapping": {"type": "wildcard", "ignore_above": 8191,
                                      "fields": {"text": {"type": "match_only_text"}}}}},
        {"strings_as_keyword": {"match_mapping_type": "string",
                                "mapping": {"type": "keyword", "ignore_above": 1024}}}]}})),
    COMPONENT("logs@mappings", OF_TYPE("logs")),
    COMPONENT("logs@settings", QUOTED({"settings": {
        "index.mapping.ignore_malformed": "true",
        "index.mapping.total_fields.ignore_dynamic_beyond_limit": "true"}})),
    COMPONENT("metrics@mappings", OF_TYPE("metrics")),
    COMPONENT("metrics@settings", QUOTED({"settings": {"index.mapping.total_fields.limit": "10000"}})),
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
