#include "query/match/workspace.h"

Frame *workspace_push(Workspace *workspace)
{
    Frame **slot = workspace->top ? &workspace->top->inner : &workspace->first;
    if (!*slot) {
        *slot = arena_alloc_raw(workspace->arena, sizeof(Frame));
        (*slot)->outer = workspace->top;
        (*slot)->inner = NULL;
    }
    return workspace->top = *slot;
}

ColumnReader *workspace_reader(Workspace *workspace, const Column *column)
{
    if (!workspace->reader)
        workspace->reader = column_reader_create(workspace->arena);
    if (workspace->bound_column != column)
        column_reader_bind(workspace->reader, workspace->bound_column = column);
    return workspace->reader;
}

void *matcher_create(Workspace *workspace, const MatcherType *type, size_t size, uint64_t cost)
{
    Matcher *matcher = arena_alloc(workspace->arena, size);
    matcher->type = type;
    matcher->cost = (uint32_t)MIN(cost, workspace->segment->doc_count);
    matcher->workspace = workspace;
    matcher->window_count = window_count(workspace->segment->doc_count);
    matcher->next = -1;
    return matcher;
}

void scored_docs_keep_above(ScoredDocs *list, float floor)
{
    if (floor < 0)
        return;
    uint32_t kept = 0;
    for (uint32_t i = 0, count = list->count; i < count; i++) {
        float score = list->scores[i];
        list->offsets[kept] = list->offsets[i];
        list->scores[kept] = score;
        kept += score > floor;
    }
    list->count = kept;
}

void scored_docs_to_bits(const ScoredDocs *list, WindowBits *docs)
{
    window_clear(docs);
    for (uint32_t i = 0; i < list->count; i++)
        window_add(docs, list->offsets[i]);
}
