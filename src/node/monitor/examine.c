#include "node/monitor/examine.h"
#include "base/clock.h"
#include "cluster/groups.h"
#include "mapping/series.h"
#include "node/index/internal.h"
#include "node/veil/veil.h"
#include "shard/replica/copies.h"

enum { MAX_ITEMS = 1 << 24 };

void transfer_examination(Transfer *t, Examination *examination)
{
    SurveyRequest *request = &examination->request;
    transfer_up_to(t, &request->steps, SURVEY_ALL_STEPS);
    transfer_up_to(t, &request->max_segments, INT32_MAX);
    transfer_bool(t, &request->only_expunge_deletes);
    transfer_list(t, &request->groups, MAX_ITEMS);
    VEC_FOR_EACH(pattern, &request->groups)
        transfer_str(t, pattern);
    transfer_vec(t, &examination->copies, MAX_ITEMS);
    VEC_FOR_EACH(name, &examination->copies) {
        transfer_str(t, &name->index);
        transfer_str(t, &name->uuid);
        transfer_up_to(t, &name->number, INT32_MAX);
    }
}

static void transfer_opening(Transfer *t, ShardOpening *opening)
{
    transfer_bool(t, &opening->was_new);
    transfer_bytes(t, opening->source, UUID_LEN);
    transfer_up_to(t, &opening->start_millis, TRANSFER_COUNT_MAX);
    transfer_up_to(t, &opening->stop_millis, TRANSFER_COUNT_MAX);
    int64_t *counts[] = {&opening->files,     &opening->reused_files, &opening->copied_files,
                         &opening->bytes,     &opening->reused_bytes, &opening->copied_bytes,
                         &opening->operations};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        transfer_count(t, counts[i]);
}

void transfer_findings(Transfer *t, unsigned steps, CopyReport *report)
{
    transfer_opening(t, &report->opening);
    if (transfer_presence(t, report->failure != NULL)) {
        transfer_error(t, transfer_object(t, (void *)&report->failure, sizeof(Error)));
        return;
    }
    for (size_t i = 0; steps & SURVEY_FIGURES && i < sizeof(CopyFigures) / sizeof(int64_t); i++)
        transfer_signed_count(t, (int64_t *)&report->figures + i);
    transfer_vec(t, &report->groups, MAX_ITEMS);
    VEC_FOR_EACH(group, &report->groups) {
        transfer_str(t, &group->name);
        transfer_count(t, &group->tally.total);
        transfer_up_to(t, &group->tally.nanos, INT64_MAX);
    }
    for (SizeKind kind = 0; kind < SIZE_KINDS; kind++) {
        transfer_vec(t, &report->field_sizes[kind], MAX_ITEMS);
        VEC_FOR_EACH(size, &report->field_sizes[kind]) {
            transfer_str(t, &size->name);
            transfer_count(t, &size->bytes);
        }
    }
    transfer_vec(t, &report->segments, MAX_ITEMS);
    VEC_FOR_EACH(segment, &report->segments) {
        transfer_count(t, &segment->docs.live);
        transfer_count(t, &segment->docs.deleted);
        transfer_count(t, &segment->bytes);
        transfer_bool(t, &segment->committed);
        transfer_bool(t, &segment->searchable);
    }
    transfer_signed(t, &report->newest_timestamp);
}

static void measure(Shard *shard, SearchStats *searches, StrList groups, Arena *arena,
                    CopyReport *report)
{
    CopyFigures *figures = &report->figures;
    int64_t stop_millis = report->opening.stop_millis, last_nanos = searches->last_nanos;
    figures->shard = shard_stats(shard);
    figures->searches = searches->total;
    figures->search_millis = searches->nanos / NANOS_PER_MILLI;
    figures->open_contexts = search_stats_open_contexts(searches);
    figures->global_checkpoint = MIN(shard_checkpoints(shard).global, figures->shard.max_seq_no);
    figures->open_millis = stop_millis ? MAX(clock_epoch_millis() - stop_millis, 0) : 0;
    figures->idle_millis =
        last_nanos ? (clock_nanos() - last_nanos) / NANOS_PER_MILLI : figures->open_millis;
    StrMap tallies = {0};
    if (groups.len)
        search_stats_add_groups(searches, groups, arena, &tallies);
    VEC_FOR_EACH(entry, &tallies)
        vec_push(arena, &report->groups, (GroupTally){entry->key, *(SearchTally *)entry->value});
}

/* A copy that cannot be searched yet has nothing to report. */
static void measure_fields(Shard *shard, const Mapping *mapping, Arena *arena, CopyReport *report)
{
    Error unready;
    View *view = shard_acquire_view(shard, &unready);
    if (!view)
        return;
    field_sizes_measure(mapping, view, arena, report->field_sizes);
    view_release(view);
}

static bool find_newest(Shard *shard, const Mapping *mapping, int64_t *millis, Error *err)
{
    View *view = shard_acquire_view(shard, err);
    if (!view)
        return false;
    const Field *stamp = mapping_timestamp(mapping);
    int64_t per_milli = stamp && stamp->format.kind == VALUE_DATE_NANOS ? NANOS_PER_MILLI : 1;
    VEC_FOR_EACH(segment, view) {
        const SegmentField *field = segment_field(segment->segment, STR(STREAM_TIMESTAMP));
        if (field && field->column && field->column->doc_count)
            *millis = MAX(*millis, field->column->bounds.max / per_milli);
    }
    view_release(view);
    return true;
}

static bool look_after(Shard *shard, const SurveyRequest *request, bool in_sync, Error *err)
{
    unsigned steps = in_sync ? request->steps : request->steps & SURVEY_REFRESH;
    return shard_check(shard, err) && (!(steps & SURVEY_REFRESH) || shard_refresh(shard, err)) &&
           (!(steps & SURVEY_MERGE) ||
            shard_force_merge(shard, request->max_segments, request->only_expunge_deletes, err)) &&
           (!(steps & SURVEY_FLUSH) || shard_flush(shard, err));
}

static bool examine(Node *node, const SurveyRequest *request, const CopyName *name, Arena *holder,
                    CopyReport *report, Error *err)
{
    Index *index = index_list_hold_exactly(node, name->index, name->uuid, holder, err);
    int number = name->number;
    if (!index)
        return false;
    if (number >= index_shard_count(index))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "there is no shard [%d]", number);
    report->opening = index_shard_opening(index, number);
    const Copy *copy = route_copy_on(index_route(index, number, holder), str_from(node->id));
    Shard *shard = index_open_shard(index, number, holder, err);
    if (!shard || !look_after(shard, request, copy && copy->in_sync, err))
        return false;
    if (request->steps & SURVEY_FIGURES) {
        measure(shard, index_search_stats(index, number), request->groups, holder, report);
        measure_fields(shard, visible_mapping(node, index_meta(index, holder), holder), holder,
                       report);
    }
    if (request->steps & SURVEY_SEGMENTS)
        report->segments = shard_list_segments(shard, holder);
    return !(request->steps & SURVEY_TIMESTAMP) ||
           find_newest(shard, index_meta(index, holder)->mapping, &report->newest_timestamp, err);
}

static bool on_survey(PeerRequest *request, Error *err)
{
    Arena *arena = request->task->arena;
    Examination examination = {0};
    Transfer in = transfer_begin_reading(&request->in, arena, err);
    transfer_examination(&in, &examination);
    if (!transfer_end(&in, "survey") || !peer_check_read(&request->in, err))
        return false;
    Arena *holder = arena_create_child(arena);
    Transfer out = transfer_begin_writing(request->out, arena, err);
    VEC_FOR_EACH(name, &examination.copies) {
        CopyReport report = {0};
        Error failure;
        if (!task_check(request->task, err))
            return false;
        if (!examine(request->node, &examination.request, name, holder, &report, &failure))
            report.failure = &failure;
        transfer_findings(&out, examination.request.steps, &report);
        arena_reset(holder);
    }
    return transfer_end(&out, "survey");
}

const PeerAction survey_action = {"copy/survey", on_survey, 0};
