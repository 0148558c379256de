#include "node/monitor/figures.h"
#include "base/clock.h"
#include "cluster/copy_status.h"
#include "cluster/names.h"

typedef struct Figure {
    const char *name;
    size_t offset;
} Figure;

typedef struct Section {
    const char *metric, *name;
    Figure figures[8];
    void (*put_more)(JsonWriter *out, const FigureSum *sum, FigureChoice choice); /* Optional. */
} Section;

static void put_write_load(JsonWriter *out, const FigureSum *sum, FigureChoice choice UNUSED)
{
    json_put_double(out, "write_load", sum->write_load);
}

static void put_groups(JsonWriter *out, const FigureSum *sum, FigureChoice choice UNUSED)
{
    if (sum->groups.len == 0)
        return;
    json_put_object(out, "groups");
    VEC_FOR_EACH(group, &sum->groups) {
        const SearchTally *tally = group->value;
        json_key_str(out, group->key);
        json_begin_object(out);
        json_put_int(out, "query_total", tally->total);
        json_put_int(out, "query_time_in_millis", tally->nanos / NANOS_PER_MILLI);
        json_end_object(out);
    }
    json_end_object(out);
}

static void put_fields(JsonWriter *out, const StrMap *sizes, StrList patterns, const char *figure)
{
    if (patterns.len == 0)
        return;
    json_put_object(out, "fields");
    VEC_FOR_EACH(field, sizes) {
        if (!names_select(patterns, field->key))
            continue;
        json_key_str(out, field->key);
        json_begin_object(out);
        json_put_int(out, figure, *(const int64_t *)field->value);
        json_end_object(out);
    }
    json_end_object(out);
}

static void put_fielddata(JsonWriter *out, const FigureSum *sum, FigureChoice choice)
{
    put_fields(out, &sum->by_field[SIZE_OF_FIELDDATA], choice.fields[SIZE_OF_FIELDDATA],
               "memory_size_in_bytes");
}

static void put_completions(JsonWriter *out, const FigureSum *sum, FigureChoice choice)
{
    put_fields(out, &sum->by_field[SIZE_OF_COMPLETION], choice.fields[SIZE_OF_COMPLETION],
               "size_in_bytes");
}

#define AT(member) offsetof(FigureSum, member)

static const Section sections[] = {
    {"docs",
     "docs",
     {{"count", AT(copies.shard.docs)},
      {"deleted", AT(copies.shard.deleted_docs)},
      {"total_size_in_bytes", AT(copies.shard.store_bytes)}},
     NULL},
    {"store",
     "store",
     {{"size_in_bytes", AT(copies.shard.store_bytes)},
      {"total_data_set_size_in_bytes", AT(copies.shard.store_bytes)},
      {"reserved_in_bytes", AT(none)}},
     NULL},
    {"indexing",
     "indexing",
     {{"index_total", AT(copies.shard.index_total)},
      {"index_time_in_millis", AT(copies.shard.index_millis)},
      {"index_failed", AT(copies.shard.index_failed)},
      {"delete_total", AT(copies.shard.delete_total)},
      {"noop_update_total", AT(copies.shard.noop_total)}},
     put_write_load},
    {"get",
     "get",
     {{"total", AT(gets)},
      {"exists_total", AT(copies.shard.get_found)},
      {"missing_total", AT(copies.shard.get_missing)}},
     NULL},
    {"search",
     "search",
     {{"open_contexts", AT(copies.open_contexts)},
      {"query_total", AT(copies.searches)},
      {"query_time_in_millis", AT(copies.search_millis)}},
     put_groups},
    {"merge",
     "merges",
     {{"current", AT(copies.shard.merge_current)},
      {"total", AT(copies.shard.merge_total)},
      {"total_time_in_millis", AT(copies.shard.merge_millis)},
      {"total_docs", AT(copies.shard.merge_docs)},
      {"total_size_in_bytes", AT(copies.shard.merge_bytes)}},
     NULL},
    {"refresh",
     "refresh",
     {{"total", AT(copies.shard.refresh_total)},
      {"total_time_in_millis", AT(copies.shard.refresh_millis)}},
     NULL},
    {"flush",
     "flush",
     {{"total", AT(copies.shard.flush_total)},
      {"periodic", AT(copies.shard.flush_periodic)},
      {"total_time_in_millis", AT(copies.shard.flush_millis)}},
     NULL},
    {"warmer",
     "warmer",
     {{"current", AT(none)}, {"total", AT(none)}, {"total_time_in_millis", AT(none)}},
     NULL},
    {"query_cache",
     "query_cache",
     {{"memory_size_in_bytes", AT(none)},
      {"hit_count", AT(none)},
      {"miss_count", AT(none)},
      {"evictions", AT(none)}},
     NULL},
    {"fielddata",
     "fielddata",
     {{"memory_size_in_bytes", AT(field_bytes[SIZE_OF_FIELDDATA])}, {"evictions", AT(none)}},
     put_fielddata},
    {"completion",
     "completion",
     {{"size_in_bytes", AT(field_bytes[SIZE_OF_COMPLETION])}},
     put_completions},
    {"segments",
     "segments",
     {{"count", AT(copies.shard.segments)},
      {"index_writer_memory_in_bytes", AT(copies.shard.buffer_bytes)}},
     NULL},
    {"translog",
     "translog",
     {{"operations", AT(copies.shard.log_operations)},
      {"size_in_bytes", AT(copies.shard.log_bytes)},
      {"uncommitted_operations", AT(copies.shard.log_operations)},
      {"uncommitted_size_in_bytes", AT(copies.shard.log_bytes)}},
     NULL},
    {"request_cache",
     "request_cache",
     {{"memory_size_in_bytes", AT(none)},
      {"evictions", AT(none)},
      {"hit_count", AT(none)},
      {"miss_count", AT(none)}},
     NULL},
    {"recovery",
     "recovery",
     {{"current_as_source", AT(recovery_sources)}, {"current_as_target", AT(recovery_targets)}},
     NULL},
};

const char *figure_metric(size_t section)
{
    return section < COUNT_OF(sections) ? sections[section].metric : NULL;
}

void figure_sum_add(FigureSum *sum, const CopyReport *report, Arena *arena)
{
    sum->recovery_targets += report->member && !report->copy->in_sync && !report->primary;
    if (!report_is_sound(report))
        return;
    const CopyFigures *figures = &report->figures;
    copy_figures_add(&sum->copies, figures);
    sum->gets += figures->shard.get_found + figures->shard.get_missing;
    sum->write_load += (double)figures->shard.index_millis / (double)MAX(figures->open_millis, 1);
    if (report->primary)
        sum->recovery_sources +=
            (int64_t)(report->route->copies.len - route_count_in_sync(report->route));
    for (SizeKind kind = 0; kind < SIZE_KINDS; kind++)
        sum->field_bytes[kind] +=
            field_sizes_add(&sum->by_field[kind], &report->field_sizes[kind], arena);
    VEC_FOR_EACH(group, &report->groups)
        search_tally_add(&sum->groups, group->name, group->tally, arena);
}

FigureSum figure_sum_of(CopyReports reports, bool primaries_only, Arena *arena)
{
    FigureSum sum = {0};
    VEC_FOR_EACH(report, &reports)
        if (report->primary || !primaries_only)
            figure_sum_add(&sum, report, arena);
    return sum;
}

static int64_t value_of(const FigureSum *sum, const Figure *figure)
{
    return ((const int64_t *)sum)[figure->offset / sizeof(int64_t)];
}

int64_t figure_at(const FigureSum *sum, const char *path)
{
    Str name = str_from(path), section = STR_NONE;
    str_split_next(&name, '.', &section);
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (!str_is(section, sections[i].name))
            continue;
        for (const Figure *figure = sections[i].figures; figure->name; figure++)
            if (str_is(name, figure->name))
                return value_of(sum, figure);
    }
    return -1;
}

void figures_write(JsonWriter *out, const FigureSum *sum, FigureChoice choice)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (!(choice.sections >> i & 1))
            continue;
        json_put_object(out, sections[i].name);
        for (const Figure *figure = sections[i].figures; figure->name; figure++)
            json_put_int(out, figure->name, value_of(sum, figure));
        if (sections[i].put_more)
            sections[i].put_more(out, sum, choice);
        json_end_object(out);
    }
}

void figures_write_copy(JsonWriter *out, const CopyReport *report, const Members *members,
                        FigureChoice choice, Arena *arena)
{
    FigureSum sum = {0};
    figure_sum_add(&sum, report, arena);
    json_begin_object(out);
    put_copy_routing(out, report, members, arena);
    figures_write(out, &sum, choice);
    json_put_object(out, "seq_no");
    json_put_int(out, "max_seq_no", report->figures.shard.max_seq_no);
    /* A log has no gaps. */
    json_put_int(out, "local_checkpoint", report->figures.shard.max_seq_no);
    json_put_int(out, "global_checkpoint", report->figures.global_checkpoint);
    json_end_object(out);
    /* A shard goes on refreshing, however long it has not been searched. */
    json_put_bool(out, "search_idle", false);
    json_put_int(out, "search_idle_time", report->figures.idle_millis);
    json_end_object(out);
}

void put_copy_routing(JsonWriter *out, const CopyReport *report, const Members *members,
                      Arena *arena)
{
    /* The target of a move has no status of its own. */
    CopyStatus own = {.state = COPY_INITIALIZING};
    CopyStatuses statuses = copy_statuses(report->route, report->meta, members, arena);
    VEC_FOR_EACH(status, &statuses)
        if (status->copy == report->copy)
            own = *status;
    json_put_object(out, "routing");
    json_put_text(out, "state", copy_state_name(own.state));
    json_put_bool(out, "primary", report->primary);
    json_put_string(out, "node", report->copy->node);
    if (own.target)
        json_put_string(out, "relocating_node", own.target->id);
    else
        json_put_null(out, "relocating_node");
    json_end_object(out);
}
