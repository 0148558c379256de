#include "fetch/late_hits.h"

/* Hits before this point are fetched at once, so that their failures have their true status. */
enum { EAGER_BYTES = 256 << 10 };

typedef struct Gap {
    size_t offset;
    const FetchOptions *options;
    const FetchPlan *plan;
    Hit hit;
} Gap;

struct LateHits {
    Arena *arena;
    bool total_as_int;
    VEC(Gap) gaps;
    size_t next_gap, copied;
};

LateHits *late_hits_create(bool total_as_int, Arena *arena)
{
    LateHits *late = arena_new(arena, LateHits);
    *late = (LateHits){.arena = arena, .total_as_int = total_as_int};
    return late;
}

bool late_hits_are_due(const JsonWriter *text)
{
    return text->buf.len >= EAGER_BYTES;
}

void late_hits_add(LateHits *late, const FetchOptions *options, const FetchPlan *plan,
                   const Hit *hit, size_t value_count, JsonWriter *text)
{
    json_begin_object(text);
    Gap gap = {text->buf.len, options, plan, hit_copy(hit, value_count, late->arena)};
    vec_push(late->arena, &late->gaps, gap);
    json_end_object(text);
}

static bool fill(LateHits *late, const Gap *gap, JsonWriter *out, Error *err)
{
    HitWriter **writer = arena_local(late->arena, gap->options, sizeof(HitWriter *));
    if (!*writer) {
        *writer = hit_writer_create(gap->options, late->arena);
        hit_writer_set_total_as_int(*writer, late->total_as_int);
    }
    out->needs_comma = false;
    return task_check(gap->plan->shard->task, err) &&
           hit_write(*writer, gap->plan, &gap->hit, out, err);
}

bool late_hits_write(LateHits *late, Str text, JsonWriter *out, size_t limit, bool *done,
                     Error *err)
{
    while (late->copied < text.len && out->buf.len < limit) {
        const Gap *gap = late->next_gap < late->gaps.len ? &late->gaps.items[late->next_gap] : NULL;
        size_t len = MIN((gap ? gap->offset : text.len) - late->copied, limit - out->buf.len);
        buf_append(&out->buf, text.ptr + late->copied, len);
        late->copied += len;
        if (len)
            continue;
        if (!fill(late, gap, out, err))
            return false;
        late->next_gap++;
    }
    out->needs_comma = true;
    *done = late->copied == text.len;
    return true;
}
