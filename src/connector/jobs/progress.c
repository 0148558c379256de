#include "connector/jobs/progress.h"
#include "base/clock.h"
#include "base/wait.h"
#include "connector/jobs/attempt.h"
#include "node/stopping.h"
#include "node/tasks/across.h"

enum { ANSWER_MILLIS = 1000, CHECK_MILLIS = 200 };

static Str runner_of(const Json *job)
{
    return job_is_running(job) ? json_text_of(record_internal(job, "node")) : STR_NONE;
}

/* Of Json, by job id. */
static StrMap gather_counters(Node *node, JobList jobs, Arena *arena)
{
    StrMap ids = {0}, counters = {0};
    VEC_FOR_EACH(job, &jobs)
        if (runner_of(*job).ptr)
            str_map_entry(arena, &ids, runner_of(*job));
    if (ids.len == 0)
        return counters;
    NodeTasks *nodes = arena_array(arena, NodeTasks, ids.len);
    for (size_t i = 0; i < ids.len; i++)
        nodes[i].node = ids.items[i].key;
    Str action = STR(SYNC_TASK_ACTION);
    TaskQuery query = {.selector = {.actions = {&action, 1}, .detailed = true}};
    Task brief;
    node_begin_task(node, &brief);
    brief.deadline_nanos = clock_nanos() + (int64_t)ANSWER_MILLIS * NANOS_PER_MILLI;
    tasks_query(node, &query, nodes, ids.len, &brief, arena);
    task_end(&brief);
    Error ignored;
    for (size_t i = 0; i < ids.len; i++)
        VEC_FOR_EACH(task, &nodes[i].tasks)
            str_map_put(arena, &counters, task->description,
                        (void *)json_parse(arena, task->status, &ignored));
    return counters;
}

void jobs_write(Node *node, JobList jobs, Arena *arena, JsonWriter *out)
{
    StrMap counters = gather_counters(node, jobs, arena);
    /* A task that has gone meanwhile has left its last counters in the record. */
    const ClusterState *state = cluster_state(node->cluster, arena);
    VEC_FOR_EACH(job, &jobs) {
        Str id = json_get_text(*job, "id");
        const Definition *newer =
            job_is_running(*job) ? definitions_find(state->definitions[DEFINITION_SYNC_JOB], id)
                                 : NULL;
        const Json *record = newer ? newer->body : *job;
        Draft shown = draft_of(arena, record);
        if (job_is_running(record))
            draft_merge(&shown, str_map_get(&counters, id));
        draft_write(&shown, RECORD_INTERNAL, out);
    }
}

const Json *job_await(Node *node, Str id, int64_t timeout_millis, Task *task, Error *err)
{
    Arena *holder = arena_create_child(task->arena);
    for (int64_t start = clock_millis();; arena_reset(holder)) {
        int64_t seen = cluster_revision(node->cluster);
        const Json *job =
            record_find(cluster_state(node->cluster, holder), DEFINITION_SYNC_JOB, id, err);
        int64_t left = timeout_millis - (clock_millis() - start);
        if (!job || job_is_finished(job) || left <= 0)
            return job;
        if (!(node->leaving ? error_node_stopping(node, err) : task_check(task, err)))
            return NULL;
        cluster_await_revision(node->cluster, seen + 1, MIN(left, CHECK_MILLIS));
    }
}
