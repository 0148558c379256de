#include "node/search/lookups.h"
#include "node/read/get.h"
#include "security/warrant.h"

static bool fetch(Getter *getter, Lookup *lookup, Str index, Task *task, Arena *arena, Error *err)
{
    size_t known = lookup->sources.len;
    StrMapEntry *entry = str_map_entry(arena, &lookup->sources, index);
    if (lookup->sources.len == known)
        return true;
    GetRequest request = {.index = index,
                          .id = lookup->id,
                          .routing = lookup->routing,
                          .flags = GET_REALTIME | GET_SOURCE};
    StoredDoc doc;
    if (!task_check(task, err) || !getter_read(getter, &request, &doc, err))
        return false;
    if (doc.state.presence != DOC_LIVE || doc.source.len == 0)
        return true;
    entry->value = (void *)json_parse(arena, doc.source, err);
    return entry->value != NULL;
}

bool lookups_fetch(Node *node, const LookupList *lookups, const Snapshot *snapshot, Task *task,
                   Arena *arena, Error *err)
{
    if (lookups->len == 0)
        return true;
    Arena *scratch = arena_create_child(arena);
    Getter *getter = getter_create(node, scratch);
    bool ok = true;
    for (size_t i = 0; ok && i < lookups->len; i++) {
        Lookup *lookup = lookups->items[i];
        if (lookup->index.len)
            ok = fetch(getter, lookup, lookup->index, task, arena, err);
        /* The search may have reached these through an alias. */
        Warrant outer = warrant_trust_names();
        for (size_t shard = 0; ok && !lookup->index.len && shard < snapshot->len; shard++)
            ok = fetch(getter, lookup, snapshot->items[shard].index_name, task, arena, err);
        warrant_swap(outer);
    }
    arena_free(scratch);
    return ok;
}
