#include "analysis/chain.h"
#include "analysis/filters/lowercase.h"

static const TokenFilter *const lowercase_only[] = {&lowercase_filter};

static const struct {
    const char *name;
    Analyzer analyzer;
} builtins[] = {
    {"standard", {.tokenizer = &standard_tokenizer, .filters = {lowercase_only, 1}}},
    {"simple", {.tokenizer = &letter_tokenizer, .filters = {lowercase_only, 1}}},
    {"whitespace", {.tokenizer = &whitespace_tokenizer}},
    {"keyword", {.tokenizer = &keyword_tokenizer}},
};

const Analyzer *analyzer_builtin(Str name)
{
    if (str_is(name, "default"))
        name = STR("standard");
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (str_is(name, builtins[i].name))
            return &builtins[i].analyzer;
    return NULL;
}

static void tokenize_and_filter(const Analyzer *analyzer, Arena *arena, Str text, TokenList *tokens)
{
    size_t first = tokens->len, next_filter = 0;
    if (analyzer->filters.len && analyzer->filters.items[0] == &lowercase_filter &&
        analyzer->tokenizer->ignores_ascii_case && lowercase_ascii(arena, &text))
        next_filter = 1;
    analyzer->tokenizer->run(analyzer->tokenizer, arena, text, tokens);
    for (; next_filter < analyzer->filters.len; next_filter++) {
        const TokenFilter *filter = analyzer->filters.items[next_filter];
        filter->run(filter, arena, tokens, first);
    }
}

static uint32_t original_offset(const OffsetShifts *shifts, uint32_t offset)
{
    size_t low = 0, high = shifts->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (shifts->items[middle].filtered <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? offset - shifts->items[low - 1].filtered + shifts->items[low - 1].original
               : offset;
}

static void run_from(const Analyzer *analyzer, size_t char_filter, Arena *arena, Str text,
                     TokenList *tokens)
{
    if (char_filter == analyzer->char_filters.len) {
        tokenize_and_filter(analyzer, arena, text, tokens);
        return;
    }
    const CharFilter *filter = analyzer->char_filters.items[char_filter];
    OffsetShifts shifts = {0};
    size_t first = tokens->len;
    run_from(analyzer, char_filter + 1, arena, filter->run(filter, arena, text, &shifts), tokens);
    for (size_t i = first; i < tokens->len; i++) {
        tokens->items[i].start = original_offset(&shifts, tokens->items[i].start);
        tokens->items[i].end = original_offset(&shifts, tokens->items[i].end);
    }
}

void analyzer_run(const Analyzer *analyzer, Arena *arena, Str text, TokenList *tokens)
{
    /* A term with a NULL pointer means "no term" further on. */
    run_from(analyzer, 0, arena, text.ptr ? text : STR(""), tokens);
}

Str analyzer_normalize(const Analyzer *analyzer, Arena *arena, Str text)
{
    VEC_FOR_EACH(filter, &analyzer->char_filters) {
        OffsetShifts shifts = {0};
        text = (*filter)->run(*filter, arena, text, &shifts);
    }
    VEC_FOR_EACH(filter, &analyzer->filters) {
        if ((*filter)->normalize)
            text = (*filter)->normalize(*filter, arena, text);
    }
    return text;
}
