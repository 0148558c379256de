/* Changes to the indices that some expressions name. But for deleting, each changes all or none.
 * The `indices` that they return are held by `arena`. */
#pragma once
#include "cluster/resolve.h"
#include "node/index/index.h"

typedef struct IndexSelection {
    StrList expressions;
    IndicesOptions options;
} IndexSelection;

typedef struct SettingsUpdate {
    Settings settings; /* From index_settings_parse. */
    bool preserve_existing;
    bool reopen; /* Treats the indices as closed. */
} SettingsUpdate;

/* Once a block or a closing has refused new writes, these wait for those under way. */
bool node_alter_settings(Node *node, IndexSelection selection, const SettingsUpdate *update,
                         Arena *arena, IndexMetaList *indices, Error *err);
bool node_set_closed(Node *node, IndexSelection selection, bool closed, Arena *arena,
                     IndexMetaList *indices, Error *err);
/* With `writers_only`, an alias stands for its write index. */
bool node_alter_mappings(Node *node, IndexSelection selection, const Json *update,
                         bool writers_only, Error *err);
bool node_delete_indices(Node *node, IndexSelection selection, Error *err);
