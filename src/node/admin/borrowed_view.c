/* The reply is a stream: a frame with the count of segments, and for each of them a frame with
 * (varint size, str live documents) and frames with its file's bytes. */
#include "node/admin/borrowed_view.h"
#include "base/memory.h"
#include "base/wait.h"
#include "node/copy/primary.h"
#include "node/index/internal.h"
#include "node/shard_name.h"
#include "shard/live_docs.h"

enum { PIECE_BYTES = 1 << 20, SEGMENTS_MAX = 1 << 20, PRIMARY_WAIT_MILLIS = 30000 };

static const View *refreshed_view(Index *index, int number, Arena *arena, Error *err)
{
    Arena *holder = arena_create(NULL);
    Shard *shard = index_shard(index, number, holder, err);
    bool ok = shard && shard_refresh(shard, err);
    arena_free(holder);
    return ok ? index_view(index, number, arena, err) : NULL;
}

typedef struct Loan {
    const View *view;
    size_t segment;
    bool is_introduced;
    uint64_t offset;
} Loan;

static bool lend_more(PeerRequest *request, void *state, bool *done, Error *err)
{
    Loan *loan = state;
    const ViewSegment *segment = &loan->view->items[loan->segment];
    const SegmentFile *file = segment_file(segment->segment);
    if (!loan->is_introduced) {
        wire_put_varint(request->out, file->size);
        wire_put_str(request->out, segment->live_owner
                                       ? live_docs_bytes(segment->live_owner, segment->doc_count)
                                       : STR_NONE);
        return loan->is_introduced = true;
    }
    size_t len = MIN(file->size - loan->offset, (uint64_t)PIECE_BYTES);
    buf_append(request->out, file->data + loan->offset, len);
    if ((loan->offset += len) == file->size)
        *loan = (Loan){.view = loan->view, .segment = loan->segment + 1};
    *done = loan->segment == loan->view->len;
    return task_check(request->task, err);
}

static bool on_lend(PeerRequest *request, Error *err)
{
    Arena *arena = request->task->arena;
    Transfer in = {.in = request->in, .arena = arena, .err = err};
    ShardName name = {0};
    transfer_shard_name(&in, &name);
    if (!transfer_end(&in, "a shard's name"))
        return false;
    Index *index = shard_name_resolve(request->node, name, arena, err);
    Loan *loan = request->produce_state = arena_new(arena, Loan);
    if (!index || !(loan->view = refreshed_view(index, name.number, arena, err)))
        return false;
    wire_put_varint(request->out, loan->view->len);
    request->produce = loan->view->len ? lend_more : NULL;
    return true;
}

const PeerAction lend_view_action = {"indices/lend_view", on_lend, 0};

static bool refuse_malformed(Error *err)
{
    return peer_check_read(&(WireReader){.failed = true}, err);
}

static bool receive_file(PeerStream *stream, uint64_t size, const char *path, Error *err)
{
    File file;
    if (!file_open(&file, path, FILE_CREATE, err))
        return false;
    bool ok = true;
    Str piece = STR_NONE;
    for (uint64_t offset = 0; ok && offset < size; offset += piece.len)
        ok = peer_stream_read(stream, &piece, err) &&
             ((piece.len > 0 && piece.len <= size - offset) || refuse_malformed(err)) &&
             file_write_at(&file, offset, piece.ptr, piece.len, err);
    file_close(&file);
    return ok;
}

/* A mapping outlives its file's name, so nothing is left behind. */
static Segment *receive_segment(PeerStream *stream, uint64_t size, const char *path, Error *err)
{
    SegmentFile *file = receive_file(stream, size, path, err) ? segment_file_open(path, err) : NULL;
    Error removal;
    if (file_remove(path, &removal) || !file)
        return file ? segment_open(file, err) : NULL;
    *err = removal;
    segment_file_close(file);
    return NULL;
}

static bool add_segment(View *view, PeerStream *stream, const char *path, Arena *scratch,
                        Error *err)
{
    Str frame;
    if (!peer_stream_read(stream, &frame, err))
        return false;
    WireReader in = wire_reader(frame);
    uint64_t size = wire_get_varint(&in);
    Str live_bytes = arena_copy_str(scratch, wire_get_str(&in));
    Segment *segment = peer_check_read(&in, err) ? receive_segment(stream, size, path, err) : NULL;
    if (!segment)
        return false;
    uint32_t count = segment_doc_count(segment);
    LiveDocs *live = live_bytes.len ? live_docs_load(live_bytes, count) : NULL;
    const ViewSegment *last = view->len ? &view->items[view->len - 1] : NULL;
    view->items[view->len++] = (ViewSegment){.segment = segment,
                                             .doc_count = count,
                                             .live_count = live ? live->count : count,
                                             .base = last ? last->base + last->doc_count : 0,
                                             .live = live ? live->windows : NULL,
                                             .live_owner = live};
    return live || live_bytes.len == 0 || refuse_malformed(err);
}

static const View *receive_view(PeerStream *stream, const char *path, Arena *scratch, Arena *arena,
                                Error *err)
{
    Str frame;
    if (!peer_stream_read(stream, &frame, err))
        return NULL;
    WireReader in = wire_reader(frame);
    uint64_t count = wire_get_varint(&in);
    in.failed |= count > SEGMENTS_MAX;
    if (!peer_check_read(&in, err))
        return NULL;
    View *view = memory_zeroed(sizeof *view + count * sizeof(ViewSegment));
    view->references = 1;
    view_release_with(view, arena);
    while (view->len < count)
        if (!add_segment(view, stream, path, scratch, err))
            return NULL;
    return view;
}

const View *index_borrow_view(Index *index, int number, const char *path, Task *task, Arena *arena,
                              Error *err)
{
    Node *node = index->node;
    const Copy *own = route_copy_on(index_route(index, number, arena), str_from(node->id));
    if (own && own->in_sync)
        return refreshed_view(index, number, arena, err);
    Arena *scratch = arena_create_child(arena);
    PrimaryWait wait = {.until_millis = clock_millis() + PRIMARY_WAIT_MILLIS, .task = task};
    PrimaryPlace place;
    const View *view = NULL;
    if (index_locate_primary(index, number, wait, scratch, &place, err)) {
        Buf body = {0};
        ShardName name = shard_name_of(index, number);
        transfer_shard_name(&(Transfer){.out = &body}, &name);
        PeerCall call = {place.node, &lend_view_action, place.revision,
                         .body = buf_move_to_arena(&body, scratch), .task = task};
        PeerStream *stream = peer_stream_open(node, &call, scratch, err);
        view = stream ? receive_view(stream, path, scratch, arena, err) : NULL;
    }
    arena_free(scratch);
    return view;
}
