/* Replaces the longest rule that matches at each place: with paths side by side in a graph, or with
 * their words stacked on the tokens that follow. */
#include "analysis/parts.h"
#include "analysis/synonyms/rules.h"

typedef struct Synonyms {
    TokenFilter base;
    const WordSet *rules;
} Synonyms;

typedef struct Match {
    const SynonymNode *rule; /* NULL for none. */
    const Token *first;
    size_t len;
} Match;

static Match match_at(const TokenFilter *filter, Analysis *run, const TokenList *tokens, size_t at)
{
    Match match = {.first = &tokens->items[at]};
    const SynonymNode *node =
        word_set_find(((const Synonyms *)filter)->rules, run, match.first->term);
    for (size_t len = 1; node; len++) {
        if (node->outputs.len)
            match = (Match){node, match.first, len};
        node = at + len < tokens->len && node->children.len
                   ? str_map_get(&node->children, match.first[len].term)
                   : NULL;
    }
    return match;
}

static Token synonym_token(const Match *match, Str word)
{
    return (Token){word,
                   0,
                   match->first->start,
                   MAX(match->first[match->len - 1].end, match->first->start),
                   1,
                   .type = TOKEN_SYNONYM};
}

/* The path after the rule's outputs is that of the matched tokens. */
static size_t path_len(const Match *match, size_t path)
{
    return path < match->rule->outputs.len ? match->rule->outputs.items[path]->words.len
                                           : match->len;
}

static void emit_edge(Analysis *run, const Match *match, size_t path, size_t step, uint32_t from,
                      uint32_t to, TokenList *out)
{
    Token token = path < match->rule->outputs.len
                      ? synonym_token(match, match->rule->outputs.items[path]->words.items[step])
                      : match->first[step];
    token.position = from;
    token.position_length = (uint16_t)(to - from);
    analysis_emit(run, out, token);
}

/* Returns the node where the paths meet again. */
static uint32_t emit_paths(Analysis *run, const Match *match, uint32_t start, TokenList *out)
{
    size_t paths = match->rule->outputs.len + match->rule->keeps_original;
    uint32_t end = start + 1;
    for (size_t path = 0; path < paths; path++)
        end += (uint32_t)path_len(match, path) - 1;
    if (end - start > UINT16_MAX)
        run->failed =
            !error_set(run->err, ERR_ILLEGAL_ARGUMENT,
                       "the synonyms of one phrase may have at most [%d] words", UINT16_MAX);
    for (uint32_t path = 0, node = start + 1; path < paths; path++) {
        emit_edge(run, match, path, 0, start, path_len(match, path) == 1 ? end : node, out);
        node += (uint32_t)path_len(match, path) - 1;
    }
    for (uint32_t path = 0, node = start + 1; path < paths; path++)
        for (size_t step = 1, len = path_len(match, path); step < len; step++, node++)
            emit_edge(run, match, path, step, node, step + 1 == len ? end : node + 1, out);
    return end;
}

static void graph_run(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    TokenList out = analysis_successor(run, tokens);
    uint32_t last = UINT32_MAX; /* The node before the one where the next word would start. */
    for (size_t i = 0; i < tokens->len && !run->failed;) {
        Match match = match_at(filter, run, tokens, i);
        uint32_t increment = token_increment(tokens, match.first);
        if (match.rule) {
            last = emit_paths(run, &match, last + 1, &out) - 1;
            i += match.len;
            continue;
        }
        Token token = tokens->items[i++];
        token.position = last += increment;
        analysis_emit(run, &out, token);
    }
    analysis_replace(tokens, out);
}

/* Emits the words that a match has for the place of one token, or for a place past the last. */
static void emit_stacked(Analysis *run, const Match *match, const TokenList *tokens, size_t at,
                         size_t len_before, TokenList *out)
{
    size_t step = at - (size_t)(match->first - tokens->items);
    const Token *under = &tokens->items[MIN(at, tokens->len - 1)];
    VEC_FOR_EACH(output, &match->rule->outputs) {
        StrList words = (*output)->words;
        if (!analysis_spend(run, 1) || step >= words.len)
            continue;
        Token token = synonym_token(match, words.items[step]);
        if (words.len > 1) {
            token.start = under->start;
            token.end = under->end;
        } else if (match->rule->keeps_original) {
            token.position_length = (uint16_t)match->len;
        }
        analysis_emit_after(run, out, token, out->len == len_before);
    }
}

static bool reaches(const Match *match, size_t step)
{
    for (size_t path = 0; path < match->rule->outputs.len; path++)
        if (path_len(match, path) > step)
            return true;
    return false;
}

static void stacking_run(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    TokenList out = analysis_successor(run, tokens);
    VEC(Match) open = {0};
    size_t matched_until = 0;
    bool keeps = true;
    for (size_t i = 0; (i < tokens->len || open.len) && !run->failed; i++) {
        if (i >= matched_until && i < tokens->len) {
            Match match = match_at(filter, run, tokens, i);
            keeps = !match.rule || match.rule->keeps_original;
            matched_until = i + match.len;
            if (match.rule)
                vec_push(run->arena, &open, match);
        }
        size_t len_before = out.len, still_open = 0;
        if (keeps && i < tokens->len)
            analysis_emit_after(run, &out, tokens->items[i],
                                token_increment(tokens, &tokens->items[i]));
        VEC_FOR_EACH(match, &open) {
            emit_stacked(run, match, tokens, i, len_before, &out);
            if (reaches(match, i + 1 - (size_t)(match->first - tokens->items)))
                open.items[still_open++] = *match;
        }
        open.len = still_open;
    }
    analysis_replace(tokens, out);
}

static unsigned traits_of(Recipe *recipe)
{
    return FILTER_SPARES_RULES |
           (recipe_bool(recipe, "updateable", false) ? FILTER_SEARCH_ONLY : 0);
}

const TokenFilter *synonym_build(Recipe *recipe)
{
    return recipe_part(recipe, Synonyms, {.run = stacking_run, .traits = traits_of(recipe)},
                       synonym_rules_read(recipe));
}

const TokenFilter *synonym_graph_build(Recipe *recipe)
{
    return recipe_part(recipe, Synonyms,
                       {.run = graph_run, .traits = traits_of(recipe) | FILTER_BRANCHES},
                       synonym_rules_read(recipe));
}
