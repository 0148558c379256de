#include "support/sync_world.h"
#include "connector/sync/failures.h"
#include "node/admin/create.h"
#include "node/admin/pipelines.h"
#include "node/read/get.h"
#include "node/settings.h"
#include "node/write/bulk.h"
#include "json/compose.h"

SyncWorld world;
static char *folder;

int sync_world_start(void **state UNUSED)
{
    Settings settings = {0};
    world.arena = arena_create(NULL);
    folder = temp_folder_create();
    settings_put(world.arena, &settings, str_from(setting_path_data.name), str_from(folder));
    world.node = node_start(&settings, &world.err);
    return !world.node;
}

int sync_world_stop(void **state UNUSED)
{
    arena_free(world.arena);
    node_stop(world.node);
    temp_folder_remove(folder);
    return 0;
}

const Json *world_json(const char *text)
{
    Error err;
    const Json *json = json_parse(world.arena, str_from(text), &err);
    assert_ok(json, err);
    return json;
}

static bool take_report(void *context UNUSED, const SyncCounts *counts, Str checkpoint, Error *err)
{
    world.checkpoint = arena_copy_str(world.arena, checkpoint);
    if (world.on_report)
        world.on_report();
    return world.stops_at_written == 0 ||
           counts->added + counts->changed < world.stops_at_written ||
           error_set(err, ERR_CANCELLED, "the job was cancelled");
}

void sync_world_reset(void)
{
    static int serial;
    Str name = arena_format(world.arena, "c%d", ++serial);
    IndexRecipe recipe = {.mappings = world_json("{\"properties\":{\"n\":{\"type\":\"long\"}}}")};
    settings_put(world.arena, &recipe.settings, STR("index.number_of_shards"),
                 serial % 2 ? STR("1") : STR("2"));
    assert_ok(node_create_index(world.node, name, &recipe, world.arena, &world.err), world.err);
    world.plan = (SyncPlan){.connector_id = name,
                            .job_id = STR("job"),
                            .index = name,
                            .source = &memory_source_type,
                            .values = world_json("{}"),
                            .report = take_report};
    world.stops_at_written = 0;
    world.on_report = NULL;
    memory_source = (MemorySource){.batch_items = 8};
    for (int i = 0; i < MEMORY_ROWS; i++)
        memory_source.rows[i] = (MemoryRow){.exists = true, .readers = 3, .modified_millis = 1000};
}

void world_put_pipeline(const char *name, const char *body)
{
    Error err;
    Arena *arena = arena_create(NULL);
    const Json *json = json_parse(arena, str_from(body), &err);
    assert_ok(json && node_put_pipeline(world.node, str_from(name), json, NULL, arena, &err), err);
    arena_free(arena);
}

void world_write(int row, const char *body)
{
    Task task;
    Buf padded = {0};
    task_begin(&task, NULL, INT64_MAX);
    buf_append_str(&padded, str_from(body));
    BulkItem item = {.action = body ? ACTION_INDEX : ACTION_DELETE,
                     .index = world.plan.index,
                     .id = arena_format(task.arena, "d%d", row),
                     .body = buf_str(&padded)};
    bulk_execute(world.node, &(Bulk){.items = &item, .len = 1}, &task);
    assert_null(item.error);
    buf_free(&padded);
    task_end(&task);
}

const Json *world_get(Str index, Str id, int64_t *seq_no)
{
    Error err;
    StoredDoc doc;
    Arena *scratch = arena_create(NULL);
    GetRequest request = {.index = index, .id = id, .flags = GET_REALTIME | GET_SOURCE};
    assert_ok(getter_read(getter_create(world.node, scratch), &request, &doc, &err), err);
    const Json *source =
        doc.state.presence == DOC_LIVE ? json_parse(world.arena, doc.source, &err) : NULL;
    if (seq_no)
        *seq_no = source ? doc.state.stamp.seq_no : -1;
    arena_free(scratch);
    return source;
}

const Json *world_row(int row, int64_t *seq_no)
{
    return world_get(world.plan.index, arena_format(world.arena, "d%d", row), seq_no);
}

const Json *world_failures(void)
{
    Error err;
    JsonWriter out = {0};
    FailureList list;
    assert_ok(sync_failures_read(world.node, world.plan.connector_id, world.arena, &list, &err),
              err);
    json_begin_array(&out);
    VEC_FOR_EACH(failure, &list)
        json_value(&out, *failure);
    json_end_array(&out);
    return json_from_writer(world.arena, &out, &err);
}

bool world_sync(SyncType type)
{
    Task task;
    task_begin(&task, NULL, INT64_MAX);
    world.plan.type = type;
    memory_source.reads = 0;
    bool ok = sync_run(world.node, &world.plan, &task, &world.outcome, &world.err);
    if (world.outcome.cursor.ptr)
        world.plan.cursor = arena_copy_str(world.arena, world.outcome.cursor);
    task_end(&task);
    return ok;
}
