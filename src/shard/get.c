#include "shard/get.h"
#include "mapping/mask.h"
#include "mapping/series.h"
#include "mapping/source.h"
#include "shard/lookup.h"

struct DocReader {
    SourceLoader *sources;
    TermsCursor *terms;
    Segment *segment; /* The one that those two last read, and may still point into. */
    uint32_t number;  /* Of the last document in it; NO_DOC if that came from the log. */
    Buf record;
    Arena *arena, *trimmed;
};

static void doc_reader_free(void *context)
{
    DocReader *reader = context;
    if (reader->segment)
        segment_release(reader->segment);
    buf_free(&reader->record);
}

DocReader *doc_reader_create(Arena *arena)
{
    DocReader *reader = arena_new(arena, DocReader);
    arena_defer(arena, doc_reader_free, reader);
    reader->sources = source_loader_create(arena);
    reader->arena = arena;
    reader->terms = terms_cursor_create(arena);
    return reader;
}

static bool read_from_log(const Lookup *lookup, DocReader *reader, StoredDoc *doc, Error *err)
{
    Operation operation;
    if (!wal_read(lookup->wal, lookup->log_offset, &reader->record, err) ||
        !operation_decode(buf_str(&reader->record), &operation, err))
        return false;
    doc->routing = operation.document.routing;
    doc->source = operation.document.source;
    doc->sync_owner = operation.document.mark.owner;
    reader->number = NO_DOC;
    return true;
}

static bool read_from_segment(Segment *segment, uint32_t number, unsigned flags, DocReader *reader,
                              StoredDoc *doc, Error *err)
{
    Segment *earlier = reader->segment;
    reader->segment = segment_retain(segment);
    reader->number = number;
    doc->routing = segment_doc_meta(segment, number, META_ROUTING, reader->terms);
    doc->sync_owner = segment_doc_mark(segment, number).owner;
    bool ok = !(flags & GET_SOURCE) ||
              source_load(reader->sources, NULL, segment, number, &doc->source, err);
    if (earlier)
        segment_release(earlier);
    return ok && segment_check(segment, err);
}

bool shard_get(Shard *shard, Str id, unsigned flags, DocReader *reader, StoredDoc *doc, Error *err)
{
    *doc = (StoredDoc){0};
    shard_lock(shard);
    if (!shard_check(shard, err)) {
        shard_unlock(shard);
        return false;
    }
    Lookup lookup = flags & GET_REALTIME ? lookup_recent(shard, version_key(id)) : (Lookup){0};
    View *view = view_retain(flags & GET_REALTIME ? shard->latest : shard->visible);
    Wal *wal = lookup.part ? wal_retain(lookup.wal) : NULL;
    shard_unlock(shard);

    bool ok = lookup.recent || lookup_in_view(view, id, &lookup, err);
    bool found = lookup.state.presence == DOC_LIVE;
    if (wal)
        ok = read_from_log(&lookup, reader, doc, err);
    else if (ok && found)
        ok = read_from_segment(view->items[lookup.segment].segment, lookup.doc, flags, reader, doc,
                               err);
    doc->state = lookup.state;
    wal_release(wal);
    view_release(view);
    atomic_fetch_add_explicit(found ? &shard->gets_found : &shard->gets_missing, 1,
                              memory_order_relaxed);
    return ok || shard_blame(shard, err);
}

Segment *doc_reader_place(const DocReader *reader, uint32_t *number)
{
    if (reader->number == NO_DOC)
        return NULL;
    *number = reader->number;
    return reader->segment;
}

bool doc_reader_load_source(DocReader *reader, const Mapping *mapping, StoredDoc *doc, Error *err)
{
    if (mapping_is_time_series(mapping) && reader->number != NO_DOC &&
        !source_load(reader->sources, mapping, reader->segment, reader->number, &doc->source, err))
        return false;
    doc->kept = doc->source;
    if (!mapping_trims_source(mapping) && !mapping_is_masked(mapping))
        return true;
    if (!reader->trimmed)
        reader->trimmed = arena_create_child(reader->arena);
    arena_reset(reader->trimmed);
    if (!source_mask(mapping, reader->trimmed, &doc->source, err))
        return false;
    doc->kept = doc->source;
    return source_trim(mapping, reader->trimmed, &doc->source, err);
}

bool view_get(const View *view, uint32_t number, unsigned flags, DocReader *reader, Arena *arena,
              Str *id, StoredDoc *doc, Error *err)
{
    const ViewSegment *holder = view_segment_holding(view, number);
    number -= holder->base;
    *id = arena_copy_str(arena, segment_doc_meta(holder->segment, number, META_ID, reader->terms));
    *doc = (StoredDoc){.state = {DOC_LIVE, segment_doc_stamp(holder->segment, number)}};
    return read_from_segment(holder->segment, number, flags, reader, doc, err);
}
