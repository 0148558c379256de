#include "cluster/store/etcd/position.h"
#include "base/vec.h"

enum { GENERATION_MAX = 1000000 };

void position_note_receipt(Position *position, Str writer, int64_t revision, Arena *arena)
{
    int64_t *known = str_map_get(&position->receipts, writer);
    if (!known) {
        known = arena_new(arena, int64_t);
        str_map_put(arena, &position->receipts, arena_copy_str(arena, writer), known);
    }
    *known = revision;
}

static int64_t receipt_revision(const StrMapEntry *receipt)
{
    return *(const int64_t *)receipt->value;
}

static int64_t last_commit(const Position *position, Str writer)
{
    const int64_t *revision = str_map_get(&position->receipts, writer);
    return revision ? *revision : 0;
}

bool position_follows(const Position *later, const Position *earlier)
{
    if (strcmp(later->epoch.id, earlier->epoch.id) != 0)
        return false;
    int64_t last = 0;
    VEC_FOR_EACH(receipt, &earlier->receipts) {
        if (last_commit(later, receipt->key) < receipt_revision(receipt))
            return false;
        last = MAX(last, receipt_revision(receipt));
    }
    VEC_FOR_EACH(receipt, &later->receipts)
        if (receipt_revision(receipt) <= last &&
            receipt_revision(receipt) != last_commit(earlier, receipt->key))
            return false;
    return true;
}

bool position_supersedes(const Position *later, const Position *earlier)
{
    return later->epoch.generation > earlier->epoch.generation || position_follows(later, earlier);
}

void epoch_write(const Epoch *epoch, JsonWriter *out)
{
    json_put_text(out, "epoch", epoch->id);
    json_put_int(out, "generation", epoch->generation);
}

static bool read_count(const Json *value, int64_t *count)
{
    *count = value && value->type == JSON_INT ? value->integer : -1;
    return *count >= 0;
}

bool epoch_read(const Json *object, Epoch *epoch)
{
    const Json *id = json_get(object, "epoch");
    if (!id || id->text.len != UUID_LEN)
        return false;
    *epoch = (Epoch){0};
    memcpy(epoch->id, id->text.ptr, UUID_LEN);
    return read_count(json_get(object, "generation"), &epoch->generation) &&
           epoch->generation < GENERATION_MAX;
}

void position_write(const Position *position, JsonWriter *out)
{
    json_begin_object(out);
    epoch_write(&position->epoch, out);
    json_put_int(out, "revision", position->revision);
    json_put_object(out, "receipts");
    VEC_FOR_EACH(receipt, &position->receipts) {
        json_key_str(out, receipt->key);
        json_int(out, receipt_revision(receipt));
    }
    json_end_object(out);
    json_end_object(out);
}

bool position_read(const Json *object, Arena *arena, Position *position)
{
    *position = (Position){0};
    const Json *receipts = json_get(object, "receipts");
    if (!receipts || !epoch_read(object, &position->epoch) ||
        !read_count(json_get(object, "revision"), &position->revision))
        return false;
    JSON_FOR_EACH(receipt, receipts) {
        int64_t revision;
        if (!read_count(receipt, &revision))
            return false;
        position_note_receipt(position, receipt->key, revision, arena);
    }
    return true;
}
