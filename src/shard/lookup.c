#include "shard/lookup.h"
#include "segment/series.h"

Lookup lookup_recent(Shard *shard, VersionKey key)
{
    Lookup lookup = {.wal = shard->wal};
    const VersionEntry *entry = version_map_find(&shard->epoch.versions, key);
    if (!entry) {
        entry = version_map_find(&shard->sealed.versions, key);
        lookup.wal = shard->sealed.wal;
    }
    lookup.recent = entry != NULL;
    if (entry && entry->part) {
        lookup.state = (DocState){DOC_LIVE, entry->stamp};
        lookup.part = entry->part;
        lookup.doc = entry->doc;
        lookup.log_offset = entry->log_offset;
    } else if (shard->tombstones.young.arena || shard->tombstones.old.arena) {
        entry = tombstones_find(&shard->tombstones, key, clock_millis() - shard->gc_deletes_millis);
        if (entry)
            lookup.state = (DocState){DOC_DELETED, entry->stamp};
    }
    return lookup;
}

static bool holds_series(const View *view)
{
    return view->len > 0 && segment_series(view->items[0].segment);
}

static bool note_found(const View *view, size_t place, uint32_t doc, Lookup *lookup)
{
    if (doc == NO_DOC)
        return false;
    lookup->state = (DocState){DOC_LIVE, segment_doc_stamp(view->items[place].segment, doc)};
    lookup->segment = place;
    lookup->doc = doc;
    return true;
}

bool lookup_in_view(const View *view, Str id, Lookup *lookup, Error *err)
{
    SeriesId point;
    bool is_series = holds_series(view), found = false;
    if (is_series && !series_id_parse(id, &point))
        return true;
    for (size_t i = view->len; !found && i-- > 0;) {
        const Segment *segment = view->items[i].segment;
        const WindowBits *live = view->items[i].live;
        uint32_t doc = is_series ? series_find_point(segment, &point, live)
                                 : segment_find_id(segment, id, live);
        found = note_found(view, i, doc, lookup);
        if (!segment_check(segment, err))
            return false;
    }
    return true;
}

void sought_ids_add(SoughtIds *sought, Str id)
{
    sought->keys[sought->len] = version_key(id);
    sought->filter_keys[sought->len++] = filter_key(id);
}

void lookup_recent_many(Shard *shard, const SoughtIds *sought, Lookup *lookups)
{
    for (size_t i = 0; i < sought->len; i++) {
        version_map_prefetch(&shard->epoch.versions, sought->keys[i]);
        version_map_prefetch(&shard->sealed.versions, sought->keys[i]);
    }
    for (size_t i = 0; i < sought->len; i++)
        lookups[i] = lookup_recent(shard, sought->keys[i]);
}

static bool lookup_many_in_segment(const View *view, size_t place, const SoughtIds *sought,
                                   Lookup *lookups, Error *err)
{
    const ViewSegment *item = &view->items[place];
    uint32_t passed[SOUGHT_IDS_MAX];
    size_t count = filter_sift(segment_meta_field(item->segment, META_ID)->terms,
                               sought->filter_keys, sought->len, passed);
    for (size_t i = 0; i < count; i++) {
        Lookup *lookup = &lookups[passed[i]];
        if (!lookup->recent && lookup->state.presence != DOC_LIVE)
            note_found(view, place,
                       segment_find_id(item->segment, sought->keys[passed[i]].id, item->live),
                       lookup);
    }
    return segment_check(item->segment, err);
}

bool lookup_many_in_view(const View *view, const SoughtIds *sought, Lookup *lookups, Error *err)
{
    bool ok = true;
    if (holds_series(view))
        for (size_t i = 0; ok && i < sought->len; i++)
            ok = lookups[i].recent || lookup_in_view(view, sought->keys[i].id, &lookups[i], err);
    else
        for (size_t i = view->len; ok && sought->len > 0 && i-- > 0;)
            ok = lookup_many_in_segment(view, i, sought, lookups, err);
    return ok;
}
