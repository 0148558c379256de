/* Joins the stored sources. They stay in the order of their arrival even where documents are
 * sorted, so that their blocks are copied without being compressed again. */
#include "base/memory.h"
#include "segment/build/merge.h"

/* A source's live documents by their slots, and the new slot of each document. */
static MergeSource map_slots(const MergeSource *source, Arena *arena, uint32_t first_slot,
                             uint32_t *new_slots)
{
    const SourceStore *store = segment_source(source->segment);
    uint32_t count = segment_doc_count(source->segment), kept = 0;
    uint32_t *slots = arena_alloc_raw(arena, count * sizeof *slots);
    source_store_slots(store, source->reader, count, slots);
    WindowBits *live = arena_array(arena, WindowBits, window_count(count));
    for (uint32_t doc = 0; doc < count; doc++) {
        if (slots[doc] != NO_DOC && merge_is_live(source, doc)) {
            window_add(&live[window_of(slots[doc])], window_offset(slots[doc]));
            kept++;
        }
    }
    MergeSource stored;
    merge_open_source(&stored, arena, source->segment, live, first_slot);
    if (stored.live_count != kept)
        segment_file_mark_damaged(segment_file(source->segment));
    for (uint32_t doc = 0; doc < count; doc++)
        if (merge_is_live(source, doc))
            new_slots[merge_new_doc(source, doc)] =
                slots[doc] == NO_DOC ? NO_DOC : merge_rank_by_source(&stored, slots[doc]);
    return stored;
}

/* A segment has one dictionary, so the smaller share is compressed again. */
static bool is_mostly_dense(const Merge *merge, SourceCodec *codec)
{
    uint64_t bytes[SOURCE_EFFORT_COUNT] = {0};
    VEC_FOR_EACH(source, &merge->sources) {
        const SourceStore *store = segment_source(source->segment);
        source_codec_adopt(codec, store);
        bytes[source_store_effort(store)] += source_store_bytes(store);
    }
    return bytes[SOURCE_DENSE] > bytes[SOURCE_QUICK];
}

bool merge_stored_source(Merge *merge, SourceCodec *codec, SegmentOrder order, Error *err)
{
    SegmentOutput *output = merge->output;
    bool permuted = merge->interleaved, any = false;
    VEC_FOR_EACH(source, &merge->sources) {
        const SourceStore *store = segment_source(source->segment);
        permuted |= source_store_is_permuted(store) || source_store_slot_count(store) == 0;
        any |= source_store_slot_count(store) > 0;
    }
    uint32_t count = 0, *slots = permuted && any ? memory_array(uint32_t, output->doc_count) : NULL;
    SourceWriter *writer = source_writer_create(codec, output->file);
    if (merge->dense || is_mostly_dense(merge, codec))
        source_writer_make_dense(writer, merge->cancelled);
    Arena *arena = arena_create(NULL);
    bool ok = true;
    for (size_t i = 0; ok && any && i < merge->sources.len; i++, arena_reset(arena)) {
        const MergeSource *source = &merge->sources.items[i];
        MergeSource stored = slots ? map_slots(source, arena, count, slots) : *source;
        count += stored.live_count;
        ok = merge_check_progress(merge, err) &&
             source_writer_add_store(writer, segment_source(source->segment), stored.live, err);
    }
    if (ok)
        output_sources(output, writer, count, order, count ? slots : NULL);
    arena_free(arena);
    source_writer_free(writer);
    free(slots);
    return ok;
}
