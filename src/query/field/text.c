#include "query/field/text.h"
#include "query/field/min_match.h"
#include "query/field/values.h"
#include "query/weight/relevance.h"
#include "json/number.h"

const Setting setting_default_field = {.name = "index.query.default_field",
                                       .type = SETTING_LIST,
                                       .fallback = "*",
                                       .flags = SETTING_DYNAMIC};

bool field_spec_split(Str spec, Str *pattern, float *boost)
{
    size_t caret = str_find(spec, '^');
    *pattern = caret == STR_NOT_FOUND ? spec : str_slice(spec, 0, caret);
    *boost = 1;
    return caret == STR_NOT_FOUND || (number_parse_float(str_skip(spec, caret + 1), boost) &&
                                      *boost >= 0 && isfinite(*boost));
}

BoostedFields fields_matching(Binding binding, Str pattern)
{
    const ShardContext *shard = binding.shard;
    BoostedFields fields = {0};
    if (str_find(pattern, '*') == STR_NOT_FOUND) {
        const Field *field = mapping_field(shard->mapping, pattern);
        if (field)
            vec_push(shard->arena, &fields, (BoostedField){field, 1});
        return fields;
    }
    FieldList found = mapping_match_fields(shard->mapping, pattern, shard->arena);
    VEC_FOR_EACH(field, &found)
        if ((*field)->indexed)
            vec_push(shard->arena, &fields, (BoostedField){*field, 1});
    return fields;
}

bool fields_resolve(Binding binding, StrList specs, Choice choice, BoostedFields *fields,
                    bool *lenient, Error *err)
{
    Arena *arena = binding.shard->arena;
    StrMap by_name = {0};
    if (specs.len == 0)
        specs = setting_list(&setting_default_field, binding.shard->settings, arena);
    *lenient = choice == CHOICE_TRUE;
    VEC_FOR_EACH(spec, &specs) {
        Str pattern;
        float boost;
        if (!field_spec_split(*spec, &pattern, &boost))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "the boost in field [%.*s] is not valid",
                             STR_ARG(*spec));
        if (!task_check(binding.shard->task, err))
            return false;
        *lenient |= choice == CHOICE_UNSET && str_is(pattern, "*");
        /* A field that is named again has its boosts multiplied. */
        BoostedFields found = fields_matching(binding, pattern);
        VEC_FOR_EACH(each, &found) {
            StrMapEntry *entry = str_map_entry(arena, &by_name, each->field->schema.name);
            BoostedField *first = entry->value = entry->value ? entry->value : each;
            first->boost = fminf(first->boost * boost, BOOST_MAX);
        }
    }
    VEC_FOR_EACH(entry, &by_name)
        vec_push(arena, fields, *(BoostedField *)entry->value);
    return true;
}

bool text_check_analyzer(Binding binding, const TextOptions *options, const char *query, Error *err)
{
    return options->analyzer.len == 0 ||
           mapping_analyzer(binding.shard->mapping, options->analyzer) ||
           error_set(err, ERR_QUERY_SHARD, "[%s] analyzer [%.*s] not found", query,
                     STR_ARG(options->analyzer));
}

const Analyzer *text_analyzer(Binding binding, const Field *field, const TextOptions *options)
{
    if (options->analyzer.len && field->format.kind == VALUE_STRING)
        return mapping_analyzer(binding.shard->mapping, options->analyzer);
    return options->phrase && field->quote_analyzer ? field->quote_analyzer
                                                    : field->search_analyzer;
}

static Weight *bind_phrase(Binding binding, const Field *field, const TokenList *tokens, int slop,
                           Error *err)
{
    if (field->schema.postings != POSTINGS_POSITIONS) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "field:[%.*s] was indexed without position data; cannot run PhraseQuery",
                  STR_ARG(field->schema.name));
        return NULL;
    }
    if (!binding_add_clauses(binding, tokens->len, err))
        return NULL;
    return weight_of_phrase(binding, field, tokens, (uint32_t)slop);
}

static bool add_word(Binding binding, Weight *weight, const TextOptions *options,
                     ClauseList *clauses, Error *err)
{
    weight = bind_outcome(binding, weight, options->lenient, err);
    if (weight)
        vec_push(binding.shard->arena, clauses,
                 (Clause){weight, options->require_all ? OCCUR_MUST : OCCUR_SHOULD});
    return weight != NULL;
}

bool bind_words(Binding binding, const Field *field, const Json *text, const TextOptions *options,
                ClauseList *clauses, Error *err)
{
    if (!field_check_searchable(field, err))
        return add_word(binding, NULL, options, clauses, err);
    const Analyzer *analyzer = text_analyzer(binding, field, options);
    if (!analyzer)
        return add_word(binding, bind_value(binding, field, text, err), options, clauses, err);
    TokenList tokens = {0};
    if (!analyzer_run(analyzer, binding.shard->arena, text->text, &tokens, err))
        return false;
    if (options->phrase && tokens.len > 1)
        return add_word(binding, bind_phrase(binding, field, &tokens, options->slop, err), options,
                        clauses, err);
    if (tokens.len > QUERY_MAX_CLAUSES)
        return clause_limit_error(err);
    VEC_FOR_EACH(token, &tokens) {
        Json word = json_of_string(text->key, token->term);
        if (!add_word(binding, bind_value(binding, field, &word, err), options, clauses, err))
            return false;
    }
    return true;
}

Weight *weight_of_words(Binding binding, const ClauseList *clauses, Str min_match)
{
    if (clauses->len == 0)
        return weight_blank(binding);
    return clauses->len == 1 ? clauses->items[0].weight
                             : weight_of_clauses_matching(binding, clauses, min_match);
}

Weight *bind_text(Binding binding, const Field *field, const Json *text, const TextOptions *options,
                  Error *err)
{
    ClauseList clauses = {0};
    if (!bind_words(binding, field, text, options, &clauses, err))
        return NULL;
    if (clauses.len == 0 && options->blank_matches_all)
        return weight_all(binding);
    return weight_of_words(binding, &clauses, options->min_match);
}

Weight *bind_text_in_fields(Binding binding, const BoostedFields *fields, const Json *text,
                            const TextOptions *options, float tie_breaker, Error *err)
{
    if (fields->len == 0)
        return weight_none(binding);
    WeightList parts = {0};
    VEC_FOR_EACH(each, fields) {
        Weight *part =
            bind_text(binding_boosted(binding, each->boost), each->field, text, options, err);
        if (!part || !task_check(binding.shard->task, err))
            return NULL;
        vec_push(binding.shard->arena, &parts, weight_seal_if_boosted(part, each->boost));
    }
    return weight_of_best(binding, &parts, tie_breaker);
}
