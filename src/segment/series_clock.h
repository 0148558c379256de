/* Reads the times of a time-series segment one by one, to cut runs at instants without unpacking
 * the samples between them. It keeps the last block open, so it serves one thread. */
#pragma once
#include "base/vec.h"
#include "codec/number/piece_line.h"
#include "segment/series.h"

/* The documents [from, end) of one run: never none. */
typedef struct SeriesSpan {
    uint32_t run, from, end;
    uint32_t owner; /* For the span's user. The parts of a span keep it. */
} SeriesSpan;

typedef VEC(SeriesSpan) SeriesSpanList;

/* Whether going by spans pays, where runs are also cut at this many places. False for NULL. */
static inline bool series_are_long(const SeriesTable *series, uint32_t cuts)
{
    enum { SPAN_DOCS_MIN = 4 };
    return series &&
           ((uint64_t)series->count + cuts) * SPAN_DOCS_MIN <= series->starts[series->count];
}

typedef struct SeriesClock {
    const SeriesTable *series;
    uint32_t window;
    NumberBlock block; /* Has no head if it is pooled or damaged. */
    PieceLine line;    /* Of some documents in it, by their numbers in the segment; or of none. */
    uint32_t paced_run;
    double pace; /* That run's documents for each unit of time. */
} SeriesClock;

static inline SeriesClock series_clock(const SeriesTable *series)
{
    return (SeriesClock){.series = series, .window = NO_WINDOW, .paced_run = NO_DOC};
}

int64_t series_clock_read_slowly(SeriesClock *clock, uint32_t doc);

static inline int64_t series_clock_read(SeriesClock *clock, uint32_t doc)
{
    if (LIKELY(doc - clock->line.first < clock->line.count))
        return piece_line_get(&clock->line, doc);
    return series_clock_read_slowly(clock, doc);
}

static inline int64_t series_clock_newest(SeriesClock *clock, SeriesSpan span)
{
    if (span.from == clock->series->starts[span.run])
        return clock->series->times[span.run].max;
    return series_clock_read(clock, span.from);
}

void series_clock_pace(SeriesClock *clock, uint32_t run);
/* series_clock_cut, by widening steps from `near`, which is in the span. */
uint32_t series_clock_search(SeriesClock *clock, SeriesSpan span, uint32_t near, int64_t edge,
                             int64_t *time);

/* The span's first document that is older than `edge`, or its end; never its first. `time` is the
 * first document's, and becomes that of the one found. Evenly spaced samples take two reads. */
static inline uint32_t series_clock_cut(SeriesClock *clock, SeriesSpan span, int64_t edge,
                                        int64_t *time)
{
    if (edge <= clock->series->times[span.run].min)
        return span.end;
    if (UNLIKELY(clock->paced_run != span.run))
        series_clock_pace(clock, span.run);
    double ahead = ((double)*time - (double)edge + 0.5) * clock->pace;
    uint32_t last = span.from + (uint32_t)MIN(MAX(ahead, 0), span.end - span.from - 1);
    if (last == span.from || series_clock_read(clock, last) >= edge) {
        if (++last == span.end || (*time = series_clock_read(clock, last)) < edge)
            return last;
    }
    return series_clock_search(clock, span, last, edge, time);
}
