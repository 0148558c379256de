/* Terms next to or near each other. Positions are read last: only for documents that hold every
 * term and, in top-k, whose term frequencies leave them a chance. */
#include "query/match/matchers.h"
#include "query/match/norms.h"
#include "query/match/positions.h"
#include <stdlib.h>

typedef struct PhraseWord {
    PhraseTerm term;
    Postings *postings; /* NULL for a repeat, which follows the word's first entry. */
    BlockPositionsReader *block_reader;
    const BlockPositions *block; /* Of the present window, if it was worth unpacking. */
} PhraseWord;

typedef struct PhraseMatcher {
    Matcher base;
    PhraseWord *words; /* Rarest first. */
    PositionList *lists;
    size_t count;
    uint32_t slop;
    const Terms *terms;
    const Column *norms;
    Bm25 bm25;
    WorkMeter meter;
    float *freqs; /* By offset, of the window last matched. NULL without scores. */
} PhraseMatcher;

enum {
    /* Rarer phrases are not worth the memory for unpacking whole blocks. */
    UNPACKED_MIN_DOCS = 256,
    UNPACKED_MAX_WORDS = 16,
    /* With more slop, masks of starts rule out too little. */
    MASKED_MAX_SLOP = 12,
};

static uint32_t phrase_next_window(Matcher *matcher, uint32_t from)
{
    PhraseMatcher *phrase = (PhraseMatcher *)matcher;
    for (size_t i = 0; i < phrase->count && from != NO_WINDOW;) {
        Postings *postings = phrase->words[i].postings;
        uint32_t next = postings ? postings_next_window(postings, from) : from;
        i = next == from || i == 0 ? i + 1 : 0;
        from = next;
    }
    return from;
}

static bool keep_with_all_words(PhraseMatcher *phrase, uint32_t window, WindowBits *docs)
{
    for (size_t i = 0; i < phrase->count; i++) {
        if (phrase->words[i].postings)
            postings_keep_window(phrase->words[i].postings, window, docs);
        if (window_is_empty(docs))
            return false;
    }
    return true;
}

/* Unpacks the positions of the words for which that pays, and drops what they rule out. */
static void unpack_and_narrow(PhraseMatcher *phrase, uint32_t window, ScoredDocs *list)
{
    if (phrase->base.cost < UNPACKED_MIN_DOCS)
        return;
    uint64_t masks[WINDOW_DOCS];
    memset(masks, 0xff, list->count * sizeof *masks);
    for (size_t i = 0; i < MIN(phrase->count, UNPACKED_MAX_WORDS) && list->count; i++) {
        PhraseWord *word = &phrase->words[i];
        if (word->postings && !word->block_reader)
            word->block_reader = block_positions_create(phrase->base.workspace->arena,
                                                        phrase->terms, &word->term.info);
        word->block = word->postings ? block_positions_read(word->block_reader, window, list->count)
                                     : word[-1].block;
        if (word->block && phrase->slop <= MASKED_MAX_SLOP)
            list->count = positions_narrow_starts(word->block, word->term.position, phrase->slop,
                                                  list->offsets, masks, list->count);
    }
}

static float phrase_freq(PhraseMatcher *phrase, uint32_t doc)
{
    for (size_t i = 0; i < phrase->count; i++) {
        const PhraseWord *word = &phrase->words[i];
        PositionList *list = &phrase->lists[i];
        if (!word->postings) {
            list->at = list[-1].at;
            list->end = list[-1].end;
            list->base = list[-1].base;
        } else if (word->block) {
            positions_point_at(list, word->block, window_offset(doc));
        } else {
            uint32_t count;
            list->at = postings_positions(word->postings, doc, &count);
            list->end = list->at + count;
            list->base = 0;
            if (count == 0)
                return 0;
        }
    }
    bool first_only = !phrase->freqs;
    return phrase->slop
               ? positions_sloppy_freq(phrase->lists, phrase->count, phrase->slop, first_only,
                                       &phrase->meter)
               : positions_exact_freq(phrase->lists, phrase->count, first_only, &phrase->meter);
}

/* Keeps the listed documents that hold the phrase, and notes how often. */
static void keep_with_phrase(PhraseMatcher *phrase, uint32_t window, ScoredDocs *list)
{
    unpack_and_narrow(phrase, window, list);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        uint16_t offset = list->offsets[i];
        float freq = phrase_freq(phrase, window_base(window) + offset);
        if (phrase->freqs)
            phrase->freqs[offset] = freq;
        list->offsets[kept] = offset;
        kept += freq > 0;
    }
    list->count = kept;
}

static void phrase_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    PhraseMatcher *phrase = (PhraseMatcher *)matcher;
    if (!keep_with_all_words(phrase, window, docs))
        return;
    ScoredDocs list;
    list.count = window_list(docs, list.offsets);
    keep_with_phrase(phrase, window, &list);
    scored_docs_to_bits(&list, docs);
}

static void score_listed(PhraseMatcher *phrase, uint32_t window, ScoredDocs *list)
{
    const uint32_t *norms = norms_of(phrase->base.workspace, phrase->norms, window, list);
    for (uint32_t i = 0; i < list->count; i++)
        list->scores[i] = bm25_score(&phrase->bm25, phrase->freqs[list->offsets[i]], norms[i]);
}

static void phrase_score(Matcher *matcher, uint32_t window, const WindowBits *docs, ScoredDocs *out)
{
    out->count = window_list(docs, out->offsets);
    score_listed((PhraseMatcher *)matcher, window, out);
}

/* Lists those of `docs` that could pass the floor if the phrase stood as often as its words allow:
 * as often as the rarest one or, with slop, once for each of their tokens. */
static void list_contenders(PhraseMatcher *phrase, uint32_t window, float floor,
                            const WindowBits *docs, ScoredDocs *out)
{
    uint32_t freqs[WINDOW_OFFSETS_MAX], most[WINDOW_OFFSETS_MAX];
    uint32_t count = window_population(docs);
    for (uint32_t i = 0; i < count; i++)
        most[i] = freqs[i] = phrase->slop ? 0 : INT32_MAX;
    for (size_t word = 0; word < phrase->count; word++) {
        Postings *postings = phrase->words[word].postings;
        if (postings && postings_read_window(postings, window, docs, out->offsets, freqs) != count)
            return;
        for (uint32_t i = 0; i < count; i++)
            most[i] = phrase->slop ? MIN(most[i] + freqs[i], INT32_MAX) : MIN(most[i], freqs[i]);
    }
    out->count = count;
    const uint32_t *norms = norms_of(phrase->base.workspace, phrase->norms, window, out);
    bm25_score_all(&phrase->bm25, most, norms, out->count, out->scores);
    scored_docs_keep_above(out, floor);
}

static void phrase_read(Matcher *matcher, uint32_t window, float floor, const WindowBits *wanted,
                        ScoredDocs *out)
{
    PhraseMatcher *phrase = (PhraseMatcher *)matcher;
    WindowBits docs = *wanted;
    if (!keep_with_all_words(phrase, window, &docs))
        return;
    if (floor > 0)
        list_contenders(phrase, window, floor, &docs, out);
    else
        out->count = window_list(&docs, out->offsets);
    keep_with_phrase(phrase, window, out);
    score_listed(phrase, window, out);
}

static float phrase_max_score(Matcher *matcher, uint32_t window, uint32_t *last_window)
{
    PhraseMatcher *phrase = (PhraseMatcher *)matcher;
    float exact = matcher->ceiling;
    uint64_t tokens = 0;
    uint32_t word_freq = 0, norm = 0;
    for (size_t word = 0; word < phrase->count; word++) {
        Postings *postings = phrase->words[word].postings;
        if (postings) {
            uint32_t count, last, word_norm = NORM_VALUES - 1;
            const Impact *impacts = postings_impacts(postings, window, &count, &last);
            *last_window = MIN(*last_window, last);
            exact = fminf(exact, bm25_best_impact(&phrase->bm25, impacts, count));
            word_freq = 0;
            for (uint32_t i = 0; i < count; i++) {
                word_freq = MAX(word_freq, impacts[i].freq);
                word_norm = MIN(word_norm, impacts[i].norm);
            }
            norm = MAX(norm, word_norm);
        }
        tokens += word_freq;
    }
    return phrase->slop ? bm25_score(&phrase->bm25, (float)tokens, norm) : exact;
}

static const MatcherType phrase_type = {.next_window = phrase_next_window,
                                        .match = phrase_match,
                                        .score = phrase_score,
                                        .max_score = phrase_max_score,
                                        .read = phrase_read};

static int compare_words(const void *left, const void *right)
{
    const PhraseTerm *a = left, *b = right;
    if (a->info.doc_freq != b->info.doc_freq)
        return COMPARE(a->info.doc_freq, b->info.doc_freq);
    if (a->info.ordinal != b->info.ordinal)
        return COMPARE(a->info.ordinal, b->info.ordinal);
    return COMPARE(a->position, b->position);
}

static void open_words(PhraseMatcher *phrase)
{
    for (size_t i = 0; i < phrase->count; i++) {
        PhraseWord *word = &phrase->words[i];
        PositionList *list = &phrase->lists[i];
        list->offset = word->term.position;
        if (i > 0 && word[-1].term.info.ordinal == word->term.info.ordinal) {
            list->repeat = list[-1].repeat + 1;
            list[-1].repeats_later = true;
        } else {
            word->postings = postings_create(phrase->base.workspace->arena);
            postings_open(word->postings, phrase->terms, &word->term.info);
        }
    }
}

Matcher *matcher_of_phrase(const ShardContext *shard, Workspace *workspace,
                           const SegmentField *field, const PhraseTerm *terms, size_t count,
                           uint32_t slop, const Bm25 *bm25)
{
    PhraseWord *words = arena_array(workspace->arena, PhraseWord, count);
    for (size_t i = 0; i < count; i++)
        words[i].term = terms[i];
    qsort(words, count, sizeof *words, compare_words);
    const TermInfo *rarest = &words[0].term.info;

    PhraseMatcher *phrase =
        matcher_create(workspace, &phrase_type, sizeof *phrase, rarest->doc_freq);
    phrase->base.effort = READS_POSITIONS;
    phrase->words = words;
    phrase->lists = arena_array(workspace->arena, PositionList, count);
    phrase->count = count;
    phrase->slop = slop;
    phrase->meter.shard = shard;
    phrase->terms = field->terms;
    open_words(phrase);
    if (bm25) {
        phrase->norms = field->column;
        phrase->bm25 = *bm25;
        phrase->freqs = arena_alloc_raw(workspace->arena, WINDOW_DOCS * sizeof(float));
        phrase->base.ceiling =
            slop ? bm25->weight : bm25_score(bm25, highest_freq(rarest), least_norm(field->column));
    }
    return &phrase->base;
}

float matcher_phrase_freq(const Matcher *matcher, uint32_t offset)
{
    return ((const PhraseMatcher *)matcher)->freqs[offset];
}
