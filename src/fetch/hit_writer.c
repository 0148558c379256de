#include "fetch/hit_writer.h"
#include "fetch/chunk.h"
#include "fetch/nested_source.h"
#include "mapping/mask.h"
#include <math.h>

struct HitWriter {
    const FetchOptions *options;
    SourceLoader *sources;
    TermsCursor *cursor;
    Arena *scratch;
    Arena *arena;
    NestedSources *nested_sources; /* Made for the first nested hit. */
    bool total_as_int;
    bool reads_source; /* Even a hidden source, once a part has turned out to need it. */
};

HitWriter *hit_writer_create(const FetchOptions *options, Arena *arena)
{
    HitWriter *writer = arena_new(arena, HitWriter);
    *writer = (HitWriter){.options = options,
                          .sources = source_loader_create(arena),
                          .cursor = terms_cursor_create(arena),
                          .scratch = arena_create_child(arena),
                          .arena = arena,
                          .reads_source = !options->source.hidden};
    return writer;
}

void hit_writer_set_total_as_int(HitWriter *writer, bool as_int)
{
    writer->total_as_int = as_int;
}

bool hit_writer_total_as_int(const HitWriter *writer)
{
    return writer->total_as_int;
}

static void put_score(JsonWriter *out, const char *key, float score)
{
    json_key(out, key);
    if (isnan(score))
        json_null(out);
    else
        json_float(out, score);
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

static void write_metadata(HitWriter *writer, const FetchedDoc *doc, JsonWriter *out)
{
    const FetchOptions *options = writer->options;
    const Segment *segment = doc->root;
    json_put_string(out, "_index", doc->shard->index_name);
    if (!options->hide_metadata)
        json_put_string(out, "_id",
                        segment_doc_meta(segment, doc->root_doc, META_ID, writer->cursor));
    if (doc->shard->level.len)
        nested_put_identity(doc->segment->segment, doc->doc, out);
    if (options->version || options->seq_no)
        write_stamp(options, segment, doc->root_doc, out);
    put_score(out, "_score", doc->hit->score);
    Str routing = options->hide_metadata || !mapping_shows_routing(doc->shard->mapping)
                      ? STR_NONE
                      : segment_doc_meta(segment, doc->root_doc, META_ROUTING, writer->cursor);
    if (routing.len)
        json_put_string(out, "_routing", routing);
}

static bool write_content(HitWriter *writer, const FetchPlan *plan, FetchedDoc *doc,
                          JsonWriter *out, Error *err)
{
    const SourceFilter *filter = &writer->options->source;
    Str source;
    if (!filter->hidden && mapping_has_source(doc->shard->mapping)) {
        json_key(out, "_source");
        if (!fetched_source(doc, &source, err) ||
            !chunk_make_room(&out->buf, filter->includes.len ? 0 : source.len, err) ||
            !(doc->shard->level.len
                  ? nested_source_write(filter, doc->shard->level, source, doc->scratch, out, err)
                  : source_filter_write(filter, source, doc->scratch, out, err)))
            return false;
    }
    if (writer->options->sort_values) {
        json_key(out, "sort");
        sort_write_values(plan->sort, doc->hit->values, out);
    }
    for (size_t i = 0; i < plan->part_count; i++)
        if (!plan->parts[i].part->write(plan->parts[i].state, doc, out, err))
            return false;
    return true;
}

void hit_prefetch(const HitWriter *writer, const FetchPlan *plan, const Hit *hit, PrefetchStep step)
{
    if (plan->shard->level.len)
        return;
    const ViewSegment *segment = view_segment_holding(plan->shard->view, hit->doc);
    segment_prefetch_id(segment->segment, hit->doc - segment->base, step);
    if (writer->reads_source)
        source_prefetch(segment_source(segment->segment), hit->doc - segment->base, step);
}

bool hit_write(HitWriter *writer, const FetchPlan *plan, const Hit *hit, JsonWriter *out,
               Error *err)
{
    const ShardContext *shard = plan->shard;
    const ViewSegment *segment = view_segment_holding(shard->view, hit->doc);
    if (shard->level.len && !writer->nested_sources)
        writer->nested_sources = nested_sources_create(writer->sources, writer->arena);
    FetchedDoc doc = {.shard = shard,
                      .hit = hit,
                      .segment = segment,
                      .doc = hit->doc - segment->base,
                      .scratch = writer->scratch,
                      .total_as_int = writer->total_as_int,
                      .sources = writer->sources,
                      .nested_sources = writer->nested_sources};
    doc.root = segment_root(segment->segment);
    doc.root_doc = level_ancestor(doc.root, segment->segment, doc.doc);
    arena_reset(writer->scratch);
    write_metadata(writer, &doc, out);
    bool ok = write_content(writer, plan, &doc, out, err);
    writer->reads_source |= doc.source.ptr != NULL;
    if (!segment_check(segment->segment, err) || !ok)
        return error_locate(err, shard->index_name, shard->shard);
    return true;
}

bool hit_write_object(HitWriter *writer, const FetchPlan *plan, const Hit *hit, JsonWriter *out,
                      Error *err)
{
    json_begin_object(out);
    if (!task_check(plan->shard->task, err) || !hit_write(writer, plan, hit, out, err))
        return false;
    json_end_object(out);
    return true;
}

void hit_open_inner_hits(const FetchPlan *plan, JsonWriter *out)
{
    if (plan->part_count && plan->parts[plan->part_count - 1].part == &nested_hits_part)
        out->buf.len--; /* The closing brace of the hit's last member. */
    else
        json_put_object(out, "inner_hits");
}

void hits_open(HitsHead head, JsonWriter *out)
{
    json_put_object(out, "hits");
    if (head.total_as_int) {
        json_put_int(out, "total", head.total);
    } else if (head.total >= 0) {
        json_put_object(out, "total");
        json_put_int(out, "value", head.total);
        json_put_text(out, "relation", head.is_lower_bound ? "gte" : "eq");
        json_end_object(out);
    }
    put_score(out, "max_score", head.max_score);
    json_put_array(out, "hits");
}
