#include "shard/part.h"
#include "base/memory.h"
#include "shard/file_names.h"

Part *part_create(void)
{
    Part *part = memory_new(Part);
    part->references = 1;
    return part;
}

Part *part_retain(Part *part)
{
    atomic_fetch_add(&part->references, 1);
    return part;
}

void part_release(Part *part)
{
    if (atomic_fetch_sub(&part->references, 1) != 1)
        return;
    if (part->obsolete && part->path)
        unused_file_remove(part->path);
    if (part->segment)
        segment_release(part->segment);
    live_docs_release(part->live);
    free(part->doomed.items);
    free(part->path);
    free(part);
}

void part_list_free(PartList *parts)
{
    VEC_FOR_EACH(part, parts)
        part_release(*part);
    free(parts->items);
    *parts = (PartList){0};
}

uint32_t part_live_count(const Part *part)
{
    return part->live ? part->live->count : segment_doc_count(part->segment);
}

void part_apply_deletions(Part *part)
{
    if (part->due == 0)
        return;
    LiveDocs *live = live_docs_copy(part->live, segment_doc_count(part->segment));
    uint32_t *docs = part->doomed.items;
    for (size_t i = 0; i < part->due; i++)
        live_docs_remove(live, docs[i]);
    live_docs_release(part->live);
    part->live = live;
    part->doomed.len -= part->due;
    memmove(docs, docs + part->due, part->doomed.len * sizeof *docs);
    part->due = 0;
}

View *part_list_view(const PartList *parts)
{
    View *view = memory_alloc(sizeof *view + parts->len * sizeof(ViewSegment));
    atomic_init(&view->references, 1);
    view->len = parts->len;
    uint32_t base = 0;
    for (size_t i = 0; i < parts->len; i++) {
        const Part *part = parts->items[i];
        view->items[i] = (ViewSegment){
            .segment = segment_retain(part->segment),
            .doc_count = segment_doc_count(part->segment),
            .live_count = part_live_count(part),
            .base = base,
            .live = part->live ? part->live->windows : NULL,
            .live_owner = live_docs_retain(part->live),
        };
        base += view->items[i].doc_count;
    }
    return view;
}
