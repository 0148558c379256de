#include "suggest/suggester.h"
#include "analysis/unicode.h"
#include <stdlib.h>

int suggest_order_by_score(const void *a, const void *b)
{
    const SuggestOption *left = a, *right = b;
    int order = COMPARE(right->score, left->score);
    order = order ? order : COMPARE(right->freq, left->freq);
    order = order ? order : str_compare(left->text, right->text);
    order = order ? order : COMPARE(left->hit.shard, right->hit.shard);
    return order ? order : COMPARE(left->hit.doc, right->hit.doc);
}

void suggest_keep_best(SuggestOptions *options, int (*order)(const void *, const void *),
                       size_t limit)
{
    if (options->len > 1)
        qsort(options->items, options->len, sizeof *options->items, order);
    options->len = MIN(options->len, limit);
}

static int order_by_text(const void *a, const void *b)
{
    int order = str_compare_indirect(a, b);
    return order ? order : suggest_order_by_score(a, b);
}

void suggest_merge_texts(SuggestOptions *options)
{
    suggest_keep_best(options, order_by_text, SIZE_MAX);
    size_t kept = 0;
    VEC_FOR_EACH(option, options) {
        if (kept == 0 || !str_equals(options->items[kept - 1].text, option->text)) {
            options->items[kept++] = *option;
            continue;
        }
        options->items[kept - 1].freq += option->freq;
        options->items[kept - 1].collate_match |= option->collate_match;
    }
    options->len = kept;
}

void suggest_keep_shown(const Suggester *suggester, SuggestOptions *options)
{
    if (suggester->merges_texts)
        suggest_merge_texts(options);
    suggest_keep_best(options, suggester->order, (size_t)suggester->size);
}

const FetchOptions *suggest_fetch_options(const FetchOptions *fetch, Arena *arena)
{
    FetchOptions *unsorted = arena_copy(arena, fetch, sizeof *unsorted);
    unsorted->sort_values = false;
    return unsorted;
}

SuggestEntry *suggest_add_whole_entry(const Suggester *suggester, Arena *arena,
                                      SuggestEntries *entries)
{
    vec_push(arena, entries,
             (SuggestEntry){suggester->text, .length = unicode_length(suggester->text)});
    return &entries->items[entries->len - 1];
}

bool suggest_refuse_member(const char *owner, const Json *member, Error *err)
{
    return error_set(err, ERR_PARSING, "suggester[%s] doesn't support field [%.*s]", owner,
                     STR_ARG(member->key));
}

const Field *suggest_find_field(const ShardContext *shard, Str name, Error *err)
{
    const Field *field = mapping_field(shard->mapping, name);
    if (!field)
        error_set(err, ERR_ILLEGAL_ARGUMENT, "no mapping found for field [%.*s]", STR_ARG(name));
    return field;
}

bool suggest_find_analyzer(const ShardContext *shard, Str name, const Analyzer **analyzer,
                           Error *err)
{
    return name.len == 0 || (*analyzer = mapping_analyzer(shard->mapping, name)) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "analyzer [%.*s] doesn't exist", STR_ARG(name));
}

bool suggest_analyze(const Suggester *suggester, const Analyzer *fallback,
                     const ShardContext *shard, TokenList *tokens, Error *err)
{
    const Analyzer *analyzer = fallback ? fallback : analyzer_builtin(STR("keyword"));
    return suggest_find_analyzer(shard, suggester->analyzer, &analyzer, err) &&
           analyzer_run(analyzer, shard->arena, suggester->text, tokens, err);
}
