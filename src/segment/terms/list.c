#include "segment/terms/list.h"

#define FULL_WORDS_4 UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX
static const WindowBits full_window = {{FULL_WORDS_4, FULL_WORDS_4, FULL_WORDS_4, FULL_WORDS_4}};

/* A longer list does as well with the pages that a fault brings along. */
enum { REQUESTED_BYTES_MAX = 256 << 10 };

bool list_fail(List *list)
{
    segment_file_mark_damaged(list->terms->file);
    list->block_count = 0;
    list->first_window = 1;
    list->last_window = 0;
    return false;
}

static WireReader read_range(const List *list, uint64_t offset, uint64_t size)
{
    const uint8_t *bytes = segment_file_bytes(list->terms->file, offset, size);
    WireReader in = wire_reader((Str){(const char *)bytes, bytes ? size : 0});
    in.failed = !bytes;
    return in;
}

static void end_docs(List *list)
{
    for (uint32_t i = 0; i < UNPACK_SLACK; i++)
        list->docs[list->count + i] = NO_DOC;
    list->bitset = NULL;
    list->read_start = list->read_end = 0;
    list->state = BLOCK_LOADED;
}

static bool read_docs(List *list, uint32_t base)
{
    uint64_t first = wire_get_varint(&list->rest);
    Run gaps = run_open(&list->rest, list->count - 1);
    if (list->rest.failed || first >= list->terms->segment_docs - base)
        return false;
    uint32_t *docs = list->docs, count = list->count;
    docs[0] = base + (uint32_t)first;
    run_unpack_sums(&gaps, docs[0], docs + 1);
    uint32_t wrapped = 0;
    if (UNLIKELY(docs[0] + ((uint64_t)count << gaps.widest) > UINT32_MAX))
        for (uint32_t i = 1; i < count; i++)
            wrapped |= docs[i] <= docs[i - 1];
    end_docs(list);
    return !wrapped && docs[count - 1] < list->terms->segment_docs;
}

static bool read_bitset(List *list)
{
    list->bitset = (const uint8_t *)&full_window;
    if (list->count < WINDOW_DOCS)
        list->bitset = (const uint8_t *)wire_get_bytes(&list->rest, sizeof(WindowBits)).ptr;
    if (list->rest.failed)
        return false;
    list->state = BLOCK_LOADED;
    uint32_t room = list->terms->segment_docs - window_base(list->last_window);
    if (room >= WINDOW_DOCS)
        return true;
    WindowBits bits;
    memcpy(&bits, list->bitset, sizeof bits);
    return window_next(&bits, room) == WINDOW_DOCS;
}

static bool start_short(List *list)
{
    const TermInfo *info = &list->info;
    list->count = info->doc_freq;
    list->has_freqs = info->total_freq != info->doc_freq;
    if (info->total_freq == 1) {
        list->docs[0] = info->doc;
        end_docs(list);
    } else {
        list->rest = read_range(list, info->list_at, info->list_size);
        if (!read_docs(list, 0))
            return false;
    }
    list->first_window = 0;
    list->last_window = window_of(list->docs[list->count - 1]);
    return true;
}

static bool start_long(List *list)
{
    uint64_t end = list->info.list_at + list->info.list_size - LIST_FOOTER_SIZE;
    WireReader footer = read_range(list, end, LIST_FOOTER_SIZE);
    uint32_t count = wire_get_u32(&footer), skip_size = wire_get_u32(&footer);
    WireReader skip = read_range(list, end - skip_size, skip_size);
    size_t array_size = (size_t)count * sizeof(uint32_t);
    list->last_windows = (const LooseU32 *)wire_get_bytes(&skip, array_size).ptr;
    list->block_ends = (const LooseU32 *)wire_get_bytes(&skip, array_size).ptr;
    if (list->terms->has_impacts)
        list->impact_ends = (const LooseU32 *)wire_get_bytes(&skip, array_size).ptr;
    list->impacts = wire_get_bytes(&skip, (size_t)(skip.end - skip.at));
    if (skip.failed || count == 0)
        return false;
    list->blocks_at = end - skip_size - list->block_ends[count - 1];
    list->block_count = count;
    return true;
}

static bool start(List *list)
{
    list->started = true;
    list->block = 0;
    list->block_count = 0;
    if (list->info.doc_freq == 0 || list->terms->detail == POSTINGS_NONE)
        return false;
    if (UNLIKELY(paging_asks_disk) && list->info.total_freq > 1 &&
        list->info.list_size <= REQUESTED_BYTES_MAX)
        segment_file_prefetch(list->terms->file, list->info.list_at, list->info.list_size);
    return (list_is_short(list) ? start_short(list) : start_long(list)) || list_fail(list);
}

/* The first index from `low` on whose value reaches `target`. The last value does. */
static uint32_t gallop(const LooseU32 *values, uint32_t low, uint32_t count, uint32_t target)
{
    uint32_t high = low;
    for (uint32_t step = 1; values[high] < target; step *= 2) {
        low = high + 1;
        high = MIN(high + step, count - 1);
    }
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (values[middle] < target)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool list_find_block(List *list, uint32_t window)
{
    if (!list->started && start(list) && list_is_short(list))
        return window <= list->last_window;
    uint32_t count = list->block_count;
    if (count == 0 || window > list->last_windows[count - 1])
        return false;
    bool forward = list->first_window <= list->last_window && list->last_window < window;
    uint32_t covered = forward ? list->last_window + 1 : 0;
    uint32_t block = gallop(list->last_windows, forward ? list->block + 1 : 0, count, window);
    list->block = block;
    list->first_window = block ? list->last_windows[block - 1] + 1 : 0;
    list->last_window = list->last_windows[block];
    list->state = BLOCK_FOUND;
    return (covered <= list->first_window &&
            list->last_window < window_count(list->terms->segment_docs)) ||
           list_fail(list);
}

bool list_read_block(List *list)
{
    uint32_t from = list->block ? list->block_ends[list->block - 1] : 0;
    list->rest = read_range(list, list->blocks_at + from, list->block_ends[list->block] - from);
    uint64_t header = wire_get_varint(&list->rest);
    uint64_t count = header >> BLOCK_FLAG_BITS;
    list->count = (uint32_t)count;
    list->has_freqs = header & BLOCK_HAS_FREQS;
    bool sound;
    if (header & BLOCK_DENSE)
        sound = count - 1 < WINDOW_DOCS && read_bitset(list);
    else
        sound = count - 1 < LIST_SPARSE_MAX && read_docs(list, window_base(list->first_window)) &&
                window_of(list->docs[count - 1]) == list->last_window;
    return sound || list_fail(list);
}

bool list_open_freqs(List *list)
{
    if (list->state == BLOCK_WITH_FREQS)
        return true;
    if (list->bitset) {
        /* From here on, a document's rank among the bits is an index. */
        WindowBits bits;
        memcpy(&bits, list->bitset, sizeof bits);
        if (window_population(&bits) != list->count)
            return list_fail(list);
    }
    if (list->has_freqs) {
        list->freqs = run_open(&list->rest, list->count);
        if (list->rest.failed)
            return list_fail(list);
    }
    list->state = BLOCK_WITH_FREQS;
    return true;
}

bool list_open_positions(List *list, uint32_t *starts, Positions *positions)
{
    if (!list_open_freqs(list))
        return false;
    uint32_t count = list->count;
    if (list->has_freqs) {
        starts[0] = 0;
        run_unpack_sums(&list->freqs, 0, starts + 1);
    } else {
        for (uint32_t i = 0; i <= count; i++)
            starts[i] = i;
    }
    WireReader in = list->rest;
    if (!list_is_short(list)) {
        uint64_t offset = wire_get_varint(&in);
        in = read_range(list, list->info.list_at + offset, wire_get_varint(&in));
    }
    Str bytes = {(const char *)in.at, (size_t)(in.end - in.at)};
    return (!in.failed && positions_open(positions, bytes, starts[count])) || list_fail(list);
}

void list_copy_docs(const List *list, uint32_t *docs)
{
    if (!list->bitset) {
        memcpy(docs, list->docs, list->count * sizeof *docs);
        return;
    }
    WindowBits bits;
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    memcpy(&bits, list->bitset, sizeof bits);
    uint32_t count = window_list(&bits, offsets), base = window_base(list->last_window);
    for (uint32_t i = 0; i < count; i++)
        docs[i] = base + offsets[i];
}

uint32_t list_impacts(List *list, Impact impacts[LIST_IMPACTS_MAX])
{
    if (list_is_short(list) || !list->terms->has_impacts) {
        /* At worst one document has all the repeats, and a single token. */
        uint64_t freq = list->info.total_freq - list->info.doc_freq + 1;
        impacts[0] = (Impact){(uint32_t)MIN(freq, UINT32_MAX), 1};
        return 1;
    }
    uint32_t from = list->block ? list->impact_ends[list->block - 1] : 0;
    uint32_t to = list->impact_ends[list->block];
    if (from >= to || to > list->impacts.len)
        return list_fail(list);
    WireReader in = wire_reader(str_slice(list->impacts, from, to));
    uint32_t count = 0;
    for (; in.at < in.end && count < LIST_IMPACTS_MAX; count++) {
        impacts[count].norm = *in.at++;
        impacts[count].freq = (uint32_t)wire_get_varint(&in);
    }
    return count;
}
