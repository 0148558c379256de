#include "analysis/chain.h"
#include "analysis/filters/lowercase.h"
#include "analysis/unicode.h"

enum { ALLOWANCE_BASE = 32 << 20, ALLOWANCE_PER_BYTE = 4096, UNCHECKED_TOKENS = 2048 };

const char *token_type_name(TokenType type)
{
    static const char *const names[] = {
#define X(type, name) name,
        TOKEN_TYPES(X)
#undef X
    };
    return names[type];
}

Analysis analysis_begin(Arena *arena, Str text, Error *err)
{
    return (Analysis){arena, err, text, ALLOWANCE_BASE + ALLOWANCE_PER_BYTE * (int64_t)text.len,
                      .failed = false};
}

bool analysis_spend(Analysis *run, size_t bytes)
{
    int64_t before = run->allowance;
    run->allowance -= (int64_t)bytes;
    if (LIKELY(before >> 20 == run->allowance >> 20) || run->failed)
        return !run->failed;
    if (run->allowance < 0)
        run->failed = !error_set(run->err, ERR_ILLEGAL_ARGUMENT,
                                 "analysis produced too much: the limit is %d MB and %d bytes for "
                                 "each byte of text",
                                 ALLOWANCE_BASE >> 20, ALLOWANCE_PER_BYTE);
    else
        run->failed = !budget_check(arena_budget(run->arena), run->err);
    return !run->failed;
}

bool analysis_make_room(Analysis *run, TokenList *out)
{
    if (out->len < UNCHECKED_TOKENS) {
        vec_reserve(run->arena, out, out->len + 1);
        return true;
    }
    if (run->failed)
        return false;
    size_t size = out->capacity * sizeof(Token);
    Token *items = arena_try_grow(run->arena, out->items, size, 2 * size, "<analysis>", run->err);
    if ((run->failed = !items))
        return false;
    out->items = items;
    out->capacity *= 2;
    return true;
}

bool analysis_emit(Analysis *run, TokenList *out, Token token)
{
    return analysis_spend(run, sizeof token + token.term.len) && analysis_push(run, out, token);
}

TokenList analysis_successor(Analysis *run, const TokenList *tokens)
{
    size_t capacity = tokens->len + tokens->len / 4 + 4;
    return (TokenList){arena_alloc_raw(run->arena, capacity * sizeof(Token)), 0, capacity,
                       tokens->end_position};
}

bool analysis_emit_after(Analysis *run, TokenList *out, Token token, uint32_t increment)
{
    token.position =
        out->len ? out->items[out->len - 1].position + increment : MAX(increment, 1U) - 1;
    return analysis_emit(run, out, token);
}

static uint32_t positions_used(const TokenList *tokens)
{
    return tokens->len ? tokens->items[tokens->len - 1].position + 1 : 0;
}

void analysis_replace(TokenList *tokens, TokenList out)
{
    uint32_t used = positions_used(tokens);
    out.end_position = positions_used(&out) + MAX(tokens->end_position, used) - used;
    *tokens = out;
}

bool token_sink_emit(TokenSink *sink, Str term, size_t start, size_t end)
{
    Token token = {term, sink->position++, (uint32_t)start, (uint32_t)end, .position_length = 1};
    return analysis_emit(sink->run, sink->tokens, token);
}

bool analysis_find(Analysis *run, RegexMatcher *matcher)
{
    RegexOutcome outcome = run->failed ? REGEX_FAILED : regex_find(matcher, run->err);
    run->failed = outcome == REGEX_FAILED;
    return outcome == REGEX_MATCH;
}

Str analysis_keep(Analysis *run, Buf *text)
{
    analysis_spend(run, text->len);
    return buf_move_to_arena(text, run->arena);
}

const uint32_t *analysis_term_offsets(Analysis *run, const Token *token)
{
    Str term = token->term, source = str_slice(run->text, token->start, token->end);
    /* A character takes one to four bytes, so this rules most out without reading the text. */
    if (source.len > 4 * term.len || unicode_length(source) != unicode_length(term) ||
        !analysis_spend(run, (term.len + 1) * sizeof(uint32_t)))
        return NULL;
    uint32_t *offsets = arena_alloc_raw(run->arena, (term.len + 1) * sizeof *offsets);
    for (size_t i = 0, at = 0; i < term.len; i++) {
        if (i && !U8_IS_TRAIL(term.ptr[i]) && at < source.len)
            unicode_next(source, &at);
        offsets[i] = token->start + (uint32_t)at;
    }
    offsets[term.len] = token->end;
    return offsets;
}

void analysis_filter(Analysis *run, FilterList filters, TokenList *tokens)
{
    for (size_t i = 0; i < filters.len && !run->failed; i++) {
        const TokenFilter *filter = filters.items[i];
        if (filter->run) {
            filter->run(filter, run, tokens);
            continue;
        }
        bool stems = filter->traits & FILTER_STEMS;
        for (Token *token = tokens->items; tokens->len && token < tokens->items + tokens->len;
             token++)
            if (!(stems && token->keyword) && !run->failed)
                token->term = filter->rewrite(filter, run, token->term);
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
    uint32_t original =
        low ? offset - shifts->items[low - 1].filtered + shifts->items[low - 1].original : offset;
    /* Within a replacement that is longer than what it replaced. */
    return low < shifts->len ? MIN(original, shifts->items[low].original) : original;
}

static uint32_t character_start(Str text, uint32_t offset)
{
    return (uint32_t)(offset < text.len ? unicode_previous(text, offset + 1) : text.len);
}

static void tokenize(const Analyzer *analyzer, size_t char_filter, Analysis *run, Str text,
                     TokenList *tokens)
{
    if (char_filter == analyzer->char_filters.len) {
        const Tokenizer *tokenizer = analyzer->tokenizer;
        TokenSink sink = {run, tokens, text.ptr, 0, tokenizer->max_units};
        tokenizer->run(tokenizer, &sink, text);
        tokens->end_position = sink.position;
        for (size_t i = 0; analyzer->classifies && tokenizer->classify && i < tokens->len; i++)
            tokens->items[i].type = tokenizer->classify(&tokens->items[i]);
        return;
    }
    const CharFilter *filter = analyzer->char_filters.items[char_filter];
    OffsetShifts shifts = {0};
    Str filtered = filter->run(filter, run, text, &shifts);
    if (run->failed)
        return;
    tokenize(analyzer, char_filter + 1, run, filtered, tokens);
    for (size_t i = 0; shifts.len && i < tokens->len; i++) {
        Token *token = &tokens->items[i];
        token->end = character_start(text, original_offset(&shifts, token->end));
        token->start =
            MIN(character_start(text, original_offset(&shifts, token->start)), token->end);
    }
}

bool analyzer_run(const Analyzer *analyzer, Arena *arena, Str text, TokenList *tokens, Error *err)
{
    Analysis run = analysis_begin(arena, text, err);
    TokenList fresh = {0}, *own = tokens->len ? &fresh : tokens;
    FilterList filters = analyzer->filters;
    /* A term with a NULL pointer means "no term" further on. */
    text = text.ptr ? text : STR("");
    if (filters.len && (filters.items[0]->traits & FILTER_LOWERCASES) &&
        !analyzer->char_filters.len && analyzer->tokenizer->ignores_ascii_case) {
        bool is_ascii = lowercase_ascii(arena, &text);
        run.tokenizer_lowercases = !is_ascii && filters.items[0] == &lowercase_filter &&
                                   analyzer->tokenizer->can_lowercase && !analyzer->classifies;
        if (is_ascii || run.tokenizer_lowercases)
            filters = (FilterList){filters.items + 1, filters.len - 1};
    }
    tokenize(analyzer, 0, &run, text, own);
    analysis_filter(&run, filters, own);
    VEC_FOR_EACH(token, &fresh) {
        vec_push(arena, tokens, *token);
    }
    tokens->end_position = own->end_position;
    return !run.failed;
}

bool analyzer_normalize(const Analyzer *analyzer, Arena *arena, Str *text, Error *err)
{
    Analysis run = analysis_begin(arena, *text, err);
    VEC_FOR_EACH(filter, &analyzer->char_filters) {
        OffsetShifts shifts = {0};
        if ((*filter)->normalizes && !run.failed)
            *text = (*filter)->run(*filter, &run, *text, &shifts);
    }
    VEC_FOR_EACH(filter, &analyzer->filters) {
        if (((*filter)->traits & FILTER_NORMALIZES) && !run.failed)
            *text = (*filter)->rewrite(*filter, &run, *text);
    }
    return !run.failed;
}

const Analyzer *analyzer_append(Arena *arena, const Analyzer *base, const TokenFilter *filter,
                                Str name)
{
    Analyzer *analyzer = arena_copy(arena, base, sizeof *base);
    const TokenFilter **filters = arena_array(arena, const TokenFilter *, base->filters.len + 1);
    Str *names = arena_array(arena, Str, base->filters.len + 1);
    for (size_t i = 0; i < base->filters.len; i++) {
        filters[i] = base->filters.items[i];
        names[i] = base->filter_names ? base->filter_names[i] : STR_NONE;
    }
    names[base->filters.len] = name;
    analyzer->filter_names = names;
    filters[base->filters.len] = filter;
    analyzer->filters = (FilterList){filters, base->filters.len + 1};
    analyzer->classifies |= (filter->traits & FILTER_READS_TYPES) != 0;
    return analyzer;
}
