/* Tokens are the longest matches of an automaton, or what lies between them. */
#include "analysis/parts.h"
#include "analysis/unicode.h"
#include "codec/pattern/regexp.h"

typedef struct SimplePattern {
    Tokenizer base;
    const Automaton *automaton;
    bool splits;
} SimplePattern;

static size_t longest_match(const Automaton *automaton, Analysis *run, Str text)
{
    size_t longest = 0, read = 0;
    for (uint32_t state = AUTOMATON_START; read < text.len && state != AUTOMATON_DEAD;) {
        state = automaton_step(automaton, state, text.ptr[read++]);
        if (automaton->verdicts[state] != STATE_REJECTS)
            longest = read;
    }
    analysis_spend(run, 8 * read);
    return longest;
}

static void simple_pattern_run(const Tokenizer *tokenizer, TokenSink *sink, Str text)
{
    const SimplePattern *pattern = (const SimplePattern *)tokenizer;
    size_t rest = 0;
    for (size_t at = 0; at < text.len && !sink->run->failed;) {
        size_t len = longest_match(pattern->automaton, sink->run, str_skip(text, at));
        if (len == 0) {
            unicode_next(text, &at);
            continue;
        }
        if (!pattern->splits)
            token_sink_add(sink, at, at + len);
        else if (rest < at)
            token_sink_add(sink, rest, at);
        rest = at += len;
    }
    if (pattern->splits && rest < text.len)
        token_sink_add(sink, rest, text.len);
}

static const Tokenizer *build(Recipe *recipe, bool splits)
{
    Workshop *shop = recipe->shop;
    const Automaton *automaton =
        shop->failed ? NULL
                     : regexp_compile(recipe->arena, recipe_text(recipe, "pattern", ""),
                                      REGEXP_DEFAULTS, shop->err);
    shop->failed = !automaton;
    return recipe_part(recipe, SimplePattern, {.run = simple_pattern_run}, automaton, splits);
}

const Tokenizer *simple_pattern_build(Recipe *recipe)
{
    return build(recipe, false);
}

const Tokenizer *simple_pattern_split_build(Recipe *recipe)
{
    return build(recipe, true);
}
