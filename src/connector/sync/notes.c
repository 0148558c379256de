#include "connector/sync/notes.h"
#include "base/hash.h"
#include "node/admin/create.h"
#include "node/read/get.h"
#include "node/write/bulk.h"
#include "security/warrant.h"
#include <inttypes.h>

#define NOTES_INDEX STR(".connector-notes")

/* A connector's id may be too long for a document's. */
static Str note_id(Str connector_id, NoteKind kind, Arena *arena)
{
    Hash128 hash = hash_bytes_wide(connector_id.ptr, connector_id.len, kind);
    return arena_format(arena, "%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
}

bool note_read(Node *node, Str connector_id, NoteKind kind, Arena *arena, const Json **note,
               Error *err)
{
    Arena *scratch = arena_create_child(arena);
    GetRequest request = {.index = NOTES_INDEX,
                          .id = note_id(connector_id, kind, scratch),
                          .flags = GET_REALTIME | GET_SOURCE};
    StoredDoc doc = {0};
    Warrant outer = warrant_suspend();
    bool ok = getter_read(getter_create(node, scratch), &request, &doc, err) ||
              err->kind == ERR_INDEX_NOT_FOUND;
    warrant_swap(outer);
    *note = NULL;
    if (ok && doc.state.presence == DOC_LIVE)
        ok = (*note = json_parse(arena, doc.source, err)) != NULL;
    arena_free(scratch);
    return ok;
}

bool note_write(Node *node, Str connector_id, NoteKind kind, Str body, Error *err)
{
    /* On no budget and never cancelled: a sync that ends that way still has failures to tell. */
    Task task;
    task_begin(&task, NULL, INT64_MAX);
    BulkItem item = {.action = body.len ? ACTION_INDEX : ACTION_DELETE,
                     .index = NOTES_INDEX,
                     .id = note_id(connector_id, kind, task.arena),
                     .body = body};
    Warrant outer = warrant_suspend();
    bool ok = !body.len ||
              node_ensure_own_index(node, NOTES_INDEX, "{\"dynamic\":false}", task.arena, err);
    if (ok)
        bulk_execute(node, &(Bulk){.items = &item, .len = 1}, &task);
    warrant_swap(outer);
    if (item.error && item.error->kind != ERR_INDEX_NOT_FOUND)
        ok = item_error_unpack(item.error, err);
    task_end(&task);
    return ok;
}

bool notes_forget(Node *node, Str connector_id, Error *err)
{
    for (NoteKind kind = 0; kind < NOTE_KINDS; kind++)
        if (!note_write(node, connector_id, kind, STR_NONE, err))
            return false;
    return true;
}
