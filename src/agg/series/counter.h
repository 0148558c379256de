/* How much a counter rose, allowing for resets.
 *
 * Collecting only notes which spans an owner has. Their samples are read when it is finished, where
 * all segments are at hand: late points may have put neighbours in time into different ones. */
#pragma once
#include "agg/series/spans.h"

/* Consecutive samples of one series. */
typedef struct CounterStretch {
    KeyRange times; /* In a result, milliseconds. */
    double first, last;
    double lost; /* The sum of the values before each reset. */
} CounterStretch;

/* Ascending and apart. */
typedef VEC(CounterStretch) CounterHistory;

typedef struct NotedSpan NotedSpan;

/* Starts zeroed. */
typedef struct CounterNotes {
    VEC(uint32_t) latest; /* By owner: its last note plus one. */
    VEC(NotedSpan) spans;
} CounterNotes;

bool counter_note(CounterNotes *notes, Collector *collector, AggSpans spans, Error *err);

typedef const CounterNotes *(*NotesOf)(const Collector *collector);

/* The slots are of one series. Gives at most one stretch. */
bool counter_read(const BoundAgg *bound, AggFinish *finish, AggSlots slots, NotesOf notes_of,
                  CounterHistory *history, Error *err);
/* Fails if they overlap, because the samples' order is then no longer known. */
bool counter_merge(CounterHistory *history, const CounterHistory *other, Str agg_name, Arena *arena,
                   Error *err);
/* NaN without two samples at different times. */
double counter_rise_per_milli(const CounterHistory *history);
