#include "connector/sync/progress.h"
#include <inttypes.h>
#include <stddef.h>

static const struct {
    const char *name;
    size_t offset;
} members[] = {
    {"added", offsetof(Checkpoint, counts.added)},
    {"changed", offsetof(Checkpoint, counts.changed)},
    {"deleted", offsetof(Checkpoint, counts.deleted)},
    {"failed", offsetof(Checkpoint, counts.failed)},
    {"bytes", offsetof(Checkpoint, counts.bytes)},
    {"owned", offsetof(Checkpoint, owned)},
    {"settled", offsetof(Checkpoint, settled.count)},
    {"settled_ids", offsetof(Checkpoint, settled.id_sum)},
};

Str checkpoint_encode(const Checkpoint *checkpoint, Arena *arena)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_put_int(&out, members[i].name,
                     *(const int64_t *)((const char *)checkpoint + members[i].offset));
    json_end_object(&out);
    return buf_move_to_arena(&out.buf, arena);
}

bool checkpoint_decode(Str text, Arena *arena, Checkpoint *checkpoint)
{
    Error ignored;
    const Json *json = text.len ? json_parse(arena, text, &ignored) : NULL;
    Checkpoint read = {0};
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        const Json *member = json_get(json, members[i].name);
        if (!member || member->type != JSON_INT)
            return false;
        *(int64_t *)((char *)&read + members[i].offset) = member->integer;
    }
    *checkpoint = read;
    return true;
}

SyncCounts counts_combine(const SyncCounts *earlier, const SyncCounts *now, bool ended)
{
    int64_t written_earlier = earlier->added + earlier->changed;
    int64_t met_again = MIN(now->skipped, written_earlier);
    int64_t written = now->added + now->changed + (ended ? met_again : written_earlier);
    SyncCounts counts = *now;
    counts.added = MIN(earlier->added + now->added, written);
    counts.changed = written - counts.added;
    counts.skipped -= met_again;
    counts.deleted += earlier->deleted;
    counts.bytes += earlier->bytes;
    return counts;
}

static Str terms_text(uint64_t terms, Arena *arena)
{
    return arena_format(arena, "%016" PRIx64, terms);
}

Str cursor_wrap(Str cursor, uint64_t terms, Arena *arena)
{
    return arena_format(arena, "{\"terms\":\"%s\",\"source\":%.*s}", terms_text(terms, arena).ptr,
                        STR_ARG(cursor));
}

Str cursor_unwrap(Str wrapped, uint64_t terms, Arena *arena)
{
    Error ignored;
    const Json *json = wrapped.len ? json_parse(arena, wrapped, &ignored) : NULL;
    const Json *given = json_get(json, "terms"), *cursor = json_get(json, "source");
    if (!given || !cursor || !str_equals(given->text, terms_text(terms, arena)))
        return STR_NONE;
    JsonWriter out = {0};
    json_value(&out, cursor);
    return buf_move_to_arena(&out.buf, arena);
}
