/* Matchers on a time-series segment, and the filters that let a search do without their windows. */
#pragma once
#include "query/match/matchers.h"
#include "query/match/series_filter.h"

/* The same documents as the matcher's; NULL if more than series and time decides them. */
static inline const SeriesFilter *matcher_series_filter(const Matcher *matcher)
{
    if (matcher->extent == MATCHES_SOME)
        return matcher->by_series;
    return matcher->extent == MATCHES_ALL ? &series_filter_all : &series_filter_none;
}

/* Of documents with a key in one of the ranges, which it borrows. NULL unless the column is the
 * time, a dimension, or itself NULL. */
const SeriesFilter *series_filter_of_keys(const SeriesTable *series, const Column *column,
                                          const KeyRange *ranges, size_t count, Arena *arena);

/* matcher_of_keys for a column with `by_run`, in a workspace with `series`. NULL if the
 * memory for it is refused. */
Matcher *matcher_of_dimension(Workspace *workspace, const Column *column, const KeyRange *ranges,
                              size_t count);

/* For Matcher.by_series. */
const SeriesFilter *series_filter_of_conjuncts(Workspace *workspace, const Conjunct *parts,
                                               size_t count);
const SeriesFilter *series_filter_of_options(Workspace *workspace, Matcher *const *parts,
                                             size_t count, uint32_t min_match);
