#include "suggest/spelling/generator.h"
#include <math.h>
#include <stdlib.h>

static bool read_member(const Json *member, Generator *generator, Error *err)
{
    if (json_key_is(member, "field"))
        return json_read_string(member, &generator->field, err);
    if (json_key_is(member, "pre_filter"))
        return json_read_string(member, &generator->pre_filter, err);
    if (json_key_is(member, "post_filter"))
        return json_read_string(member, &generator->post_filter, err);
    if (json_key_is(member, "size"))
        return json_read_int(member, 1, SUGGEST_MAX_SIZE, &generator->size, err);
    return spell_option_read(&generator->spelling, member, "direct_generator", err);
}

bool generator_read(const Json *json, Generator *generator, Error *err)
{
    *generator = GENERATOR_DEFAULTS;
    if (!json_expect(json, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, json)
        if (!read_member(member, generator, err))
            return false;
    return generator->field.len ||
           error_set(err, ERR_PARSING, "[direct_generator] requires a [field]");
}

Candidate candidate_of(const Vocabulary *vocabulary, Str word, double likeness)
{
    double share = ((double)vocabulary_count(vocabulary, word).occurrences + 1) /
                   ((double)vocabulary->tokens + 1);
    return (Candidate){word, likeness, likeness * share};
}

/* The tokens of `word` by the named analyzer, or the word itself if there is no name. */
static bool filter_word(const ShardContext *shard, Str name, Str word, TokenList *tokens,
                        Error *err)
{
    const Analyzer *analyzer = NULL;
    if (name.len == 0)
        vec_push(shard->arena, tokens, (Token){.term = word});
    return name.len == 0 || (suggest_find_analyzer(shard, name, &analyzer, err) &&
                             analyzer_run(analyzer, shard->arena, word, tokens, err));
}

/* A word that the field has gives way only to one that is far more common. */
static float least_frequency(const Vocabulary *vocabulary, const SpellOptions *options, Str word)
{
    float least = options->min_doc_freq;
    double own = (double)vocabulary_count(vocabulary, word).documents;
    double plateau = least >= 1 ? least : floorf(least * (float)vocabulary->documents);
    if (options->mode == SUGGEST_ALWAYS || own <= plateau)
        return least;
    return fmaxf(least, (float)round(own * log10(own - plateau) * (2 / log10(5)) + 1));
}

bool generator_draw(const Generator *generator, const ShardContext *shard, Str word,
                    double real_word, Candidates *candidates, Error *err)
{
    const Field *field = suggest_find_field(shard, generator->field, err);
    Vocabulary vocabulary;
    TokenList sought = {0};
    SuggestOptions found = {0};
    if (!field || !vocabulary_open(&vocabulary, shard, field, err) ||
        !filter_word(shard, generator->pre_filter, word, &sought, err))
        return false;
    if (sought.len)
        word = sought.items[sought.len - 1].term;
    SpellOptions options = generator->spelling;
    options.min_doc_freq = least_frequency(&vocabulary, &options, word);
    if (!spell_suggest(&vocabulary, &options, word, (size_t)generator->size, &found, err))
        return false;
    VEC_FOR_EACH(option, &found) {
        Candidate drawn = candidate_of(&vocabulary, option->text, option->score);
        TokenList forms = {0};
        if (!filter_word(shard, generator->post_filter, option->text, &forms, err))
            return false;
        VEC_FOR_EACH(form, &forms)
            vec_push(shard->arena, candidates,
                     (Candidate){form->term,
                                 str_equals(form->term, drawn.word) ? drawn.likeness : real_word,
                                 drawn.rank});
    }
    return true;
}

static int order_by_rank(const void *a, const void *b)
{
    const Candidate *left = a, *right = b;
    return left->rank != right->rank ? COMPARE(right->rank, left->rank)
                                     : str_compare(left->word, right->word);
}

static int order_by_word(const void *a, const void *b)
{
    int order = str_compare_indirect(a, b);
    return order ? order : order_by_rank(a, b);
}

void candidates_trim(Candidates *candidates, size_t limit)
{
    if (candidates->len == 0)
        return;
    qsort(candidates->items, candidates->len, sizeof(Candidate), order_by_word);
    size_t kept = 1;
    for (size_t i = 1; i < candidates->len; i++)
        if (!str_equals(candidates->items[i].word, candidates->items[kept - 1].word))
            candidates->items[kept++] = candidates->items[i];
    qsort(candidates->items, kept, sizeof(Candidate), order_by_rank);
    candidates->len = MIN(kept, limit);
}
