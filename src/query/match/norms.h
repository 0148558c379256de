/* What the term and phrase matchers need to know of a text field's lengths. */
#pragma once
#include "query/match/bm25.h"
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

/* The same by offset, where a document may lack the field, and gets `absent`. So do all if `column`
 * is NULL. */
static inline void norms_by_offset(Workspace *workspace, const Column *column, uint32_t window,
                                   const WindowBits *docs, uint32_t absent,
                                   uint32_t out[WINDOW_DOCS])
{
    ScoredDocs *list = &workspace_push(workspace)->list;
    list->count = window_list(docs, list->offsets);
    for (uint32_t i = 0; i < list->count; i++)
        out[list->offsets[i]] = absent;
    WindowBits present = *docs;
    if (!column) {
        list->count = 0;
    } else if (!column->dense) {
        column_keep_present(workspace_reader(workspace, column), window, &present);
        if (memcmp(&present, docs, sizeof present) != 0)
            list->count = window_list(&present, list->offsets);
    }
    const uint32_t *norms =
        column && column->kind == COLUMN_NORM ? norms_of(workspace, column, window, list) : NULL;
    for (uint32_t i = 0; i < list->count; i++)
        out[list->offsets[i]] = norms ? norms[i] % NORM_VALUES : 1;
    workspace_pop(workspace);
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
