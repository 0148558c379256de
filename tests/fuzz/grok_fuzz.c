/* Three lines: a grok pattern, the definition of `A`, and a text. */
#include "ingest/patterns/grok.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str text = {(const char *)data, size}, pattern = STR(""), definition = STR("");
    str_split_next(&text, '\n', &pattern);
    str_split_next(&text, '\n', &definition);
    Arena *arena = arena_create(NULL);
    GrokDictionary dictionary = {.ecs = size % 2};
    str_map_put(arena, &dictionary.own, STR("A"), &definition);
    Grok grok;
    Error err;
    if (grok_compile(&grok, pattern, &dictionary, arena, &err)) {
        RegexMatcher *matcher = regex_matcher_create(arena, grok.regex);
        regex_begin(matcher, text);
        bool matched = regex_find(matcher, &err) == REGEX_MATCH;
        for (uint32_t i = 0; matched && i < grok.len; i++)
            if (grok.items[i].first > i || regex_group(matcher, i + 1).len > text.len)
                abort();
    }
    arena_free(arena);
    return 0;
}
