#include "query/interval/matcher.h"
#include "query/interval/stretches.h"
#include "query/interval/term_positions.h"
#include "query/match/norms.h"
#include "query/match/positions.h"

enum { TRIED_ALTERNATIVES_MAX = 32 };

/* Both stamps tell what is up to date. */
typedef struct RuleState {
    TermPositions *positions;
    uint64_t gathered, evaluated;
    const uint32_t *found;
    uint32_t found_count;
    /* Of many alternatives: a row for each document, with a bit for each part that it may match. */
    uint64_t *possible;
    RuleList chosen;
} RuleState;

typedef struct RuleMatcher {
    Matcher base;
    Matcher *candidates;
    const Rule *root;
    size_t segment;
    WorkMeter meter;
    RuleState *states; /* By id, as are the lists. */
    StretchList *lists;
    VEC(size_t) cursors;
    PositionList *words; /* Of a phrase. */
    uint64_t window_stamp, doc_stamp;
    uint32_t window, offset;
    WindowBits docs;    /* Those whose positions are read. */
    WindowBits counted; /* The other matches, for which the frequencies of terms are enough. */
    RuleScoring scoring;
    float *freqs; /* By offset, of the window last matched. NULL without scores. */
} RuleMatcher;

static inline RuleState *open_terms(RuleMatcher *matcher, const Rule *rule)
{
    RuleState *state = &matcher->states[rule->id];
    if (!state->positions)
        state->positions =
            term_positions_create(matcher->base.workspace->arena, &rule->terms, matcher->segment);
    return state;
}

static inline RuleState *gather_terms(RuleMatcher *matcher, const Rule *rule)
{
    RuleState *state = open_terms(matcher, rule);
    if (state->gathered != matcher->window_stamp)
        work_meter_add(&matcher->meter,
                       term_positions_gather(state->positions, matcher->window, &matcher->docs));
    state->gathered = matcher->window_stamp;
    return state;
}

static inline const RuleState *read_terms(RuleMatcher *matcher, const Rule *rule)
{
    RuleState *state = gather_terms(matcher, rule);
    if (state->evaluated != matcher->doc_stamp)
        state->found = term_positions_of(state->positions, matcher->offset, &state->found_count);
    state->evaluated = matcher->doc_stamp;
    return state;
}

/* Those of the window's documents that have the first terms that `rule` needs. */
static WindowBits possible_docs(RuleMatcher *matcher, const Rule *rule)
{
    WindowBits docs = matcher->docs;
    while (rule->parts.len && rule_requires_part(rule, 0))
        rule = rule->parts.items[0];
    if (rule->kind == RULE_TERMS)
        term_positions_narrow(gather_terms(matcher, rule)->positions, &docs);
    return docs;
}

/* The alternatives that the document may match, so that it does not pay for all the others. */
static RuleList choose_alternatives(RuleMatcher *matcher, const Rule *rule)
{
    Arena *arena = matcher->base.workspace->arena;
    RuleState *state = &matcher->states[rule->id];
    size_t words = DIV_CEIL(rule->parts.len, 64);
    if (!state->possible)
        state->possible = arena_alloc_raw(arena, WINDOW_DOCS * words * sizeof(uint64_t));
    if (state->gathered != matcher->window_stamp) {
        state->gathered = matcher->window_stamp;
        WINDOW_FOR_EACH(offset, &matcher->docs)
            memset(state->possible + offset * words, 0, words * sizeof(uint64_t));
        for (size_t i = 0; i < rule->parts.len; i++) {
            WindowBits docs = possible_docs(matcher, rule->parts.items[i]);
            WINDOW_FOR_EACH(offset, &docs)
                state->possible[offset * words + i / 64] |= 1ULL << (i % 64);
        }
    }
    state->chosen.len = 0;
    for (size_t word = 0; word < words; word++)
        for (uint64_t bits = state->possible[matcher->offset * words + word]; bits;
             bits &= bits - 1)
            vec_push(arena, &state->chosen,
                     rule->parts.items[word * 64 + (size_t)__builtin_ctzll(bits)]);
    return state->chosen;
}

static const StretchList *evaluate(RuleMatcher *matcher, const Rule *rule)
{
    Arena *arena = matcher->base.workspace->arena;
    StretchList *list = &matcher->lists[rule->id];
    if (matcher->states[rule->id].evaluated == matcher->doc_stamp || rule->kind == RULE_SPAN_GAP)
        return list;
    list->len = 0;
    if (rule->kind == RULE_TERMS) {
        const RuleState *state = read_terms(matcher, rule);
        vec_reserve(arena, list, state->found_count);
        for (uint32_t i = 0; i < state->found_count; i++)
            list->items[i] = (Stretch){(int32_t)state->found[i], (int32_t)state->found[i], 0, 1};
        list->len = state->found_count;
        return list;
    }
    matcher->states[rule->id].evaluated = matcher->doc_stamp;
    Rule narrowed;
    if (rule->parts.len > TRIED_ALTERNATIVES_MAX &&
        (rule->kind == RULE_ANY || rule->kind == RULE_SPAN_ANY)) {
        narrowed = *rule;
        narrowed.parts = choose_alternatives(matcher, rule);
        if (narrowed.parts.len == 0)
            return list;
        rule = &narrowed;
    }
    for (size_t i = 0; i < rule->parts.len; i++) {
        size_t found = evaluate(matcher, rule->parts.items[i])->len;
        if (!work_meter_add(&matcher->meter, 1 + found) ||
            (found == 0 && rule_requires_part(rule, i)))
            return list;
    }
    vec_reserve(arena, &matcher->cursors, rule->parts.len);
    stretches_combine(&(Combiner){arena, &matcher->meter, matcher->lists, matcher->cursors.items},
                      rule, list);
    return list;
}

static float phrase_freq(RuleMatcher *matcher)
{
    const Rule *phrase = matcher->root;
    for (size_t i = 0; i < phrase->parts.len; i++) {
        const RuleState *state = read_terms(matcher, phrase->parts.items[i]);
        if (state->found_count == 0 || !work_meter_add(&matcher->meter, state->found_count))
            return 0;
        matcher->words[i] = (PositionList){.at = state->found,
                                           .end = state->found + state->found_count,
                                           .offset = phrase->offsets[i],
                                           .may_collide = phrase->extra};
    }
    return phrase->amount
               ? positions_sloppy_freq(matcher->words, phrase->parts.len, (uint32_t)phrase->amount,
                                       !matcher->freqs, &matcher->meter)
               : positions_exact_freq(matcher->words, phrase->parts.len, !matcher->freqs,
                                      &matcher->meter);
}

/* A match counts less the looser it is. */
static float rule_freq(RuleMatcher *matcher)
{
    if (matcher->root->kind == RULE_PHRASE)
        return phrase_freq(matcher);
    const StretchList *list = evaluate(matcher, matcher->root);
    if (!matcher->freqs)
        return (float)list->len;
    float freq = 0;
    VEC_FOR_EACH(stretch, list) {
        int64_t slack = matcher->scoring.saturating
                            ? stretch->end - stretch->start + 1 - matcher->root->min_extent
                            : stretch->gaps;
        freq = (float)(freq + 1.0 / (double)(1 + MAX(slack, 0)));
    }
    return freq;
}

/* Of a rule of one term. NULL if the segment lacks it. */
static Postings *postings_of(RuleMatcher *matcher, const Rule *rule)
{
    return term_positions_only_postings(open_terms(matcher, rule)->positions);
}

static bool is_one_term(const Rule *rule)
{
    return rule->kind == RULE_TERMS && rule->terms.len == 1;
}

/* Narrows `docs` to those in which a rule of spans certainly has no stretch. */
static void keep_without(RuleMatcher *matcher, const Rule *rule, WindowBits *docs)
{
    WindowBits with = *docs;
    if (is_one_term(rule)) {
        Postings *postings = postings_of(matcher, rule);
        if (!postings)
            return;
        postings_keep_window(postings, matcher->window, &with);
    } else if (rule->kind == RULE_SPAN_ANY) {
        VEC_FOR_EACH(part, &rule->parts)
            keep_without(matcher, *part, docs);
        return;
    }
    window_and_not(docs, &with);
}

/* Narrows `docs` to those in which each occurrence of a term is a stretch, and nothing else is. */
static void keep_countable(RuleMatcher *matcher, const Rule *rule, WindowBits *docs)
{
    if (rule->kind == RULE_SPAN_ANY) {
        VEC_FOR_EACH(part, &rule->parts)
            keep_countable(matcher, *part, docs);
    } else if (rule->kind == RULE_SPAN_NOT) {
        keep_without(matcher, rule->parts.items[1], docs);
        keep_countable(matcher, rule->parts.items[0], docs);
    } else if (!is_one_term(rule)) {
        window_clear(docs);
    }
}

static void count_occurrences(RuleMatcher *matcher, const Rule *rule, const WindowBits *docs)
{
    for (size_t i = 0; i < (rule->kind == RULE_SPAN_NOT ? 1 : rule->parts.len); i++)
        count_occurrences(matcher, rule->parts.items[i], docs);
    Postings *postings = is_one_term(rule) ? postings_of(matcher, rule) : NULL;
    if (!postings)
        return;
    uint32_t freqs[WINDOW_OFFSETS_MAX];
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    uint32_t count = postings_read_window(postings, matcher->window, docs, offsets, freqs);
    for (uint32_t i = 0; i < count; i++)
        matcher->freqs[offsets[i]] += (float)freqs[i];
}

static uint32_t rule_next_window(Matcher *base, uint32_t from)
{
    return matcher_next_window(((RuleMatcher *)base)->candidates, from);
}

static void rule_match(Matcher *base, uint32_t window, WindowBits *docs)
{
    RuleMatcher *matcher = (RuleMatcher *)base;
    matcher_match(matcher->candidates, window, docs);
    matcher->docs = matcher->counted = *docs;
    matcher->window = window;
    keep_countable(matcher, matcher->root, &matcher->counted);
    window_and_not(&matcher->docs, &matcher->counted);
    if (window_is_empty(&matcher->docs))
        return;
    matcher->window_stamp++;
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    for (uint32_t i = 0, count = window_list(&matcher->docs, offsets); i < count; i++) {
        matcher->offset = offsets[i];
        matcher->doc_stamp++;
        float freq = matcher->meter.failed ? 0 : rule_freq(matcher);
        if (freq == 0)
            window_remove(docs, offsets[i]);
        else if (matcher->freqs)
            matcher->freqs[offsets[i]] = freq;
    }
}

static void rule_score(Matcher *base, uint32_t window, const WindowBits *docs, ScoredDocs *out)
{
    RuleMatcher *matcher = (RuleMatcher *)base;
    const RuleScoring *scoring = &matcher->scoring;
    WindowBits counted = matcher->counted;
    window_and(&counted, docs);
    if (!window_is_empty(&counted)) {
        for (uint32_t i = 0, count = window_list(&counted, out->offsets); i < count; i++)
            matcher->freqs[out->offsets[i]] = 0;
        count_occurrences(matcher, matcher->root, &counted);
    }
    uint32_t norms[WINDOW_DOCS];
    if (!scoring->saturating)
        norms_by_offset(base->workspace, scoring->norms, window, docs, 1, norms);
    out->count = window_list(docs, out->offsets);
    for (uint32_t i = 0; i < out->count; i++) {
        float freq = matcher->freqs[out->offsets[i]];
        out->scores[i] = scoring->saturating
                             ? scoring->bm25.weight * (1.0f - 1.0f / (1.0f + freq))
                             : bm25_score(&scoring->bm25, freq, norms[out->offsets[i]]);
    }
}

static float rule_max_score(Matcher *base, UNUSED uint32_t window, uint32_t *last_window)
{
    *last_window = base->window_count;
    return base->ceiling;
}

Matcher *matcher_of_rule(const ShardContext *shard, Matcher *candidates, const Rule *root,
                         size_t rule_count, size_t segment, const RuleScoring *scoring)
{
    static const MatcherType type = {.next_window = rule_next_window,
                                     .match = rule_match,
                                     .score = rule_score,
                                     .max_score = rule_max_score};
    Arena *arena = candidates->workspace->arena;
    RuleMatcher *matcher =
        matcher_create(candidates->workspace, &type, sizeof *matcher, candidates->cost);
    matcher->base.effort = READS_POSITIONS;
    matcher->candidates = candidates;
    matcher->root = root;
    matcher->meter.shard = shard;
    matcher->segment = segment;
    matcher->states = arena_array(arena, RuleState, rule_count);
    matcher->lists = arena_array(arena, StretchList, rule_count);
    if (root->kind == RULE_PHRASE)
        matcher->words = arena_array(arena, PositionList, root->parts.len);
    if (scoring) {
        matcher->scoring = *scoring;
        matcher->freqs = arena_alloc_raw(arena, WINDOW_DOCS * sizeof(float));
        matcher->base.ceiling = scoring->bm25.weight;
    }
    return &matcher->base;
}
