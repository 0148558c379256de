#include "fetch/hit_export.h"

struct HitExporter {
    HitWriter *writer;
    JsonWriter json;
};

static void free_buf(void *buf)
{
    buf_free(buf);
}

HitExporter *hit_exporter_create(const FetchOptions *options, bool total_as_int, Arena *arena)
{
    HitExporter *exporter = arena_new(arena, HitExporter);
    exporter->writer = hit_writer_create(options, arena);
    hit_writer_set_total_as_int(exporter->writer, total_as_int);
    exporter->json.buf.budget = arena_budget(arena);
    arena_defer(arena, free_buf, &exporter->json.buf);
    return exporter;
}

/* Whether its strings and brackets close, so that it cannot end the object around it. A parser
 * would cost more, and refuse a source at the limit of depth. */
static bool is_self_contained(Str json)
{
    int64_t depth = 0;
    size_t at = 0;
    for (; at < json.len && depth >= 0; at++) {
        char c = json.ptr[at];
        depth += (c == '{' || c == '[') - (c == '}' || c == ']');
        for (at += c == '"'; c == '"' && (at >= json.len || json.ptr[at] != '"'); at++) {
            if (at >= json.len)
                return false;
            at += json.ptr[at] == '\\';
        }
    }
    return depth == 0;
}

void transfer_fetched_hit(Transfer *t, HitExporter *exporter, const FetchPlan *plan, const Hit *hit,
                          Str *members)
{
    if (transfer_reads(t) || !plan) {
        transfer_str(t, members);
        transfer_require(t, str_starts_with(*members, STR("\"")) && is_self_contained(*members));
        return;
    }
    json_rewind(&exporter->json, (JsonMark){0});
    if (transfer_ok(t) &&
        transfer_check(t, task_check(plan->shard->task, t->err) &&
                              hit_write(exporter->writer, plan, hit, &exporter->json, t->err)))
        wire_put_str(t->out, buf_str(&exporter->json.buf));
}
