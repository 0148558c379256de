#include "query/text/words.h"
#include "query/field/min_match.h"
#include "query/field/values.h"
#include "query/text/phrases.h"

/* How one word is scored in the fields of a search, which share an analyzer. */
typedef enum Spread { SPREAD_NONE, SPREAD_BLENDED, SPREAD_POOLED } Spread;

typedef struct WordSearch {
    Binding binding;
    BoostedFields fields;
    const TextOptions *options;
    Spread spread;
    float tie_breaker;
    Error *err;
} WordSearch;

static bool has_plain_terms(const Field *field)
{
    return field->format.kind == VALUE_STRING && field->schema.postings != POSTINGS_NONE &&
           field->schema.id != META_ID && !field->term_prefix.len && !field->is_constant;
}

static Weight *outcome(const WordSearch *search, Weight *weight)
{
    return bind_outcome(search->binding, weight, search->options->lenient, search->err);
}

static bool add_part(const WordSearch *search, WeightList *parts, Weight *part)
{
    if (part)
        vec_push(search->binding.shard->arena, parts, part);
    return part != NULL;
}

static bool add_clause(const WordSearch *search, ClauseList *clauses, bool required, Weight *weight)
{
    weight = outcome(search, weight);
    if (weight)
        vec_push(search->binding.shard->arena, clauses,
                 (Clause){weight, required ? OCCUR_MUST : OCCUR_SHOULD});
    return weight != NULL;
}

static Weight *bind_word(const WordSearch *search, const Json *word, bool prefix)
{
    const Field *field = search->fields.items->field;
    if (prefix && field->format.kind == VALUE_STRING)
        return bind_pattern(search->binding, field,
                            (Pattern){.kind = PATTERN_PREFIX, .text = word->text}, search->err);
    if (search->options->fuzzy.fuzziness.given)
        return bind_pattern(search->binding, field,
                            fuzzy_pattern(word->text, search->options->fuzzy), search->err);
    return bind_value(search->binding, field, word, search->err);
}

/* Tokens at one position, in all the fields. */
static Weight *bind_alternatives(const WordSearch *search, const TokenList *tokens, bool prefix)
{
    Binding binding = search->binding;
    Arena *arena = binding.shard->arena;
    if (search->spread == SPREAD_NONE && tokens->len == 1) {
        Json word = json_of_string(search->fields.items->field->path, tokens->items->term);
        return bind_word(search, &word, prefix);
    }
    BoostedFields scored = {0};
    ShardTermList terms = {0};
    WeightList parts = {0};
    VEC_FOR_EACH(each, &search->fields) {
        bool plain = has_plain_terms(each->field);
        if (plain)
            vec_push(arena, &scored, *each);
        VEC_FOR_EACH(token, tokens) {
            Json word = json_of_string(each->field->path, token->term);
            if (plain)
                vec_push(arena, &terms, shard_term(binding, each->field, token->term));
            if (plain ? !binding_add_clauses(binding, 1, search->err)
                      : !add_part(search, &parts,
                                  outcome(search, bind_value(binding_boosted(binding, each->boost),
                                                             each->field, &word, search->err))))
                return NULL;
        }
    }
    if (terms.len)
        add_part(search, &parts,
                 search->spread == SPREAD_BLENDED
                     ? weight_of_blend(binding, &scored, &terms, search->tie_breaker)
                     : weight_of_pool(binding, &scored, &terms));
    return weight_of_best(binding, &parts, search->tie_breaker);
}

static Weight *bind_phrases(const WordSearch *search, const TokenList *tokens, int slop,
                            bool open_end)
{
    PhraseOptions options = {slop, open_end, search->options->fuzzy.max_expansions};
    WeightList parts = {0};
    VEC_FOR_EACH(each, &search->fields) {
        Weight *part = bind_phrase(binding_boosted(search->binding, each->boost), each->field,
                                   tokens, options, search->err);
        if (!add_part(search, &parts, weight_seal_if_boosted(part, each->boost)))
            return NULL;
    }
    return parts.len == 1 ? parts.items[0]
                          : weight_of_best(search->binding, &parts, search->tie_breaker);
}

static bool add_sections(const WordSearch *search, const TokenList *tokens, bool required,
                         bool open_end, ClauseList *clauses);

/* A synonym of several words is a phrase, or else needs all its words. */
static Weight *bind_branches(const WordSearch *search, const TokenList *tokens, bool open_end)
{
    bool as_phrases = search->options->synonym_phrases;
    VEC_FOR_EACH(each, &search->fields)
        as_phrases &= each->field->schema.postings == POSTINGS_POSITIONS;
    PathList paths = {0};
    WeightList parts = {0};
    if (!graph_paths(search->binding, tokens, &paths, search->err))
        return NULL;
    VEC_FOR_EACH(path, &paths) {
        ClauseList words = {0};
        Weight *part = NULL;
        if (as_phrases && (path->len > 1 || open_end))
            part = bind_phrases(search, path, 0, open_end);
        else if (add_sections(search, path, true, false, &words))
            part = weight_of_words(search->binding, &words, STR_NONE);
        if (!add_part(search, &parts, part))
            return NULL;
    }
    return weight_of_best(search->binding, &parts, 1);
}

static bool add_sections(const WordSearch *search, const TokenList *tokens, bool required,
                         bool open_end, ClauseList *clauses)
{
    SectionList sections = graph_sections(search->binding.shard->arena, tokens);
    for (size_t i = 0; i < sections.len; i++) {
        const Section *section = &sections.items[i];
        Weight *weight = (section->branches ? bind_branches : bind_alternatives)(
            search, &section->tokens, open_end && i + 1 == sections.len);
        if (!add_clause(search, clauses, required, weight))
            return false;
    }
    return true;
}

static bool check_fields(const WordSearch *search)
{
    const TextOptions *options = search->options;
    VEC_FOR_EACH(each, &search->fields) {
        if (!field_check_searchable(each->field, search->err))
            return false;
        if (options->phrase && options->open_end && !each->field->analyzer)
            return error_set(search->err, ERR_ILLEGAL_ARGUMENT,
                             "Can only use phrase prefix queries on text fields - not on [%.*s] "
                             "which is of type [%s]",
                             STR_ARG(each->field->path), field_type_name(each->field));
    }
    return true;
}

static bool add_words(const WordSearch *search, const Json *text, ClauseList *clauses)
{
    const TextOptions *options = search->options;
    bool required = options->require_all;
    if (!check_fields(search))
        return add_clause(search, clauses, required, NULL);
    const Analyzer *analyzer = text_analyzer(search->binding, search->fields.items->field, options);
    if (!analyzer) {
        TokenList whole = {.items = &(Token){.term = text->text}, .len = 1};
        return add_clause(search, clauses, required,
                          search->spread ? bind_alternatives(search, &whole, false)
                                         : bind_word(search, text, options->open_end));
    }
    TokenList tokens = {0};
    if (!analyzer_run(analyzer, search->binding.shard->arena, text->text, &tokens, search->err))
        return false;
    if (tokens.len > QUERY_MAX_CLAUSES)
        return clause_limit_error(search->err);
    if (tokens.len == 0)
        return true;
    const Token *last = &tokens.items[tokens.len - 1];
    if (options->phrase && (options->open_end || last->position != tokens.items->position))
        return add_clause(search, clauses, required,
                          bind_phrases(search, &tokens, options->slop, options->open_end));
    /* A word that something follows is finished. */
    return add_sections(search, &tokens, required, options->open_end && last->end == text->text.len,
                        clauses);
}

bool bind_words(Binding binding, const Field *field, const Json *text, const TextOptions *options,
                ClauseList *clauses, Error *err)
{
    WordSearch search = {binding, {&(BoostedField){field, 1}, 1, 1}, options, SPREAD_NONE, 0, err};
    return add_words(&search, text, clauses);
}

Weight *weight_of_words(Binding binding, const ClauseList *clauses, Str min_match)
{
    if (clauses->len == 0)
        return weight_blank(binding);
    return clauses->len == 1 ? clauses->items[0].weight
                             : weight_of_clauses_matching(binding, clauses, min_match);
}

static Weight *bind_search(const WordSearch *search, const Json *text)
{
    ClauseList clauses = {0};
    if (!add_words(search, text, &clauses) || !task_check(search->binding.shard->task, search->err))
        return NULL;
    if (clauses.len == 0 && search->options->blank_matches_all)
        return weight_all(search->binding);
    return weight_of_words(search->binding, &clauses, search->options->min_match);
}

Weight *bind_text(Binding binding, const Field *field, const Json *text, const TextOptions *options,
                  Error *err)
{
    WordSearch search = {binding, {&(BoostedField){field, 1}, 1, 1}, options, SPREAD_NONE, 0, err};
    return bind_search(&search, text);
}

Weight *bind_text_in_pool(Binding binding, const BoostedFields *fields, const Json *text,
                          const TextOptions *options, Error *err)
{
    return bind_search(&(WordSearch){binding, *fields, options, SPREAD_POOLED, 1, err}, text);
}

/* Takes the field at `first` and, for a search across fields, those after it with its analyzer. */
static BoostedFields take_group(Binding binding, const BoostedFields *fields, size_t first,
                                const TextOptions *options, bool *taken)
{
    BoostedFields group = {0};
    const Analyzer *analyzer = text_analyzer(binding, fields->items[first].field, options);
    for (size_t i = first; i < (options->across ? fields->len : first + 1); i++) {
        if (!taken[i] && text_analyzer(binding, fields->items[i].field, options) == analyzer) {
            vec_push(binding.shard->arena, &group, fields->items[i]);
            taken[i] = true;
        }
    }
    return group;
}

Weight *bind_text_in_fields(Binding binding, const BoostedFields *fields, const Json *text,
                            const TextOptions *options, float tie_breaker, Error *err)
{
    if (fields->len == 0)
        return weight_none(binding);
    WeightList parts = {0};
    bool *taken = arena_array(binding.shard->arena, bool, fields->len);
    for (size_t i = 0; i < fields->len; i++) {
        if (taken[i])
            continue;
        BoostedFields group = take_group(binding, fields, i, options, taken);
        WordSearch search = {binding, group, options, SPREAD_BLENDED, tie_breaker, err};
        float boost = group.items->boost;
        Weight *part =
            group.len > 1
                ? bind_search(&search, text)
                : weight_seal_if_boosted(bind_text(binding_boosted(binding, boost),
                                                   group.items->field, text, options, err),
                                         boost);
        if (!add_part(&search, &parts, part))
            return NULL;
    }
    return weight_of_best(binding, &parts, tie_breaker);
}

Weight *bind_normalized_pattern(Binding binding, const Field *field, Pattern pattern,
                                const TextOptions *options, Error *err)
{
    const Analyzer *analyzer = text_analyzer(binding, field, options);
    if (analyzer && !analyzer_normalize(analyzer, binding.shard->arena, &pattern.text, err))
        return NULL;
    return bind_pattern(binding, field, pattern, err);
}

Weight *bind_text_prefix(Binding binding, const Field *field, Str text, const TextOptions *options,
                         bool analyze, Rewrite rewrite, Error *err)
{
    Pattern prefix = {.kind = PATTERN_PREFIX, .text = text, .rewrite = rewrite};
    const Analyzer *analyzer = text_analyzer(binding, field, options);
    if (!analyzer || !analyze)
        return bind_normalized_pattern(binding, field, prefix, options, err);
    TokenList tokens = {0};
    if (!analyzer_run(analyzer, binding.shard->arena, text, &tokens, err))
        return NULL;
    TextOptions exact = {.lenient = options->lenient};
    WordSearch search = {binding, {&(BoostedField){field, 1}, 1, 1}, &exact, SPREAD_NONE, 0, err};
    WeightList endings = {0};
    for (uint32_t last = tokens.len ? tokens.items[tokens.len - 1].position : 0;
         tokens.len && tokens.items[tokens.len - 1].position == last; tokens.len--) {
        prefix.text = tokens.items[tokens.len - 1].term;
        if (!add_part(&search, &endings, bind_pattern(binding, field, prefix, err)))
            return NULL;
    }
    ClauseList clauses = {0};
    if (!add_sections(&search, &tokens, options->require_all, false, &clauses))
        return NULL;
    if (endings.len)
        add_clause(&search, &clauses, options->require_all, weight_of_best(binding, &endings, 1));
    return weight_of_words(binding, &clauses, STR_NONE);
}
