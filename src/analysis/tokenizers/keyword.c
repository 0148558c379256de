/* The whole text as one token. */
#include "analysis/chain.h"

static void keyword_run(const Tokenizer *tokenizer UNUSED, Arena *arena, Str text,
                        TokenList *tokens)
{
    token_sink_add(&(TokenSink){arena, tokens, text.ptr, 0}, 0, text.len);
}

const Tokenizer keyword_tokenizer = {.run = keyword_run, .ignores_ascii_case = true};
