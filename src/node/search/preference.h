/* `preference`. Each shard has one copy, so only a choice of shards or of nodes has an effect. */
#pragma once
#include "node/index.h"

typedef struct Preference {
    VEC(int64_t) shards; /* None means all. */
} Preference;

bool preference_parse(const Node *node, Str text, Arena *arena, Preference *preference, Error *err);
bool preference_allows(const Preference *preference, int shard);
