/* `preference`: which shards a search reads, and which of their copies. */
#pragma once
#include "node/index/index.h"

typedef enum PreferenceKind {
    PREFER_NONE,
    PREFER_NODES,
    PREFER_ONLY_NODES,
    PREFER_SAME_COPIES, /* As for any other search with this text. */
} PreferenceKind;

/* Zeroed, it prefers nothing. */
typedef struct Preference {
    VEC(int64_t) shards; /* None means all. */
    PreferenceKind kind;
    Str text;
    VEC(Str) nodes; /* The ids of those that it names. */
} Preference;

bool preference_parse(Node *node, Str text, Arena *arena, Preference *preference, Error *err);
bool preference_allows(const Preference *preference, int shard);
bool preference_names(const Preference *preference, Str node);
/* Whether the copies on that node may be read at all. */
bool preference_permits(const Preference *preference, Str node);
