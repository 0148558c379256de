/* Each ancestor of a path, or in reverse each of its tails. */
#include "analysis/parts.h"
#include "analysis/unicode.h"

typedef struct PathTokenizer {
    Tokenizer base;
    Str delimiter, replacement;
    uint32_t skip;
    bool reverse;
} PathTokenizer;

/* One place, in the text and in its copy with the delimiters replaced. */
typedef struct Cut {
    size_t text, copy;
} Cut;

static void path_run(const Tokenizer *tokenizer, TokenSink *sink, Str text)
{
    const PathTokenizer *path = (const PathTokenizer *)tokenizer;
    VEC(Cut) cuts = {0};
    Buf replaced = {0};
    vec_push(sink->run->arena, &cuts, (Cut){0});
    /* A delimiter opens its part, or in reverse closes it. */
    for (size_t at = 0; at < text.len && analysis_spend(sink->run, sizeof(Cut));) {
        bool is_delimiter = str_starts_with(str_skip(text, at), path->delimiter);
        if (is_delimiter && !path->reverse && at > 0)
            vec_push(sink->run->arena, &cuts, (Cut){at, replaced.len});
        buf_append_str(&replaced, is_delimiter ? path->replacement : str_slice(text, at, at + 1));
        at += is_delimiter ? path->delimiter.len : 1;
        if (at == text.len || (is_delimiter && path->reverse))
            vec_push(sink->run->arena, &cuts, (Cut){at, replaced.len});
    }
    Str copy = analysis_keep(sink->run, &replaced);
    size_t parts = cuts.len - 1;
    for (size_t i = 0; i + path->skip < parts; i++) {
        Cut from = cuts.items[path->reverse ? i : path->skip];
        Cut to = cuts.items[path->reverse ? parts - path->skip : path->skip + i + 1];
        if (!token_sink_emit(sink, str_slice(copy, from.copy, to.copy), from.text, to.text))
            return;
    }
}

const Tokenizer *path_hierarchy_build(Recipe *recipe)
{
    Str delimiter = recipe_text(recipe, "delimiter", "/");
    Str replacement = recipe_text(recipe, "replacement", NULL);
    replacement = replacement.ptr ? replacement : delimiter;
    if (unicode_count(delimiter) != 1 || unicode_count(replacement) != 1)
        recipe_refuse(recipe, "[delimiter] and [replacement] must be one character each");
    recipe_count(recipe, "buffer_size", 1024, 0); /* It cannot change a token. */
    return recipe_part(recipe, PathTokenizer, {.run = path_run}, delimiter, replacement,
                       recipe_count(recipe, "skip", 0, 0), recipe_bool(recipe, "reverse", false));
}
