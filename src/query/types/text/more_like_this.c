/* `more_like_this`: the most telling terms of some texts and documents. */
#include "analysis/unicode.h"
#include "query/field/min_match.h"
#include "query/field/values.h"
#include "query/lookup.h"
#include "query/types/text/options.h"
#include "query/weight/filters.h"
#include "query/weight/relevance.h"
#include <stdlib.h>

/* A text, a stored document or one that is given. */
typedef struct Example {
    Str text;
    Str index, id, routing;
    const Lookup *lookup;
    const Json *document;
    StrList fields;
} Example;

typedef VEC(Example) ExampleList;

typedef struct LikeQuery {
    Query base;
    StrList fields, stop_words;
    ExampleList like, unlike;
    int max_terms, min_term_freq, min_doc_freq, max_doc_freq, min_length, max_length;
    float boost_terms;
    bool include, strict;
    TextOptions options;
} LikeQuery;

static bool option_strings(OptionInput in, Error *err)
{
    return json_read_strings(in.value, in.parser->arena, in.target, err);
}

static bool option_document(OptionInput in, Error *err)
{
    *(const Json **)in.target = in.value;
    return json_expect(in.value, JSON_OBJECT, err);
}

static bool read_example(QueryParser *parser, const Json *json, Example *example, Error *err)
{
    static const QueryOption options[] = {OPTION("_index", option_string, Example, index),
                                          OPTION("_id", option_string, Example, id),
                                          OPTION("routing", option_string, Example, routing),
                                          OPTION("doc", option_document, Example, document),
                                          OPTION("fields", option_strings, Example, fields),
                                          {0}};
    if (json->type != JSON_OBJECT)
        return json_read_string(json, &example->text, err);
    if (!options_read_object(parser, json, options, example, err))
        return error_wrap(err, ERR_PARSE, "failed to parse More Like This item: %s", err->reason);
    if (!example->document == !example->id.len)
        return error_set(err, ERR_PARSE,
                         "failed to parse More Like This item. either [_id] or [doc] must be "
                         "specified, but not both");
    return example->document ||
           (example->lookup =
                lookup_register(parser->arena, example->index, example->id, example->routing, err));
}

static bool option_examples(OptionInput in, Error *err)
{
    ExampleList *examples = in.target;
    const Json *end = in.value + in.value->span;
    for (const Json *json = in.value + (in.value->type == JSON_ARRAY); json < end;
         json += json->span) {
        Example example = {0};
        if (examples->len == QUERY_MAX_CLAUSES)
            return clause_limit_error(err);
        if (!read_example(in.parser, json, &example, err))
            return false;
        vec_push(in.parser->arena, examples, example);
    }
    return true;
}

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        OPTION("like", option_examples, LikeQuery, like),
        OPTION("unlike", option_examples, LikeQuery, unlike),
        OPTION("fields", option_strings, LikeQuery, fields),
        OPTION("stop_words", option_strings, LikeQuery, stop_words),
        OPTION("max_query_terms", option_positive, LikeQuery, max_terms),
        OPTION("min_term_freq", option_count, LikeQuery, min_term_freq),
        OPTION("min_doc_freq", option_count, LikeQuery, min_doc_freq),
        OPTION("max_doc_freq", option_count, LikeQuery, max_doc_freq),
        OPTION("min_word_length", option_count, LikeQuery, min_length),
        OPTION("max_word_length", option_count, LikeQuery, max_length),
        OPTION("boost_terms", option_boost, LikeQuery, boost_terms),
        OPTION("include", option_bool, LikeQuery, include),
        OPTION("fail_on_unsupported_field", option_bool, LikeQuery, strict),
        OPTION("analyzer", option_string, LikeQuery, options.analyzer),
        OPTION("minimum_should_match", option_min_match, LikeQuery, options.min_match),
        {0},
    };
    LikeQuery *like = (LikeQuery *)query;
    *like = (LikeQuery){*query,
                        .max_terms = 25,
                        .min_term_freq = 2,
                        .min_doc_freq = 5,
                        .max_doc_freq = INT32_MAX,
                        .strict = true,
                        .options.min_match = STR("30%")};
    if (!options_read(parser, body, options, query, err))
        return false;
    if (json_get(body, "fields") && like->fields.len == 0)
        return error_set(err, ERR_PARSING, "more_like_this requires 'fields' to be non-empty");
    return like->like.len ||
           error_set(err, ERR_PARSING, "more_like_this requires 'like' to be specified");
}

typedef struct Chooser {
    const LikeQuery *query;
    Binding binding;
    Arena *arena;
    BoostedFields fields;
    StrMap stop_words;
    Error *err;
} Chooser;

/* Of each term, by its text: how often the examples have it, or UNWANTED. */
typedef struct TermCounts {
    const Field *field;
    StrMap counts;
} TermCounts;

#define UNWANTED (-1)

typedef struct Chosen {
    ShardTerm term;
    float score;
} Chosen;

static bool is_supported(const Field *field)
{
    return field->format.kind == VALUE_STRING && field->schema.postings != POSTINGS_NONE &&
           field->schema.id >= FIRST_MAPPED_FIELD;
}

static void count_term(const Chooser *chooser, StrMap *counts, Str term, bool wanted)
{
    StrMapEntry *entry = str_map_entry(chooser->arena, counts, term);
    int64_t *count = entry->value =
        entry->value ? entry->value : arena_new(chooser->arena, int64_t);
    *count = wanted && *count != UNWANTED ? *count + 1 : UNWANTED;
}

static bool count_text(const Chooser *chooser, StrMap *counts, const Analyzer *analyzer, Str text,
                       bool wanted)
{
    TokenList tokens = {0};
    if (!analyzer)
        count_term(chooser, counts, text, wanted);
    else if (!analyzer_run(analyzer, chooser->arena, text, &tokens, chooser->err))
        return false;
    VEC_FOR_EACH(token, &tokens)
        count_term(chooser, counts, token->term, wanted);
    return task_check(chooser->binding.shard->task, chooser->err);
}

/* `by_field` holds TermCounts. */
static bool count_document(const Chooser *chooser, const Example *example, bool wanted,
                           StrMap *by_field)
{
    const Json *source = example->document;
    BoostedFields fields = example->fields.len ? (BoostedFields){0} : chooser->fields;
    bool lenient;
    if ((example->lookup &&
         !lookup_source(example->lookup, chooser->binding.shard, &source, chooser->err)) ||
        (example->fields.len && !fields_resolve(chooser->binding, example->fields, CHOICE_FALSE,
                                                &fields, &lenient, chooser->err)))
        return false;
    VEC_FOR_EACH(each, &fields) {
        const Field *field = each->field;
        if (!is_supported(field))
            continue;
        StrMapEntry *entry = str_map_entry(chooser->arena, by_field, field->path);
        TermCounts *own = entry->value =
            entry->value ? entry->value : arena_new(chooser->arena, TermCounts);
        own->field = field;
        const Json *values = lookup_values(source, field->source_path, chooser->arena);
        JSON_FOR_EACH(value, values) {
            ValueMatch match;
            if (!field_match_value(field, value, 0, chooser->arena, &match, chooser->err) ||
                !count_text(chooser, &own->counts, field->analyzer, match.terms.lower, wanted))
                return false;
        }
    }
    return true;
}

static bool count_examples(const Chooser *chooser, const ExampleList *examples, bool wanted,
                           StrMap *by_field, StrMap *in_texts)
{
    const Field *first = chooser->fields.items->field;
    const TextOptions *options = &chooser->query->options;
    const Analyzer *analyzer =
        options->analyzer.len ? text_analyzer(chooser->binding, first, options) : first->analyzer;
    VEC_FOR_EACH(example, examples)
        if (!(example->lookup || example->document
                  ? count_document(chooser, example, wanted, by_field)
                  : count_text(chooser, in_texts, analyzer, example->text, wanted)))
            return false;
    return true;
}

static bool is_noise(const Chooser *chooser, Str term, int64_t count)
{
    const LikeQuery *query = chooser->query;
    return count < MAX(query->min_term_freq, 1) || str_map_get(&chooser->stop_words, term) ||
           (query->min_length &&
            unicode_prefix_len(term, (size_t)query->min_length - 1) == term.len) ||
           (query->max_length && unicode_prefix_len(term, (size_t)query->max_length) < term.len);
}

static int compare_chosen(const void *left, const void *right)
{
    const Chosen *a = left, *b = right;
    return a->score != b->score ? COMPARE(b->score, a->score)
                                : str_compare(a->term.text, b->term.text);
}

/* Each term is looked for in the one of the fields where it is commonest. */
static bool add_best_terms(const Chooser *chooser, const StrMap *counts,
                           const BoostedFields *fields, ClauseList *clauses)
{
    const LikeQuery *query = chooser->query;
    Binding binding = chooser->binding;
    double doc_count = 0;
    VEC_FOR_EACH(segment, binding.shard->view)
        doc_count += segment->live_count;
    VEC(Chosen) chosen = {0};
    VEC_FOR_EACH(entry, counts) {
        int64_t count = *(int64_t *)entry->value;
        if (is_noise(chooser, entry->key, count))
            continue;
        ShardTerm best = {0};
        VEC_FOR_EACH(each, fields) {
            ShardTerm term = shard_term(binding, each->field, entry->key);
            best = term.doc_freq > best.doc_freq ? term : best;
        }
        float idf = (float)(log((doc_count + 1) / (double)(best.doc_freq + 1)) + 1);
        if (best.doc_freq >= (uint64_t)MAX(query->min_doc_freq, 1) &&
            best.doc_freq <= (uint64_t)query->max_doc_freq)
            vec_push(chooser->arena, &chosen, (Chosen){best, (float)count * idf});
        if (!task_check(binding.shard->task, chooser->err))
            return false;
    }
    if (chosen.len)
        qsort(chosen.items, chosen.len, sizeof(Chosen), compare_chosen);
    chosen.len = MIN(chosen.len, (size_t)query->max_terms);
    VEC_FOR_EACH(each, &chosen) {
        float least = chosen.items[chosen.len - 1].score;
        float boost = query->boost_terms ? fmaxf(query->boost_terms * each->score / least, 0) : 1;
        vec_push(chooser->arena, clauses,
                 (Clause){weight_of_shard_term(binding_boosted(binding, boost), &each->term),
                          OCCUR_SHOULD});
    }
    return binding_add_clauses(binding, chosen.len, chooser->err);
}

static bool choose_fields(Chooser *chooser)
{
    const LikeQuery *query = chooser->query;
    BoostedFields named = {0};
    bool all;
    if (!fields_resolve(chooser->binding, query->fields, CHOICE_UNSET, &named, &all, chooser->err))
        return false;
    VEC_FOR_EACH(example, &query->like)
        if (all && query->fields.len == 0 && !example->lookup && !example->document)
            return error_set(
                chooser->err, ERR_ILLEGAL_ARGUMENT,
                "[more_like_this] query cannot infer the field to analyze the free "
                "text, you should update the [index.query.default_field] index setting "
                "to a field that exists in the mapping or set the [fields] option in the query.");
    VEC_FOR_EACH(each, &named) {
        if (is_supported(each->field))
            vec_push(chooser->arena, &chooser->fields, *each);
        else if (query->strict && !all)
            return error_set(chooser->err, ERR_ILLEGAL_ARGUMENT,
                             "more_like_this only supports text/keyword fields: [%.*s]",
                             STR_ARG(each->field->path));
    }
    return true;
}

static Weight *bind_chosen(const Chooser *chooser)
{
    const LikeQuery *query = chooser->query;
    Binding binding = chooser->binding;
    StrMap by_field = {0}, in_texts = {0};
    ClauseList of_documents = {0}, of_texts = {0}, outer = {0};
    if (!count_examples(chooser, &query->like, true, &by_field, &in_texts) ||
        !count_examples(chooser, &query->unlike, false, &by_field, &in_texts) ||
        !add_best_terms(chooser, &in_texts, &chooser->fields, &of_texts))
        return NULL;
    VEC_FOR_EACH(entry, &by_field) {
        const TermCounts *own = entry->value;
        if (!add_best_terms(chooser, &own->counts,
                            &(BoostedFields){&(BoostedField){own->field, 1}, 1, 1}, &of_documents))
            return NULL;
    }
    if (of_documents.len + of_texts.len == 0)
        return weight_none(binding);
    const ClauseList *lists[] = {&of_documents, &of_texts};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (lists[i]->len)
            vec_push(
                chooser->arena, &outer,
                (Clause){weight_of_clauses_matching(binding, lists[i], query->options.min_match),
                         OCCUR_SHOULD});
    TermRangeList ids = {0};
    VEC_FOR_EACH(example, &query->like)
        if (example->lookup && !query->include)
            vec_push(chooser->arena, &ids, term_range_of(example->id));
    Weight *examples =
        weight_of_term_ranges(binding_unreported(binding_unscored(binding)),
                              mapping_field(binding.shard->mapping, STR("_id")), ids);
    vec_push(chooser->arena, &outer, (Clause){examples, OCCUR_MUST_NOT});
    return weight_of_clauses(binding, &outer, 0);
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const LikeQuery *like = (const LikeQuery *)query;
    Chooser chooser = {
        .query = like, .binding = binding, .arena = binding.shard->arena, .err = err};
    VEC_FOR_EACH(word, &like->stop_words)
        str_map_put(chooser.arena, &chooser.stop_words, *word, word);
    Weight *weight = NULL;
    if (text_check_analyzer(binding, &like->options, query->type->name, err) &&
        choose_fields(&chooser))
        weight = chooser.fields.len ? bind_chosen(&chooser) : weight_none(binding);
    return bind_outcome(binding, weight, false, err);
}

const QueryType more_like_this_query_type = {"more_like_this", sizeof(LikeQuery), parse, bind};
