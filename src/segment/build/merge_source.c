/* Joins the stored sources. They stay in the order of their arrival even where documents are
 * sorted, so that their blocks are copied without being compressed again. */
#include "base/memory.h"
#include "segment/build/merge.h"

/* A source's live documents by their slots, and the new slot of each document. */
static MergeSource map_slots(const MergeSource *source, Arena *arena, uint32_t *new_slots)
{
    uint32_t count = segment_doc_count(source->segment);
    uint32_t *slots = arena_alloc_raw(arena, count * sizeof *slots);
    source_store_slots(segment_source(source->segment), source->reader, slots);
    WindowBits *live = source->live ? arena_array(arena, WindowBits, window_count(count)) : NULL;
    for (uint32_t doc = 0; live && doc < count; doc++)
        if (merge_is_live(source, doc))
            window_add(&live[window_of(slots[doc])], window_offset(slots[doc]));
    MergeSource stored;
    merge_open_source(&stored, arena, source->segment, live, source->first_doc);
    if (stored.live_count != source->live_count)
        segment_file_mark_damaged(segment_file(source->segment));
    for (uint32_t doc = 0; doc < count; doc++)
        if (merge_is_live(source, doc))
            new_slots[merge_new_doc(source, doc)] = merge_rank_by_source(&stored, slots[doc]);
    return stored;
}

bool merge_stored_source(Merge *merge, SourceCodec *codec, SegmentOrder order, Error *err)
{
    SegmentOutput *output = merge->output;
    bool permuted = merge->interleaved;
    VEC_FOR_EACH(source, &merge->sources)
        permuted |= source_store_is_permuted(segment_source(source->segment));
    uint32_t *slots = permuted ? memory_array(uint32_t, output->doc_count) : NULL;
    SourceWriter *writer = source_writer_create(codec, output->file);
    Arena *arena = arena_create(NULL);
    bool ok = true;
    for (size_t i = 0; ok && i < merge->sources.len; i++, arena_reset(arena)) {
        const MergeSource *source = &merge->sources.items[i];
        const WindowBits *live = permuted ? map_slots(source, arena, slots).live : source->live;
        ok = merge_check_progress(merge, err) &&
             source_writer_add_store(writer, segment_source(source->segment), live, err);
    }
    if (ok) {
        source_writer_finish(writer, output->file, &output->directory);
        output_order(output, order, slots);
    }
    arena_free(arena);
    source_writer_free(writer);
    free(slots);
    return ok;
}
