#include "segment/build/single.h"
#include "segment/build/builder.h"

static void release_segment(void *segment)
{
    segment_release(segment);
}

static void free_codec(void *codec)
{
    source_codec_free(codec);
}

Segment *segment_of_document(const Document *document, DocStamp stamp, Arena *arena, Error *err)
{
    SourceCodec *codec = source_codec_create();
    arena_defer(arena, free_codec, codec);
    SegmentBuilder *builder = segment_builder_create(codec);
    segment_builder_stamp(builder, segment_builder_add(builder, document), stamp);
    Segment *segment = segment_builder_finish(builder, NULL, err);
    segment_builder_free(builder);
    if (segment)
        arena_defer(arena, release_segment, segment);
    return segment;
}
