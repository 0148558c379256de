/* The whole text as one token. */
#include "analysis/chain.h"

static void keyword_run(const Tokenizer *tokenizer UNUSED, TokenSink *sink, Str text)
{
    token_sink_add(sink, 0, text.len);
}

const Tokenizer keyword_tokenizer = {.run = keyword_run, .ignores_ascii_case = true};
