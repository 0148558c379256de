#include "fetch/hit_export.h"
#include "json/fragment.h"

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

void transfer_fetched_hit(Transfer *t, HitExporter *exporter, const FetchPlan *plan, const Hit *hit,
                          Str *members)
{
    if (transfer_reads(t) || !plan) {
        transfer_str(t, members);
        transfer_require(t,
                         str_starts_with(*members, STR("\"")) && json_fragment_is_closed(*members));
        return;
    }
    json_rewind(&exporter->json, (JsonMark){0});
    if (transfer_ok(t) &&
        transfer_check(t, task_check(plan->shard->task, t->err) &&
                              hit_write(exporter->writer, plan, hit, &exporter->json, t->err)))
        wire_put_str(t->out, buf_str(&exporter->json.buf));
}
