#include "connector/sync/drops.h"
#include "base/compare.h"
#include "codec/base64.h"
#include "connector/sync/notes.h"
#include <stdlib.h>

static Str bytes_of(const Fingerprints *list)
{
    return (Str){(const char *)list->items, list->len * sizeof *list->items};
}

bool drops_load(Drops *drops, Node *node, const SyncPlan *plan, Arena *arena, Error *err)
{
    *drops = (Drops){.arena = arena};
    if (plan->type == SYNC_ACCESS_CONTROL)
        return true;
    Arena *scratch = arena_create_child(arena);
    const Json *note;
    bool ok = note_read(node, plan->connector_id, NOTE_DROPS, scratch, &note, err);
    const Json *text = ok ? json_get(note, "fingerprints") : NULL;
    Str bytes;
    Error damage;
    if (text && base64_parse(text->text, scratch, &bytes, &damage) && bytes.len) {
        drops->earlier.items = arena_copy(arena, bytes.ptr, bytes.len);
        drops->earlier.len = bytes.len / sizeof(uint64_t);
    }
    arena_free(scratch);
    return ok;
}

static bool holds(const uint64_t *sorted, size_t len, uint64_t fingerprint)
{
    return len && bsearch(&fingerprint, sorted, len, sizeof *sorted, compare_u64);
}

bool drops_had(const Drops *drops, uint64_t fingerprint)
{
    return holds(drops->earlier.items, drops->earlier.len, fingerprint);
}

void drops_add(Drops *drops, uint64_t fingerprint)
{
    if (fingerprint && drops->now.len < DROPS_MAX)
        vec_push(drops->arena, &drops->now, fingerprint);
}

static void sort(Fingerprints *list)
{
    if (list->len)
        qsort(list->items, list->len, sizeof *list->items, compare_u64);
}

bool drops_store(Drops *drops, Node *node, const SyncPlan *plan, bool saw_all, Error *err)
{
    if (plan->type == SYNC_ACCESS_CONTROL)
        return true;
    Fingerprints *now = &drops->now;
    sort(now);
    if (!saw_all) {
        size_t seen = now->len;
        VEC_FOR_EACH(earlier, &drops->earlier)
            if (!holds(now->items, seen, *earlier))
                drops_add(drops, *earlier);
        sort(now);
    }
    if (str_equals(bytes_of(now), bytes_of(&drops->earlier)))
        return true;
    Buf body = {0};
    if (now->len) {
        buf_append_str(&body, STR("{\"fingerprints\":\""));
        base64_print(bytes_of(now), &body);
        buf_append_str(&body, STR("\"}"));
    }
    bool ok = note_write(node, plan->connector_id, NOTE_DROPS, buf_str(&body), err);
    buf_free(&body);
    return ok;
}
