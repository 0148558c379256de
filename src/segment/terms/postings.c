#include "segment/terms/postings.h"
#include "base/vec.h"
#include "segment/terms/list.h"
#include "segment/terms/select.h"
#include "segment/terms/term_block.h"

/* Picking one frequency out of a run costs about as much as unpacking this many. */
enum { PICK_COST = 16 };
/* Fewer documents of a bitset are ranked faster one by one. */
enum { RANKED_TOGETHER_MIN = 32 };

/* Made on first use, since most cursors never read positions. */
typedef struct PositionReader {
    Positions block;
    uint16_t word_ranks[WINDOW_WORDS]; /* Of a bitset: the documents before each word. */
    uint32_t starts[WINDOW_DOCS + 1 + UNPACK_SLACK];
    VEC(uint32_t) found;
} PositionReader;

struct Postings {
    Arena *arena;
    PositionReader *positions;
    uint32_t positions_window; /* The last window of the block that `positions` is open on. */
    uint32_t freqs_window;     /* The same of the sparse block whose `freqs` are unpacked. */
    List list;
    uint32_t freqs[LIST_SPARSE_MAX + UNPACK_SLACK];
    uint32_t impacts_window, impact_count; /* Likewise. */
    Impact impacts[LIST_IMPACTS_MAX];
};

Postings *postings_create(Arena *arena)
{
    Postings *postings = arena_alloc_raw(arena, sizeof *postings);
    postings->arena = arena;
    postings->positions = NULL;
    return postings;
}

void postings_open(Postings *postings, const Terms *terms, const TermInfo *info)
{
    postings->positions_window = postings->freqs_window = postings->impacts_window = NO_WINDOW;
    list_open(&postings->list, terms, info);
}

static inline const LooseU64 *bitset_words(const List *list)
{
    return (const LooseU64 *)list->bitset;
}

/* In a sparse block: the number of documents below `doc`. Reading goes on where the last read ended
 * or starts over where it began, so one of the two hints is usually the answer. */
static inline uint32_t rank_in_docs(List *list, uint32_t doc)
{
    const uint32_t *docs = list->docs;
    uint32_t at = list->read_end;
    if (at > 0 && docs[at - 1] >= doc) {
        at = list->read_start;
        if (UNLIKELY(at > 0 && docs[at - 1] >= doc))
            at = 0;
    }
    while (docs[at] < doc && docs[at + UNPACK_SLACK / 2] < doc)
        at += UNPACK_SLACK / 2;
    while (docs[at] < doc)
        at++;
    return list->read_start = list->read_end = at;
}

uint32_t postings_next_window(Postings *postings, uint32_t from)
{
    List *list = &postings->list;
    if (!list_seek(list, from))
        return NO_WINDOW;
    if (from == list->last_window)
        return from;
    /* A block's documents outnumber its windows so far that decoding would hardly skip one. */
    if (list->state == BLOCK_FOUND && list->last_window - list->first_window < LIST_BLOCK_DOCS / 8)
        return from;
    if (!list_load(list, from))
        return NO_WINDOW;
    if (list->bitset)
        return list->last_window;
    return window_of(list->docs[rank_in_docs(list, window_base(from))]);
}

static inline void add_bitset(const List *list, WindowBits *restrict docs)
{
    const LooseU64 *words = bitset_words(list);
    for (int i = 0; i < WINDOW_WORDS; i++)
        docs->words[i] |= words[i];
}

static inline void add_docs(List *list, uint32_t window, WindowBits *restrict docs)
{
    uint32_t base = window_base(window);
    const uint32_t *doc = list->docs + rank_in_docs(list, base);
    for (; *doc - base < WINDOW_DOCS; doc++)
        window_add(docs, *doc - base);
    list->read_end = (uint32_t)(doc - list->docs);
}

static inline void add_window(List *list, uint32_t window, WindowBits *docs)
{
    if (!list_load(list, window))
        return;
    if (!list->bitset)
        add_docs(list, window, docs);
    else if (window == list->last_window)
        add_bitset(list, docs);
}

void postings_add_window(Postings *postings, uint32_t window, WindowBits *docs)
{
    add_window(&postings->list, window, docs);
}

static inline uint32_t select_in_window(List *list, uint32_t window, const WindowBits *wanted,
                                        uint16_t *offsets, uint32_t *indexes)
{
    uint32_t start = rank_in_docs(list, window_base(window));
    Selected selected = select_docs(list->docs, start, window, wanted, offsets, indexes);
    list->read_end = selected.end;
    return selected.count;
}

SIMD_CLONES void postings_keep_window(Postings *postings, uint32_t window,
                                      WindowBits *restrict docs)
{
    List *list = &postings->list;
    if (window_is_empty(docs))
        return;
    if (!list_load(list, window) || (list->bitset && window != list->last_window)) {
        window_clear(docs);
    } else if (list->bitset) {
        const LooseU64 *words = bitset_words(list);
        for (int i = 0; i < WINDOW_WORDS; i++)
            docs->words[i] &= words[i];
    } else {
        uint16_t offsets[LIST_SPARSE_MAX + UNPACK_SLACK];
        uint32_t indexes[LIST_SPARSE_MAX + UNPACK_SLACK];
        window_from_list(docs, offsets, select_in_window(list, window, docs, offsets, indexes));
    }
}

static void count_word_ranks(const List *list, uint16_t ranks[WINDOW_WORDS])
{
    int rank = 0;
    for (int i = 0; i < WINDOW_WORDS; i++) {
        ranks[i] = (uint16_t)rank;
        rank += __builtin_popcountll(bitset_words(list)[i]);
    }
}

static inline uint32_t rank_in_bitset(const List *list, const uint16_t *word_ranks, uint32_t offset)
{
    uint64_t below = bitset_words(list)[offset / 64] & ((1ULL << (offset % 64)) - 1);
    return word_ranks[offset / 64] + (uint32_t)__builtin_popcountll(below);
}

/* Replaces indexes in the block, which ascend, by their frequencies. */
static void look_up_freqs(List *list, uint32_t *indexes, uint32_t count)
{
    if (!list->has_freqs) {
        for (uint32_t i = 0; i < count; i++)
            indexes[i] = 1;
    } else if (count * PICK_COST < list->count) {
        Run run = list->freqs;
        for (uint32_t i = 0; i < count; i++)
            indexes[i] = run_get(&run, indexes[i]) + 1;
    } else {
        uint32_t all[WINDOW_DOCS + UNPACK_SLACK];
        run_unpack(&list->freqs, 1, all);
        for (uint32_t i = 0; i < count; i++)
            indexes[i] = all[indexes[i]];
    }
}

SIMD_CLONES static uint32_t read_bitset(List *list, const WindowBits *wanted, uint16_t *offsets,
                                        uint32_t *freqs)
{
    WindowBits bits;
    memcpy(&bits, list->bitset, sizeof bits);
    window_and(&bits, wanted);
    uint32_t count = window_list(&bits, offsets);
    if (count == 0 || !list_open_freqs(list))
        return 0;
    if (list->has_freqs && count == list->count) {
        run_unpack(&list->freqs, 1, freqs);
        return count;
    }
    if (list->has_freqs && count >= RANKED_TOGETHER_MIN) {
        WindowBits all;
        uint16_t ranks[WINDOW_OFFSETS_MAX];
        memcpy(&all, list->bitset, sizeof all);
        window_rank(&bits, &all);
        window_list(&bits, ranks);
        for (uint32_t i = 0; i < count; i++)
            freqs[i] = ranks[i];
    } else if (list->has_freqs) {
        uint16_t word_ranks[WINDOW_WORDS];
        count_word_ranks(list, word_ranks);
        for (uint32_t i = 0; i < count; i++)
            freqs[i] = rank_in_bitset(list, word_ranks, offsets[i]);
    }
    look_up_freqs(list, freqs, count);
    return count;
}

static uint32_t read_docs(Postings *postings, uint32_t window, const WindowBits *wanted,
                          uint16_t *restrict offsets, uint32_t *restrict freqs)
{
    List *list = &postings->list;
    uint32_t count = select_in_window(list, window, wanted, offsets, freqs);
    if (count == 0 || !list_open_freqs(list))
        return 0;
    if (!list->has_freqs) {
        look_up_freqs(list, freqs, count);
        return count;
    }
    if (postings->freqs_window != list->last_window)
        run_unpack(&list->freqs, 1, postings->freqs);
    postings->freqs_window = list->last_window;
    for (uint32_t i = 0; i < count; i++)
        freqs[i] = postings->freqs[freqs[i]];
    return count;
}

uint32_t postings_read_window(Postings *postings, uint32_t window, const WindowBits *wanted,
                              uint16_t offsets[WINDOW_OFFSETS_MAX],
                              uint32_t freqs[WINDOW_OFFSETS_MAX])
{
    List *list = &postings->list;
    if (!list_load(list, window))
        return 0;
    WindowBits all;
    if (!wanted)
        window_fill(&all, WINDOW_DOCS);
    wanted = wanted ? wanted : &all;
    if (!list->bitset)
        return read_docs(postings, window, wanted, offsets, freqs);
    return window == list->last_window ? read_bitset(list, wanted, offsets, freqs) : 0;
}

uint32_t postings_list_block(Postings *postings, uint32_t from, uint32_t docs[POSTINGS_LISTED_MAX],
                             uint32_t *end)
{
    _Static_assert((int)LIST_SPARSE_MAX <= (int)POSTINGS_LISTED_MAX, "a sparse block fits");
    List *list = &postings->list;
    *end = list_load(list, from) ? list->last_window + 1 : NO_WINDOW;
    if (*end == NO_WINDOW || list->bitset)
        return 0;
    uint32_t first = rank_in_docs(list, window_base(from));
    memcpy(docs, list->docs + first, (list->count - first) * sizeof *docs);
    return list->count - first;
}

void postings_add_all(Postings *postings, WindowBits *docs)
{
    List *list = &postings->list;
    if (term_occurs_once(list->terms->detail, &list->info)) {
        window_add(&docs[window_of(list->info.doc)], window_offset(list->info.doc));
        return;
    }
    for (uint32_t window = 0; list_load(list, window); window = list->last_window + 1) {
        if (list->bitset) {
            add_bitset(list, &docs[list->last_window]);
            continue;
        }
        for (const uint32_t *doc = list->docs; *doc != NO_DOC; doc++)
            window_add(&docs[window_of(*doc)], window_offset(*doc));
    }
}

uint32_t postings_last_live(const Terms *terms, const TermInfo *info, const WindowBits *live)
{
    List list;
    list_open(&list, terms, info);
    uint32_t docs[WINDOW_OFFSETS_MAX], last = NO_DOC;
    for (uint32_t window = 0; list_load(&list, window) && list_open_freqs(&list);
         window = list.last_window + 1) {
        list_copy_docs(&list, docs);
        for (uint32_t i = 0; i < list.count; i++)
            if (!live || window_has(&live[window_of(docs[i])], window_offset(docs[i])))
                last = docs[i];
    }
    return last;
}

static bool open_positions(Postings *postings)
{
    List *list = &postings->list;
    if (!postings->positions) {
        postings->positions = arena_alloc_raw(postings->arena, sizeof(PositionReader));
        memset(&postings->positions->found, 0, sizeof postings->positions->found);
    }
    PositionReader *reader = postings->positions;
    if (!list_open_positions(list, reader->starts, &reader->block))
        return false;
    if (list->bitset)
        count_word_ranks(list, reader->word_ranks);
    postings->positions_window = list->last_window;
    return true;
}

const uint32_t *postings_positions(Postings *postings, uint32_t doc, uint32_t *count)
{
    List *list = &postings->list;
    *count = 0;
    if (list->terms->detail != POSTINGS_POSITIONS || !list_load(list, window_of(doc)))
        return &list->info.position;
    if (list->info.total_freq == 1) {
        *count = 1;
        return &list->info.position;
    }
    if (postings->positions_window != list->last_window && !open_positions(postings))
        return &list->info.position;

    PositionReader *reader = postings->positions;
    uint32_t index = list->bitset ? rank_in_bitset(list, reader->word_ranks, window_offset(doc))
                                  : rank_in_docs(list, doc);
    if (UNLIKELY(index >= list->count))
        return &list->info.position;
    uint32_t from = reader->starts[index], to = reader->starts[index + 1];
    if (UNLIKELY(from >= to || to > reader->block.count)) {
        list_fail(list);
        return &list->info.position;
    }
    vec_reserve(postings->arena, &reader->found, to - from);
    if (positions_read(&reader->block, from, to, reader->found.items) || list_fail(list))
        *count = to - from;
    return reader->found.items;
}

const Impact *postings_impacts(Postings *postings, uint32_t window, uint32_t *count,
                               uint32_t *last_window)
{
    List *list = &postings->list;
    bool found = list_seek(list, window);
    if (found && postings->impacts_window != list->last_window) {
        postings->impacts_window = list->last_window;
        postings->impact_count = list_impacts(list, postings->impacts);
    }
    *count = found ? postings->impact_count : 0;
    *last_window = *count ? list->last_window : NO_WINDOW - 1;
    if (*count && !list->terms->has_impacts && !list_is_short(list))
        *last_window = list->last_windows[list->block_count - 1];
    return postings->impacts;
}
