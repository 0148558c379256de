/* The input as a mapping, which must read back the same, and as a document, which must need no more
 * than one update. */
#include "mapping/document.h"
#include <stdlib.h>

static const char definition[] =
    "{\"properties\":{\"t\":{\"type\":\"text\",\"copy_to\":[\"o.k\",\"n\"]},\"l\":{\"type\":"
    "\"long\"},\"f\":{\"type\":\"float\",\"null_value\":1},"
    "\"d\":{\"type\":\"date_nanos\"},\"i\":{\"type\":\"ip\"},\"o.k\":{\"type\":\"keyword\","
    "\"ignore_above\":3},"
    "\"x\":{\"enabled\":false},\"g\":{\"type\":\"geo_point\"},\"r\":{\"type\":\"long_range\"},"
    "\"m\":{\"type\":\"flattened\"},\"c\":{\"type\":\"constant_keyword\"},"
    "\"s\":{\"type\":\"object\",\"subobjects\":false}},\"dynamic_templates\":["
    "{\"a\":{\"match\":\"a*\",\"mapping\":{\"copy_to\":\"b.{name}\"}}},"
    "{\"e\":{\"match\":\"e*\",\"mapping\":{}}}]}";

static Mapping *merge_or_abort(Arena *arena, const Mapping *base, Str update)
{
    Error err;
    const Json *json = json_parse(arena, update, &err);
    Mapping *mapping = json ? mapping_merge(base, json, NULL, &err) : NULL;
    if (!mapping)
        abort();
    return mapping;
}

static void try_as_mapping(Arena *arena, const Mapping *base, Str text)
{
    Error err;
    const Json *json = json_parse(arena, text, &err);
    Mapping *mapping = json ? mapping_merge(base, json, NULL, &err) : NULL;
    if (!mapping)
        return;
    Mapping *again = merge_or_abort(arena, NULL, mapping_json(mapping));
    if (!str_equals(mapping_json(again), mapping_json(mapping)))
        abort();
    mapping_release(again);
    mapping_release(mapping);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_create(NULL);
    Document document = {
        .source = {memcpy(arena_alloc(arena, size + JSON_PADDING), data, size), size}};
    Mapping *mapping = merge_or_abort(arena, NULL, str_from(definition));
    try_as_mapping(arena, mapping, document.source);
    Str update;
    Error err;
    if (document_parse(mapping, arena, &document, &update, &err) == PARSE_NEEDS_MAPPING) {
        Mapping *updated = merge_or_abort(arena, mapping, update);
        if (document_parse(updated, arena, &document, &update, &err) != PARSE_DONE)
            abort();
        mapping_release(updated);
    }
    mapping_release(mapping);
    arena_free(arena);
    return 0;
}
