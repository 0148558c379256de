#include "node/ledger/ledger.h"
#include "base/wait.h"
#include "node/copy/primary.h"
#include "node/ledger/page.h"
#include "node/search/paging/closing.h"
#include "node/shard_name.h"

enum { PRIMARY_WAIT_MILLIS = 30000 };

typedef struct PageLink {
    Str node, pin;
    int64_t revision;
    Buf request;
} PageLink;

struct Ledger {
    Node *node;
    Task *task;
    Arena *scratch;
    Routing routing;
    bool is_routed; /* So any shard may hold an id. */
    int64_t owned;
    PageLink *items;
    size_t len, listed;
};

static void close_pages(void *subject)
{
    Ledger *ledger = subject;
    VEC_FOR_EACH(page, ledger) {
        if (page->node.len)
            pins_close_on(ledger->node, (StrList){&page->node, 1}, PIN_LEDGER, page->pin);
        buf_free(&page->request);
    }
}

static void begin_step(Ledger *ledger, LedgerStep step)
{
    arena_reset(ledger->scratch);
    VEC_FOR_EACH(page, ledger) {
        page->request.len = 0;
        wire_put_varint(&page->request, step);
        wire_put_str(&page->request, page->pin);
    }
}

/* Sends the requests of `count` pages side by side. The replies last until the next step. */
static WireReader *call_pages(Ledger *ledger, const PageLink *pages, size_t count, Error *err)
{
    PeerCall *calls = arena_array(ledger->scratch, PeerCall, count);
    for (size_t i = 0; i < count; i++)
        calls[i] = (PeerCall){pages[i].node, &ledger_action, pages[i].revision,
                              .body = buf_str(&pages[i].request), .task = ledger->task};
    peer_call_all(ledger->node, calls, count, ledger->scratch, NULL, NULL);
    WireReader *replies = arena_array(ledger->scratch, WireReader, count);
    for (size_t i = 0; i < count; i++) {
        if (calls[i].error) {
            *err = *calls[i].error;
            return NULL;
        }
        replies[i] = wire_reader(calls[i].reply);
    }
    return replies;
}

static bool check_replies(const Ledger *ledger, const WireReader *replies, Error *err)
{
    for (size_t i = 0; i < ledger->len; i++)
        if (!peer_check_read(&replies[i], err))
            return false;
    return true;
}

static bool locate_page(Ledger *ledger, Index *index, int number, Arena *arena, Error *err)
{
    PrimaryWait wait = {.until_millis = clock_millis() + PRIMARY_WAIT_MILLIS, .task = ledger->task};
    PrimaryPlace place;
    PageLink *page = &ledger->items[number];
    char pin[UUID_LEN + 1];
    random_uuid(pin);
    page->pin = arena_copy_str(arena, str_from(pin));
    bool ok = index_locate_primary(index, number, wait, ledger->scratch, &place, err);
    if (ok) {
        page->node = arena_copy_str(arena, place.local ? str_from(ledger->node->id) : place.node);
        page->revision = place.revision;
    }
    arena_reset(ledger->scratch);
    return ok;
}

Ledger *ledger_open(Node *node, Str name, uint64_t owner, Task *task, Arena *arena, Error *err)
{
    Index *index = node_index(node, name, arena, err);
    if (!index)
        return NULL;
    Ledger *ledger = arena_new(arena, Ledger);
    *ledger = (Ledger){node, task, arena_create_child(arena), index_meta(index, arena)->routing,
                       .len = (size_t)index_shard_count(index)};
    ledger->items = arena_array(arena, PageLink, ledger->len);
    arena_defer(arena, close_pages, ledger);
    for (size_t i = 0; i < ledger->len; i++)
        if (!locate_page(ledger, index, (int)i, arena, err))
            return NULL;

    begin_step(ledger, LEDGER_OPEN);
    for (size_t i = 0; i < ledger->len; i++) {
        Buf *request = &ledger->items[i].request;
        ShardName shard = shard_name_of(index, (int)i);
        transfer_shard_name(&(Transfer){.out = request}, &shard);
        wire_put_u64(request, owner);
        wire_put_str(request, str_from(node->session));
    }
    WireReader *replies = call_pages(ledger, ledger->items, ledger->len, err);
    for (size_t i = 0; replies && i < ledger->len; i++) {
        ledger->owned += (uint32_t)wire_get_varint(&replies[i]);
        ledger->is_routed |= wire_get_varint(&replies[i]) != 0;
    }
    ledger->is_routed |= ledger->routing.field.len > 0;
    return replies && check_replies(ledger, replies, err) ? ledger : NULL;
}

int64_t ledger_owned(const Ledger *ledger)
{
    return ledger->owned;
}

typedef struct PageRange {
    size_t from, end;
} PageRange;

static PageRange pages_of(const Ledger *ledger, Str id)
{
    if (ledger->is_routed || ledger->len == 1)
        return (PageRange){0, ledger->len};
    size_t home = (size_t)routing_shard(ledger->routing, id, STR_NONE);
    return (PageRange){home, home + 1};
}

bool ledger_compare(Ledger *ledger, LedgerEntry *entries, size_t count, Error *err)
{
    begin_step(ledger, LEDGER_COMPARE);
    PageRange *ranges = arena_array(ledger->scratch, PageRange, count);
    for (size_t i = 0; i < count; i++) {
        ranges[i] = pages_of(ledger, entries[i].id);
        for (size_t page = ranges[i].from; page < ranges[i].end; page++) {
            Buf *request = &ledger->items[page].request;
            wire_put_str(request, entries[i].id);
            wire_put_u64(request, entries[i].fingerprint);
            wire_put_u64(request, entries[i].ignored);
            wire_put_varint(request, ranges[i].end - ranges[i].from == 1);
        }
    }
    WireReader *replies = call_pages(ledger, ledger->items, ledger->len, err);
    for (size_t i = 0; replies && i < count; i++) {
        entries[i].standing = STANDING_ABSENT;
        for (size_t page = ranges[i].from; page < ranges[i].end; page++) {
            Standing standing = wire_get_varint(&replies[page]) % (STANDING_REPEATED + 1);
            entries[i].standing = MAX(entries[i].standing, standing);
        }
    }
    return replies && check_replies(ledger, replies, err);
}

bool ledger_set_ticks(Ledger *ledger, const Str *ids, size_t count, bool ticked, Error *err)
{
    begin_step(ledger, ticked ? LEDGER_TICK : LEDGER_UNTICK);
    for (size_t i = 0; i < count; i++) {
        PageRange range = pages_of(ledger, ids[i]);
        for (size_t page = range.from; page < range.end; page++)
            wire_put_str(&ledger->items[page].request, ids[i]);
    }
    return call_pages(ledger, ledger->items, ledger->len, err) != NULL;
}

bool ledger_count_unticked(Ledger *ledger, int64_t *count, Error *err)
{
    begin_step(ledger, LEDGER_COUNT);
    WireReader *replies = call_pages(ledger, ledger->items, ledger->len, err);
    *count = 0;
    for (size_t i = 0; replies && i < ledger->len; i++)
        *count += (uint32_t)wire_get_varint(&replies[i]);
    return replies && check_replies(ledger, replies, err);
}

bool ledger_next_unticked(Ledger *ledger, Arena *arena, LedgerDoc **docs, size_t *count, Error *err)
{
    VEC(LedgerDoc) found = {0};
    while (found.len == 0 && ledger->listed < ledger->len) {
        begin_step(ledger, LEDGER_LIST);
        WireReader *in = call_pages(ledger, &ledger->items[ledger->listed], 1, err);
        if (!in)
            return false;
        while (in->at < in->end && !in->failed) {
            LedgerDoc doc = {.id = arena_copy_str(arena, wire_get_str(in))};
            Str routing = wire_get_str(in);
            doc.routing = routing.len ? arena_copy_str(arena, routing) : STR_NONE;
            doc.seq_no = (int64_t)wire_get_varint(in);
            doc.primary_term = (int64_t)wire_get_varint(in);
            vec_push(arena, &found, doc);
        }
        if (!peer_check_read(in, err))
            return false;
        ledger->listed += found.len == 0;
    }
    *docs = found.items;
    *count = found.len;
    return true;
}
