#include "node/ledger/page.h"
#include "node/copy/primary.h"
#include "node/ledger/ledger.h"
#include "node/search/pins.h"
#include "node/shard_name.h"

enum { LIST_DOCS = 2048 };

typedef struct Place {
    size_t segment;
    uint32_t doc;
} Place;

typedef struct Page {
    ShardName shard;
    uint64_t owner;
    const View *view;
    WindowBits **unticked; /* For each window of each segment; NULL if the owner has none there. */
    Place expected, listed;
} Page;

static bool is_live(const ViewSegment *segment, uint32_t doc)
{
    return !segment->live || window_has(&segment->live[window_of(doc)], window_offset(doc));
}

static bool find_id(const View *view, Str id, Place *place)
{
    for (size_t i = view->len; i-- > 0;) {
        *place = (Place){i, segment_find_id(view->items[i].segment, id, view->items[i].live)};
        if (place->doc != NO_DOC)
            return true;
    }
    return false;
}

static bool check_view(const View *view, Error *err)
{
    VEC_FOR_EACH(segment, view)
        if (!segment_check(segment->segment, err))
            return false;
    return true;
}

static SyncMark mark_at(const Page *page, Place place)
{
    return segment_doc_mark(page->view->items[place.segment].segment, place.doc);
}

static WindowBits *window_at(const Page *page, Place place)
{
    return &page->unticked[place.segment][window_of(place.doc)];
}

static const View *latest_view(Node *node, ShardName name, Arena *arena, Error *err)
{
    Arena *holder = arena_create(NULL);
    Index *index = shard_name_resolve(node, name, holder, err);
    Shard *shard = index ? index_latest_shard(index, name.number, holder, err) : NULL;
    const View *view =
        shard && shard_refresh(shard, err) ? index_view(index, name.number, arena, err) : NULL;
    arena_free(holder);
    return view;
}

static WindowBits *find_owned(const ViewSegment *segment, uint64_t owner, ColumnReader *reader,
                              Arena *arena, uint64_t *owned)
{
    const SegmentField *owners = segment_meta_field(segment->segment, META_SYNC_OWNER);
    if (!owners)
        return NULL;
    WindowBits *windows = arena_array(arena, WindowBits, window_count(segment->doc_count));
    column_reader_bind(reader, owners->column);
    for (uint32_t window = 0; window_base(window) < segment->doc_count; window++) {
        view_live_window(segment, window, &windows[window]);
        column_keep_range(reader, window, (KeyRange){(int64_t)owner, (int64_t)owner},
                          &windows[window]);
        *owned += window_population(&windows[window]);
    }
    return windows;
}

static bool open_page(PeerRequest *request, Str id, Error *err)
{
    Arena *scratch = request->task->arena;
    Pin *pin = pin_create(request->node, PIN_LEDGER, scratch);
    Page *page = pin->state = arena_new(pin->arena, Page);
    Transfer in = {.in = request->in, .arena = scratch, .err = err};
    transfer_shard_name(&in, &page->shard);
    page->owner = wire_get_u64(&in.in);
    pin->owner = arena_copy_str(pin->arena, wire_get_str(&in.in));
    pin->id = arena_copy_str(pin->arena, id);
    page->shard.index = arena_copy_str(pin->arena, page->shard.index);
    page->shard.uuid = arena_copy_str(pin->arena, page->shard.uuid);
    if (!transfer_end(&in, "a ledger's shard") ||
        !(page->view = latest_view(request->node, page->shard, pin->arena, err)))
        return false;

    page->unticked = arena_array(pin->arena, WindowBits *, page->view->len);
    ColumnReader *reader = column_reader_create(scratch);
    uint64_t owned = 0;
    bool is_routed = false;
    for (size_t i = 0; i < page->view->len; i++) {
        const ViewSegment *segment = &page->view->items[i];
        page->unticked[i] = find_owned(segment, page->owner, reader, pin->arena, &owned);
        is_routed |= page->unticked[i] && segment_meta_field(segment->segment, META_ROUTING);
    }
    if (!check_view(page->view, err) || !pin_open(request->node, pin, err))
        return false;
    pin_unclaim(request->node, pin, JOB_KEEP_ALIVE_MILLIS);
    wire_put_varint(request->out, owned);
    wire_put_varint(request->out, is_routed);
    return true;
}

static bool is_current(const Page *page, SyncMark mark, uint64_t fingerprint, uint64_t ignored)
{
    return fingerprint && mark.fingerprint && ((mark.fingerprint ^ fingerprint) & ~ignored) == 0 &&
           mark.owner == page->owner;
}

/* A source tends to list its documents in the order in which they were written. A fingerprint
 * covers the id, so finding it on the next document spares the look-up. */
static bool is_expected(const Page *page, uint64_t fingerprint)
{
    Place place = page->expected;
    if (place.segment >= page->view->len)
        return false;
    const ViewSegment *segment = &page->view->items[place.segment];
    return place.doc < segment->doc_count && is_live(segment, place.doc) &&
           is_current(page, mark_at(page, place), fingerprint, 0);
}

static Standing compare_one(Page *page, Str id, uint64_t fingerprint, uint64_t ignored,
                            bool is_home)
{
    Place place = page->expected;
    Standing standing = STANDING_CURRENT;
    if (!is_expected(page, fingerprint)) {
        if (!find_id(page->view, id, &place))
            return STANDING_ABSENT;
        SyncMark mark = mark_at(page, place);
        if (mark.owner != page->owner)
            return mark.owner ? STANDING_RIVAL : STANDING_FOREIGN;
        if (!is_current(page, mark, fingerprint, ignored))
            standing = window_has(window_at(page, place), window_offset(place.doc))
                           ? STANDING_STALE
                           : STANDING_REPEATED;
    }
    page->expected = (Place){place.segment, place.doc + 1};
    /* A routed document's new version may go to another shard, and then this one must go. */
    if (standing == STANDING_CURRENT || is_home)
        window_remove(window_at(page, place), window_offset(place.doc));
    return standing;
}

static void compare(Page *page, WireReader *in, Buf *out)
{
    while (in->at < in->end && !in->failed) {
        Str id = wire_get_str(in);
        uint64_t fingerprint = wire_get_u64(in);
        uint64_t ignored = wire_get_u64(in);
        wire_put_varint(out, compare_one(page, id, fingerprint, ignored, wire_get_varint(in)));
    }
}

static void set_ticks(Page *page, WireReader *in, bool ticked)
{
    Place place;
    while (in->at < in->end && !in->failed) {
        if (!find_id(page->view, wire_get_str(in), &place) ||
            mark_at(page, place).owner != page->owner)
            continue;
        if (ticked)
            window_remove(window_at(page, place), window_offset(place.doc));
        else
            window_add(window_at(page, place), window_offset(place.doc));
    }
}

/* Moves `place` to the first document without a tick, from where it is. */
static bool seek_unticked(const Page *page, Place *place)
{
    for (; place->segment < page->view->len; *place = (Place){place->segment + 1, 0}) {
        uint32_t end = page->view->items[place->segment].doc_count;
        while (page->unticked[place->segment] && place->doc < end) {
            uint32_t offset = window_next(window_at(page, *place), window_offset(place->doc));
            place->doc = window_base(window_of(place->doc)) + offset;
            if (offset < WINDOW_DOCS)
                return true;
        }
    }
    return false;
}

/* Ticks off what has been written or deleted since the page was opened. */
static bool count_unticked(Page *page, PeerRequest *request, Error *err)
{
    Task *task = request->task;
    const View *latest = latest_view(request->node, page->shard, task->arena, err);
    if (!latest)
        return false;
    TermsCursor *ids = terms_cursor_create(task->arena);
    uint64_t count = 0;
    for (Place place = {0}, now; seek_unticked(page, &place); place.doc++) {
        const Segment *segment = page->view->items[place.segment].segment;
        if (find_id(latest, segment_doc_meta(segment, place.doc, META_ID, ids), &now) &&
            segment_doc_stamp(latest->items[now.segment].segment, now.doc).seq_no ==
                segment_doc_stamp(segment, place.doc).seq_no)
            count++;
        else
            window_remove(window_at(page, place), window_offset(place.doc));
        if (!task_check(task, err))
            return false;
    }
    wire_put_varint(request->out, count);
    return check_view(latest, err);
}

static void list_unticked(Page *page, Arena *scratch, Buf *out)
{
    TermsCursor *ids = terms_cursor_create(scratch), *routings = terms_cursor_create(scratch);
    Place *place = &page->listed;
    for (int i = 0; i < LIST_DOCS && seek_unticked(page, place); i++, place->doc++) {
        const Segment *segment = page->view->items[place->segment].segment;
        DocStamp stamp = segment_doc_stamp(segment, place->doc);
        wire_put_str(out, segment_doc_meta(segment, place->doc, META_ID, ids));
        wire_put_str(out, segment_doc_meta(segment, place->doc, META_ROUTING, routings));
        wire_put_varint(out, (uint64_t)stamp.seq_no);
        wire_put_varint(out, (uint64_t)stamp.primary_term);
    }
}

static bool take_step(Page *page, uint64_t step, PeerRequest *request, Error *err)
{
    if (step == LEDGER_COMPARE)
        compare(page, &request->in, request->out);
    else if (step == LEDGER_TICK || step == LEDGER_UNTICK)
        set_ticks(page, &request->in, step == LEDGER_TICK);
    else if (step == LEDGER_LIST)
        list_unticked(page, request->task->arena, request->out);
    else if (step != LEDGER_COUNT)
        request->in.failed = true;
    else if (!count_unticked(page, request, err))
        return false;
    return peer_check_read(&request->in, err) && check_view(page->view, err);
}

static bool on_step(PeerRequest *request, Error *err)
{
    uint64_t step = wire_get_varint(&request->in);
    Str id = wire_get_str(&request->in);
    if (step == LEDGER_OPEN)
        return open_page(request, id, err);
    Pin *pin = pin_claim(request->node, PIN_LEDGER, id, request->task->arena, err);
    if (!pin)
        return error_set(err, ERR_SHARD_UNAVAILABLE, "a sync has lost its view of a shard");
    bool ok = take_step(pin->state, step, request, err);
    pin_unclaim(request->node, pin, JOB_KEEP_ALIVE_MILLIS);
    return ok;
}

const PeerAction ledger_action = {"sync/ledger", on_step, 0};
