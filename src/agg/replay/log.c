#include "agg/replay/log.h"

static int64_t word_key(uint32_t owner, uint32_t first_doc)
{
    return (int64_t)((uint64_t)owner << 32 | first_doc);
}

/* There must be room for one more word. */
static void add_bits(DocWords *words, int64_t key, uint64_t bits)
{
    if (words->len > 0 && words->items[words->len - 1].key == key)
        words->items[words->len - 1].item |= bits;
    else if (bits)
        words->items[words->len++] = (KeyedItem){key, bits};
}

static float *scores_of_window(DocLog *log, uint32_t first_doc, Arena *arena, Error *err)
{
    size_t count = log->scored_windows.len;
    if (count == 0 || log->scored_windows.items[count - 1] != first_doc) {
        count++;
        if (!agg_reserve(arena, &log->scored_windows, count, err) ||
            !agg_reserve(arena, &log->scores, count * WINDOW_DOCS, err))
            return NULL;
        log->scored_windows.items[log->scored_windows.len++] = first_doc;
    }
    return log->scores.items + (count - 1) * WINDOW_DOCS;
}

bool doc_log_add(DocLog *log, const ViewSegment *segment, uint32_t doc, const float *score,
                 Arena *arena, Error *err)
{
    if (!agg_reserve(arena, &log->words, log->words.len + 1, err))
        return false;
    add_bits(&log->words, segment->base + doc - doc % 64, 1ULL << doc % 64);
    if (!score)
        return true;
    float *scores = scores_of_window(log, segment->base + doc - window_offset(doc), arena, err);
    if (scores)
        scores[window_offset(doc)] = *score;
    return scores != NULL;
}

bool doc_log_add_batch(LoggingCollector *collector, const AggBatch *batch, Error *err)
{
    DocLog *log = &collector->log;
    const AggRun *run = collector->table.base.run;
    const DocBatch *docs = &batch->docs;
    uint32_t first = run->segment->base + window_base(docs->window);
    if (!agg_reserve(run->arena, &log->words, log->words.len + docs->count, err))
        return false;
    if (docs->bits && !batch->owners) {
        for (uint32_t i = 0; i < WINDOW_WORDS; i++)
            add_bits(&log->words, word_key(batch->first_owner, first + 64 * i),
                     docs->bits->words[i]);
    } else {
        for (uint32_t i = 0; i < docs->count; i++) {
            uint32_t owner = batch->first_owner + agg_batch_owner(batch, NULL, i);
            uint32_t offset = docs->offsets[i];
            add_bits(&log->words, word_key(owner, first + offset - offset % 64),
                     1ULL << offset % 64);
        }
    }
    if (!run->scores)
        return true;
    float *scores = scores_of_window(log, first, run->arena, err);
    for (uint32_t i = 0; scores && i < docs->count; i++)
        scores[docs->offsets[i]] = run->scores[docs->offsets[i]];
    return scores != NULL;
}

static bool sort_words(DocWords *words, unsigned shift, Arena *arena, Error *err)
{
    Arena *passing = arena_create_child(arena);
    KeyedItem *scratch = agg_raw_array(passing, KeyedItem, words->len, err);
    if (scratch)
        sort_keyed_items(words->items, words->len, shift, scratch);
    arena_free(passing);
    return scratch != NULL;
}

static size_t first_of_owner(const DocWords *words, uint32_t owner)
{
    return sorted_items_below(words->items, words->len, word_key(owner, 0));
}

DocSet *doc_sets_of_slots(const Agg *agg, const AggFinish *finish, AggSlots slots, Arena *arena,
                          Error *err)
{
    DocSet *sets = arena_array(arena, DocSet, finish->run_count);
    VEC_FOR_EACH(slot, &slots) {
        DocLog *log = &((LoggingCollector *)agg_slot_collector(finish, agg, *slot))->log;
        if (!log->is_sorted && !sort_words(&log->words, 32, arena, err))
            return NULL;
        log->is_sorted = true;
        DocWords *words = &sets[slot->run].words;
        sets[slot->run].log = log;
        size_t from = first_of_owner(&log->words, slot->owner);
        size_t end = first_of_owner(&log->words, slot->owner + 1);
        if (!agg_reserve(arena, words, words->len + end - from, err))
            return NULL;
        for (size_t i = from; i < end; i++)
            add_bits(words, (uint32_t)log->words.items[i].key, log->words.items[i].item);
    }
    for (size_t run = 0; run < finish->run_count; run++) {
        if (!sort_words(&sets[run].words, 0, arena, err))
            return NULL;
    }
    return sets;
}

bool doc_set_next(DocSetWalk *walk)
{
    const DocWords *words = &walk->set->words;
    if (walk->at == words->len)
        return false;
    int64_t doc = words->items[walk->at].key;
    while (doc >= (int64_t)walk->segment->base + walk->segment->doc_count)
        walk->segment++;
    uint32_t window = window_of((uint32_t)doc - walk->segment->base);
    uint32_t size = view_window_docs(walk->segment, window);
    int64_t first = walk->segment->base + window_base(window);
    window_clear(&walk->bits);
    for (; walk->at < words->len && words->items[walk->at].key < first + size; walk->at++)
        walk->bits.words[(words->items[walk->at].key - first) / 64] |= words->items[walk->at].item;
    uint32_t count = window_list(&walk->bits, walk->offsets);
    walk->docs = (DocBatch){window, count, walk->offsets, &walk->bits, count == size};

    const DocLog *log = walk->set->log;
    size_t place;
    bool is_scored =
        sorted_keys_find(log->scored_windows.items, log->scored_windows.len, first, &place);
    walk->scores = is_scored ? log->scores.items + place * WINDOW_DOCS : NULL;
    return true;
}

uint32_t doc_set_left_in_segment(const DocSetWalk *walk)
{
    const DocWords *words = &walk->set->words;
    int64_t end = (int64_t)walk->segment->base + walk->segment->doc_count;
    uint32_t count = walk->docs.count;
    for (size_t i = walk->at; i < words->len && words->items[i].key < end; i++)
        count += (uint32_t)__builtin_popcountll(words->items[i].item);
    return count;
}
