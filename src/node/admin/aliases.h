/* Changing aliases. */
#pragma once
#include "cluster/resolve.h"
#include "node/index/index.h"

typedef enum AliasVerb { ALIAS_ADD, ALIAS_REMOVE, ALIAS_REMOVE_INDEX } AliasVerb;

/* An index or a data stream. */
typedef struct AliasHolder {
    Str name;
    const Aliases *aliases;
} AliasHolder;

typedef VEC(AliasHolder) AliasHolders;

typedef struct AliasAction {
    AliasVerb verb;
    StrList indices; /* Expressions. */
    StrList names;   /* Patterns, for a removal. */
    Alias options;   /* Its name is not used. */
    bool must_exist;

    /* The outcome. */
    AliasHolders resolved;
    bool found_nothing;
} AliasAction;

typedef VEC(AliasAction) AliasActions;

/* Does all or nothing, even across a crash. The outcomes are held by `arena`. */
bool node_update_aliases(Node *node, AliasActions *actions, Arena *arena, Error *err);
/* Returns false. */
bool error_aliases_missing(Error *err, StrList names);
