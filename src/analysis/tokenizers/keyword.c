/* The whole text as one token. */
#include "analysis/parts.h"

static void keyword_run(const Tokenizer *tokenizer UNUSED, TokenSink *sink, Str text)
{
    token_sink_add(sink, 0, text.len);
}

const Tokenizer keyword_tokenizer = {.run = keyword_run, .ignores_ascii_case = true};

const Tokenizer *keyword_build(Recipe *recipe)
{
    recipe_count(recipe, "buffer_size", 256, 1); /* It cannot change a token. */
    return &keyword_tokenizer;
}
