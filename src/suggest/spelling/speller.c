#include "suggest/spelling/speller.h"
#include "analysis/unicode.h"
#include "mapping/nested.h"
#include "query/weight/term_walk.h"
#include "suggest/spelling/distance.h"
#include <math.h>

static bool read_similarity(SpellOptions *options, const Json *member, Error *err)
{
    static const char *const names[] = {
        "internal", "damerau_levenshtein", "levenshtein", "jaro_winkler", "ngram", NULL};
    static float (*const measures[])(Arena *, Str, Str) = {
        NULL, NULL, similarity_levenshtein, similarity_jaro_winkler, similarity_bigrams};
    int choice = 0;
    bool ok = json_read_choice(member, names, &choice, err);
    options->similarity = measures[choice];
    return ok;
}

static bool read_frequency(const Json *member, float *frequency, Error *err)
{
    return json_read_float(member, frequency, err) &&
           ((*frequency >= 0 && *frequency < 0x1p62F &&
             (*frequency < 1 || *frequency == floorf(*frequency))) ||
            error_set(err, ERR_ILLEGAL_ARGUMENT,
                      "[%.*s] must be a fraction from 0 to 1, or a whole number",
                      STR_ARG(member->key)));
}

bool spell_option_read(SpellOptions *options, const Json *member, const char *owner, Error *err)
{
    static const char *const modes[] = {"missing", "popular", "always", NULL}, *const sorts[] = {
                                                                                   "score",
                                                                                   "frequency",
                                                                                   NULL};
    if (json_key_is(member, "suggest_mode"))
        return json_read_choice(member, modes, &options->mode, err);
    if (json_key_is(member, "string_distance"))
        return read_similarity(options, member, err);
    if (json_key_is(member, "max_edits"))
        return json_read_int(member, 1, LEVENSHTEIN_MAX_EDITS, &options->max_edits, err);
    if (json_key_is(member, "max_inspections"))
        return json_read_int(member, 0, INT32_MAX, &options->max_inspections, err);
    if (json_key_is(member, "prefix_length"))
        return json_read_int(member, 0, INT32_MAX, &options->prefix_length, err);
    if (json_key_is(member, "min_word_length"))
        return json_read_int(member, 1, INT32_MAX, &options->min_word_length, err);
    if (json_key_is(member, "accuracy"))
        return json_read_float(member, &options->accuracy, err);
    if (json_key_is(member, "max_term_freq"))
        return read_frequency(member, &options->max_term_freq, err);
    if (json_key_is(member, "min_doc_freq"))
        return read_frequency(member, &options->min_doc_freq, err);
    if (!json_key_is(member, "sort"))
        return suggest_refuse_member(owner, member, err);
    int sort = 0;
    bool ok = json_read_choice(member, sorts, &sort, err);
    options->by_frequency = sort == 1;
    return ok;
}

int spell_order_by_frequency(const void *a, const void *b)
{
    const SuggestOption *left = a, *right = b;
    return left->freq != right->freq ? COMPARE(right->freq, left->freq)
                                     : suggest_order_by_score(a, b);
}

bool vocabulary_open(Vocabulary *vocabulary, const ShardContext *shard, const Field *field,
                     Error *err)
{
    if (field->format.kind != VALUE_STRING || field->completion ||
        field->schema.postings == POSTINGS_NONE)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "field [%.*s] of type [%s] has no indexed words to suggest",
                         STR_ARG(field->path), field_type_name(field));
    *vocabulary = (Vocabulary){shard, .cursor = terms_cursor_create(shard->arena),
                               .postings = postings_create(shard->arena)};
    const NestedObject *nested = mapping_nested_above(shard->mapping, field->source_path);
    const View *view =
        nested ? view_of_level(shard->view, nested->level.path, shard->arena) : shard->view;
    for (size_t i = 0; i < view->len; i++) {
        vocabulary->documents += disclosed_doc_count(&view->items[i]);
        const SegmentField *stored = view->items[i].doc_count
                                         ? segment_field(view->items[i].segment, field->schema.name)
                                         : NULL;
        if (stored && stored->terms) {
            vec_push(shard->arena, &vocabulary->segments,
                     (SegmentWords){&view->items[i], stored->terms});
            vocabulary->tokens +=
                disclosed_field_counts(&view->items[i], stored, shard->arena).occurrences;
        }
    }
    return true;
}

TermTally vocabulary_count(const Vocabulary *vocabulary, Str word)
{
    TermTally counts = {0};
    VEC_FOR_EACH(words, &vocabulary->segments) {
        TermInfo info;
        if (terms_find(words->terms, word, &info)) {
            TermTally own =
                disclosed_counts(words->segment, words->terms, &info, vocabulary->postings);
            counts.documents += own.documents;
            counts.occurrences += own.occurrences;
        }
    }
    return counts;
}

static int order_by_nearness(const void *a, const void *b)
{
    const SuggestOption *left = a, *right = b;
    return left->score != right->score ? COMPARE(right->score, left->score)
                                       : str_compare(left->text, right->text);
}

typedef struct Inspection {
    const Vocabulary *vocabulary;
    const SpellOptions *options;
    Str word;
    uint64_t too_rare; /* A suggestion is in more documents than this. */
    size_t limit;
    Arena *scratch;
} Inspection;

/* Adds the nearest terms within `edits`, whether `found` has them already or not. */
static bool inspect(const Inspection *inspection, unsigned edits, SuggestOptions *found, Error *err)
{
    const Vocabulary *vocabulary = inspection->vocabulary;
    const SpellOptions *options = inspection->options;
    Arena *scratch = inspection->scratch;
    size_t prefix = MAX((size_t)options->prefix_length, (size_t)edits - 1);
    TermShape shape = {.near = levenshtein_create(scratch, inspection->word, edits, prefix, true)};
    SuggestOptions near = {0};
    VEC_FOR_EACH(words, &vocabulary->segments) {
        TermWalk walk = {&shape, vocabulary->cursor, vocabulary->shard->task, .arena = scratch};
        terms_cursor_bind(walk.cursor, words->terms);
        while (term_walk_next(&walk, err)) {
            Str term = terms_term(walk.cursor);
            uint32_t freq =
                disclosed_doc_freq(words->segment, words->terms, terms_info(walk.cursor),
                                   UINT32_MAX, vocabulary->postings);
            if (walk.edits && freq)
                vec_push(scratch, &near,
                         (SuggestOption){arena_copy_str(scratch, term),
                                         levenshtein_similarity(shape.near, term, walk.edits),
                                         .freq = freq});
        }
        if (walk.failed)
            return false;
    }
    suggest_merge_texts(&near);
    suggest_keep_best(&near, order_by_nearness, SIZE_MAX);
    size_t end = found->len + inspection->limit;
    for (size_t i = 0; i < near.len && found->len < end; i++) {
        SuggestOption option = near.items[i];
        if (options->similarity)
            option.score = options->similarity(scratch, inspection->word, option.text);
        if (option.freq > inspection->too_rare && option.score >= options->accuracy)
            vec_push(scratch, found, option);
        if (!task_check(vocabulary->shard->task, err))
            return false;
    }
    return true;
}

bool spell_suggest(const Vocabulary *vocabulary, const SpellOptions *options, Str word, size_t size,
                   SuggestOptions *found, Error *err)
{
    if (unicode_count(word) < (size_t)options->min_word_length)
        return true;
    uint64_t own = vocabulary_count(vocabulary, word).documents;
    float documents = (float)vocabulary->documents, most = options->max_term_freq,
          least = options->min_doc_freq;
    if ((options->mode == SUGGEST_MISSING && own > 0) || (most >= 1 && (float)own > most) ||
        (float)own > ceilf(most * documents))
        return true;
    uint64_t too_rare = (uint64_t)(least >= 1 ? least : fmaxf(floorf(least * documents) - 1, 0));
    Arena *arena = vocabulary->shard->arena;
    Inspection inspection = {vocabulary,
                             options,
                             word,
                             MAX(too_rare, options->mode == SUGGEST_POPULAR ? own : 0),
                             size * (size_t)options->max_inspections,
                             arena_create_child(arena)};
    SuggestOptions all = {0};
    bool ok = inspect(&inspection, 1, &all, err) &&
              (options->max_edits == 1 || all.len >= inspection.limit ||
               inspect(&inspection, 2, &all, err));
    suggest_keep_best(
        &all, options->by_frequency ? spell_order_by_frequency : suggest_order_by_score, SIZE_MAX);
    for (size_t i = 0; i < all.len && found->len < size; i++) {
        SuggestOption option = all.items[i];
        if (i > 0 && str_equals(option.text, all.items[i - 1].text))
            continue;
        option.text = arena_copy_str(arena, option.text);
        vec_push(arena, found, option);
    }
    arena_free(inspection.scratch);
    return ok;
}
