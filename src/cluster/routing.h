/* Which shard holds a document. */
#pragma once
#include "mapping/mapping.h"

typedef struct Routing {
    int shard_count;
    int partition_size; /* The shards that one routing value is spread over. */
    Str field;          /* Whose value routes a document; empty for none. */
    const Field *mapped_field;
    bool by_series; /* An id begins with the hash that routes it. */
} Routing;

/* Refuses settings that do not go together, or with the mapping. */
bool routing_read(const Settings *settings, const Mapping *mapping, Routing *routing, Error *err);

/* MurmurHash3 over the UTF-16 code units of `value`, which is UTF-8. */
int32_t routing_hash(Str value);
/* `value` may be empty, and then the id decides. */
int routing_shard(Routing routing, Str id, Str value);
int routing_shard_of_series(Routing routing, Str tsid);
/* Sets, by their numbers, the shards that may hold documents with this routing value. */
void routing_mark_shards(Routing routing, Str value, bool *shards);

/* The routing value that a value of the routing field stands for: one for all its spellings. */
bool routing_of_value(Routing routing, const Json *value, Arena *arena, Str *out, Error *err);
/* That of a parsed document, which must have exactly one. */
bool routing_of_document(Routing routing, const Document *document, Arena *arena, Str *out,
                         Error *err);

extern const Setting setting_partition_size, setting_routing_field;
