/* What the term and phrase matchers need to know of a text field's lengths. */
#pragma once
#include "query/match/workspace.h"

/* The norms of the listed documents. If the column is damaged, empties the list instead. */
static inline const uint32_t *norms_of(Workspace *workspace, const Column *column, uint32_t window,
                                       ScoredDocs *list)
{
    if (list->count == 0)
        return NULL;
    DocBatch batch = {.window = window, .count = list->count, .offsets = list->offsets};
    ColumnValues values = column_read_ordinals(workspace_reader(workspace, column), &batch);
    if (UNLIKELY(values.count != list->count)) {
        segment_file_mark_damaged(column->file);
        list->count = 0;
    }
    return values.ordinals;
}

static inline uint32_t least_norm(const Column *column)
{
    return (uint32_t)column->bounds.min;
}

/* No document holds the term more often. */
static inline float highest_freq(const TermInfo *info)
{
    return (float)(info->total_freq - info->doc_freq + 1);
}
