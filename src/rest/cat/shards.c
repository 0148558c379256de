/* `_cat/shards`, `_cat/segments` and `_cat/recovery`. */
#include "rest/cat/figures.h"
#include "rest/indices/recovery.h"
#include "rest/indices/survey.h"
#include <glib.h>

#define COPY_COLUMNS                                                                             \
    {"index", "i,idx", CAT_TEXT, false, "index name"},                                           \
        {"shard", "s,sh", CAT_NUMBER, false, "shard number"},                                    \
    {                                                                                            \
        "prirep", "p,pr,primaryOrReplica", CAT_TEXT, false, "p for the primary, r for a replica" \
    }

static void add_copy_cells(CatTable *table, const IndexMeta *meta, int number, bool primary)
{
    cat_text(table, meta->name);
    cat_number(table, number);
    cat_text(table, primary ? STR("p") : STR("r"));
}

static const CatColumn shard_columns[] = {
    COPY_COLUMNS,
    {"state", "st", CAT_TEXT, false, "STARTED, INITIALIZING, RELOCATING or UNASSIGNED"},
    {"docs", "d,dc", CAT_NUMBER, false, "searchable documents"},
    {"store", "sto", CAT_BYTES, false, "size of its segments"},
    {"dataset", "", CAT_BYTES, false, "size of the data"},
    {"ip", "", CAT_TEXT, false, "address of its node"},
    {"id", "", CAT_TEXT, true, "id of its node"},
    {"node", "n", CAT_TEXT, false, "name of its node, and where it is moving"},
    {"unassigned.reason", "ur", CAT_TEXT, true, "why it does not serve"},
    {"unassigned.details", "ud", CAT_TEXT, true, "its latest failure"},
    {"recoverysource.type", "rs", CAT_TEXT, true, "where it will get its data"},
    {"seq_no.max", "sqm,maxSeqNo", CAT_NUMBER, true, "its last operation"},
    {"seq_no.local_checkpoint", "sql,localCheckpoint", CAT_NUMBER, true,
     "the same: a log has no gaps"},
    {"seq_no.global_checkpoint", "sqg,globalCheckpoint", CAT_NUMBER, true,
     "the last operation known to be on every copy"},
};

static void add_place_cells(CatTable *table, const CopyStatus *status)
{
    Arena *arena = table->call->arena;
    Member node = status->node ? *status->node : (Member){0};
    const Member *target = status->target;
    Str name = node.name, failure = status->copy ? status->copy->failure : STR_NONE;
    if (target)
        name =
            arena_format(arena, "%.*s -> %.*s %.*s %.*s", STR_ARG(name),
                         STR_ARG(member_host(target)), STR_ARG(target->id), STR_ARG(target->name));
    cat_text_if(table, status->node, member_host(&node));
    cat_text_if(table, status->node, node.id);
    cat_text_if(table, status->node, name);
    cat_text_if(table, status->lack, str_from(copy_lack_name(status->lack)));
    cat_text_if(table, status->lack && failure.len, cat_printable(table, failure));
    cat_text_if(table, !copy_serves(status), str_from(copy_recovery_source(status)));
}

static void add_shard_row(CatTable *table, const IndexSurvey *index, int number, CopyStatus status)
{
    FigureSum sum = {0};
    bool known = false;
    VEC_FOR_EACH(report, &index->shards[number]) {
        if (report->copy != status.copy || !report_is_sound(report))
            continue;
        known = true;
        figure_sum_add(&sum, report, table->call->arena);
    }
    const ShardStats *stats = &sum.copies.shard;
    const int64_t sizes[] = {stats->docs, stats->store_bytes, stats->store_bytes};
    const int64_t positions[] = {stats->max_seq_no, stats->max_seq_no,
                                 sum.copies.global_checkpoint};
    add_copy_cells(table, index->meta, number, status.primary);
    cat_text(table, str_from(copy_state_name(status.state)));
    cat_numbers(table, known, sizes, COUNT_OF(sizes));
    add_place_cells(table, &status);
    cat_numbers(table, known, positions, COUNT_OF(positions));
    cat_figures_of_sum(table, known ? &sum : NULL);
}

static bool cat_shards(RestCall *call, Error *err)
{
    CatTable table = cat_table_with_figures(call, shard_columns, COUNT_OF(shard_columns));
    IndicesOptions options = INDICES_OPTIONS_METADATA(0);
    options.expand_hidden = true;
    Survey survey;
    if (!rest_survey(call, options, &(SurveyRequest){.steps = SURVEY_FIGURES}, &survey, err))
        return false;
    VEC_FOR_EACH(index, &survey) {
        for (int number = 0; number < index->meta->shard_count; number++) {
            CopyStatuses statuses = copy_statuses(route_table_at(index->routes, number),
                                                  index->meta, survey.state->members, call->arena);
            VEC_FOR_EACH(status, &statuses)
                add_shard_row(&table, index, number, *status);
        }
    }
    return cat_reply(&table, err);
}

static const CatColumn segment_columns[] = {
    COPY_COLUMNS,
    {"ip", "", CAT_TEXT, false, "address of its node"},
    {"id", "", CAT_TEXT, true, "id of its node"},
    {"segment", "seg", CAT_TEXT, false, "name, from its place in the shard"},
    {"generation", "g,gen", CAT_NUMBER, false, "its place in the shard, oldest first"},
    {"docs.count", "dc,docsCount", CAT_NUMBER, false, "live documents"},
    {"docs.deleted", "dd,docsDeleted", CAT_NUMBER, false, "deleted documents"},
    {"size", "si", CAT_BYTES, false, "size of its file"},
    {"size.memory", "sm,sizeMemory", CAT_NUMBER, false, "0: a segment is read where it lies"},
    {"committed", "ic,isCommitted", CAT_TEXT, false, "whether its file is synced"},
    {"searchable", "is,isSearchable", CAT_TEXT, false, "whether searches see it"},
    {"version", "v,ver", CAT_TEXT, false, "version of Trawl"},
    {"compound", "ico,isCompound", CAT_TEXT, false, "true: a segment is one file"},
};

static void add_segment_row(CatTable *table, const CopyReport *report, size_t place)
{
    const SegmentSummary *segment = &report->segments.items[place];
    const int64_t numbers[] = {(int64_t)place, segment->docs.live, segment->docs.deleted,
                               segment->bytes, 0};
    add_copy_cells(table, report->meta, report->number, report->primary);
    cat_text(table, member_host(report->member));
    cat_text(table, report->member->id);
    cat_text(table, arena_format(table->call->arena, "_%zu", place));
    cat_numbers(table, true, numbers, COUNT_OF(numbers));
    cat_text(table, segment->committed ? STR("true") : STR("false"));
    cat_text(table, segment->searchable ? STR("true") : STR("false"));
    cat_text(table, STR(TRAWL_VERSION));
    cat_text(table, STR("true"));
}

static bool cat_segments(RestCall *call, Error *err)
{
    CatTable table = {
        .call = call, .columns = segment_columns, .column_count = COUNT_OF(segment_columns)};
    IndicesOptions options = INDICES_OPTIONS_DEFAULT;
    Survey survey;
    if (!rest_param_bool(call, "allow_closed", &options.allow_closed, err) ||
        !rest_survey(call, options, &(SurveyRequest){.steps = SURVEY_SEGMENTS}, &survey, err))
        return false;
    VEC_FOR_EACH(report, &survey.copies)
        for (size_t place = 0; report_is_sound(report) && place < report->segments.len; place++)
            add_segment_row(&table, report, place);
    return cat_reply(&table, err);
}

static const CatColumn recovery_columns[] = {
    {"index", "i,idx", CAT_TEXT, false, "index name"},
    {"shard", "s,sh", CAT_NUMBER, false, "shard number"},
    {"start_time", "start", CAT_TEXT, true, "when it began"},
    {"start_time_millis", "start_millis", CAT_NUMBER, true, "the same, since 1970"},
    {"stop_time", "stop", CAT_TEXT, true, "when it ended"},
    {"stop_time_millis", "stop_millis", CAT_NUMBER, true, "the same, since 1970"},
    {"time", "t,ti", CAT_MILLIS, false, "time taken"},
    {"type", "ty", CAT_TEXT, false, "where the data came from"},
    {"stage", "st", CAT_TEXT, false, "how far it is"},
    {"source_host", "shost", CAT_TEXT, false, "host of the primary"},
    {"source_node", "snode", CAT_TEXT, false, "node of the primary"},
    {"target_host", "thost", CAT_TEXT, false, "host of the copy"},
    {"target_node", "tnode", CAT_TEXT, false, "node of the copy"},
    {"repository", "rep", CAT_TEXT, false, "repository restored from"},
    {"snapshot", "snap", CAT_TEXT, false, "snapshot restored from"},
    {"files", "f", CAT_NUMBER, false, "segments to copy"},
    {"files_recovered", "fr", CAT_NUMBER, false, "segments copied"},
    {"files_percent", "fp", CAT_NUMBER, false, "share of the segments copied"},
    {"files_total", "tf", CAT_NUMBER, false, "segments, with those it already had"},
    {"bytes", "b", CAT_BYTES, false, "bytes to copy"},
    {"bytes_recovered", "br", CAT_BYTES, false, "bytes copied"},
    {"bytes_percent", "bp", CAT_NUMBER, false, "share of the bytes copied"},
    {"bytes_total", "tb", CAT_BYTES, false, "bytes, with those it already had"},
    {"translog_ops", "to", CAT_NUMBER, false, "operations to replay; -1 until it is known"},
    {"translog_ops_recovered", "tor", CAT_NUMBER, false, "operations replayed"},
    {"translog_ops_percent", "top", CAT_NUMBER, false, "share of the operations replayed"},
};

static void add_moment(CatTable *table, int64_t millis)
{
    cat_text_if(table, millis, rest_date_text(table->call->arena, millis));
    cat_numbers(table, millis, &millis, 1);
}

static void add_lowered(CatTable *table, const char *word)
{
    Str lowered = arena_copy_str(table->call->arena, str_from(word));
    for (char *letter = (char *)lowered.ptr; *letter; letter++)
        *letter = g_ascii_tolower(*letter);
    cat_text(table, lowered);
}

static void add_progress(CatTable *table, Progress progress, bool with_total)
{
    cat_number(table, progress.total - progress.reused);
    cat_number(table, progress.recovered);
    cat_decimal(table, progress_percent(progress), 1, "%");
    if (with_total)
        cat_number(table, progress.total);
}

static void add_recovery_row(CatTable *table, const Recovery *recovery)
{
    const CopyReport *report = recovery->report;
    const Member *ends[] = {recovery->source, report->member};
    cat_text(table, report->meta->name);
    cat_number(table, report->number);
    add_moment(table, recovery->start_millis);
    add_moment(table, recovery->stop_millis);
    cat_number(table, recovery->millis);
    add_lowered(table, recovery->type);
    add_lowered(table, recovery->stage);
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        cat_text(table, ends[i] ? member_host(ends[i]) : STR("n/a"));
        cat_text(table, ends[i] ? ends[i]->name : STR("n/a"));
    }
    cat_text(table, STR("n/a"));
    cat_text(table, STR("n/a"));
    add_progress(table, recovery->files, true);
    add_progress(table, recovery->bytes, true);
    add_progress(table, recovery->operations, false);
}

static bool cat_recovery(RestCall *call, Error *err)
{
    CatTable table = {
        .call = call, .columns = recovery_columns, .column_count = COUNT_OF(recovery_columns)};
    Recoveries recoveries;
    if (!rest_recoveries(call, &recoveries, err))
        return false;
    VEC_FOR_EACH(recovery, &recoveries)
        add_recovery_row(&table, recovery);
    return cat_reply(&table, err);
}

#define SEGMENT_PARAMS CAT_PARAMS " allow_closed " REST_INDICES_PARAMS
#define CAT_RECOVERY_PARAMS CAT_PARAMS " index " RECOVERY_PARAMS

ROUTE_LIST(
    cat_shard_routes,
    {HTTP_GET, "/_cat/shards", cat_shards, BODY_NONE, CAT_PARAMS, NEED_MONITOR_INDEX},
    {HTTP_GET, "/_cat/shards/{index}", cat_shards, BODY_NONE, CAT_PARAMS, NEED_MONITOR_INDEX},
    {HTTP_GET, "/_cat/segments", cat_segments, BODY_NONE, SEGMENT_PARAMS, NEED_MONITOR_INDEX},
    {HTTP_GET, "/_cat/segments/{index}", cat_segments, BODY_NONE, SEGMENT_PARAMS,
     NEED_MONITOR_INDEX},
    {HTTP_GET, "/_cat/recovery", cat_recovery, BODY_NONE, CAT_RECOVERY_PARAMS, NEED_MONITOR_INDEX},
    {HTTP_GET, "/_cat/recovery/{index}", cat_recovery, BODY_NONE, CAT_RECOVERY_PARAMS,
     NEED_MONITOR_INDEX});
