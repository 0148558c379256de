/* Corrects a phrase by the noisy channel model: each word's likeness to what was typed, times its
 * probability after the words before it. */
#include "suggest/spelling/phrase.h"
#include <math.h>

enum { PATHS_PER_CHECK = 1024 };

typedef struct Slot {
    Str typed;
    Candidates candidates;
} Slot;

typedef struct Correction {
    const PhraseSuggester *phrase;
    const ShardContext *shard;
    LanguageModel model;
    size_t gram_size, paths;
    VEC(Slot) slots;
    Str words[PHRASE_MAX_TOKENS];
    bool changed[PHRASE_MAX_TOKENS];
    double floor; /* No path that scores less can be among the best. */
    SuggestEntry *entry;
    Error *err;
} Correction;

static bool cut_into_slots(Correction *correction, const TokenList *tokens)
{
    const PhraseSuggester *phrase = correction->phrase;
    Arena *arena = correction->shard->arena;
    VEC_FOR_EACH(token, tokens) {
        bool stacked = correction->slots.len && token[-1].position == token->position;
        if (phrase->force_unigrams && token->type == TOKEN_SHINGLE)
            continue;
        if (!stacked || token->type != TOKEN_SYNONYM)
            vec_push(arena, &correction->slots, (Slot){.typed = token->term});
        else if (vocabulary_count(correction->model.vocabulary, token->term).documents)
            vec_push(arena, &correction->slots.items[correction->slots.len - 1].candidates,
                     candidate_of(correction->model.vocabulary, token->term, phrase->real_word));
    }
    return correction->slots.len || tokens->len == 0 ||
           error_set(correction->err, ERR_ILLEGAL_ARGUMENT,
                     "At least one unigram is required but all tokens were ngrams");
}

static bool draw_candidates(Correction *correction)
{
    const PhraseSuggester *phrase = correction->phrase;
    VEC_FOR_EACH(slot, &correction->slots) {
        VEC_FOR_EACH(generator, &phrase->generators)
            if (!generator_draw(generator, correction->shard, slot->typed, phrase->real_word,
                                &slot->candidates, correction->err))
                return false;
        candidates_trim(&slot->candidates, (size_t)phrase->base.shard_size);
    }
    return true;
}

/* The words in the longest shingles that the field's analyzer makes, as far as a model looks. */
static bool find_gram_size(const Field *field, Arena *arena, size_t *size, Error *err)
{
    TokenList tokens = {0};
    const size_t stride = strlen("qa ");
    *size = 1;
    if (field->analyzer &&
        !analyzer_run(field->analyzer, arena, STR("qa qb qc qd qe"), &tokens, err))
        return false;
    VEC_FOR_EACH(token, &tokens)
        if (token->type == TOKEN_SHINGLE)
            *size = MAX(*size, (token->end - token->start + 1) / stride);
    return true;
}

/* Puts a word in a slot, and returns the logarithm of its score there. */
static double place(Correction *correction, size_t at, const Candidate *candidate)
{
    correction->words[at] = candidate ? candidate->word : correction->slots.items[at].typed;
    correction->changed[at] = candidate != NULL;
    double channel =
        candidate && candidate->likeness != 1 ? candidate->likeness : correction->phrase->real_word;
    size_t count = MIN(MIN(at + 1, correction->gram_size), (size_t)3);
    return log10(channel * language_model_probability(&correction->model,
                                                      correction->words + at + 1 - count, count));
}

static Str join(const Correction *correction, Str pre_tag, Str post_tag)
{
    Buf text = {0};
    const bool *changed = correction->changed;
    for (size_t i = 0, count = correction->slots.len; i < count; i++) {
        buf_append_str(&text, i ? correction->phrase->separator : STR_NONE);
        if (changed[i] && (i == 0 || !changed[i - 1]))
            buf_append_str(&text, pre_tag);
        buf_append_str(&text, correction->words[i]);
        if (changed[i] && (i + 1 == count || !changed[i + 1]))
            buf_append_str(&text, post_tag);
    }
    return buf_move_to_arena(&text, correction->shard->arena);
}

static void offer(Correction *correction, double score)
{
    const PhraseSuggester *phrase = correction->phrase;
    SuggestOptions *options = &correction->entry->options;
    size_t size = (size_t)phrase->base.shard_size;
    if (!(score > correction->entry->cutoff) || (float)score < correction->floor)
        return;
    SuggestOption option = {join(correction, STR_NONE, STR_NONE), .score = (float)score};
    if (phrase->pre_tag.ptr)
        option.highlighted = join(correction, phrase->pre_tag, phrase->post_tag);
    vec_push(correction->shard->arena, options, option);
    if (options->len == 2 * size) {
        suggest_keep_best(options, suggest_order_by_score, size);
        correction->floor = options->items[size - 1].score;
    }
}

static bool explore(Correction *correction, size_t at, size_t errors_left, double sum)
{
    if (at == correction->slots.len) {
        /* Elasticsearch's scores raise e to the sum of decimal logarithms. */
        offer(correction, exp(sum));
        if (++correction->paths > PHRASE_MAX_PATHS)
            return error_set(
                correction->err, ERR_ILLEGAL_ARGUMENT,
                "the phrase has more than [%d] corrections; lower [max_errors] or [shard_size]",
                PHRASE_MAX_PATHS);
        return correction->paths % PATHS_PER_CHECK ||
               task_check(correction->shard->task, correction->err);
    }
    if (!explore(correction, at + 1, errors_left, sum + place(correction, at, NULL)))
        return false;
    const Candidates *candidates = &correction->slots.items[at].candidates;
    for (size_t i = 0; errors_left && i < candidates->len; i++)
        if (!explore(correction, at + 1, errors_left - 1,
                     sum + place(correction, at, &candidates->items[i])))
            return false;
    return true;
}

bool phrase_correct(const PhraseSuggester *phrase, const Field *field, const ShardContext *shard,
                    SuggestEntry *entry, Error *err)
{
    Vocabulary vocabulary;
    TokenList tokens = {0};
    Correction correction = {
        phrase,
        shard,
        {&vocabulary, phrase->smoothing, phrase->separator, .arena = shard->arena},
        (size_t)phrase->gram_size,
        .entry = entry,
        .err = err};
    if (!vocabulary_open(&vocabulary, shard, field, err) ||
        !suggest_analyze(&phrase->base,
                         field->search_analyzer ? field->search_analyzer : field->normalizer, shard,
                         &tokens, err) ||
        !cut_into_slots(&correction, &tokens))
        return false;
    size_t count = correction.slots.len;
    if (vocabulary.tokens == 0 || count == 0 || count >= (size_t)phrase->token_limit)
        return true;
    if (!draw_candidates(&correction) ||
        (!phrase->gram_size && !find_gram_size(field, shard->arena, &correction.gram_size, err)))
        return false;
    double as_typed = 0;
    for (size_t at = 0; at < count; at++)
        as_typed += place(&correction, at, NULL);
    entry->cutoff = exp(as_typed) * phrase->confidence;
    float errors =
        phrase->max_errors >= 1 ? phrase->max_errors : roundf(phrase->max_errors * (float)count);
    bool ok = explore(&correction, 0, (size_t)fmaxf(1, fminf(errors, (float)count)), 0);
    suggest_keep_best(&entry->options, suggest_order_by_score, (size_t)phrase->base.shard_size);
    return ok;
}
