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
