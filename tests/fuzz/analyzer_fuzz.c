/* Any bytes, through each analyzer. The ASCII path must agree with the general scanner. */
#include "analysis/tokenizers/words.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"simple", "whitespace", "keyword", "standard"};
    Arena *arena = arena_create(NULL);
    Str text = {(const char *)data, size};
    Error err;
    TokenList tokens = {0}, general = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        tokens.len = 0;
        analyzer_run(analyzer_builtin(str_from(names[i])), arena, text, &tokens, &err);
    }
    words_scan(&(TokenSink){&(Analysis){.arena = arena}, &general, text.ptr, 0, TOKEN_MAX_UNITS}, 0,
               size);
    if (tokens.len != general.len)
        abort();
    for (size_t i = 0; i < tokens.len; i++)
        if (tokens.items[i].start != general.items[i].start ||
            tokens.items[i].end != general.items[i].end)
            abort();
    arena_free(arena);
    return 0;
}
