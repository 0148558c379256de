#include "node/stream/coverage.h"
#include "base/clock.h"
#include "base/units.h"
#include "codec/date/calendar.h"
#include "mapping/series.h"
#include "node/change.h"
#include "node/lifecycle/schedule.h"
#include "node/stream/streams.h"

/* Recent past indices cover a day and older ones a month, so years of history need few. */
enum { DAILY_DAYS = 14 };
/* An end time moves this much further than it must, so that it moves seldom. */
enum { END_SLACK_MILLIS = 5 * MILLIS_PER_MINUTE };

const IndexMeta *stream_index_at(const DataStream *stream, int64_t millis, TimeSpan *span)
{
    for (size_t i = stream->indices.len; i-- > 0;)
        if (index_time_span(stream->indices.items[i], span) && span->start <= millis &&
            millis < span->end)
            return stream->indices.items[i];
    return NULL;
}

static bool refuse(const DataStream *stream, int64_t millis, Str why, Arena *arena, Error *err)
{
    return error_set(err, ERR_TIMESTAMP,
                     "the document timestamp [%s] is outside of ranges of currently writable "
                     "indices of data stream [%.*s]: %.*s",
                     stream_time_text(millis, arena).ptr, STR_ARG(stream->name), STR_ARG(why));
}

/* Narrows `span`, which holds `millis`, to what `taken` leaves free. */
static void avoid(TimeSpan *span, int64_t millis, TimeSpan taken)
{
    if (taken.end <= millis)
        span->start = MAX(span->start, taken.end);
    else
        span->end = MIN(span->end, taken.start);
}

static void avoid_others(const DataStream *stream, int64_t millis, TimeSpan *span)
{
    TimeSpan taken;
    VEC_FOR_EACH(index, &stream->indices)
        if (index_time_span(*index, &taken))
            avoid(span, millis, taken);
    VEC_FOR_EACH(deleted, &stream->deleted)
        avoid(span, millis, *deleted);
}

bool stream_plan_coverage(Node *node, const ClusterState *state, const DataStream *stream,
                          int64_t millis, Arena *arena, Coverage *coverage, Error *err)
{
    const IndexMeta *writer = stream_write_index(stream);
    int64_t now = clock_epoch_millis(),
            ahead = setting_int(&setting_look_ahead_time, &writer->settings);
    Schedule schedule;
    TimeSpan current;
    if (!index_time_span(writer, &current))
        return refuse(stream, millis, STR("it is no longer a time series"), arena, err);
    if (millis >= now + ahead)
        return refuse(stream, millis,
                      arena_format(arena, "it is more than [%s] in the future (%s)",
                                   units_format_millis(ahead).text, setting_look_ahead_time.name),
                      arena, err);
    if (millis < 0)
        return refuse(stream, millis, STR("it is before 1970"), arena, err);
    if (!schedule_of(node, state, writer, arena, &schedule, err))
        return false;
    if (schedule.retention_millis != KEEP_FOREVER && now - millis > schedule.retention_millis)
        return refuse(stream, millis,
                      arena_format(arena, "it is older than the retention of [%s]",
                                   units_format_millis(schedule.retention_millis).text),
                      arena, err);
    VEC_FOR_EACH(deleted, &stream->deleted)
        if (deleted->start <= millis && millis < deleted->end)
            return refuse(stream, millis, STR("the index for that time has been deleted"), arena,
                          err);
    *coverage = (Coverage){true, {INT64_MIN, now + ahead + END_SLACK_MILLIS}};
    avoid_others(stream, millis, &coverage->span);
    if (coverage->span.start == current.end)
        return true;
    CalendarUnit unit = now - millis < (int64_t)DAILY_DAYS * MILLIS_PER_DAY ? UNIT_DAY : UNIT_MONTH;
    int64_t start = calendar_floor(millis, unit);
    *coverage = (Coverage){false, {start, calendar_add(start, unit, 1)}};
    avoid_others(stream, millis, &coverage->span);
    return true;
}

static bool cover(Change *change, Str name, int64_t millis, Error *err)
{
    const DataStream *stored = cluster_state_stream(change->state, name);
    Coverage coverage = {0};
    if (!stored)
        return error_index_not_found(err, name);
    if (stream_index_at(stored, millis, &coverage.span))
        return true;
    if (!stream_plan_coverage(change->node, change->state, stored, millis, change->scratch,
                              &coverage, err))
        return false;
    if (coverage.extends) {
        Settings update = {0};
        backing_set_end(&update, coverage.span.end, change->scratch);
        return change_put(change, index_meta_with_settings(stream_write_index(stored), &update,
                                                           false, err)) &&
               change_commit(change, err);
    }
    DataStream stream = stream_copy(stored, change->scratch);
    if (!change_grow_stream(change, &stream, &coverage.span, err))
        return false;
    change_put_stream(change, &stream);
    return change_commit(change, err);
}

bool node_stream_cover(Node *node, Str name, int64_t millis, Error *err)
{
    Change change = change_begin(node);
    bool ok = cover(&change, name, millis, err);
    change_end(&change);
    return ok;
}
