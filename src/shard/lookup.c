#include "shard/lookup.h"
#include "segment/series.h"

Lookup lookup_recent(Shard *shard, Str id)
{
    Lookup lookup = {.wal = shard->wal};
    const VersionEntry *entry = version_map_find(&shard->epoch.versions, id);
    if (!entry) {
        entry = version_map_find(&shard->sealed.versions, id);
        lookup.wal = shard->sealed.wal;
    }
    lookup.recent = entry != NULL;
    if (entry && entry->part) {
        lookup.state = (DocState){DOC_LIVE, entry->stamp};
        lookup.part = entry->part;
        lookup.doc = entry->doc;
        lookup.log_offset = entry->log_offset;
    } else if (shard->tombstones.young.arena || shard->tombstones.old.arena) {
        entry = tombstones_find(&shard->tombstones, id, clock_millis() - shard->gc_deletes_millis);
        if (entry)
            lookup.state = (DocState){DOC_DELETED, entry->stamp};
    }
    return lookup;
}

bool lookup_in_view(const View *view, Str id, Lookup *lookup, Error *err)
{
    SeriesId point;
    bool is_series = view->len > 0 && segment_series(view->items[0].segment);
    if (is_series && !series_id_parse(id, &point))
        return true;
    for (size_t i = view->len; i-- > 0;) {
        const Segment *segment = view->items[i].segment;
        const WindowBits *live = view->items[i].live;
        uint32_t doc = is_series ? series_find_point(segment, &point, live)
                                 : segment_find_id(segment, id, live);
        if (doc != NO_DOC) {
            lookup->state = (DocState){DOC_LIVE, segment_doc_stamp(segment, doc)};
            lookup->segment = i;
            lookup->doc = doc;
            return segment_check(segment, err);
        }
        if (!segment_check(segment, err))
            return false;
    }
    return true;
}
