/* Shingles of one size, along every path of a token graph. */
#include "analysis/chain.h"
#include "base/buf.h"

typedef struct FixedShingle {
    TokenFilter base;
    uint32_t size, padding;
} FixedShingle;

typedef struct Walk {
    Analysis *run;
    const TokenList *in;
    TokenList out;
    Buf text;
    Token first;
    uint32_t end_position;
} Walk;

/* Adds the token at `index` to the shingle, which then lacks `missing` words. */
static void extend(Walk *walk, size_t index, uint32_t missing)
{
    const Token *items = walk->in->items, *token = &items[index];
    size_t len_before = walk->text.len, next = index + 1;
    buf_append_str(&walk->text, token->term);
    uint32_t node = token->position + token->position_length;
    while (missing && next < walk->in->len && items[next].position < node)
        next++;
    uint32_t resume = next < walk->in->len ? items[next].position : walk->end_position;
    for (; missing && node < resume; node++, missing--)
        buf_append_char(&walk->text, ' ');
    if (analysis_spend(walk->run, next - index) && missing == 0) {
        Token shingle = walk->first;
        shingle.term = arena_copy_str(walk->run->arena, buf_str(&walk->text));
        shingle.end = MAX(token->end, shingle.start);
        shingle.position_length = 1;
        shingle.type = TOKEN_SHINGLE;
        analysis_emit(walk->run, &walk->out, shingle);
    }
    buf_append_char(&walk->text, ' ');
    for (; missing && next < walk->in->len && items[next].position == resume && !walk->run->failed;
         next++)
        extend(walk, next, missing - 1);
    walk->text.len = len_before;
}

static void fixed_shingle_run(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    const FixedShingle *shingle = (const FixedShingle *)filter;
    Walk walk = {.run = run,
                 .in = tokens,
                 .out = analysis_successor(run, tokens),
                 .end_position = tokens->end_position + shingle->padding};
    for (size_t i = 0; i < tokens->len && !run->failed; i++) {
        walk.first = tokens->items[i];
        extend(&walk, i, shingle->size - 1);
    }
    buf_free(&walk.text);
    *tokens = walk.out;
}

const Analyzer *analyzer_with_shingles(Arena *arena, const Analyzer *base, uint32_t size,
                                       bool pad_end)
{
    FixedShingle *shingle = arena_new(arena, FixedShingle);
    *shingle = (FixedShingle){{.run = fixed_shingle_run}, size, pad_end ? size - 1 : 0};
    return analyzer_append(arena, base, &shingle->base, STR("shingle"));
}
