/* Passages of whole sentences where they fit, ranked as if each were a small document. */
#include "fetch/highlight/breaks.h"
#include "fetch/highlight/highlighter.h"
#include <math.h>

/* Cuts the passages of one value, from left to right. */
typedef struct Cutter {
    Breaks sentences, words;
    int64_t size;
    Span window; /* The sentences that the latest passage was cut from. */
    uint32_t passage_end;
} Cutter;

/* As many sentences as fit, from the one at `offset`. A longer one is cut at words. */
static Span bounded_passage(Cutter *cutter, int64_t offset)
{
    Span passage = {cutter->passage_end, cutter->window.end};
    int64_t size = cutter->size;
    if (offset <= cutter->window.start || offset >= cutter->window.end) {
        passage.start = break_before(&cutter->sentences, offset);
        int64_t target = MAX(offset, passage.start + size);
        passage.end = break_before(&cutter->sentences, target + 1);
        if (passage.end == passage.start)
            passage.end = break_after(&cutter->sentences, target);
        cutter->window = passage;
    }
    if (passage.end - passage.start > size) {
        if (offset - size > passage.start) {
            uint32_t word = break_before(&cutter->words, offset - size);
            passage.start = MAX(passage.start, word);
        }
        int64_t target = MAX(offset, passage.start + size);
        if (target < passage.end) {
            uint32_t word = break_after(&cutter->words, target);
            passage.end = MIN(passage.end, word);
        }
    }
    cutter->passage_end = passage.end;
    return passage;
}

static Span passage_around(const Highlighting *job, Cutter *cutter, Span match)
{
    Span value = cutter->words.value;
    if (job->options->fragment_count == 0 || !job->tokenized)
        return value;
    uint32_t center = match.start + (match.end - match.start) / 2;
    uint32_t before = MIN(MAX(match.start + 1, center), value.end);
    bool by_word = job->options->boundary == BOUNDARY_WORD;
    if (!by_word && cutter->size > 0)
        return bounded_passage(cutter, before);
    Breaks *breaks = by_word ? &cutter->words : &cutter->sentences;
    return (Span){break_before(breaks, before), break_after(breaks, MIN(match.end - 1, center))};
}

static FragmentList cut_passages(const Highlighting *job)
{
    FragmentList passages = {0};
    Cutter cutter = {0};
    uint32_t previous_end = 0;
    for (uint32_t i = 0; i < job->matches.len; i++) {
        Span match = job->matches.items[i].span;
        if (i > 0 && match.start < previous_end) {
            passages.items[passages.len - 1].end_match = i + 1;
            continue;
        }
        if (i == 0 || match.start > cutter.words.value.end) {
            Span value = text_value_at(&job->text, match.start);
            cutter =
                (Cutter){.sentences = breaks_of(&job->text, value, BOUNDARY_SENTENCE, job->arena),
                         .words = breaks_of(&job->text, value, BOUNDARY_WORD, job->arena),
                         .size = job->options->fragment_size};
        }
        Span span = passage_around(job, &cutter, match);
        span.start = MIN(match.start, MAX(span.start, previous_end));
        previous_end = span.end = MIN(MAX(span.end, match.end), cutter.words.value.end);
        vec_push(job->arena, &passages, (Fragment){span, i, i + 1, 0});
    }
    return passages;
}

/* BM25, with passages of this many characters as the documents, and a liking for early ones. */
static const float K1 = 1.2f, B = 0.75f, PIVOT = 87;

static void score_passages(const Highlighting *job, FragmentList *passages)
{
    const Match *matches = job->matches.items;
    uint32_t *in_text = arena_array(job->arena, uint32_t, job->key_count);
    uint32_t *in_passage = arena_array(job->arena, uint32_t, job->key_count);
    /* Where phrases are whole, Lucene does not know how often the text has a word. */
    VEC_FOR_EACH(match, &job->matches)
        in_text[match->key] = job->mode == PHRASE_WHOLE ? 1 : in_text[match->key] + 1;
    float passages_in_text = 1 + (float)job->text.length / PIVOT;
    VEC_FOR_EACH(passage, passages) {
        float norm =
            K1 * ((1 - B) + B * ((float)(passage->span.end - passage->span.start) / PIVOT));
        double sum = 0;
        for (uint32_t i = passage->first_match; i < passage->end_match; i++)
            in_passage[matches[i].key]++;
        for (uint32_t i = passage->first_match; i < passage->end_match; i++) {
            uint32_t key = matches[i].key;
            float count = (float)in_passage[key];
            if (!in_passage[key])
                continue;
            float rarity = (float)log(1 + (passages_in_text + 0.5) / (in_text[key] + 0.5));
            sum += count / (count + norm) * ((K1 + 1) * rarity);
            in_passage[key] = 0;
        }
        float earliness = 1 + 1 / (float)log((double)(PIVOT + (float)passage->span.start));
        passage->score = (float)(sum * earliness);
    }
}

static FragmentList opening(const Highlighting *job)
{
    FragmentList fragments = {0};
    VEC_FOR_EACH(value, &job->text.values) {
        if (value->start == value->end)
            continue;
        Breaks words = breaks_of(&job->text, *value, BOUNDARY_WORD, job->arena);
        uint32_t end = break_after(&words, (int64_t)value->start + job->options->no_match_size);
        vec_push(job->arena, &fragments, (Fragment){.span = {value->start, end}});
        break;
    }
    return fragments;
}

FragmentList highlight_unified(Highlighting *job)
{
    const HighlightOptions *options = job->options;
    if (job->matches.len == 0)
        return opening(job);
    FragmentList passages = cut_passages(job);
    size_t wanted = options->fragment_count ? (size_t)options->fragment_count : passages.len;
    if (passages.len <= wanted && !options->by_score)
        return passages;
    score_passages(job, &passages);
    fragments_sort_by_score(&passages);
    passages.len = MIN(passages.len, wanted);
    if (!options->by_score)
        fragments_sort_by_place(&passages);
    return passages;
}
