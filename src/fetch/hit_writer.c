#include "fetch/hit_writer.h"
#include <math.h>

struct HitWriter {
    const FetchOptions *options;
    SourceReader *sources;
    TermsCursor *cursor;
    Arena *scratch; /* NULL unless sources are filtered. */
};

HitWriter *hit_writer_create(const FetchOptions *options, Arena *arena)
{
    HitWriter *writer = arena_new(arena, HitWriter);
    writer->options = options;
    writer->cursor = terms_cursor_create(arena);
    if (!options->source.hidden)
        writer->sources = source_reader_create(arena);
    if (options->source.includes.len || options->source.excludes.len)
        writer->scratch = arena_create_child(arena);
    return writer;
}

static const ViewSegment *segment_holding(const View *view, uint32_t doc)
{
    size_t low = 0, high = view->len;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (view->items[middle].base <= doc)
            low = middle;
        else
            high = middle;
    }
    return &view->items[low];
}

static void write_stamp(const FetchOptions *options, const Segment *segment, uint32_t doc,
                        JsonWriter *out)
{
    DocStamp stamp = segment_doc_stamp(segment, doc);
    if (options->version)
        json_put_int(out, "_version", stamp.version);
    if (options->seq_no) {
        json_put_int(out, "_seq_no", stamp.seq_no);
        json_put_int(out, "_primary_term", stamp.primary_term);
    }
}

static bool write_source(HitWriter *writer, const Segment *segment, uint32_t doc, JsonWriter *out,
                         Error *err)
{
    Str source;
    if (!source_read(writer->sources, segment_source(segment), doc, &source, err))
        return false;
    if (writer->scratch)
        arena_reset(writer->scratch);
    json_key(out, "_source");
    return source_filter_write(&writer->options->source, source, writer->scratch, out, err);
}

bool hit_write(HitWriter *writer, const ShardContext *shard, const SortPlan *sort, const Hit *hit,
               JsonWriter *out, Error *err)
{
    const FetchOptions *options = writer->options;
    const ViewSegment *holder = segment_holding(shard->view, hit->doc);
    const Segment *segment = holder->segment;
    uint32_t doc = hit->doc - holder->base;

    json_begin_object(out);
    json_put_string(out, "_index", shard->index_name);
    if (!options->hide_metadata)
        json_put_string(out, "_id", segment_doc_meta(segment, doc, META_ID, writer->cursor));
    if (options->version || options->seq_no)
        write_stamp(options, segment, doc, out);
    json_key(out, "_score");
    if (isnan(hit->score))
        json_null(out);
    else
        json_float(out, hit->score);
    Str routing = options->hide_metadata
                      ? STR_NONE
                      : segment_doc_meta(segment, doc, META_ROUTING, writer->cursor);
    if (routing.len)
        json_put_string(out, "_routing", routing);
    if ((writer->sources && !write_source(writer, segment, doc, out, err)) ||
        !segment_check(segment, err))
        return error_locate(err, shard->index_name, shard->shard);
    if (options->sort_values) {
        json_key(out, "sort");
        sort_write_values(sort, hit->values, out);
    }
    json_end_object(out);
    return true;
}
