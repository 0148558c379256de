#include "connector/sync/failures.h"
#include "base/clock.h"
#include "codec/date/format.h"
#include "connector/sync/notes.h"
#include "node/write/bulk.h"

static const char *const stage_names[] = {"list", "read", "pipeline", "index"};

static NoteKind note_of(const SyncPlan *plan)
{
    return plan->type == SYNC_ACCESS_CONTROL ? NOTE_IDENTITY_FAILURES : NOTE_FAILURES;
}

bool sync_failures_load(Failures *failures, Node *node, const SyncPlan *plan, Arena *arena,
                        Error *err)
{
    *failures = (Failures){.arena = arena};
    const Json *list;
    if (!note_read(node, plan->connector_id, note_of(plan), arena, &list, err))
        return false;
    const Json *results = json_get(list, "results");
    if (results)
        JSON_FOR_EACH(failure, results) {
            const Json *id = json_get(failure, "id");
            if (id)
                str_map_put(arena, &failures->earlier, id->text, (void *)&failure->text);
        }
    return true;
}

static Str at_most(Str text, size_t len)
{
    return str_slice(text, 0, MIN(text.len, len));
}

void sync_failures_add(Failures *failures, Str job_id, Str id, FailureStage stage, Str reason)
{
    if (failures->now.len == FAILURES_LISTED_MAX) {
        failures->unlisted++;
        return;
    }
    id = at_most(id, ID_BYTES_MAX);
    if (str_map_get(&failures->now, id))
        return;
    Arena *arena = failures->arena;
    Buf time = {0};
    date_print(&date_format_default, NULL, (Instant){.millis = clock_epoch_millis()}, &time);
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_string(&out, "id", id);
    json_put_string(&out, "reason", at_most(reason, (size_t)2 * ERROR_TEXT_MAX));
    json_put_text(&out, "stage", stage_names[stage]);
    json_put_string(&out, "job_id", job_id);
    json_put_string(&out, "failed_at", buf_str(&time));
    json_end_object(&out);
    buf_free(&time);
    Str text = buf_move_to_arena(&out.buf, arena);
    str_map_put(arena, &failures->now, arena_copy_str(arena, id),
                arena_copy(arena, &text, sizeof text));
}

bool sync_failures_store(Failures *failures, Node *node, const SyncPlan *plan, bool complete,
                         Error *err)
{
    if (failures->now.len == 0 && (!complete || failures->earlier.len == 0))
        return true;
    if (!complete)
        VEC_FOR_EACH(entry, &failures->earlier)
            if (failures->now.len < FAILURES_LISTED_MAX && !str_map_get(&failures->now, entry->key))
                str_map_put(failures->arena, &failures->now, entry->key, entry->value);
    JsonWriter out = {0};
    if (failures->now.len) {
        json_begin_object(&out);
        json_put_int(&out, "unlisted", failures->unlisted);
        json_put_array(&out, "results");
        VEC_FOR_EACH(entry, &failures->now)
            json_raw(&out, *(const Str *)entry->value);
        json_end_array(&out);
        json_end_object(&out);
    }
    bool ok = note_write(node, plan->connector_id, note_of(plan), buf_str(&out.buf), err);
    buf_free(&out.buf);
    return ok;
}

bool sync_failures_read(Node *node, Str connector_id, Arena *arena, FailureList *all, Error *err)
{
    *all = (FailureList){0};
    for (NoteKind kind = NOTE_FAILURES; kind <= NOTE_IDENTITY_FAILURES; kind++) {
        const Json *list;
        if (!note_read(node, connector_id, kind, arena, &list, err))
            return false;
        const Json *results = json_get(list, "results"), *more = json_get(list, "unlisted");
        all->unlisted += more && more->type == JSON_INT ? more->integer : 0;
        if (results)
            JSON_FOR_EACH(failure, results)
                vec_push(arena, all, failure);
    }
    return true;
}
